"""The terms of the energy. Each returns its value, and adds its slope and curvature to totals.

Slopes are half gradients, (v, d). Curvatures are half Gauss-Newton Hessians, as the upper
triangles of one block for each simplex: (6, 6) in the plane and (12, 12) in space.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..jit import kernel
from ..models.channels import View
from ..models.elastic import ElasticPrior
from ..models.filters import f32
from ..models.texture import Texture, warp
from ..types import Floats, Indices


class Targets(NamedTuple):
    """Where the first p vertices should lie, (p, d), and how surely: (p, d, d) precisions."""

    positions: Floats
    precisions: Floats

    def joined(self, other: Targets) -> Targets:
        """These targets, but for the vertices that `other` holds."""
        held = other.precisions[:, :1, 0] > 0
        return Targets(
            np.where(held, other.positions, self.positions),
            np.where(held[..., None], other.precisions, self.precisions),
        )


def targets_at(positions: Floats, precision: float) -> Targets:
    """Equally sure targets at (p, d) positions, and none where they are NaN."""
    known = np.isfinite(positions[:, :1])
    precisions = precision * known[..., None] * np.eye(positions.shape[1])
    return Targets(np.where(known, positions, 0), precisions)


@kernel
def discount(residuals: Floats, modes: Floats) -> float:
    """Return |r|² - |modes r|², and replace r by half of that value's gradient."""
    scores = np.empty(len(modes), f32)
    energy = f32(0)
    for i in range(len(residuals)):
        energy += residuals[i] * residuals[i]
    for k in range(len(modes)):
        score = f32(0)
        for i in range(len(residuals)):
            score += modes[k, i] * residuals[i]
        scores[k] = score
        energy -= score * score
    for k in range(len(modes)):
        score = scores[k]
        for i in range(len(residuals)):
            residuals[i] -= score * modes[k, i]
    return float(energy)


@kernel
def texture_term(
    texture: Texture,
    view: View,
    vertices: Floats,
    triangles: Indices,
    slope: Floats,
    blocks: Floats,
) -> float:
    """How unlike the model the image under the mesh is."""
    warped = warp(view, texture.samples, vertices, triangles)
    residuals, downs, acrosses = warped[0], warped[1], warped[2]
    channels, count = residuals.shape
    for c in range(channels):
        for n in range(count):
            residuals[c, n] = (residuals[c, n] - texture.mean[c, n]) * texture.precision[c, n]
    energy = discount(residuals.ravel(), texture.modes)
    sy, sx = np.zeros(count, f32), np.zeros(count, f32)
    yy, yx, xx = np.zeros(count, f32), np.zeros(count, f32), np.zeros(count, f32)
    zoom = f32(view.zoom)
    for c in range(channels):
        for n in range(count):
            gain = texture.precision[c, n] * zoom
            down, across = downs[c, n] * gain, acrosses[c, n] * gain
            sy[n] += down * residuals[c, n]
            sx[n] += across * residuals[c, n]
            yy[n] += down * down
            yx[n] += down * across
            xx[n] += across * across
    weights = texture.samples.weights
    for n in range(count):
        t = np.uint32(texture.samples.owner[n])
        for i in range(3):
            corner = np.uint32(triangles[t, i])
            slope[corner, 0] += weights[n, i] * sy[n]
            slope[corner, 1] += weights[n, i] * sx[n]
            for j in range(i, 3):
                weight = weights[n, i] * weights[n, j]
                blocks[t, 2 * i, 2 * j] += weight * yy[n]
                blocks[t, 2 * i, 2 * j + 1] += weight * yx[n]
                blocks[t, 2 * i + 1, 2 * j] += weight * yx[n]
                blocks[t, 2 * i + 1, 2 * j + 1] += weight * xx[n]
    return energy


@kernel
def elastic_term(
    prior: ElasticPrior,
    residuals: Floats,
    jacobians: Floats,
    simplices: Indices,
    slope: Floats,
    blocks: Floats,
) -> float:
    """How unlike the training shapes the mesh is, given its `hencky_residuals`."""
    flat = residuals.ravel()
    stresses = flat - prior.modes @ (flat @ prior.modes)
    if slope.shape[1] == 2:
        _add_stresses((0, 1), stresses, jacobians, simplices, slope, blocks)
    else:
        _add_stresses((0, 1, 2), stresses, jacobians, simplices, slope, blocks)
    return float(stresses @ flat)


@kernel
def _add_stresses(
    axes: tuple[int, ...],
    stresses: Floats,
    jacobians: Floats,
    simplices: Indices,
    slope: Floats,
    blocks: Floats,
) -> None:
    """A tuple's length is known when compiling, which unrolls these loops."""
    d = len(axes)
    size, strains = d * (d + 1), d * (d + 1) // 2
    for t in range(len(simplices)):
        for i in range(size):
            pull = 0.0
            for s in range(strains):
                pull += stresses[strains * t + s] * jacobians[t, s, i]
            slope[simplices[t, i // d], i % d] += pull
            for j in range(size):
                curvature = 0.0
                for s in range(strains):
                    curvature += jacobians[t, s, i] * jacobians[t, s, j]
                blocks[t, i, j] += curvature


@kernel
def target_term(targets: Targets, vertices: Floats, slope: Floats) -> float:
    """How far the vertices are from their targets. The curvature is the targets' precision."""
    energy = 0.0
    for v in range(len(targets.positions)):
        for i in range(slope.shape[1]):
            for j in range(slope.shape[1]):
                pull = targets.precisions[v, i, j] * (vertices[v, j] - targets.positions[v, j])
                slope[v, i] += pull
                energy += pull * (vertices[v, i] - targets.positions[v, i])
    return energy
