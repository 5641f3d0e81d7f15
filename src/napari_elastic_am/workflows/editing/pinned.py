"""Correcting a slice of a viewer's stack by dragging its landmarks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...backend.geometry.simplices import signed_volumes
from ...backend.types import Floats
from ...io.orientation import MID_SAGITTAL, Turn
from ..annotation import Placed
from ..facing import Facing
from ..fit import Fit
from ..model import Model
from ..segmentation import Result
from ..stack import Index, Stack
from .correction import Correction


@dataclass(frozen=True, eq=False)
class Pinned(Placed):
    """Landmarks that were fitted around pins, and their mesh."""

    pins: frozenset[int] = frozenset()
    fit: Fit = field(kw_only=True)


@dataclass(frozen=True, eq=False)
class SliceCorrection:
    """A slice's result as it stands, and what pins make of it. Points are in the slice's pixels."""

    model: Model
    stack: Stack
    index: Index
    result: Result
    fit: Fit

    @classmethod
    def of(cls, model: Model, stack: Stack, index: Index, result: Result) -> SliceCorrection | None:
        """None if the slice has no mesh of this model's, or has been painted on."""
        own = result.correction
        fit = own.fit if isinstance(own, Pinned) else result.fit
        if fit is None or fit.template != model.template or fit.status == "absent":
            return None
        is_usable = np.isfinite(fit.vertices).all() and isinstance(own, Placed | None)
        return cls(model, stack, index, result, fit) if is_usable else None

    @property
    def landmarks(self) -> Floats:
        own = self.result.correction
        return own.landmarks if isinstance(own, Placed) else self.fit.landmarks

    @property
    def pins(self) -> dict[int, Floats]:
        """Landmarks that were moved in a result layer count too."""
        own, landmarks = self.result.correction, self.landmarks
        moved = np.flatnonzero(np.linalg.norm(landmarks - self.fit.landmarks, axis=1) > 1e-3)
        held = own.pins if isinstance(own, Pinned) else moved.tolist()
        return {index: landmarks[index] for index in held}

    @cached_property
    def doubts(self) -> Floats:
        return self._correction.doubts(self._upright(self.pins))

    def vertices(self, pins: Mapping[int, Floats]) -> Floats:
        return self._facing.points_back(self._correction.vertices(self._upright(pins)))

    def solved(self, pins: Mapping[int, Floats]) -> Pinned:
        """A pin that would fold the mesh is met as nearly as it can be."""
        fit = replace(self._correction.fit(self._upright(pins)), absent=self.fit.absent)
        fit = self._facing.back(fit)
        return self._pinned(fit, fit.landmarks, pins)

    def alone(self, index: int, position: Floats) -> Pinned:
        landmarks = self.landmarks.copy()
        landmarks[index] = position
        return self._pinned(self.fit, landmarks, [*self.pins, index])

    def released(self, index: int) -> Pinned:
        return self._pinned(self.fit, self.landmarks, self.pins.keys() - {index})

    def _pinned(self, fit: Fit, landmarks: Floats, pins: Iterable[int]) -> Pinned:
        shape = self.stack.slice_shape
        return Pinned(fit.template, landmarks, shape, fit.absent, frozenset(pins), fit=fit)

    @cached_property
    def _facing(self) -> Facing:
        """A mid-sagittal slice may have been fitted in a mirror, which turns its mesh over."""
        if self.stack.view != MID_SAGITTAL:
            return self.stack.facing
        side = 1 if signed_volumes(self.fit.vertices, self.fit.simplices).sum() > 0 else -1
        return Facing(Turn(steps=(1, 1, side)), self.stack.slice_shape)

    @cached_property
    def _correction(self) -> Correction:
        facing, fit = self._facing, self.fit
        start = Fit(facing.points(fit.vertices), fit.quality, fit.shape, None, fit.mesh)
        image = facing.image(self.stack.image(self.index))
        return Correction(self.model, image, start, facing.spacing(self.stack.spacing))

    def _upright(self, pins: Mapping[int, Floats]) -> dict[int, Floats]:
        return {index: self._facing.points(point)[0] for index, point in pins.items()}
