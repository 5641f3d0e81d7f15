"""Fitting one image: between the caller's array indices and the engine's physical coordinates."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..backend.fitting.engine import Engine
from ..backend.fitting.evidence import Evidence
from ..backend.fitting.pinning import surroundings
from ..backend.fitting.placement import Search, place, with_second_try
from ..backend.fitting.quality import ASTRAY, quality
from ..backend.models.picture import Picture
from ..backend.types import Array, Floats
from .fit import Fit
from .starts import mesh_at

ANY_RESOLUTION = (0.4, 2.5)
"""The sizes tried when the usual ones find nothing, and no pixel size rules them out."""


@dataclass(frozen=True, eq=False)
class ImageFitting:
    """The arguments are those of `Model.fit`, checked. `pins` is (p, 2), and NaN where free."""

    engine: Engine
    image: Array
    spacing: Floats | None
    pins: Floats | None = None
    on_step: Callable[[Floats], object] | None = None

    @property
    def pixel(self) -> Floats:
        return np.ones(2) if self.spacing is None else self.spacing

    def from_start(self, start: Fit | Floats, *, guessed: bool = False) -> Fit:
        """Unless the start is `guessed`, it vouches for the way that the object faces."""
        vertices = around = mesh_at(self.engine, start, self.pixel)
        if self.pins is not None:
            around = surroundings(vertices, self.pins * self.pixel)
        return self._finish(Picture(self.image, self.pixel, around), vertices, guessed)

    def from_search(self, search: Search, near: Floats | None = None) -> Fit:
        """Search quickly, and again more thoroughly if what is found is doubtful."""
        fit = self._find(search, near, thorough=False)
        if fit.quality >= ASTRAY or fit.quality == 0:
            return fit
        if search.sizes == Search().sizes and (self.engine.sizes is None or self.spacing is None):
            search = replace(search, sizes=ANY_RESOLUTION)
        second = self._find(search, near, thorough=True)
        return second if second.quality >= ASTRAY else fit

    def result(self, vertices: Floats, rating: float, absent: frozenset[int]) -> Fit:
        """The fit with these physical vertices."""
        unmet = []
        if self.pins is not None:
            gaps = np.abs(vertices[: len(self.pins)] - self.pins * self.pixel).max(axis=1)
            unmet = np.flatnonzero(gaps > 0).tolist()
        return Fit(
            vertices / self.pixel,
            rating,
            (self.image.shape[0], self.image.shape[1]),
            None if self.spacing is None else (float(self.spacing[0]), float(self.spacing[1])),
            self.engine.mesh,
            tuple(unmet),
            absent,
        )

    def _find(self, search: Search, near: Floats | None, thorough: bool) -> Fit:
        sizes = search.diameters(self.engine, self.spacing)
        point = None if near is None else near * self.pixel
        around = None if point is None else point + 0.7 * sizes[1] * np.array([[-1], [1]])
        picture = Picture(self.image, self.pixel, around)
        start = place(self.engine, picture, sizes, search.degrees, point, thorough)
        return self._finish(picture, start, guessed=True)

    def _finish(self, picture: Picture, start: Floats, guessed: bool) -> Fit:
        on_step, pixel = self.on_step, self.pixel
        watch = (lambda vertices: on_step(vertices / pixel)) if on_step else None
        pins = None if self.pins is None else self.pins * pixel
        fit = Evidence(self.engine, picture, self.engine.refine(picture, start, pins, watch))
        if pins is None and not guessed:
            fit = with_second_try(fit, start)
        absent = fit.absent() if pins is None else frozenset()
        return self.result(fit.vertices, quality(fit, mirror=guessed), absent)
