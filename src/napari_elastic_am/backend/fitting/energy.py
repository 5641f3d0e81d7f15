"""The terms of the energy. Each returns its value, and adds its slope and curvature to totals.

Slopes are half gradients, (v, 2). Curvatures are half Gauss-Newton Hessians, as the upper
triangles of one (6, 6) block for each triangle.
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
    """Where the first p vertices should lie, (p, 2), and how surely: (p, 2, 2) precisions."""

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
    """Equally sure targets at (p, 2) positions, and none where they are NaN."""
    known = np.isfinite(positions[:, :1])
    return Targets(np.where(known, positions, 0), precision * known[..., None] * np.eye(2))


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
    triangles: Indices,
    slope: Floats,
    blocks: Floats,
) -> float:
    """How unlike the training shapes the mesh is, given its `hencky_residuals`."""
    flat = residuals.ravel()
    remainder = prior.modes @ (flat @ prior.modes)
    energy = 0.0
    for t in range(len(triangles)):
        for s in range(3):
            stress = residuals[t, s] - remainder[3 * t + s]
            energy += stress * residuals[t, s]
            for i in range(6):
                slope[triangles[t, i // 2], i % 2] += stress * jacobians[t, s, i]
                for j in range(6):
                    blocks[t, i, j] += jacobians[t, s, i] * jacobians[t, s, j]
    return energy


@kernel
def target_term(targets: Targets, vertices: Floats, slope: Floats) -> float:
    """How far the vertices are from their targets. The curvature is the targets' precision."""
    energy = 0.0
    for v in range(len(targets.positions)):
        for i in range(2):
            for j in range(2):
                pull = targets.precisions[v, i, j] * (vertices[v, j] - targets.positions[v, j])
                slope[v, i] += pull
                energy += pull * (vertices[v, i] - targets.positions[v, i])
    return energy
