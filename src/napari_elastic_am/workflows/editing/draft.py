"""One image's landmarks while they are being edited."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np

from ...backend.geometry.following import by_spline
from ...backend.types import Floats
from ...project import Mark, Status
from ..fit import Fit

FITTED, EDITED = "fitted", "edited"
"""The notes of a proposal that a better model may replace, and of one with the user's work."""


@dataclass(frozen=True, eq=False)
class Draft:
    """Every landmark has a position here, even one that is `missing`.

    Attributes
    ----------
    pins
        The landmarks that a person has placed or checked, which nothing else moves.
    fit
        The mesh that the landmarks came from, while they still lie on it.
    doubts
        About how far off each may be, as a share of the object's size.
    """

    points: Floats = field(repr=False)
    status: Status = "untouched"
    pins: frozenset[int] = frozenset()
    missing: frozenset[int] = frozenset()
    note: str = ""
    by: str = ""
    when: datetime | None = None
    fit: Fit | None = None
    doubts: Floats | None = field(default=None, repr=False)

    @classmethod
    def of(cls, mark: Mark, shape: Floats) -> Draft:
        """`shape` stands in for the landmarks that the mark lacks."""
        given = np.full(shape.shape, np.nan) if mark.landmarks is None else mark.landmarks
        absent = frozenset(np.flatnonzero(np.isnan(given[:, 0])).tolist())
        # Another program's proposal lists nothing as unchecked, though nobody has seen it.
        is_seen = mark.status == "accepted" or mark.unchecked or mark.note == EDITED
        pins = frozenset(range(len(given)) if is_seen else ()) - mark.unchecked - absent
        missing = absent - mark.unchecked
        status = "proposed" if mark.status == "accepted" and mark.unchecked else mark.status
        return cls(by_spline(shape, given), status, pins, missing, mark.note, mark.by, mark.when)

    @property
    def landmarks(self) -> Floats:
        """(p, d), and NaN where missing."""
        landmarks = self.points.copy()
        landmarks[list(self.missing)] = np.nan
        return landmarks

    @property
    def pinned(self) -> dict[int, Floats]:
        return {index: self.points[index] for index in sorted(self.pins)}

    @property
    def free(self) -> frozenset[int]:
        """The landmarks that nobody has checked."""
        return frozenset(range(len(self.points))) - self.pins - self.missing

    @property
    def is_replaceable(self) -> bool:
        return self.status == "untouched" or (self.status, self.note) == ("proposed", FITTED)

    @property
    def mark(self) -> Mark:
        mark = Mark(self.landmarks, status=self.status, unchecked=self.free, note=self.note)
        return replace(mark, by=self.by, when=self.when) if self.when else mark

    def at(self, points: Floats) -> Draft:
        return replace(self, points=points, fit=None, doubts=None)

    def with_pin(self, index: int, position: Floats) -> Draft:
        """One landmark moved alone."""
        points = self.points.copy()
        points[index] = position
        pins, missing = self.pins | {index}, self.missing - {index}
        return replace(self, points=points, pins=pins, missing=missing, fit=None)

    def around_pins(self, points: Floats) -> Draft:
        """The free landmarks at these points. A pin stays even where no mesh can reach it."""
        points, pins = points[: len(self.points)].copy(), list(self.pins)
        points[pins] = self.points[pins]
        return replace(self, points=points, fit=None)
