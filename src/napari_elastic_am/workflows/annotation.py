"""What is marked on one slice, in the three forms that a viewer shows: mask, lines and points."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from skimage.draw import polygon2mask
from skimage.measure import find_contours

from ..backend.geometry.raster import rasterise, region_areas
from ..backend.geometry.template import Template
from ..backend.types import Array, Floats


class Line(NamedTuple):
    """The (n, 2) points round a region with this label, or along an open path if it is 0."""

    label: int
    points: Floats


@dataclass(frozen=True, eq=False)
class Painted:
    """A label image."""

    mask: Array

    @classmethod
    def inside(cls, lines: Iterable[Line], shape: tuple[int, ...]) -> Painted:
        """Fill closed lines. One that lies within a larger one of its label is a hole."""
        filled = [(label, polygon2mask(shape, points)) for label, points in lines if label]
        mask = np.zeros(shape, np.min_scalar_type(max((label for label, _ in filled), default=0)))
        for label, pixels in sorted(filled, key=lambda pair: -pair[1].sum()):
            mask[pixels] = 0 if (mask[pixels] == label).all() else label
        return cls(mask)

    @cached_property
    def areas(self) -> dict[int, float]:
        """Each label's area in pixels."""
        labels, counts = np.unique(self.mask[self.mask != 0], return_counts=True)
        return dict(zip(map(int, labels), map(float, counts)))

    @property
    def lines(self) -> list[Line]:
        from skimage.measure import approximate_polygon  # It imports all of scipy.signal.

        contours = [
            Line(label, approximate_polygon(contour, 0.3)[:-1] - 1)
            for label in self.areas
            for contour in find_contours(np.pad(self.mask == label, 1), 0.5)
        ]
        return [line for line in contours if len(line.points) > 2]


@dataclass(frozen=True, eq=False)
class Placed:
    """A template's (p, 2) landmarks on a slice of this shape. NaN is missing.

    `absent` holds the labels of the regions that the slice lacks.
    """

    template: Template
    landmarks: Floats
    shape: tuple[int, ...]
    absent: frozenset[int] = frozenset()

    @property
    def present(self) -> Array:
        return np.isfinite(self.landmarks.sum(axis=1))

    @cached_property
    def _shown(self) -> Template:
        return self.template.without(self.absent) if self.absent else self.template

    @property
    def _is_whole(self) -> bool:
        return bool(self.present[[i for loop in self._shown.loops for i in loop]].all())

    @property
    def mask(self) -> Array:
        if self._is_whole:
            return rasterise(self._shown, self.landmarks, self.shape)
        return Painted.inside(self.lines, self.shape).mask

    @cached_property
    def areas(self) -> dict[int, float]:
        """Each region's area in pixels."""
        if self._is_whole:
            return region_areas(self._shown, self.landmarks)
        return Painted(self.mask).areas

    @property
    def chains(self) -> list[tuple[int, list[int]]]:
        """The label and the landmarks of each line, passing over those that are missing."""
        chains = [(region.label, loop) for region in self._shown.regions for loop in region.loops]
        chains += [(0, path) for path in self.template.paths]
        present = self.present
        kept = [(label, [i for i in chain if present[i]]) for label, chain in chains]
        return [(label, chain) for label, chain in kept if len(chain) > (2 if label else 1)]

    @property
    def lines(self) -> list[Line]:
        return [Line(label, self.landmarks[chain]) for label, chain in self.chains]


Annotation = Painted | Placed
