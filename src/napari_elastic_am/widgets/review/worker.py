"""Small tasks on a thread of their own. Unlike jobs, they outlast the widget's closing."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from qtpy.QtCore import QObject, QTimer


class Worker(QObject):
    """Tasks run in order. `attempt` calls a function and reports what goes wrong."""

    def __init__(self, attempt: Callable[[Callable[[], object]], object], parent: QObject) -> None:
        super().__init__(parent)
        self._attempt, self._pool = attempt, ThreadPoolExecutor(1, "elastic-am")
        self._tasks: deque[tuple[Future[Any], Callable[[Any], object]]] = deque()
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll)

    @property
    def is_idle(self) -> bool:
        return not self._tasks

    def submit(self, work: Callable[[], Any], take: Callable[[Any], object]) -> Future[Any]:
        """`take` gets the result on the GUI thread."""
        self._tasks.append((future := self._pool.submit(work), take))
        self._timer.start(10)
        return future

    def drop_waiting(self) -> None:
        for future, _ in self._tasks:
            future.cancel()

    def _poll(self) -> None:
        while self._tasks and self._tasks[0][0].done():
            future, take = self._tasks.popleft()
            if not future.cancelled():
                self._attempt(lambda: take(future.result()))  # noqa: B023  It is called at once.
        if not self._tasks:
            self._timer.stop()
