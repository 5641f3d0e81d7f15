"""Textures: from an image onto the mean shape, and from there onto any shape."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from ..geometry.mesh import Mesh
from ..geometry.simplices import grid_points, interpolate
from ..jit import kernel
from ..types import Array, Floats, Indices
from .channels import standardised
from .filters import clamp, f32
from .picture import Picture
from .texture import Probe, Samples

MOST_ZOOM = 4000


@dataclass(frozen=True, eq=False)
class TextureFrame:
    """The mean shape's mesh, without context, and a grid on it that is `zoom` samples across."""

    mesh: Mesh
    zoom: float
    is_colour: bool

    def __post_init__(self) -> None:
        """A frame may come from a file, and the kernels check no bounds."""
        vertices, simplices = self.mesh.vertices, self.mesh.simplices
        if not (
            (vertices.shape, simplices.shape[1:]) == ((self.mesh.template.count, 2), (3,))
            and np.array_equal(np.unique(simplices), np.arange(len(vertices)))
            and np.abs(vertices).max() < 2
            and 1 <= self.zoom <= MOST_ZOOM
        ):
            raise ValueError("The texture's frame doesn't fit its mesh.")

    @cached_property
    def samples(self) -> Samples:
        owner, weights = grid_points(self.mesh.vertices, self.mesh.simplices, 1 / self.zoom)
        return Samples(owner, weights.astype(f32))

    @property
    def length(self) -> int:
        """How many values a texture has."""
        return len(self.samples.owner) * (3 if self.is_colour else 1)

    @property
    def cells(self) -> Indices:
        """Each sample's row and column on the grid."""
        return self._grid[1]

    def read(self, picture: Picture, shape: Floats) -> Floats:
        """The vector of values under a physical shape, with mean 0 and variance 1."""
        pose = self.mesh.pose(shape)
        probe = Probe("colour" if self.is_colour else "grey", self.zoom, self.samples)
        values = probe.read(picture, pose, pose.inverse(shape), self.mesh.simplices)
        return standardised(values.ravel().astype(np.float64))

    def render(self, texture: Floats, landmarks: Floats, size: tuple[int, int]) -> Floats:
        """A grey or colour image of a texture on landmarks in its pixels. NaN lies around it."""
        corner, cells, nearest = self._grid
        planes = np.ascontiguousarray(texture, f32).reshape(-1, len(cells))
        image = np.full((*size, len(planes)), np.nan, f32)
        sources = (self.mesh.vertices * self.zoom - corner)[self.mesh.simplices]
        _paint(planes, nearest, sources, np.asarray(landmarks, float)[self.mesh.simplices], image)
        return image if self.is_colour else image[..., 0]

    @cached_property
    def _grid(self) -> tuple[Indices, Indices, Indices]:
        """The grid's first point, the samples' cells, and the sample nearest to each cell."""
        points = interpolate(self.mesh.vertices, self.mesh.simplices, *self.samples)
        cells = np.rint(points * self.zoom).astype(np.intp)
        cells -= (corner := cells.min(axis=0))
        samples = np.full(cells.max(axis=0) + 2, -1)
        samples[tuple(cells.T)] = np.arange(len(cells))
        nearest = samples[tuple(ndimage.distance_transform_edt(samples < 0, None, False, True))]
        return corner, cells, nearest.astype(np.uint32)


@kernel
def _paint(
    planes: Floats, nearest: Indices, sources: Floats, targets: Floats, image: Floats
) -> None:
    """Fill each (3, 2) triangle of `targets` from that of `sources` on the grid, row by row."""
    one = np.uint32(1)
    for t in range(len(targets)):
        top, left = targets[t, 0, 0], targets[t, 0, 1]
        ay, ax = targets[t, 1, 0] - top, targets[t, 1, 1] - left
        by, bx = targets[t, 2, 0] - top, targets[t, 2, 1] - left
        area = ay * bx - ax * by
        if not 2e-6 < abs(area) < 1e18:
            continue
        first = np.ceil(min(max(top + min(0.0, ay, by) - 1e-7, 0.0), image.shape[0]))
        last = np.floor(max(min(top + max(0.0, ay, by) + 1e-7, image.shape[0] - 1), -1.0))
        sy, sx = sources[t, 0, 0], sources[t, 0, 1]
        uy, ux = sources[t, 1, 0] - sy, sources[t, 1, 1] - sx
        vy, vx = sources[t, 2, 0] - sy, sources[t, 2, 1] - sx
        du, dv = -by / area, ay / area
        for row in range(int(first), int(last) + 1):
            # The barycentric coordinates at column 0.
            u, v = (row - top) * bx / area - left * du, -(row - top) * ax / area - left * dv
            low, high = 0.0, image.shape[1] - 1.0
            for weight, slope in (u, du), (v, dv), (1 - u - v, -du - dv):
                if slope > 0:
                    low = max(low, min((-1e-9 - weight) / slope, 1e9))
                elif slope < 0:
                    high = min(high, max((-1e-9 - weight) / slope, -1.0))
            for column in range(int(np.ceil(low)), int(np.floor(high)) + 1):
                p, q = u + column * du, v + column * dv
                y = clamp(f32(sy + p * uy + q * vy), nearest.shape[0])
                x = clamp(f32(sx + p * ux + q * vx), nearest.shape[1])
                i, j = np.uint32(y), np.uint32(x)
                a, b = nearest[i, j], nearest[i, j + one]
                c, d = nearest[i + one, j], nearest[i + one, j + one]
                down, across = y - f32(i), x - f32(j)
                for k in range(len(planes)):
                    upper = planes[k, a] + across * (planes[k, b] - planes[k, a])
                    lower = planes[k, c] + across * (planes[k, d] - planes[k, c])
                    image[np.uint32(row), np.uint32(column), k] = upper + down * (lower - upper)


@kernel
def as_rgba(image: Floats, low: float, high: float) -> Array:
    """8-bit pixels for a (rows, columns, 1 or 3) image, from `low` to `high`. NaN is clear."""
    pixels = np.zeros((image.shape[0], image.shape[1], 4), np.uint8)
    gain, last = f32(255 / (high - low)), image.shape[2] - 1
    for row in range(image.shape[0]):
        for column in range(image.shape[1]):
            if not np.isnan(image[row, column, 0]):
                for k in range(3):
                    value = (image[row, column, min(k, last)] - f32(low)) * gain + f32(0.5)
                    pixels[row, column, k] = np.uint8(min(max(value, f32(0)), f32(255)))
                pixels[row, column, 3] = 255
    return pixels
