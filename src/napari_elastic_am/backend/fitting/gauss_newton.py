"""Gauss-Newton on free vertices. It only ever steps from one flat mesh to another."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.folds import lies_flat
from ..geometry.mesh import Mesh
from ..jit import kernel
from ..models.channels import View
from ..models.elastic import ElasticPrior, hencky_residuals
from ..models.texture import Texture
from ..types import Floats, Indices
from .cholesky import Pattern, factorise, find_pattern, solve
from .energy import Targets, elastic_term, target_term, texture_term

DAMPING = 1e-2  # Keeps the solve definite where nothing holds the mesh, as on a blank image.
LONGEST_STEP = 0.1
TEXTURE_CURVATURE = 0.4  # Image gradients that the model can't explain make the energy seem stiff.


class Body(NamedTuple):
    """What the solver needs of the reference mesh."""

    triangles: Indices
    border: Indices
    gradients: Floats
    pattern: Pattern


def body_of(mesh: Mesh) -> Body:
    return Body(mesh.simplices, mesh.border, mesh.gradients, find_pattern(mesh.simplices))


@kernel
def minimise(
    body: Body,
    prior: ElasticPrior,
    texture: Texture,
    view: View,
    targets: Targets,
    start: Floats,
    steps: int,
    tolerance: float,
) -> Floats:
    """The meshes passed through from a flat `start`, itself the first.

    It stops after `steps`, or when the landmarks move less than `tolerance` on average.
    """
    path = np.empty((steps + 1, *start.shape))
    step: Floats = np.zeros(start.shape)
    vertices, best, taken, refusals = start, np.inf, 0, 0
    size = body.triangles.shape[1] * start.shape[1]
    while refusals < 3:
        slope, blocks = np.zeros(start.shape), np.zeros((len(body.triangles), size, size))
        energy = texture_term(texture, view, vertices, body.triangles, slope, blocks)
        blocks *= TEXTURE_CURVATURE
        residuals, jacobians = hencky_residuals(prior, vertices, body.triangles, body.gradients)
        energy += elastic_term(prior, residuals, jacobians, body.triangles, slope, blocks)
        energy += target_term(targets, vertices, slope)
        if taken == 0 or energy < best:
            _copy(vertices, path[taken])
            best, taken, refusals = energy, taken + 1, 0
            if taken > steps:
                break
            step = _newton_step(body, prior, targets, jacobians, slope, blocks)
            length = _mean_length(step)
            if not length > tolerance:
                break
            step *= min(1.0, LONGEST_STEP / length)
        else:
            step *= 0.4
            refusals += 1
        vertices = _advance(body, path[taken - 1], step)
    return path[:taken]


@kernel
def _newton_step(
    body: Body,
    prior: ElasticPrior,
    targets: Targets,
    jacobians: Floats,
    slope: Floats,
    blocks: Floats,
) -> Floats:
    pattern, modes = body.pattern, prior.modes
    entries = np.zeros(len(pattern.rows))
    columns = np.zeros((slope.size, modes.shape[1] + 1))
    (count, strains, size), axes = jacobians.shape, slope.shape[1]
    for t in range(count):
        for i in range(size):
            for j in range(i, size):
                entries[pattern.slots[t, i, j]] += blocks[t, i, j]
        for corner in range(axes + 1):
            for axis in range(axes):
                i, row = axes * corner + axis, pattern.rank[body.triangles[t, corner], axis]
                for s in range(0, strains, 3):
                    a, b, c = jacobians[t, s, i], jacobians[t, s + 1, i], jacobians[t, s + 2, i]
                    m = np.uint32(strains * t + s)
                    for k in range(modes.shape[1]):
                        columns[row, k] += (
                            a * modes[m, k] + b * modes[m + 1, k] + c * modes[m + 2, k]
                        )
    for v in range(len(slope)):
        for i in range(axes):
            columns[pattern.rank[v, i], -1] = -slope[v, i]
            diagonal = pattern.starts[pattern.rank[v, i]]
            entries[diagonal] += DAMPING
            if v < len(targets.positions):
                for j in range(i, axes):
                    entries[diagonal + j - i] += targets.precisions[v, i, j]
    factorise(pattern, entries)
    solution = solve(pattern, entries, columns)
    step = np.empty(slope.shape)
    for v in range(len(step)):
        for i in range(axes):
            step[v, i] = solution[pattern.rank[v, i]]
    return step


@kernel
def _advance(body: Body, vertices: Floats, step: Floats) -> Floats:
    """Move along `step`, shortened in place until the mesh could go somewhat further yet."""
    for _ in range(30):
        if lies_flat(_moved(vertices, step, 1.15), body.triangles, body.border):
            moved = _moved(vertices, step, 1.0)
            if lies_flat(moved, body.triangles, body.border):
                return moved
        step *= 0.7
    return vertices


@kernel
def _moved(vertices: Floats, step: Floats, length: float) -> Floats:
    moved = np.empty(vertices.shape)
    for v in range(len(vertices)):
        for i in range(vertices.shape[1]):
            moved[v, i] = vertices[v, i] + length * step[v, i]
    return moved


@kernel
def _copy(source: Floats, target: Floats) -> None:
    for v in range(len(source)):
        for i in range(source.shape[1]):
            target[v, i] = source[v, i]


@kernel
def _mean_length(step: Floats) -> float:
    total = 0.0
    for v in range(len(step)):
        square = 0.0
        for i in range(step.shape[1]):
            square += step[v, i] ** 2
        total += np.sqrt(square)
    return total / len(step)
