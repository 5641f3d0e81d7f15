"""The texture model at one scale: what the channels look like on the reference mesh."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.mesh import Mesh, distance_to_drawing
from ..geometry.procrustes import Affine
from ..geometry.simplices import grid_points, interpolate
from ..jit import kernel
from ..types import Floats, Indices
from .channels import View, view_of
from .filters import clamp, f32
from .pca import principal_components
from .picture import Picture

SHRINKAGE = 20
"""How many images a channel's typical variance counts as, beside a sample's own."""
MODES, NOISE = 10, 10.0


class Samples(NamedTuple):
    """Points of the mesh: each one's simplex and barycentric coordinates, sorted by simplex."""

    owner: Indices
    weights: Floats


class Probe(NamedTuple):
    """A way to read a picture through a mesh: a kind of channels, at a resolution and samples."""

    channels: str
    zoom: float
    samples: Samples

    def view(self, picture: Picture, pose: Affine, vertices: Floats) -> View:
        return view_of(picture, pose, vertices, self.zoom, self.channels)

    def read(self, picture: Picture, pose: Affine, vertices: Floats, triangles: Indices) -> Floats:
        """(c, n) values under `vertices`, which lie in the reference frame that `pose` places."""
        return warp(self.view(picture, pose, vertices), self.samples, vertices, triangles)[0].copy()


class Texture(NamedTuple):
    """With r = (values - mean) * precision, the energy is |r|² - |modes r|².

    `mean` and `precision` are (c, n), and `modes` is (k, c * n).
    """

    samples: Samples
    mean: Floats
    precision: Floats
    modes: Floats


NO_TEXTURE = Texture(
    Samples(np.zeros(0, np.intp), np.zeros((0, 3), f32)), *np.zeros((3, 0, 0), f32)
)
NO_VIEW = View(np.zeros((0, 2, 2), f32), np.zeros(2), 1.0)


def choose_samples(mesh: Mesh, step: float, most: int | None = None) -> Samples:
    """The points of a grid on the reference mesh that lie nearest to its landmarks and outlines."""
    owner, weights = grid_points(mesh.vertices, mesh.simplices, step)
    points = interpolate(mesh.vertices, mesh.simplices, owner, weights)
    distance = distance_to_drawing(points, mesh.landmarks, mesh.template.edges)
    keep = np.sort(np.argsort(distance, kind="stable")[:most])
    return Samples(owner[keep], weights[keep].astype(f32))


def learn_texture(samples: Samples, values: Floats, weight: float) -> Texture:
    """Learn from the (n, c, samples) values of the training images.

    Neighbouring samples aren't independent evidence, so each counts only `weight` times.
    """
    count = len(values)
    mean = values.mean(axis=0)
    scatter = np.square(values - mean).sum(axis=0)
    typical = (scatter.mean(axis=1) + 0.5 * values.var(axis=(0, 2)))[:, None] / count
    precision = ((scatter + SHRINKAGE * typical + 1e-6) / (count - 1 + SHRINKAGE)) ** -0.5
    together = principal_components((values * precision).reshape(count, -1), MODES)
    return Texture(samples, mean, precision * f32(np.sqrt(weight)), together.discounts(NOISE))


@kernel
def warp(view: View, samples: Samples, vertices: Floats, triangles: Indices) -> Floats:
    """(3, c, n): the channels at the samples, and their derivatives down and across, per pixel."""
    count = len(samples.owner)
    channels, rows, columns = view.channels.shape
    pixels = np.empty(vertices.shape, f32)
    for v in range(len(vertices)):
        for axis in range(2):
            pixels[v, axis] = (vertices[v, axis] - view.corner[axis]) * view.zoom
    index, fraction = np.empty(count, np.uint32), np.empty((4, count), f32)
    for n in range(count):
        y = x = f32(0)
        for k in range(3):
            corner = np.uint32(triangles[np.uint32(samples.owner[n]), k])
            y += samples.weights[n, k] * pixels[corner, 0]
            x += samples.weights[n, k] * pixels[corner, 1]
        within_y, within_x = clamp(y, rows), clamp(x, columns)
        row, column = np.uint32(within_y), np.uint32(within_x)
        index[n] = row * columns + column
        fraction[0, n], fraction[1, n] = within_y - f32(row), within_x - f32(column)
        fraction[2, n], fraction[3, n] = y == within_y, x == within_x
    result, corners = np.empty((3, channels, count), f32), np.empty((4, count), f32)
    one, stride = np.uint32(1), np.uint32(columns)
    for c in range(channels):
        plane = view.channels[c].ravel()
        for n in range(count):
            i = index[n]
            corners[0, n], corners[1, n] = plane[i], plane[i + one]
            corners[2, n], corners[3, n] = plane[i + stride], plane[i + stride + one]
        values, downs, acrosses = result[0, c], result[1, c], result[2, c]
        for n in range(count):
            upper, lower = corners[1, n] - corners[0, n], corners[3, n] - corners[2, n]
            top = corners[0, n] + fraction[1, n] * upper
            down = corners[2, n] + fraction[1, n] * lower - top
            values[n], downs[n] = top + fraction[0, n] * down, down * fraction[2, n]
            acrosses[n] = (upper + fraction[0, n] * (lower - upper)) * fraction[3, n]
    return result
