"""The result of fitting one image."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..backend.fitting.quality import DOUBTFUL, FAILED
from ..backend.geometry.mesh import Mesh
from ..backend.geometry.raster import rasterise, region_areas
from ..backend.geometry.simplices import signed_volumes
from ..backend.geometry.strain import strain
from ..backend.geometry.template import Template
from ..backend.types import Array, Floats, Indices


@dataclass(frozen=True, eq=False)
class Fit:
    """A mesh on an image. Points are array indices, (row, column).

    Attributes
    ----------
    vertices
        (v, 2): the landmarks in the template's order, then the context around them.
    quality
        From 0 to 1: the Dice to expect, or its like for landmarks that enclose nothing. It is low
        where the object is absent, mirrored or mostly out of view.
    shape
        The image's rows and columns.
    spacing
        A pixel's height and width, where known.
    unmet_pins
        The pinned landmarks that couldn't reach their pins without folding the mesh.
    absent
        The labels of the regions that aren't there. They have no pixels, and NaN landmarks.
    """

    vertices: Floats = field(repr=False)
    quality: float
    shape: tuple[int, ...]
    spacing: tuple[float, ...] | None
    mesh: Mesh = field(repr=False)
    unmet_pins: tuple[int, ...] = ()
    absent: frozenset[int] = frozenset()

    @property
    def template(self) -> Template:
        return self.mesh.template

    @property
    def simplices(self) -> Indices:
        return self.mesh.simplices

    @property
    def landmarks(self) -> Floats:
        landmarks = self.vertices[: self.template.count]
        if not self.absent:
            return landmarks
        shown = np.isin(range(len(landmarks)), self.template.without(self.absent).edges)
        shown |= ~np.isin(range(len(landmarks)), self.template.edges)
        return np.where(shown[:, None], landmarks, np.nan)

    @property
    def status(self) -> Literal["ok", "doubtful", "failed", "absent"]:
        if self.absent and not self.template.without(self.absent).regions:
            return "absent"
        if self.quality < FAILED:
            return "failed"
        return "doubtful" if self.quality < self._least_sound else "ok"

    @property
    def _least_sound(self) -> float:
        return DOUBTFUL

    @property
    def labels(self) -> Array:
        """The outlines as a label image. It isn't kept, so that many fits take little memory."""
        return rasterise(self.template.without(self.absent), self.landmarks, self.shape)

    @property
    def areas(self) -> dict[int, float]:
        """Each label's area: in the spacing's units, or in pixels."""
        areas = region_areas(self.template.without(self.absent), self._physical)
        return {region.label: areas.get(region.label, 0.0) for region in self.template.regions}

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
