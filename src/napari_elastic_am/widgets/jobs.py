"""Running one job at a time in the background."""

import logging
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue

from qtpy.QtCore import QCoreApplication, QObject, QTimer

from ..backend.errors import Cancelled, InputError
from ..workflows.workspace import Activity, Notice, Workspace


class Job:
    """The worker's side. Both methods raise `Cancelled` once the job is no longer wanted."""

    def __init__(self, title: str) -> None:
        self.activity = Activity(title)
        self.calls: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self.cancelled = threading.Event()

    def progress(self, done: int, total: int) -> None:
        self._check()
        self.activity = self.activity._replace(done=done, total=total)

    def then(self, function: Callable[..., object], *arguments: object) -> None:
        """Have a function called on the GUI thread."""
        self._check()
        self.calls.put(partial(function, *arguments))

    def _check(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled


class Runner(QObject):
    """Polls its job, so a thread that outlives the window touches nothing of Qt's."""

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._jobs: list[Job] = []
        self._work: Callable[[Job], object] | None = None
        self._timer = QTimer(self)
        self._timer.setInterval(25)
        self._timer.timeout.connect(self._poll)
        when_destroyed(self, _abandon_silently, self._jobs, workspace)
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self.cancel)

    @property
    def work(self) -> Callable[[Job], object] | None:
        """What is running."""
        return self._work if self._jobs else None

    def start(self, title: str, work: Callable[[Job], object]) -> None:
        self.cancel()
        job, self._work = Job(title), work
        self._jobs.append(job)
        self._workspace.notice, self._workspace.activity = None, job.activity
        threading.Thread(target=self._run, args=(job, work), name="elastic-am").start()
        self._timer.start()

    def cancel(self) -> None:
        """Returns at once. The thread ends at its next step, and what it makes is dropped."""
        self._timer.stop()
        _abandon(self._jobs, self._workspace)

    def attempt(self, action: Callable[[], object]) -> None:
        """Call a function, and put whatever goes wrong into the workspace's notice."""
        try:
            action()
        except Exception as error:
            self._fail(error)

    def _run(self, job: Job, work: Callable[[Job], object]) -> None:
        with suppress(Cancelled):
            try:
                work(job)
            except Exception as error:
                job.then(self._fail, error)
            job.then(self._finish, job)

    def _poll(self) -> None:
        for job in self._jobs[:]:
            self._workspace.activity = job.activity
            for _ in range(job.calls.qsize()):
                if not job.cancelled.is_set():
                    self.attempt(job.calls.get())

    def _finish(self, job: Job) -> None:
        if job in self._jobs:
            self.cancel()

    def _fail(self, error: Exception) -> None:
        text = str(error)
        if not isinstance(error, InputError | OSError):
            logging.getLogger(__name__).error("A job failed", exc_info=error)
            text = f"{type(error).__name__}: {error}"
        self._workspace.notice = Notice(text, is_error=True)


def deferred(method: Callable[[], object]) -> QTimer:
    """A timer that, once started, calls a QObject's method when control returns to Qt.

    With no parent, it outlives the jobs that report their end as the window is destroyed.
    """
    timer = QTimer()
    timer.setSingleShot(True)
    timer.timeout.connect(method)
    return timer


def when_destroyed(owner: QObject, function: Callable[..., object], *arguments: object) -> None:
    # A partial would be cleared along with a closed dock's garbage, and crash when called.
    owner.destroyed.connect(weakref.finalize(owner, function, *arguments))


def _abandon(jobs: list[Job], workspace: Workspace) -> None:
    while jobs:
        jobs.pop().cancelled.set()
        workspace.activity = None


def _abandon_silently(jobs: list[Job], workspace: Workspace) -> None:
    """The window is going, and the widgets that listen are half destroyed."""
    with workspace.events.activity.blocked():
        _abandon(jobs, workspace)
