"""The result of fitting one image."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..backend.geometry.mesh import Mesh
from ..backend.geometry.raster import rasterise, region_areas
from ..backend.geometry.simplices import signed_volumes
from ..backend.geometry.strain import strain
from ..backend.geometry.template import Template
from ..backend.types import Array, Floats, Indices

DOUBTFUL, FAILED = 0.5, 0.1
"""The qualities below which a fit has these statuses."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A mesh on an image. Points are array indices, (row, column).

    Attributes
    ----------
    vertices
        (v, 2): the landmarks in the template's order, then the context around them.
    quality
        From 0 to 1. It is low where the object is absent, mirrored or mostly out of view.
    shape
        The image's rows and columns.
    spacing
        A pixel's height and width, where known.
    unmet_pins
        The pinned landmarks that couldn't reach their pins without folding the mesh.
    """

    vertices: Floats = field(repr=False)
    quality: float
    shape: tuple[int, int]
    spacing: tuple[float, float] | None
    mesh: Mesh = field(repr=False)
    unmet_pins: tuple[int, ...] = ()

    @property
    def template(self) -> Template:
        return self.mesh.template

    @property
    def simplices(self) -> Indices:
        return self.mesh.simplices

    @property
    def landmarks(self) -> Floats:
        return self.vertices[: self.template.count]

    @property
    def status(self) -> Literal["ok", "doubtful", "failed"]:
        return (
            "failed" if self.quality < FAILED else "doubtful" if self.quality < DOUBTFUL else "ok"
        )

    @property
    def labels(self) -> Array:
        """The outlines as a label image. It isn't kept, so that many fits take little memory."""
        return rasterise(self.template, self.landmarks, self.shape)

    @property
    def areas(self) -> dict[int, float]:
        """Each label's area: in the spacing's units, or in pixels."""
        return region_areas(self.template, self._physical[: self.template.count])

    @property
    def strain(self) -> Floats:
        """The size of each triangle's Hencky strain against the mean shape, resized to match."""
        if np.isnan(self.vertices).any():
            return np.full(len(self.simplices), np.nan)
        local = self.mesh.pose(self._physical).inverse(self._physical)
        return np.linalg.norm(strain(self.mesh.deformations(local)), axis=(1, 2))

    @property
    def folds(self) -> int:
        """How many triangles are inverted. Only a linear model can have any."""
        if np.isnan(self.vertices).any():
            return 0
        return int(np.count_nonzero(signed_volumes(self.vertices, self.simplices) <= 0))

    @property
    def _physical(self) -> Floats:
        return self.vertices * (self.spacing or 1)
