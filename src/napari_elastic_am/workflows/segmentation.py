"""The results on one stack: each slice's fit, and what the user made of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import prod
from pathlib import Path
from typing import NamedTuple

from psygnal import Signal

from ..io.tables import write_table
from .annotation import Annotation, Painted, Placed
from .fit import Fit
from .stack import Index, Stack


class Course(NamedTuple):
    """How outlines are tracked. `along` is the place in a slice's index of the axis to follow."""

    along: int = 0
    cyclic: bool = False
    uses_model: bool = False


@dataclass(frozen=True, eq=False)
class Result:
    """One slice. `near` is the click that chose the object, and `problem` why there is no fit.

    A fit that was tracked here has its `course`.
    """

    shape: tuple[int, int]
    fit: Fit | None = None
    near: tuple[float, float] | None = None
    problem: str = ""
    correction: Annotation | None = None
    accepted: bool = False
    in_training: bool = False
    course: Course | None = None

    @property
    def status(self) -> str:
        if self.correction:
            return "corrected"
        if self.accepted:
            return "accepted"
        return self.fit.status if self.fit else "failed"

    @property
    def is_users(self) -> bool:
        """Whether the user has vouched for the slice, so that no refit may replace it."""
        return self.status in ("corrected", "accepted")

    @cached_property
    def annotation(self) -> Annotation | None:
        """What counts as the slice's result. A doubtful fit does not until it is accepted."""
        if self.fit and self.status in ("ok", "accepted", "absent"):
            return Placed(self.fit.template, self.fit.landmarks, self.shape, self.fit.absent)
        return self.correction

    @property
    def can_be_accepted(self) -> bool:
        return self.status in ("ok", "doubtful", "absent")

    def corrected(self, correction: Annotation) -> Result:
        """Painting that has been undone is no correction."""
        original = replace(self, correction=None)
        if isinstance(correction, Painted):
            shown = original.annotation.mask if original.annotation else 0
            if (correction.mask == shown).all():
                return original
        return replace(self, correction=correction)


class Segmentation:
    """`changed` gives the slices whose results changed, and who corrected them, if anyone."""

    changed = Signal(list, object)

    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        self.results: dict[Index, Result] = {}
        self.revision = 0

    def __getitem__(self, index: Index) -> Result:
        return self.results.get(index) or Result(self.stack.slice_shape)

    def record(self, fitted: Mapping[Index, Result]) -> None:
        """Take new fits, except where the user has corrected or accepted a slice."""
        self._update({index: new for index, new in fitted.items() if not self[index].is_users})

    def correct(self, corrections: Mapping[Index, Annotation], origin: object = None) -> None:
        self._update({i: self[i].corrected(c) for i, c in corrections.items()}, origin)

    def accept(self, indices: Iterable[Index]) -> None:
        fitted = [index for index in indices if self[index].can_be_accepted]
        self._update({index: replace(self[index], accepted=True) for index in fitted})

    def add_to_training(self, index: Index) -> None:
        self._update({index: replace(self[index], accepted=True, in_training=True)})

    def revert(self, indices: Iterable[Index]) -> None:
        """Go back to the model's own fits."""
        undo = partial(replace, correction=None, accepted=False, in_training=False)
        self._update({index: undo(self[index]) for index in indices if self[index].is_users})

    def drop_fits(self) -> None:
        """Keep only what the user has vouched for."""
        fitted = [index for index, result in self.results.items() if not result.is_users]
        self._update(dict.fromkeys(fitted, Result(self.stack.slice_shape)))

    def table(self) -> tuple[list[str], dict[Index, list[object]]]:
        """The column names, and each slice's row. Slices with no result have no area."""
        areas = {i: r.annotation.areas if r.annotation else None for i, r in self.results.items()}
        lacking = (result.fit.absent for result in self.results.values() if result.fit)
        labels = sorted({label for found in (*areas.values(), *lacking) for label in found or ()})
        pixel, axes = prod(self.stack.spacing or (1, 1)), self.stack.axes
        columns = [f"axis_{axis}" for axis in axes]
        if 0 < len(axes) <= 2:
            columns = ["frame", "slice"][-len(axes) :]
        columns += ["status", "quality"]
        columns += [f"area_{label}" for label in labels]
        rows: dict[Index, list[object]] = {}
        for index, result in sorted(self.results.items()):
            quality = result.fit.quality if result.fit and not result.correction else None
            found = areas[index]
            sizes = [None if found is None else found.get(label, 0.0) * pixel for label in labels]
            rows[index] = [*index, result.status, quality, *sizes]
        return columns, rows

    def export(self, path: str | Path) -> None:
        columns, rows = self.table()
        name, unit = self.stack.name, f"{self.stack.unit}2"
        named = ([name, *row, unit] for row in rows.values())
        write_table(path, ["specimen", *columns, "area_unit"], named)

    def _update(self, results: Mapping[Index, Result], origin: object = None) -> None:
        if results:
            self.results.update(results)
            for index, result in results.items():
                if not (result.fit or result.problem or result.correction):
                    del self.results[index]
            self.revision += 1
            self.changed.emit(list(results), origin)
