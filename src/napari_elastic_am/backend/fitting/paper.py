"""The paper's objectives as stages: the EAM (equations 15 and 16) and the AAM (13 and 14).

Residuals count by their mean square, so that α₁ and α₂ don't depend on the number of pixels.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..geometry.mesh import Mesh
from ..models.channels import View
from ..models.elastic import ElasticPrior, elastic_energy
from ..models.pca import Components
from ..models.texture import Probe
from ..settings import Settings
from ..types import Floats
from .lbfgs import lbfgs
from .linear import POSE, LinearPrior, rigid_prior
from .sampling import Sampled, Sampler
from .stages import Scene

MeshObjective = Callable[[Floats], tuple[float, Floats]]


@dataclass(frozen=True, eq=False)
class ElasticStage:
    """The EAM by L-BFGS on free vertices. `size` is the reference's, for an unfiltered energy."""

    probe: Probe
    texture: Components
    prior: ElasticPrior
    size: float
    settings: Settings

    @cached_property
    def sampler(self) -> Sampler:
        return Sampler.like(self.probe, self.texture.mean, self.texture.variances.sum())

    def run(self, scene: Scene, start: Floats) -> Floats:
        view = self.sampler.view(scene, start)
        growth = scene.pose.scale / self.size

        def objective(coordinates: Floats) -> tuple[float, Floats]:
            value, gradient = self.objective(scene.mesh, view, coordinates.reshape(-1, 2), growth)
            return value, gradient.ravel()

        path = [start]
        if self.settings.similarity_first:
            path = _move_rigidly(objective, start)
        free = lbfgs(objective, path[-1].ravel(), 0.5 / view.zoom)
        return np.concatenate([path, np.reshape(free, (-1, *start.shape))])

    def objective(
        self, mesh: Mesh, view: View, vertices: Floats, growth: float = 1.0
    ) -> tuple[float, Floats]:
        """The value and its gradient, at the best texture parameters: those have a closed form."""
        settings, texture = self.settings, self.texture
        if not mesh.lies_flat(vertices):
            return np.inf, np.zeros(vertices.shape)
        sampled = self.sampler.read(mesh, view, vertices)
        values, limits = sampled.values, settings.bound * texture.deviations
        stiffness = settings.parameter_weight / texture.variances
        best = np.clip(texture.project(values) / (1 + stiffness * len(values)), -limits, limits)
        residuals = values - texture.synthesise(best.astype(values.dtype))
        mismatch, gradient = self.sampler.mismatch(mesh, sampled, residuals)
        energy, pull = elastic_energy(
            self.prior, mesh, growth * vertices, settings.strain_order, settings.scale_filter
        )
        value = mismatch + stiffness @ best**2 + settings.elastic_weight * energy
        return float(value), gradient + settings.elastic_weight * growth * pull


@dataclass(frozen=True, eq=False)
class AppearanceStage:
    """The AAM, over a pose and the combined model's parameters in standard deviations.

    Attributes
    ----------
    mean, axes
        The (m,) mean texture, and the (k, m) change that each parameter makes.
    update
        Cootes's (parameters, m) matrix from residuals to a step. Without it, L-BFGS is used.
    """

    probe: Probe
    shape: LinearPrior
    mean: Floats
    axes: Floats
    settings: Settings
    update: Floats | None = None

    @cached_property
    def sampler(self) -> Sampler:
        return Sampler.like(self.probe, self.mean, np.square(self.axes).sum())

    def run(self, scene: Scene, start: Floats) -> Floats:
        view = self.sampler.view(scene, start)
        path = [self.shape.parameters(start)]

        def objective(parameters: Floats) -> tuple[float, Floats]:
            return self.objective(scene.mesh, view, parameters)

        if self.settings.similarity_first:
            modes = path[0][POSE:]

            def of_pose(pose: Floats) -> tuple[float, Floats]:
                value, gradient = objective(np.concatenate([pose, modes]))
                return value, gradient[:POSE]

            poses = lbfgs(of_pose, path[0][:POSE], 0.2, self.shape.limits[:POSE])
            path = [np.concatenate([pose, modes]) for pose in poses]
        if self.update is None:
            path += lbfgs(objective, path[-1], 0.2, self.shape.limits)
        else:
            path = self._regress(self.update, scene.mesh, view, path[0])
        return np.array([self.shape.vertices(parameters) for parameters in path])

    def objective(self, mesh: Mesh, view: View, parameters: Floats) -> tuple[float, Floats]:
        """The value and its gradient."""
        residuals, sampled = self._residuals(mesh, view, parameters)
        mismatch, pull = self.sampler.mismatch(mesh, sampled, residuals)
        modes, weight = parameters[POSE:], self.settings.parameter_weight
        gradient = np.tensordot(self.shape.jacobian(parameters), pull)
        gradient[POSE:] += 2 * weight * modes - 2 * self.axes @ residuals / len(residuals)
        return mismatch + weight * float(modes @ modes), gradient

    def with_learned_update(
        self, mesh: Mesh, views: Sequence[View], meshes: Floats
    ) -> AppearanceStage:
        """Estimate how the residuals follow each parameter, by displacing the training meshes."""
        jacobian = np.zeros((len(self.shape.limits), len(self.mean)))
        for view, vertices in zip(views, meshes):
            true = self.shape.parameters(vertices)
            for row, nudge in zip(jacobian, 0.5 * np.eye(len(true))):
                row += self._residuals(mesh, view, true + nudge)[0]
                row -= self._residuals(mesh, view, true - nudge)[0]
        return replace(self, update=np.linalg.pinv(jacobian.T / len(views)))

    def _residuals(self, mesh: Mesh, view: View, parameters: Floats) -> tuple[Floats, Sampled]:
        sampled = self.sampler.read(mesh, view, self.shape.vertices(parameters))
        modes = parameters[POSE:].astype(self.axes.dtype)
        return sampled.values - self.mean - modes @ self.axes, sampled

    def _regress(self, update: Floats, mesh: Mesh, view: View, start: Floats) -> list[Floats]:
        """Take the predicted step, or a multiple of it, for as long as one lowers the objective."""
        path, limits = [start], self.shape.limits
        value = self.objective(mesh, view, start)[0]
        for _ in range(50):
            step = update @ self._residuals(mesh, view, path[-1])[0]
            for length in (1, 1.5, 0.5, 0.25, 0.125):
                trial = np.clip(path[-1] - length * step, -limits, limits)
                if (trial_value := self.objective(mesh, view, trial)[0]) < value:
                    break
            else:
                break
            path.append(trial)
            value = trial_value
        return path


def _move_rigidly(objective: MeshObjective, start: Floats) -> list[Floats]:
    """Minimise a function of all coordinates over the similarity transforms of `start`."""
    rigid = rigid_prior(start)

    def of_pose(pose: Floats) -> tuple[float, Floats]:
        value, gradient = objective(rigid.vertices(pose).ravel())
        return value, rigid.jacobian(pose).reshape(POSE, -1) @ gradient

    return [rigid.vertices(pose) for pose in lbfgs(of_pose, np.zeros(POSE), 0.2, rigid.limits)]
