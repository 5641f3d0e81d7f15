"""Reviewing a project's annotations. A decision is the mark's status and note."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from ...backend.errors import InputError
from ...backend.types import Array, Progress
from ...project import Annotation, Mark, Project
from ...project.annotation import AnnotationFile, Index
from ...project.shelf import Shelf, file_key
from ..threads import core_count
from .cases import Entry
from .store import Decision

NOTES: dict[str, Decision] = {
    "Accepted in review": "accepted",
    "Rejected in review": "rejected",
    "Corrected in review": "corrected",
}


class ProjectStore:
    def __init__(self, project: Project, template: str | None = None) -> None:
        chosen = project.template(template)
        if project.ndim == 3 and chosen.kind == "masks":
            raise InputError(f"{chosen.name} has 3D masks, and in 3D checks take landmarks.")
        self.project, self.path, self.template_name = project, project.path, chosen.name
        self.has_masks = chosen.kind == "masks"
        self.template = None if self.has_masks else chosen.joins
        folder = f"templates/{file_key(chosen.name)}/unreviewed"
        self._originals = Shelf(project.path, folder, AnnotationFile, "annotation of")
        self._open = lru_cache(maxsize=core_count() + 1)(project.scan)

    def read(self, progress: Progress | None) -> dict[Entry, Decision]:
        """What was rejected elsewhere than in a review is left out."""
        entries = {}
        for done, annotation in enumerate(self.project.annotations(self.template_name)):
            record = annotation.specimen
            for index, mark in annotation.items():
                drawn, decision = _drawing(mark), self.decision(mark)
                if drawn is None or not np.nan_to_num(drawn).any():
                    continue
                if decision or mark.status != "rejected":
                    image = partial(self._image, record.name, index) if record.original else None
                    slice_, frame = (*[None] * (annotation.ndim - 2), *index[::-1], None, None)[:2]
                    about = record.name, drawn, image, record.state.millimetres, (slice_, frame)
                    entries[Entry(*about, depth=record.depth)] = decision
            if progress:
                progress(done + 1, len(self.project.specimens))
        if not entries:
            raise InputError(f"Nothing in {self.path} is annotated for {self.template_name}.")
        return entries

    def state(self, entry: Entry) -> Mark:
        if mark := self._annotation(entry).get(index_of(entry)):
            return mark
        raise InputError(f"The annotation of {entry.name} has been removed since the check.")

    def original(self, entry: Entry) -> Mark:
        now = self.state(entry)
        return self._kept(entry).get(index_of(entry), now) if self.decision(now) else now

    def decided(self, entry: Entry, decision: Decision, annotation: Array | None) -> Mark:
        old, note = self.state(entry), next(k for k, own in NOTES.items() if own == decision)
        drawing = (old.landmarks, old.mask)
        if annotation is not None:
            drawing = (None, annotation) if self.has_masks else (annotation, None)
        return Mark(*drawing, "rejected" if decision == "rejected" else "accepted", note=note)

    def decision(self, state: Mark) -> Decision:
        return NOTES.get(state.note, "")

    def annotation(self, entry: Entry) -> Array:
        drawn = _drawing(self.state(entry))
        return entry.annotation if drawn is None else drawn

    def put(self, states: Mapping[Entry, Mark]) -> None:
        for entry, mark in states.items():
            annotation, index = self._annotation(entry), index_of(entry)
            if (old := annotation.get(index)) and not self.decision(old):
                self._originals.save(self._kept(entry).with_mark(old, index).stored)
            self.project.save(annotation.with_mark(mark, index))

    def flush(self) -> None:
        """A project has nothing that is derived from its annotations."""

    def _annotation(self, entry: Entry) -> Annotation:
        return self.project.annotation(entry.specimen, self.template_name)

    def _kept(self, entry: Entry) -> Annotation:
        kept = self._originals.get(entry.specimen) or AnnotationFile(name=entry.specimen)
        return replace(self._annotation(entry), stored=kept)

    def _image(self, specimen: str, index: Index) -> Array:
        scan = self._open(specimen)
        if self.project.ndim == 3:
            return scan.volume(*index)
        return scan.read(int(np.ravel_multi_index(index, scan.stack_shape)) if index else 0)


def index_of(entry: Entry) -> Index:
    """The slice of its specimen that an entry is on."""
    return tuple(at for at in entry.position[::-1] if at is not None)


def _drawing(mark: Mark) -> Array | None:
    return mark.mask if mark.landmarks is None else mark.landmarks
