"""Undo and redo."""

from collections import deque
from typing import Generic, TypeVar

State = TypeVar("State")
STEPS = 1000


class History(Generic[State]):
    """Changes between states that never change themselves."""

    def __init__(self) -> None:
        self._done: deque[tuple[State, State]] = deque(maxlen=STEPS)
        self._undone: deque[tuple[State, State]] = deque()

    def record(self, before: State, after: State) -> None:
        self._done.append((before, after))
        self._undone.clear()

    def peek(self, forward: bool) -> State | None:
        """The state that redoing, or else undoing, would lead to."""
        changes = self._undone if forward else self._done
        return changes[-1][forward] if changes else None

    def step(self, forward: bool) -> None:
        source, target = (self._undone, self._done) if forward else (self._done, self._undone)
        target.append(source.pop())
