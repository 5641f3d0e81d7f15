"""Meshes that a linear model can make, and Gauss-Newton among them. They may fold."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.mesh import Mesh
from ..geometry.procrustes import similarity
from ..models.channels import View
from ..models.texture import Texture
from ..types import Floats
from .energy import Targets, target_term, texture_term
from .gauss_newton import DAMPING, TEXTURE_CURVATURE, Body

POSE = 4
POSE_UNIT = 0.05
"""A unit of each pose parameter moves the mesh about as far as a unit of the first mode does."""
QUARTER_TURN = np.array([[0.0, 1.0], [-1.0, 0.0]])


class LinearPrior(NamedTuple):
    """A (v, 2) mean mesh and (k, v, 2) modes, each a standard deviation long.

    Its parameters are the pose's (growth, turn and two shifts), and then one for each mode.
    """

    mean: Floats
    axes: Floats
    bound: float

    @property
    def limits(self) -> Floats:
        """How far from zero each parameter may go. The pose may not shrink to nothing."""
        return np.array([0.6 / POSE_UNIT] * POSE + [self.bound] * len(self.axes))

    def vertices(self, parameters: Floats) -> Floats:
        return self._shape(parameters) @ _turn(parameters) + POSE_UNIT * parameters[2:POSE]

    def jacobian(self, parameters: Floats) -> Floats:
        """(parameters, v, 2): how each moves the vertices."""
        shape = self._shape(parameters)
        pose = [shape, shape @ QUARTER_TURN, *np.eye(2)[:, None] * np.ones_like(shape)]
        return np.concatenate([POSE_UNIT * np.array(pose), self.axes @ _turn(parameters)])

    def parameters(self, vertices: Floats) -> Floats:
        """Those of the nearest mesh within the bounds, and the likeliest among equals."""
        modes = np.zeros(len(self.axes))
        axes = self.axes.reshape(len(modes), vertices.size)
        inverse = np.linalg.solve(axes @ axes.T + 1e-8 * np.eye(len(modes)), axes)
        for _ in range(5):
            pose = similarity(self.mean + np.tensordot(modes, self.axes, 1), vertices)
            modes = inverse @ (pose.inverse(vertices) - self.mean).ravel()
        placing = np.array([pose.matrix[0, 0] - 1, pose.matrix[1, 0], *pose.shift]) / POSE_UNIT
        return np.clip(np.concatenate([placing, modes]), -self.limits, self.limits)

    def _shape(self, parameters: Floats) -> Floats:
        return self.mean + np.einsum("k,kvd->vd", parameters[POSE:], self.axes)


def linear_prior(mesh: Mesh, mean: Floats, axes: Floats, bound: float) -> LinearPrior:
    """The prior with this mean and these modes of the landmarks. The context follows them."""
    modes = np.reshape(axes, (-1, *mesh.landmarks.shape))
    return LinearPrior(
        mesh.with_context(mean.reshape(mesh.landmarks.shape)), mesh.with_context(modes), bound
    )


def rigid_prior(vertices: Floats) -> LinearPrior:
    """The meshes that are similar to one."""
    return LinearPrior(vertices, np.zeros((0, *vertices.shape)), 0.0)


def _turn(parameters: Floats) -> Floats:
    return (1 + POSE_UNIT * parameters[0]) * np.eye(2) + POSE_UNIT * parameters[1] * QUARTER_TURN


def minimise(
    body: Body,
    prior: LinearPrior,
    texture: Texture,
    view: View,
    targets: Targets,
    start: Floats,
    steps: int,
    tolerance: float,
) -> Floats:
    """As `gauss_newton.minimise`, over the parameters, which have a standard normal prior."""
    weights = np.array([DAMPING] * POSE + [1.0] * len(prior.axes))
    trial = parameters = prior.parameters(start)
    path, best = [start], np.inf
    for _ in range(steps + 1):
        vertices = prior.vertices(trial)
        slope, blocks = np.zeros(start.shape), np.zeros((len(body.triangles), 6, 6))
        energy = texture_term(texture, view, vertices, body.triangles, slope, blocks)
        energy += target_term(targets, vertices, slope) + weights @ trial**2
        if not energy < best:
            trial = parameters + 0.4 * (trial - parameters)
            continue
        parameters, best = trial, energy
        path.append(vertices)
        jacobian = prior.jacobian(parameters)
        hessian = np.diag(weights) + _curvature(jacobian, body, TEXTURE_CURVATURE * blocks, targets)
        step = -np.linalg.solve(hessian, np.tensordot(jacobian, slope) + weights * parameters)
        if np.linalg.norm(np.tensordot(step, jacobian, 1), axis=1).mean() < tolerance:
            break
        trial = np.clip(parameters + step, -prior.limits, prior.limits)
    return np.array(path)


def _curvature(jacobian: Floats, body: Body, blocks: Floats, targets: Targets) -> Floats:
    count, by_vertex = len(jacobian), np.moveaxis(jacobian, 0, -1)
    corners, held = by_vertex[body.triangles].reshape(-1, 6, count), by_vertex[: len(targets[0])]
    symmetric = np.triu(blocks) + np.triu(blocks, 1).swapaxes(1, 2)
    return _congruent(symmetric, corners) + _congruent(targets.precisions, held)


def _congruent(blocks: Floats, moves: Floats) -> Floats:
    return np.tensordot(moves, blocks @ moves, ([0, 1], [0, 1]))
