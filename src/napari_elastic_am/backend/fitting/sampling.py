"""The paper's texture vector: the image under a mesh, freed of its own gain and offset.

Otherwise a mesh could lower its residual by shrinking, or by moving onto a patch of less contrast.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.mesh import Mesh
from ..models.channels import View
from ..models.texture import Probe, warp
from ..types import Floats
from .stages import Scene

ROOM = 0.15
"""What a view adds around the start, in diameters: one stage has to go the whole way."""


class Sampled(NamedTuple):
    """(m,) values, the same with mean 0 and variance 1, and the image's (2, c, n) slopes."""

    values: Floats
    standard: Floats
    slopes: Floats


class Sampler(NamedTuple):
    """Reads textures whose values have the mean `offset` and the deviation `gain`."""

    probe: Probe
    offset: float
    gain: float

    @classmethod
    def like(cls, probe: Probe, mean: Floats, variance: float) -> Sampler:
        """With the levels of a usual texture of a model, given its mean and its modes' variance."""
        return cls(probe, float(mean.mean()), float(np.sqrt(mean.var() + variance / len(mean))))

    def view(self, scene: Scene, start: Floats) -> View:
        box = np.array([start.min(axis=0) - ROOM, start.max(axis=0) + ROOM])
        return self.probe.view(scene.picture, scene.pose, box)

    def read(self, mesh: Mesh, view: View, vertices: Floats) -> Sampled:
        warped = warp(view, self.probe.samples, vertices, mesh.simplices)
        centred = warped[0].ravel() - warped[0].mean()
        deviation = float(np.sqrt(centred @ centred / len(centred) + 1e-6))
        standard, slopes = centred / deviation, warped[1:] * (view.zoom * self.gain / deviation)
        return Sampled(self.offset + self.gain * standard, standard, slopes)

    def mismatch(self, mesh: Mesh, sampled: Sampled, residuals: Floats) -> tuple[float, Floats]:
        """The mean squared residual, and its gradient in the vertices."""
        samples, count, standard = self.probe.samples, len(residuals), sampled.standard
        felt = residuals - residuals.mean() - standard * (standard @ residuals / count)
        forces = (sampled.slopes * felt.reshape(sampled.slopes.shape[1:])).sum(axis=1)
        corners = mesh.simplices[samples.owner].ravel()
        gradient = [
            np.bincount(corners, (samples.weights * force[:, None]).ravel(), len(mesh.vertices))
            for force in forces
        ]
        return float(np.square(residuals).mean(dtype=float)), 2 / count * np.column_stack(gradient)
