"""One specimen's annotation for one template.

A mark is stored as it was drawn, with the image's processing at that time. It is carried into the
present image when it is read, so processing an image, or undoing that, cannot harm it.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, model_validator

from ..backend.errors import InputError
from ..backend.geometry.framing import between, move_points, resample
from ..backend.types import Array, Floats
from .records import UNMOVED, Matrix, Specimen, as_affine, now, user
from .shelf import Part, Record, digest
from .template import ProjectTemplate

Status = Literal["untouched", "proposed", "accepted", "rejected"]
Index = tuple[int, ...]
"""Which slice of a stack a mark is on. Empty for a single image, or a volume of a 3D project."""


@dataclass(frozen=True, eq=False)
class Mark:
    """Landmarks or a mask, in the pixels of the image as it now is.

    A NaN landmark is missing. `unchecked` has the indices of those that are still to be checked.
    """

    landmarks: Floats | None = None
    mask: Array | None = None
    status: Status = "accepted"
    unchecked: frozenset[int] = frozenset()
    note: str = ""
    by: str = field(default_factory=user)
    when: datetime = field(default_factory=now)


class _Mask(Part, frozen=True):
    """Runs of equal labels, in C order."""

    shape: tuple[NonNegativeInt, ...]
    labels: list[NonNegativeInt]
    lengths: list[NonNegativeInt]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.labels) != len(self.lengths) or sum(self.lengths) != math.prod(self.shape):
            raise ValueError("The runs do not fill the mask")
        return self

    @classmethod
    def of(cls, mask: Array) -> Self:
        flat = mask.ravel()
        starts = np.r_[0, np.flatnonzero(flat[1:] != flat[:-1]) + 1]
        lengths = np.diff(starts, append=flat.size)
        return cls(shape=mask.shape, labels=flat[starts].tolist(), lengths=lengths.tolist())

    def pixels(self) -> Array:
        labels = np.array(self.labels, np.min_scalar_type(max(self.labels, default=0)))
        return np.repeat(labels, self.lengths).reshape(self.shape)


class _Mark(Part, frozen=True):
    index: tuple[NonNegativeInt, ...] = ()
    status: Status
    by: str
    when: datetime
    note: str = ""
    matrix: Matrix = UNMOVED
    points: dict[str, tuple[float, ...] | None] = Field(default_factory=dict)
    unchecked: tuple[str, ...] = ()
    mask: _Mask | None = None


class AnnotationFile(Record, frozen=True):
    marks: tuple[_Mark, ...] = ()

    @property
    def status(self) -> Status:
        order: tuple[Status, ...] = ("proposed", "accepted", "rejected")
        statuses = {mark.status for mark in self.marks}
        return next((status for status in order if status in statuses), "untouched")


@dataclass(frozen=True, eq=False)
class Annotation(Mapping[Index, Mark]):
    """The marks on a specimen, by slice. Changes give a new annotation, for `Project.save`."""

    template: ProjectTemplate
    specimen: Specimen
    ndim: int
    stored: AnnotationFile

    def __iter__(self) -> Iterator[Index]:
        return (mark.index for mark in self.stored.marks)

    def __len__(self) -> int:
        return len(self.stored.marks)

    def __getitem__(self, index: Index) -> Mark:
        mark, state = {mark.index: mark for mark in self.stored.marks}[index], self.specimen.state
        motion = None
        if mark.matrix != state.matrix:
            motion = between(as_affine(mark.matrix), as_affine(state.matrix))
        about: dict[str, Any] = {k: getattr(mark, k) for k in ("status", "note", "by", "when")}
        if mark.mask:
            mask = mark.mask.pixels()
            if state.shape and (motion or mask.shape[-2:] != state.shape):
                mask = resample(mask, motion or as_affine(UNMOVED), state.shape, is_labels=True)
            return Mark(mask=mask * state.visible() if state.kept else mask, **about)
        if self.template.kind == "masks":
            return Mark(**about)
        ids, missing = self.template.ids, (math.nan,) * self.ndim
        if motion and np.linalg.det(motion.matrix) < 0:
            ids = tuple(ids[at] for at in self.template.mirrored)
        rows = [mark.points.get(each) or missing for each in ids]
        if any(len(row) != self.ndim for row in rows):
            raise InputError(f"The landmarks of {self.specimen.name} are not {self.ndim}D.")
        points = np.array(rows, float).reshape(-1, self.ndim)
        checked = mark.points.keys() - mark.unchecked
        unchecked = frozenset(at for at, each in enumerate(ids) if each not in checked)
        return Mark(move_points(points, motion) if motion else points, unchecked=unchecked, **about)

    @property
    def statuses(self) -> dict[Index, Status]:
        return {mark.index: mark.status for mark in self.stored.marks}

    @property
    def status(self) -> Status:
        """The specimen's. A stack is proposed as long as any of its slices is."""
        return self.stored.status

    @property
    def fingerprint(self) -> str:
        """Changes whenever a model would learn something else from this specimen."""
        about = {"by", "when", "note"}
        marks = [
            m.model_dump_json(exclude=about) for m in self.stored.marks if m.status == "accepted"
        ]
        state = self.specimen.state.model_dump_json(exclude={"title"})
        return digest(repr((marks, state, self.template.ids)).encode()) if marks else ""

    def with_mark(self, mark: Mark, index: Index = ()) -> "Annotation":
        return self.with_marks({index: mark})

    def with_marks(self, marks: Mapping[Index, Mark]) -> "Annotation":
        return self._with({index: self._stored(mark, index) for index, mark in marks.items()})

    def with_status(self, status: Status, index: Index = (), note: str = "") -> "Annotation":
        """The same drawing with another status, given by this user now."""
        old = next((mark for mark in self.stored.marks if mark.index == index), None)
        if status != "rejected" and not (old and (old.points or old.mask)):
            raise InputError(f"{self.specimen.name} has no annotation that could be {status}.")
        about: dict[str, Any] = {"status": status, "by": user(), "when": now(), "note": note}
        return self._with({index: old.replace(**about) if old else _Mark(index=index, **about)})

    def without(self, index: Index = ()) -> "Annotation":
        return self._with({index: None})

    def _with(self, changes: Mapping[Index, _Mark | None]) -> "Annotation":
        sizes = self.specimen.stack_shape[: -1 if self.ndim == 3 else None]
        for index in changes:
            if len(index) != len(sizes) or not all(0 <= at < n for at, n in zip(index, sizes)):
                slices = f"{' × '.join(map(str, sizes))} slices" if sizes else "no slices"
                raise InputError(f"{self.specimen.name} has {slices}, and no slice {index}.")
        marks = {**{mark.index: mark for mark in self.stored.marks}, **changes}
        ordered = [marks[index] for index in sorted(marks) if marks[index]]
        return replace(self, stored=self.stored.replace(marks=ordered))

    def _stored(self, mark: Mark, index: Index) -> _Mark:
        about = {key: getattr(mark, key) for key in ("status", "note", "by", "when")}
        if mark.mask is not None:
            about["mask"] = _Mask.of(self._checked_mask(np.asarray(mark.mask)))
        if mark.landmarks is not None:
            points = self._checked_landmarks(np.asarray(mark.landmarks, float))
            ids, is_known = self.template.ids, np.all(np.isfinite(points), axis=1)
            rows = (row if known else None for row, known in zip(points.tolist(), is_known))
            about["points"] = dict(zip(ids, rows))
            about["unchecked"] = [ids[at] for at in sorted(mark.unchecked)]
        return _Mark(index=index, matrix=self.specimen.state.matrix, **about)

    def _checked_mask(self, mask: Array) -> Array:
        if self.template.kind != "masks":
            raise InputError(f"The template {self.template.name} takes landmarks, not masks.")
        slices = self.specimen.stack_shape[-1:] if self.ndim == 3 else ()
        shape = (*slices, *(self.specimen.state.shape or ()))
        if mask.shape != shape:
            raise InputError(f"A mask of {self.specimen.name} must be {shape}, not {mask.shape}.")
        if mask.dtype.kind not in "biu" or mask.min() < 0:
            raise InputError(f"A mask of {self.specimen.name} must hold whole numbers from 0.")
        return mask

    def _checked_landmarks(self, points: Floats) -> Floats:
        if self.template.kind != "landmarks":
            raise InputError(f"The template {self.template.name} takes masks, not landmarks.")
        if points.shape != (shape := (len(self.template.points), self.ndim)):
            raise InputError(
                f"The landmarks of {self.specimen.name} must be {shape} for the template "
                f"{self.template.name}, not {points.shape}."
            )
        return points
