"""The Track button of the Segment widget, and tracking again after a correction."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from qtpy.QtCore import Qt, QTimer
from qtpy.QtGui import QAction
from qtpy.QtWidgets import QApplication

from ..backend.errors import InputError
from ..layers.annotations import reader
from ..layers.scene import Scene
from ..workflows.propagation import track_lines
from ..workflows.segmentation import Course, Result, Segmentation
from ..workflows.stack import Index
from .controls import MenuButton
from .jobs import Job, Runner

PAUSE_MS = 600
"""How long after the last stroke of a correction its neighbours follow."""


class TrackButton(MenuButton):
    """`act` runs an action as a button's."""

    def __init__(
        self, scene: Scene, runner: Runner, act: Callable[[Callable[[], object]], None]
    ) -> None:
        super().__init__("Track", "Carry the outlined frames through time or through slices.")
        self._scene, self._space, self._runner, self._act = scene, scene.workspace, runner, act
        self.time = self._way("Through time", "The frames of this slice.", 0)
        self.cine = self._way(
            "Through time, all slices", "The frames of each slice that has an outline.", 0, True
        )
        self.slices = self._way("Through slices", "The slices of this frame.", -1)
        self.entries.addSeparator()
        self.cyclic = self.add("Cyclic", "The first frame follows the last, as in a heartbeat.")
        self.with_model = self.add("With the model", "Let the model help to place the outlines.")
        self.with_model.setChecked(True)
        self._watched: Segmentation | None = None
        self._corrected: dict[Segmentation, dict[Index, Course]] = {}
        self._pause = QTimer(self)
        self._pause.setSingleShot(True)
        self._pause.setInterval(PAUSE_MS)
        self._pause.timeout.connect(self._catch_up)

    @property
    def is_waiting(self) -> bool:
        return self._pause.isActive()

    def refresh(self) -> None:
        space = self._space
        axes = len(space.stack.axes) if space.stack else 0
        self.setEnabled(axes > 0 and space.activity is None)
        self.time.setText("Through time, this slice" if axes > 1 else "Through the stack")
        for entry in self.cine, self.slices:
            entry.setVisible(axes > 1)
        self.with_model.setEnabled(space.study is not None)
        if space.segmentation is not self._watched:
            self._watch(space.segmentation)
        if space.segmentation in self._corrected and not self.is_waiting:
            self._pause.start()

    def follow(self, indices: Iterable[Index]) -> None:
        """Have the lines tracked again on which these slices were tracked."""
        if segmentation := self._watched:
            courses = {at: course for at in indices if (course := segmentation[at].course)}
            if courses:
                self._corrected.setdefault(segmentation, {}).update(courses)
                self._pause.start()

    def stop(self) -> None:
        self._pause.stop()
        self._watch(None)

    def _way(self, text: str, tip: str, along: int, everywhere: bool = False) -> QAction:
        return self.add(text, tip, partial(self._act, partial(self._track, along, everywhere)))

    def _track(self, along: int, everywhere: bool) -> None:
        self._scene.locate()
        stack, index = self._space.stack, self._space.index
        if stack is None or index is None:
            raise InputError("Move the slider to a slice of the image.")
        is_cyclic = self.cyclic.isChecked() and along == 0
        course = Course(along, is_cyclic, self.with_model.isChecked() and bool(self._space.study))
        starts = [at for at in stack.indices if at[0] == 0] if everywhere else [index]
        self._start(dict.fromkeys(starts, course))

    def _start(self, starts: Mapping[Index, Course]) -> None:
        scene, space = self._scene, self._space
        stack, layer = space.stack, scene.annotations
        model = space.study.model if space.study else None
        assert stack
        scene.collect()
        read = None
        if layer is not None:
            read = reader(scene.viewer, layer, scene.image, stack, space.points_are)
        segmentation = space.segmentation_of(stack)
        results = dict(segmentation.results)
        self._corrected.pop(segmentation, None)

        def work(job: Job) -> None:
            drawn, is_tracked = read(job.progress) if read else {}, False
            for line in track_lines(stack, starts, drawn, results, model, job.progress):
                job.then(self._record, segmentation, line)
                is_tracked = True
            if not is_tracked:
                raise InputError("There is nothing to track here. Outline or fit a frame first.")

        self._runner.start("Tracking", work)

    def _record(self, segmentation: Segmentation, line: Mapping[Index, Result]) -> None:
        scene = self._scene
        scene.locate()
        is_on_show = segmentation is self._space.segmentation
        scene.collect(line if is_on_show else None)
        segmentation.record(line)
        if is_on_show:
            scene.want_results()

    def _watch(self, segmentation: Segmentation | None) -> None:
        if self._watched:
            self._watched.changed.disconnect(self._on_changed)
        self._watched = segmentation
        if segmentation:
            segmentation.changed.connect(self._on_changed)

    def _on_changed(self, indices: list[Index], origin: object) -> None:
        if origin is not None:
            self.follow(indices)

    def _catch_up(self) -> None:
        segmentation = self._space.segmentation
        if segmentation not in self._corrected:
            return
        if self._space.activity or QApplication.mouseButtons() != Qt.MouseButton.NoButton:
            self._pause.start()
        else:
            self._act(partial(self._start, self._corrected.pop(segmentation)))
