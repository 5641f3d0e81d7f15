"""Textures: from an image onto the mean shape, and from there onto any shape."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from ..geometry.mesh import Mesh
from ..geometry.simplices import grid_points, interpolate, signed_volumes
from ..types import Floats, Indices
from .channels import standardised
from .picture import Picture
from .texture import Probe


@dataclass(frozen=True, eq=False)
class TextureFrame:
    """The mean shape's mesh, without context, and the grid on it at which textures are read."""

    mesh: Mesh
    probe: Probe

    def read(self, picture: Picture, shape: Floats) -> Floats:
        """The vector of values under a physical shape, with mean 0 and variance 1."""
        pose = self.mesh.pose(shape)
        values = self.probe.read(picture, pose, pose.inverse(shape), self.mesh.simplices)
        return standardised(values.ravel().astype(np.float64))

    def render(self, texture: Floats, landmarks: Floats, size: tuple[int, int]) -> Floats:
        """A grey or colour image of a texture on landmarks in its pixels. NaN lies around it."""
        triangles = self.mesh.simplices
        triangles = triangles[np.abs(signed_volumes(landmarks, triangles)) > 1e-6]
        points = grid_points(landmarks, triangles, 1)
        pixels = np.rint(interpolate(landmarks, triangles, *points)).astype(np.intp)
        corner, nearest = self._grid
        sources = interpolate(self.mesh.vertices, triangles, *points) * self.probe.zoom - corner
        seen = ((pixels >= 0) & (pixels < size)).all(axis=1)
        planes = texture.reshape(-1, len(self.probe.samples.owner))[:, nearest]
        image = np.full((len(planes), *size), np.nan)
        for plane, target in zip(planes, image):
            values = ndimage.map_coordinates(plane, sources[seen].T, order=1, mode="nearest")
            target[tuple(pixels[seen].T)] = values
        return image[0] if len(image) == 1 else np.moveaxis(image, 0, -1)

    @cached_property
    def _grid(self) -> tuple[Indices, Indices]:
        """The grid's first point, and the index of the sample nearest to each of its points."""
        points = interpolate(self.mesh.vertices, self.mesh.simplices, *self.probe.samples)
        cells = np.rint(points * self.probe.zoom).astype(np.intp)
        corner = cells.min(axis=0)
        samples = np.full(np.ptp(cells, axis=0) + 1, -1)
        samples[tuple((cells - corner).T)] = np.arange(len(cells))
        return corner, samples[
            tuple(ndimage.distance_transform_edt(samples < 0, None, False, True))
        ]
