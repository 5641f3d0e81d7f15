"""Dragging landmarks of one fit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...backend.fitting.evidence import Evidence
from ...backend.fitting.pinning import Pinning, surroundings
from ...backend.fitting.quality import quality
from ...backend.models.picture import Picture
from ...backend.types import Array, Floats
from ..fit import Fit
from ..image_fitting import ImageFitting
from ..inputs import Spacing, as_image, as_pins, as_spacing
from ..model import Model
from ..starts import mesh_at
from ..threads import serial_blas

Pins = Mapping[int, Sequence[float] | Floats]


class Correction:
    """Gives what `model.fit(image, start, pinned=…)` gives, and faster for many pins in turn."""

    def __init__(
        self, model: Model, image: Array, start: Fit | Floats, spacing: Spacing = None
    ) -> None:
        self._fitting = ImageFitting(model.engine, as_image(image), as_spacing(spacing))
        self._pixel, self._count = self._fitting.pixel, model.template.count
        self._start = mesh_at(self._fitting.engine, start, self._fitting.pixel)
        self._kept: dict[bytes, Pinning] = {}

    def vertices(self, pinned: Pins) -> Floats:
        """The mesh alone, for each move of a drag."""
        pins = as_pins(pinned, self._count) * self._pixel
        with serial_blas():
            return self._pinning(pins).solve(pins) / self._pixel

    def fit(self, pinned: Pins) -> Fit:
        pins = as_pins(pinned, self._count)
        pinning = self._pinning(pins * self._pixel)
        with serial_blas():
            vertices = pinning.solve(pins * self._pixel)
            rating = quality(Evidence(pinning.engine, pinning.picture, vertices), mirror=False)
        return replace(self._fitting, pins=pins).result(vertices, rating, frozenset())

    def doubts(self, pinned: Pins) -> Floats:
        """About how far off each landmark of the start may be, as a share of the object's size."""
        pins = as_pins(pinned, self._count) * self._pixel
        with serial_blas():
            return self._pinning(pins).doubts(self._start, pins)

    def _pinning(self, pins: Floats) -> Pinning:
        box = surroundings(self._start, pins)
        if (key := box.tobytes()) not in self._kept:
            picture = Picture(self._fitting.image, self._pixel, box)
            self._kept[key] = Pinning(self._fitting.engine, picture, self._start)
        return self._kept[key]
