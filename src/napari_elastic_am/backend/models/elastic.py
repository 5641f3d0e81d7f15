"""The elastic shape prior: a Gaussian on the strain of every simplex (equations 8, 9 and 12)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.mesh import Mesh
from ..geometry.strain import strain, strain_pullback, to_tensors, to_vectors
from ..jit import kernel
from ..types import Floats, Indices
from .hencky import in_plane, in_space
from .pca import principal_components

ISOTROPIC_DEVIATION = 0.1
"""The strain that a simplex is expected to show before any example is seen."""
SHRINKAGE = 8
"""How many examples an isotropic covariance counts as."""
MODES = 30


class ElasticPrior(NamedTuple):
    """With r the whitened strains of all simplices, the energy is |r|² - |modes r|².

    Attributes
    ----------
    mean
        (t, s): each simplex's mean strain, as a vector.
    whitening
        (t, s, s): takes a simplex's deviation from its mean to r, and includes its weight.
    modes
        (t * s, k): the ways in which the simplices strain together, which cost little.
    """

    mean: Floats
    whitening: Floats
    modes: Floats


def paper_prior(mesh: Mesh, examples: Floats, order: float) -> ElasticPrior:
    """Independent simplices, each weighted by a quarter of its share of the mesh."""
    return _learn(mesh, examples, mesh.volumes / (4 * mesh.volumes.sum()), order)[0]


def coupled_prior(mesh: Mesh, examples: Floats) -> ElasticPrior:
    """A prior on Hencky strain that also knows how the simplices strain together.

    It grows stiffer with the number of (n, v, d) examples, as its modes explain more. Resizing the
    whole mesh adds one isotropic strain to every simplex, so a free mode is the scale filter.
    """
    # The root gives slivers enough weight to resist their own collapse.
    weights = np.sqrt(mesh.volumes)
    stiffness = 10 * min(len(examples), 100) ** 0.85
    prior, residuals = _learn(mesh, examples, stiffness * weights / weights.sum(), 0)
    dilation = (prior.whitening @ to_vectors(np.eye(examples.shape[2]))).ravel()
    dilation /= np.linalg.norm(dilation)
    together = principal_components(residuals - np.outer(residuals @ dilation, dilation), MODES)
    modes = np.vstack([dilation * np.sqrt(1 - 1e-4), together.discounts(1)])
    return prior._replace(modes=np.ascontiguousarray(modes.T))


def _learn(
    mesh: Mesh, examples: Floats, weights: Floats, order: float
) -> tuple[ElasticPrior, Floats]:
    """A prior without modes, and the examples' r. An inverted simplex is left out of its own."""
    deformations = mesh.deformations(examples)
    valid = (np.linalg.det(deformations) > 0.02)[..., None]
    strains = to_vectors(strain(deformations, order)) * valid
    mean = strains.sum(axis=0) / np.maximum(valid.sum(axis=0), 1)
    deviations = (strains - mean) * valid
    scatter = np.einsum("nti,ntj->tij", deviations, deviations)
    freedom = np.maximum(valid.sum(axis=0) - 1, 0)[..., None]
    spread = np.trace(scatter, axis1=1, axis2=2)[:, None, None] / mean.shape[1]
    isotropic = (spread + ISOTROPIC_DEVIATION**2) / (freedom + 1) * np.eye(mean.shape[1])
    covariance = (scatter + SHRINKAGE * isotropic) / (freedom + SHRINKAGE)
    whitening = np.linalg.inv(np.linalg.cholesky(covariance)) * np.sqrt(weights)[:, None, None]
    residuals = np.einsum("tij,ntj->nti", whitening, deviations).reshape(len(examples), -1)
    return ElasticPrior(mean, whitening, np.zeros((mean.size, 0))), residuals


def scale_filter(mesh: Mesh, deformations: Floats) -> Floats:
    """The factor on lengths that gives a deformed mesh the reference's volume (equation 16)."""
    growth = np.linalg.det(deformations) @ mesh.volumes / mesh.volumes.sum()
    return np.abs(growth) ** (-1 / deformations.shape[-1])


def elastic_energy(
    prior: ElasticPrior, mesh: Mesh, vertices: Floats, order: float = 0, filtered: bool = True
) -> tuple[float, Floats]:
    """The energy, infinite at a fold, and its (v, d) gradient, for any strain and dimension."""
    deformations = mesh.deformations(vertices)
    determinants = np.linalg.det(deformations)
    gradient = np.zeros(vertices.shape)
    if not (determinants > 0).all():
        return np.inf, gradient
    factor = scale_filter(mesh, deformations) if filtered else 1.0
    deviations = to_vectors(strain(factor * deformations, order)) - prior.mean
    residuals = np.einsum("tij,tj->ti", prior.whitening, deviations).ravel()
    remainder = residuals - prior.modes @ (residuals @ prior.modes)
    stress = np.einsum("tij,ti->tj", prior.whitening, 2 * remainder.reshape(deviations.shape))
    slopes = factor * strain_pullback(factor * deformations, to_tensors(stress), order)
    if filtered:
        volumes = determinants * mesh.volumes
        growth = (
            np.linalg.inv(deformations).swapaxes(1, 2) * (volumes / volumes.sum())[:, None, None]
        )
        slopes -= np.vdot(slopes, deformations) / vertices.shape[1] * growth
    np.add.at(gradient, mesh.simplices, mesh.gradients @ slopes.swapaxes(1, 2))
    return float(residuals @ remainder), gradient


@kernel
def hencky_residuals(
    prior: ElasticPrior, vertices: Floats, simplices: Indices, gradients: Floats
) -> tuple[Floats, Floats]:
    """The (t, s) whitened Hencky strains of a flat mesh, and their Jacobians in the corners."""
    if vertices.shape[1] == 3:
        return in_space(prior.mean, prior.whitening, vertices, simplices, gradients)
    return in_plane(prior.mean, prior.whitening, vertices, simplices, gradients)
