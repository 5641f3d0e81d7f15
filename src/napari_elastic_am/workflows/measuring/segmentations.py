"""Measuring the results on a viewer's stack, as the user has corrected them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...backend.errors import InputError
from ...backend.types import Array
from ..annotation import Painted
from ..segmentation import Result
from ..stack import Index, Stack
from ..tracking import TrackedFit
from .series import Outlined, Place, Series


@dataclass(frozen=True, eq=False)
class Snapshot:
    """`steps` has the distance between slices along each of the stack's axes, if that is space."""

    stack: Stack
    results: Mapping[Index, Result]
    steps: Sequence[float | None]

    def __post_init__(self) -> None:
        if len(self.steps) > 2:
            raise InputError("The image has more axes than frames, slices, rows and columns.")
        if not any(result.annotation for result in self.results.values()):
            raise InputError("There is nothing to measure yet. Fit or track first.")

    @property
    def usual_time_axis(self) -> int | None:
        """Which of the stack's axes is time. A sole one is if it was tracked and isn't space."""
        if len(self.steps) == 2:
            return int(self.steps[0] is not None and self.steps[1] is None)
        is_tracked = any(isinstance(result.fit, TrackedFit) for result in self.results.values())
        return 0 if is_tracked and [*self.steps] == [None] else None

    @property
    def left_out(self) -> int:
        return sum(result.status in ("doubtful", "failed") for result in self.results.values())

    def index(self, place: Place, time_axis: int | None) -> Index:
        return tuple(place[axis != time_axis] for axis in range(len(self.steps)))

    def series(self, time_axis: int | None) -> Series:
        stack = self.stack
        sizes = [stack.shape[axis] for axis in stack.axes]
        space = next((axis for axis in range(len(sizes)) if axis != time_axis), None)
        frames, slices = (1 if axis is None else sizes[axis] for axis in (time_axis, space))
        step = None if space is None or slices == 1 else self.steps[space]
        outlined = {
            (
                0 if time_axis is None else index[time_axis],
                0 if space is None else index[space],
            ): own
            for index, result in self.results.items()
            if (own := _outlined(result))
        }

        def image(place: Place) -> Array:
            return stack.image(self.index(place, time_axis))

        positions = np.arange(slices) * step if step else None
        shape = frames, slices
        return Series(stack.name, outlined, shape, stack.spacing, stack.unit, positions, image)


def _outlined(result: Result) -> Outlined | None:
    if correction := result.correction:
        is_empty = isinstance(correction, Painted) and not correction.areas
        return Outlined(correction, "absent" if is_empty else result.status)
    if result.fit and result.status in ("ok", "accepted", "absent"):
        return replace(Outlined.of(result.fit), status=result.status)
    return None
