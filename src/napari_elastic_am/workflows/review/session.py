"""Going through a ranking and deciding on its cases."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ...backend.analysis.checks.findings import Finding
from ...backend.errors import InputError
from ...backend.types import Array, Floats, Progress
from ...project import Project, is_project
from ..annotation import Placed
from ..inputs import AXES
from .batches import BatchStore, is_batch
from .cases import Case, Entry
from .checking import check_entries
from .projects import ProjectStore
from .ranking import Ranking
from .store import Decision, Store


def open_review(
    source: Project | str | PathLike[str],
    template: str | None = None,
    *,
    images: str | PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Review:
    """Check a project's annotations for a `template`, or the results in an output folder of `fit`.

    `images` says where a batch's images are, if they have moved.
    """
    store: Store[Any]
    if isinstance(source, Project):
        store = ProjectStore(source, template)
    elif is_project(source):
        store = ProjectStore(Project(source), template)
    elif is_batch(Path(source)):
        store = BatchStore(Path(source), None if images is None else Path(images))
    else:
        raise InputError(f"{source} is neither a project nor an output folder of elastic-am fit.")
    decisions = store.read(progress)
    ranking = check_entries([*decisions], store.has_masks, store.template, progress)
    return Review(store, ranking, decisions)


class Review:
    """Every decision is saved at once, and can be undone. Use it from one thread at a time."""

    def __init__(
        self, store: Store[Any], ranking: Ranking, decisions: dict[Entry, Decision]
    ) -> None:
        self.store, self.ranking, self._decisions = store, ranking, decisions
        self._history: list[dict[Entry, tuple[Any, Array]]] = []
        self.flushes = True
        """Whether a batch's tables are written after every step, or only by `store.flush`."""

    def decision(self, case: Case) -> Decision:
        return self._decisions[case.entry]

    @property
    def open_cases(self) -> list[Case]:
        """Those that are flagged, and not decided yet."""
        return [case for case in self.ranking.flagged if not self.decision(case)]

    @property
    def remaining(self) -> Ranking:
        """The ranking, less what has been rejected."""
        kept = [case for case in self.ranking if self.decision(case) != "rejected"]
        return replace(self.ranking, cases=kept)

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def accept(self, *cases: Case) -> None:
        """Keep annotations as they are. One that was corrected goes on saying so."""
        self._decide("accepted", {c: None for c in cases if self.decision(c) != "corrected"})

    def reject(self, *cases: Case) -> None:
        self._decide("rejected", dict.fromkeys(cases))

    def take_suggestions(self, *cases: Case) -> None:
        self._decide("corrected", {case: self._suggested(case) for case in cases})

    def correct(self, case: Case, annotation: Array) -> None:
        """Put other landmarks, or another mask, in an annotation's place."""
        annotation = np.asarray(annotation, None if self.store.has_masks else float)
        axes = 3 if case.is_in_space else 2
        if self.store.template and annotation.shape != (self.store.template.count, axes):
            raise InputError(f"{case.name} takes {self.store.template.count} {AXES[axes]} points.")
        self._decide("corrected", {case: annotation})

    def restore(self, *cases: Case) -> None:
        """Take back all decisions on these cases, even those of another day."""
        self._change({c.entry: self.store.original(c.entry) for c in cases if self.decision(c)})

    def undo(self) -> list[Case]:
        """Take back the last step, and return its cases. What was edited since stays as it is."""
        if not self._history:
            raise InputError("There is nothing to undo.")
        step = self._history.pop()
        states = {
            e: old for e, (old, left) in step.items() if _same(self.store.annotation(e), left)
        }
        if not states:
            raise InputError(
                f"{next(iter(step)).name} has been edited since, so it stays as it is."
            )
        self._put(states)
        return [self._cases[entry] for entry in states]

    def current(self, case: Case) -> Case:
        """The case with its annotation as it now is. What was found goes, if that has changed."""
        annotation = self._drawing(case.entry)
        if annotation is case.entry.annotation:
            return case
        entry, finding = replace(case.entry, annotation=annotation), Finding(case.score)
        landmarks = None if self.store.has_masks else annotation
        return replace(case, entry=entry, finding=finding, landmarks=landmarks)

    @cached_property
    def _cases(self) -> dict[Entry, Case]:
        return {case.entry: case for case in self.ranking}

    def _suggested(self, case: Case) -> Array:
        landmarks: Floats | None = case.suggestion
        if landmarks is None or self.ranking.template is None:
            raise InputError(f"There is no suggestion for {case.name}.")
        if not self.store.has_masks:
            return landmarks
        rows, columns = case.entry.annotation.shape
        return Placed(self.ranking.template, landmarks, (rows, columns)).mask

    def _decide(self, decision: Decision, annotations: Mapping[Case, Array | None]) -> None:
        decided = self.store.decided
        self._change({c.entry: decided(c.entry, decision, a) for c, a in annotations.items()})

    def _change(self, states: dict[Entry, Any]) -> None:
        before = {entry: self.store.state(entry) for entry in states}
        self._put(states)
        if states:
            self._history.append({e: (old, self._drawing(e)) for e, old in before.items()})

    def _drawing(self, entry: Entry) -> Array:
        """The entry's own array if it is unchanged, so that accepting many takes no memory."""
        annotation = self.store.annotation(entry)
        return entry.annotation if _same(annotation, entry.annotation) else annotation

    def _put(self, states: Mapping[Entry, Any]) -> None:
        try:
            self.store.put(states)
        finally:
            self._refresh(states)
            if self.flushes:
                self.store.flush()

    def _refresh(self, entries: Iterable[Entry]) -> None:
        self._decisions |= {e: self.store.decision(self.store.state(e)) for e in entries}


def _same(one: Array, other: Array) -> bool:
    return np.array_equal(one, other, equal_nan=True)
