"""Redrawing the scene at a steady rate, however often it changes."""

import weakref
from typing import Any

import numpy as np
from qtpy.QtCore import QElapsedTimer, QObject, QTimer, Signal

from ..backend.types import Floats
from ..layers.scene import Scene
from ..workflows.segmentation import Result
from .jobs import when_destroyed

FRAME_MS = 33
PROGRESS_MS = 250
"""Results that stream in are drawn less often, which leaves the cores to the job."""
PLAYED_STEPS = 16


class Painter(QObject):
    painted = Signal()

    def __init__(self, scene: Scene, parent: QObject) -> None:
        super().__init__(parent)
        self._scene = scene
        self._playing: Result | None = None
        self._steps: list[Floats] = []
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._clock = QElapsedTimer()
        self._clock.start()
        self._timer.timeout.connect(self.paint)
        # The scene outlives a closed dock, whose timer is then gone.
        for signal, slot in [
            (scene.changed, self.request),
            (scene.workspace.events.all, self._on_workspace),
        ]:
            signal.connect(slot, max_args=0)
            when_destroyed(self, _forget, signal, weakref.WeakMethod(slot))
        self.request()

    @property
    def is_idle(self) -> bool:
        return not self._timer.isActive()

    def request(self) -> None:
        self._schedule(FRAME_MS)

    def play(self, result: Result, steps: list[Floats]) -> None:
        """Show the optimiser's meshes in turn: it is too quick to be watched as it runs."""
        chosen = np.linspace(0, len(steps) - 1, min(len(steps), PLAYED_STEPS))
        self._playing, self._steps = result, [steps[round(step)] for step in chosen]
        self.request()

    def _on_workspace(self) -> None:
        activity = self._scene.workspace.activity
        self._schedule(PROGRESS_MS if activity and activity.done else FRAME_MS)

    def _schedule(self, period: int) -> None:
        wait = max(0, period - self._clock.elapsed())
        if self.is_idle or wait < self._timer.remainingTime():
            self._timer.start(wait)

    def paint(self) -> None:
        self._clock.restart()
        if self._scene.workspace.result is not self._playing:
            self._steps = []
        if self._steps:
            self._scene.locate()
            self._scene.draw_mesh(self._steps.pop(0))
            self.request()
            return
        self._scene.read()
        unfinished = self._scene.draw_some()
        self._scene.draw_mesh()
        self._timer.stop()  # what this frame changed is already on show
        if unfinished:
            self.request()
        self.painted.emit()


def _forget(signal: Any, slot: Any) -> None:
    if method := slot():
        signal.disconnect(method)
