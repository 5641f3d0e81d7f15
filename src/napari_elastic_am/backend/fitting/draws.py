"""Random meshes from the elastic prior."""

from collections.abc import Iterator

import numpy as np

from ..geometry.mesh import Mesh
from ..models.elastic import ElasticPrior
from ..types import Floats
from .energy import targets_at
from .gauss_newton import body_of
from .stages import descend
from .starting import START

STEPS = 20


def elastic_draws(
    mesh: Mesh, prior: ElasticPrior, held: Floats, spread: float, random: np.random.Generator
) -> Iterator[Floats]:
    """Vertices from a `coupled_prior`, without end. Landmarks stay at `held`, where it is not NaN.

    Strains are drawn from the prior's Gaussian, and each mesh is the one that comes nearest to
    them: "randomise, then optimise" (Bardsley et al., 2014). `spread` multiplies the deviations.
    """
    body, targets = body_of(mesh), targets_at(held, START)
    modes = prior.modes[:, 1:]  # The first is the size, which is free.
    shares = np.square(modes).sum(axis=0)
    while True:
        together = modes @ (random.standard_normal(len(shares)) / np.sqrt(1 - shares))
        residuals = spread * (random.standard_normal(len(modes)) + together)
        strains = np.linalg.solve(prior.whitening, residuals.reshape(*prior.mean.shape, 1))[..., 0]
        drawn = prior._replace(mean=prior.mean + strains)
        yield descend(body, drawn, mesh.vertices, targets, STEPS, 1e-4)[-1]
