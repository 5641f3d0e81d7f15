"""Where reviewed annotations are kept."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Protocol, TypeVar

from ...backend.geometry.template import Template
from ...backend.types import Array, Progress
from .cases import Entry

Decision = Literal["", "accepted", "rejected", "corrected"]
State = TypeVar("State")


class Store(Protocol[State]):
    """A project or a batch's folder. A `State` is all that it holds about one entry."""

    path: Path
    has_masks: bool
    template: Template | None

    def read(self, progress: Progress | None) -> dict[Entry, Decision]:
        """Every annotation, with what has been decided about it."""

    def state(self, entry: Entry) -> State: ...

    def original(self, entry: Entry) -> State:
        """The state before any decision."""

    def decided(self, entry: Entry, decision: Decision, annotation: Array | None) -> State:
        """The state after a decision, which brings an annotation if it is a correction."""

    def decision(self, state: State) -> Decision: ...

    def annotation(self, entry: Entry) -> Array:
        """As it now is; or as it was, if it was rejected."""

    def put(self, states: Mapping[Entry, State]) -> None: ...

    def flush(self) -> None:
        """Bring up to date what is too slow to write after every decision of a quick series."""
