"""Reading the project and its current specimen in the background, whenever they change."""

from collections.abc import Callable
from functools import partial
from typing import Any

from qtpy.QtCore import QObject, Signal

from ...layers.project import Shown, SpecimenLayers
from ...layers.scene import Scene
from ...project.overview import Contents
from ...workflows.workspace import Notice, Workspace
from ..jobs import Job, Runner, deferred


class Reader:
    """Keeps one thing up to date. Reads never overlap, so a run of changes costs only two."""

    def __init__(self, space: Workspace, parent: QObject, finished: Callable[[], None]) -> None:
        # With a workspace of its own, reading neither shows as a job nor ends one.
        self._own = Workspace()
        self._own.events.notice.connect(partial(_pass_on, space), max_args=1)
        self._own.events.activity.connect(finished, max_args=0)
        self._runner = Runner(self._own, parent)
        self._key: object = None

    @property
    def is_busy(self) -> bool:
        return self._own.activity is not None

    def is_at(self, key: object) -> bool:
        return key == self._key and self._own.activity is None

    def request(self, key: object, read: Callable[[], Any], take: Callable[[Any], None]) -> None:
        """`take` gets None if the reading fails."""

        def work(job: Job) -> None:
            found = None
            try:
                found = read()
            finally:
                job.then(take, found)

        if key != self._key and self._own.activity is None:
            self._key = key
            self._runner.start("Reading", work)

    def reset(self) -> None:
        self._key = None
        self._runner.cancel()


class Reading(QObject):
    changed = Signal()
    contents_read = Signal()

    def __init__(self, scene: Scene, parent: QObject) -> None:
        super().__init__(parent)
        self._space = scene.workspace
        self.layers = SpecimenLayers(scene)
        self.contents = Contents()
        self._timer = deferred(self._follow)
        self._contents, self._specimen = (Reader(self._space, self, self._soon) for _ in range(2))
        self._is_active = False
        self.set_active(True)

    @property
    def is_current(self) -> bool:
        """Whether the canvas shows the current specimen as it now is."""
        return self._specimen.is_at((self._key, self._shown))

    @property
    def is_idle(self) -> bool:
        return self.is_current and self._contents.is_at(self._key) and not self._timer.isActive()

    def set_active(self, is_active: bool) -> None:
        """A closed dock takes its layers along, and reads nothing."""
        if is_active == self._is_active:
            return
        self._is_active = is_active
        if is_active:
            self._space.events.all.connect(self._soon, max_args=0)
            self._soon()
            return
        self._space.events.all.disconnect(self._soon)
        self._contents.reset()
        self._specimen.reset()
        self._timer.stop()
        self.layers.show(None)

    @property
    def _key(self) -> object:
        return self._space.project, self._space.template_name, self._space.project_changes

    @property
    def _shown(self) -> str | None:
        """An editor shows the specimen itself."""
        return None if self._space.editor else self._space.specimen

    def _soon(self) -> None:
        """Events come in runs, and from within napari's own."""
        self._timer.start()

    def _follow(self) -> None:
        project, template, name = (
            self._space.project,
            self._space.template_name,
            self._shown,
        )
        self._contents.request(
            self._key, lambda: project and Contents.of(project, template), self._take_contents
        )
        self._specimen.request(
            (self._key, name),
            lambda: Shown.read(project, name, template) if project and name else None,
            self.layers.show,
        )
        self.changed.emit()

    def _take_contents(self, contents: Contents | None) -> None:
        self.contents = contents or Contents()
        self.contents_read.emit()


def _pass_on(space: Workspace, notice: Notice | None) -> None:
    if notice:
        space.notice = notice
