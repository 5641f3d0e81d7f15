"""The landmark editor, with no window."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, groupby
from typing import Literal, get_args

import numpy as np

from ...backend.errors import InputError
from ...backend.geometry.following import Outlines, by_spline, separated
from ...backend.geometry.procrustes import rotation, shape_size
from ...backend.geometry.runs import spaced_evenly
from ...backend.types import Array, Floats, Progress
from ...io.scan import Spacing
from ...project import Annotation, Conflict, Project, Report, Status
from ...project.annotation import Index
from ...project.records import now, user
from ..inputs import as_pins, as_point
from . import design
from .correction import Correction
from .draft import EDITED, Draft
from .history import History
from .learning import Lesson, learn, unsureness
from .places import Place, places_of, read_image
from .segmenters import mask_at
from .templates import with_positions

Follow = Literal["model", "outline", "spline", "likelihood"]
Point = Sequence[float] | Floats
STACKED = 0.02
"""Landmarks closer than this share of the shape's size hide each other."""


@dataclass(eq=False)
class Sheet:
    """An open image. `draft` is as it was last saved, and `lesson` made its fit."""

    place: Place
    image: Array
    annotation: Annotation
    draft: Draft
    lesson: Lesson | None
    outlines: Outlines | None = None

    @property
    def spacing(self) -> Spacing | None:
        return self.annotation.specimen.state.millimetres


class Editor:
    """Annotates a project's images for one template. Every change is saved at once.

    Landmarks count from 0, and positions are array indices. `read`, `study` and `propose` may run
    on other threads.

    Attributes
    ----------
    follow
        What carries the free landmarks when one is pinned: the "model" against the image, the
        "outline" of a mask, a thin-plate "spline", or the shapes' "likelihood". While nothing has
        been learned, the spline stands in for the first and the last.
    """

    def __init__(self, project: Project, template: str | None = None) -> None:
        chosen = project.template(template or project.current_template)
        if chosen.kind != "landmarks":
            raise InputError(f"The template {chosen.name} is for masks. Choose one with points.")
        self.project, self.places = project, places_of(project)
        if not self.places:
            raise InputError(f"{project.name} has no images to annotate.")
        self.template = with_positions(project, chosen)
        self.shape = design.positions(self.template, project.ndim)
        self.edges = design.edges(self.template)
        files = project.annotation_files(chosen.name).read_all([])
        marked = {Place(name, m.index): m.status for name in files for m in files[name].marks}
        self.statuses: dict[Place, Status] = {p: marked.get(p, "untouched") for p in self.places}
        self.follow: Follow = "model"
        self.lesson: Lesson | None = None
        self.history = History[tuple[Place, Draft]]()
        self.accepted_changes = 0
        """Goes up whenever there is something else to learn."""
        self.opened: Sheet | None = None

    @property
    def sheet(self) -> Sheet:
        if self.opened is None:
            raise InputError("Open an image first.")
        return self.opened

    @property
    def draft(self) -> Draft:
        return self.sheet.draft

    @property
    def accepted(self) -> list[Place]:
        return [place for place in self.places if self.statuses[place] == "accepted"]

    def open(self, specimen: str, index: Index = ()) -> Draft:
        """Turn to an image. If nobody has worked on it, it is fitted and proposed."""
        self.show(self.read(Place(specimen, index)))
        return self.draft

    def read(self, place: Place) -> Sheet:
        """The slow part of `open`, which changes nothing."""
        if place not in self.statuses:
            raise InputError(f"{self.project.name} has no image {place}.")
        return self._read(place, self._annotation(place))

    def show(self, sheet: Sheet) -> None:
        """The rest of `open`. A sheet whose slice has changed since it was read is read again."""
        self.opened = sheet if self._catch_up(sheet) else self.read(sheet.place)
        if self.draft.is_replaceable and self.draft.fit:
            self._save(self.sheet, self.draft)
        self.statuses[sheet.place] = self.draft.status

    def after(self, place: Place, steps: int = 1) -> Place:
        return self.places[(self.places.index(place) + steps) % len(self.places)]

    def waiting(self, after: Place | None = None) -> list[Place]:
        """The places that are neither accepted nor rejected, beginning after this one."""
        at = self.places.index(after) + 1 if after else 0
        ordered = self.places[at:] + self.places[:at]
        return [p for p in ordered if self.statuses[p] in ("untouched", "proposed") and p != after]

    def learn(self, progress: Progress | None = None) -> None:
        """Retrain on the accepted annotations."""
        self.lesson = self.study(progress)

    def study(self, progress: Progress | None = None) -> Lesson | None:
        """The slow part of `learn`, which changes nothing."""
        return learn(self.project, self.template, self.accepted, progress)

    def propose(
        self, places: Iterable[Place] | None = None, progress: Progress | None = None
    ) -> tuple[list[Place], Report]:
        """Fit the images that nobody has worked on. Returns them, with the least sure first."""
        self._need_lesson()
        places, report = self.waiting() if places is None else list(places), Report()
        doubts: dict[Place, float] = {}
        done = count()
        for _, own in groupby(places, lambda place: place.specimen):
            try:
                found = self._proposals(
                    list(own), report, lambda: progress and progress(next(done), len(places))
                )
                doubts |= {place: unsureness(draft) for place, draft in found.items()}
            except InputError as error:
                report.notes.append(str(error))
        return sorted(doubts, key=lambda place: -doubts[place]), report

    def drag(self, index: int, *, alone: bool = False) -> Callable[[Point, bool], Draft]:
        """Begin to drag a landmark.

        The function that is returned gives the draft for a position, and saves it if told that the
        drag has ended there.
        """
        sheet, start = self.sheet, self.draft
        as_pins({index: start.points[0]}, *start.points.shape)
        lesson = sheet.lesson if start.fit else self.lesson
        correction, carry = None, None
        if not (alone or set(range(len(start.points))) <= start.pins | {index}):
            if self.follow == "model" and lesson:
                begin = start.fit or start.points
                correction = Correction(lesson.model, sheet.image, begin, sheet.spacing)
            else:
                carry = self._carrier()

        def move(position: Point, is_done: bool) -> Draft:
            draft = start.with_pin(
                index, as_point(position, "A landmark's place", self.project.ndim)
            )
            if carry:
                draft = draft.at(carry(as_pins(draft.pinned, *draft.points.shape)))
            elif correction and lesson and is_done:
                fit = correction.fit(draft.pinned)
                doubts = Correction(lesson.model, sheet.image, fit, sheet.spacing).doubts
                draft = replace(
                    draft.around_pins(fit.vertices), fit=fit, doubts=doubts(draft.pinned)
                )
            elif correction:
                draft = draft.around_pins(correction.vertices(draft.pinned))
            if is_done and sheet is self.opened:
                sheet.lesson = lesson
                self.change(draft)
            return draft

        return move

    def pin(self, index: int, position: Point, *, alone: bool = False) -> Draft:
        """Put a landmark somewhere. The free ones follow, unless it moves `alone`."""
        return self.drag(index, alone=alone)(position, True)

    def release(self, indices: Iterable[int] | None = None) -> None:
        """Let some pins, or all, move with the rest again."""
        pins = self.draft.pins
        self.change(replace(self.draft, pins=pins.difference(pins if indices is None else indices)))

    def toggle_missing(self, index: int) -> None:
        draft = self.draft
        self.change(replace(draft, missing=draft.missing ^ {index}, pins=draft.pins - {index}))

    def fit(self) -> None:
        """Place the free landmarks again."""
        self.change(self.fitted())

    def fitted(self) -> Draft:
        """The slow part of `fit`, which changes nothing."""
        sheet, draft = self.sheet, self.draft
        if not draft.free:
            raise InputError("Every landmark is pinned. Release some to have them fitted.")
        if self.follow == "model" and self.project.ndim == 2:
            sheet.lesson = self._need_lesson()
            return sheet.lesson.fitted(draft, sheet.image, sheet.spacing)
        if not draft.pins:
            raise InputError("Click or drag a few landmarks first.")
        return draft.at(self._carrier()(as_pins(draft.pinned, *draft.points.shape)))

    def transformed(self, shift: Point = (0, 0), degrees: float = 0, factor: float = 1) -> Draft:
        """All landmarks moved, turned anticlockwise and resized about their middle."""
        points, pixel = self.draft.points, np.array(self.sheet.spacing or (1, 1))
        middle = points.mean(axis=0)
        offsets = points - middle
        offsets[:, -2:] = offsets[:, -2:] * pixel @ rotation(degrees).T / pixel
        return self.draft.at(middle + np.r_[0, shift][-len(middle) :] + factor * offsets)

    def transform(self, shift: Point = (0, 0), degrees: float = 0, factor: float = 1) -> None:
        self.change(self.transformed(shift, degrees, factor))

    def pull_in(self) -> None:
        """Bring the landmarks that lie outside the image to its edge."""
        last = np.array(self.sheet.image.shape[: self.project.ndim]) - 1
        self.change(self.draft.at(self.draft.points.clip(0, last)))

    def separate(self) -> None:
        """Move apart the landmarks that lie on top of each other."""
        gap = max(STACKED * shape_size(self.draft.points), 1)
        self.change(self.draft.at(separated(self.draft.points, self.shape, gap)))

    def space_evenly(self) -> None:
        sizes = self.sheet.annotation.specimen.depth or 1, *(self.sheet.spacing or (1, 1))
        pixel, primaries = np.array(sizes[-self.project.ndim :]), design.primaries(self.template)
        spaced = spaced_evenly(self.template.joins, primaries, self.draft.points * pixel) / pixel
        spaced[primaries] = self.draft.points[primaries]
        self.change(self.draft.at(spaced))

    def accept(self) -> None:
        """Vouch for the landmarks. They are then all pinned, and teach the next model."""
        draft = self.draft
        if draft.status == "untouched" and not (draft.fit or self.is_guide(self.sheet.place)):
            raise InputError("The points have not been placed on this image yet.")
        if len(draft.points) - len(draft.missing) < 3:
            raise InputError("Fewer than 3 landmarks are left. Reject this image instead.")
        self._commit(replace(draft, status="accepted", pins=draft.pins | draft.free, note=EDITED))

    def reject(self) -> None:
        """Leave this image out of training and statistics."""
        self._commit(replace(self.draft, status="rejected"))

    def change(self, draft: Draft) -> None:
        """Save an edit. An accepted image stays so while all its landmarks are the user's own."""
        old = self.draft
        if (draft.pins, draft.missing) != (old.pins, old.missing) or (
            draft.points != old.points
        ).any():
            is_kept = old.status == "rejected" or (old.status == "accepted" and not draft.free)
            self._commit(replace(draft, status=old.status if is_kept else "proposed", note=EDITED))

    def undo(self) -> None:
        """Take back the last change, and turn to the image that it was on."""
        self.retrace(forward=False)

    def redo(self) -> None:
        self.retrace(forward=True)

    def retrace(self, forward: bool) -> None:
        if state := self.history.peek(forward):
            place, draft = state
            if self.sheet.place != place:
                self.open(*place)
            self._save(self.sheet, draft)
            self.history.step(forward)

    def _read(self, place: Place, annotation: Annotation) -> Sheet:
        image, lesson = read_image(self.project, place), self.lesson
        mark, shape = annotation.get(place.slice), self._first_guess(place, image)
        draft = Draft.of(mark, shape) if mark else Draft(shape)
        sheet = Sheet(place, image, annotation, draft, lesson)
        if lesson and draft.is_replaceable and not self.is_guide(place):
            sheet.draft = lesson.proposal(draft, image, sheet.spacing)
        return sheet

    def _proposals(
        self, places: list[Place], report: Report, step: Callable[[], object]
    ) -> dict[Place, Draft]:
        """Fit slices of one specimen. Its file is written once, even if the job is stopped."""
        annotation, found = self._annotation(places[0]), {}
        try:
            for place in places:
                step()
                draft = self._read(place, annotation).draft
                if draft.is_replaceable and draft.fit:
                    found[place] = draft
        finally:
            if good := {p: draft for p, draft in found.items() if draft.status == "proposed"}:
                self.project.save(annotation.with_marks({p.slice: d.mark for p, d in good.items()}))
                self.statuses.update(dict.fromkeys(good, "proposed"))
            report.done += map(str, good)
            report.notes += [f"Nothing was found in {p}." for p in found if p not in good]
        return found

    def _commit(self, draft: Draft) -> None:
        sheet, old = self.sheet, self.draft
        self._save(sheet, replace(draft, by=user(), when=now()))
        self.history.record((sheet.place, old), (sheet.place, sheet.draft))

    def _save(self, sheet: Sheet, draft: Draft) -> None:
        place = sheet.place
        if not self._catch_up(sheet):
            if sheet is self.opened:
                self.open(*place)
            raise Conflict(f"{place} was changed elsewhere, so this change was not saved.")
        annotation, mark = sheet.annotation, draft.mark
        if draft.status != "untouched":
            sheet.annotation = self.project.save(annotation.with_mark(mark, place.slice))
            draft = replace(draft, by=mark.by, when=mark.when)
        elif place.slice in annotation.statuses:
            sheet.annotation = self.project.save(annotation.without(place.slice))
        self.accepted_changes += "accepted" in (draft.status, self.statuses[place])
        sheet.draft, self.statuses[place] = draft, draft.status

    def _catch_up(self, sheet: Sheet) -> bool:
        """Take in what was saved on a stack's other slices. False if this one has changed."""
        old, new = sheet.annotation, self._annotation(sheet.place)
        marks = [
            [m for m in each.stored.marks if m.index == sheet.place.slice] for each in (old, new)
        ]
        if is_same := marks[0] == marks[1] and old.specimen == new.specimen:
            sheet.annotation = new
        return is_same

    def _annotation(self, place: Place) -> Annotation:
        return self.project.annotation_of(self.project.records[place.specimen], self.template)

    def _carrier(self) -> Callable[[Floats], Floats]:
        if self.follow not in get_args(Follow):
            raise InputError(f"Choose what follows from {', '.join(get_args(Follow))}.")
        if self.follow == "outline":
            if self.project.ndim == 3:
                raise InputError("In a volume, the other points can only follow a spline.")
            sheet = self.sheet
            if sheet.outlines is None:
                if (mask := mask_at(self.project, sheet.place)) is None:
                    raise InputError(f"{sheet.place} has no mask. Segment the images first.")
                sheet.outlines = Outlines(self.template.joins, self.shape, mask)
            return sheet.outlines.through
        if self.follow == "likelihood" and self.lesson:
            return partial(self.lesson.odds.likeliest, self.draft.points)
        return partial(by_spline, self.draft.points)

    def _need_lesson(self) -> Lesson:
        if self.project.ndim == 3:
            raise InputError("Landmarks in volumes are not fitted. Place them by clicking.")
        if self.lesson is None:
            raise InputError("Nothing has been learned yet. Accept an annotation first.")
        return self.lesson

    def is_guide(self, place: Place) -> bool:
        """The template was drawn on its guide, so no fit does better there."""
        return place == (self.template.guide, self.template.guide_index)

    def _first_guess(self, place: Place, image: Array) -> Floats:
        """The template where it lies on its guide, or else in the middle of the image."""
        size, shape = np.array(image.shape[: self.project.ndim]), self.shape
        if self.is_guide(place) or (shape.min() >= 0 and (shape.max(axis=0) < size).all()):
            return shape
        middle = (shape.min(axis=0) + shape.max(axis=0)) / 2
        return size / 2 + (shape - middle) * 0.7 / (np.ptp(shape, axis=0) / size).max()
