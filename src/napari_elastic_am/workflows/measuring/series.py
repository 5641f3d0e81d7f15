"""What is measured: one specimen's outlines by frame and slice, wherever they came from."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...backend.analysis.contours import Contour, contours_of
from ...backend.types import Array, Floats
from ..annotation import Annotation, Painted, Placed
from ..fit import Fit
from ..tracking import TrackedFit

Place = tuple[int, int]
"""A frame and a slice."""
Row = dict[str, object]


@dataclass(frozen=True, eq=False)
class Outlined:
    """One image's result.

    Attributes
    ----------
    track
        Is the same for the images whose landmarks mark the same tissue.
    landmarks
        Those that go with a mask.
    """

    annotation: Annotation
    status: str = "given"
    track: Hashable = None
    landmarks: Floats | None = None

    @classmethod
    def of(cls, fit: Fit, status: str | None = None) -> Outlined:
        placed = Placed(fit.template.without(fit.absent), fit.landmarks, fit.shape)
        return cls(placed, status or fit.status, fit.track if isinstance(fit, TrackedFit) else None)

    @property
    def points(self) -> Floats | None:
        return self.annotation.landmarks if isinstance(self.annotation, Placed) else self.landmarks


@dataclass(frozen=True, eq=False)
class Series:
    """A place that isn't in `outlined` is unknown. One with nothing on it lacks the structure.

    Attributes
    ----------
    shape
        The numbers of frames and of slices.
    positions
        Where each slice lies across the stack, in `unit`.
    phases
        The frames of end-diastole and end-systole, if they are known.
    """

    name: str
    outlined: Mapping[Place, Outlined]
    shape: tuple[int, int]
    spacing: tuple[float, float] | None = None
    unit: str = "px"
    positions: Floats | None = None
    image: Callable[[Place], Array] | None = None
    phases: tuple[int, int] | None = None
    _contours: dict[Place, dict[int, Contour]] = field(default_factory=dict, init=False)

    @cached_property
    def pixel(self) -> Floats:
        return np.array(self.spacing or (1.0, 1.0))

    @cached_property
    def places(self) -> list[Place]:
        return sorted(self.outlined)

    @cached_property
    def labels(self) -> list[int]:
        return sorted({label for place in self.places for label in self.contours(place)})

    def contours(self, place: Place) -> dict[int, Contour]:
        if place not in self._contours:
            self._contours[place] = self.traced(self.outlined[place].annotation)
        return self._contours[place]

    def traced(self, annotation: Annotation) -> dict[int, Contour]:
        if isinstance(annotation, Painted):
            return contours_of(annotation.mask, self.pixel, self.name or "A result")
        lines = annotation.lines
        return {
            label: Contour.within(points * self.pixel for own, points in lines if own == label)
            for label in sorted({line.label for line in lines} - {0})
        }

    def area(self, place: Place, label: int) -> float:
        """A mask's is that of its pixels, as other programs count it."""
        annotation = self.outlined[place].annotation
        if isinstance(annotation, Painted):
            return annotation.areas.get(label, 0.0) * float(self.pixel.prod())
        contour = self.contours(place).get(label)
        return contour.area if contour else 0.0

    def row(self, frame: int | None = None, slice_: int | None = None) -> Row:
        """The cells that say what a row is about, along the axes that there are."""
        axes = zip(("frame", "slice"), (frame, slice_), self.shape)
        named = {axis: at for axis, at, size in axes if at is not None and size > 1}
        return {"specimen": self.name, **named}


def drop_blank_frames(outlined: Mapping[Place, Outlined]) -> dict[Place, Outlined]:
    """A frame whose masks are all blank was not outlined."""
    drawn = {
        frame
        for (frame, _), each in outlined.items()
        if isinstance(each.annotation, Placed) or each.annotation.areas
    }
    return {place: each for place, each in outlined.items() if place[0] in drawn}
