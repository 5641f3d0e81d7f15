"""Keeping the canvas on the chosen case, and editing it there."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from qtpy.QtCore import QObject, Signal

from ...backend.errors import InputError
from ...backend.types import Array, Floats
from ...layers.pinning import Handles, Mouse, Move, Press
from ...layers.review import Keys, ReviewLayers
from ...layers.scene import Scene
from ...workflows.review.cases import Case
from ...workflows.review.pictures import Heat
from ...workflows.review.session import Review
from ...workflows.review.showing import Dragging, Shown
from .worker import Worker


class Canvas(QObject):
    changed = Signal()

    def __init__(
        self,
        scene: Scene,
        keys: Keys,
        attempt: Callable[[Callable[[], object]], object],
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self.layers, self.reader = ReviewLayers(scene.viewer, keys), Worker(attempt, self)
        self.shown: Shown | None = None
        self.dragging: Dragging | None = None
        self.heat: Heat | None = "residual"
        self._mouse = Mouse(scene.viewer, self, attempt)
        self._wanted: Case | None = None

    @property
    def is_editing(self) -> bool:
        return self.dragging is not None or self.layers.painting is not None

    def turn_to(self, review: Review | None, case: Case | None) -> None:
        self.reader.drop_waiting()
        self._wanted = case
        if review and case:
            self.reader.submit(partial(Shown.read, review, case), self._take)
        else:
            self._stop_dragging()
            self.shown = None
            self.layers.close()

    def redraw(self) -> None:
        """This ends any edit, without saving it."""
        self._stop_dragging()
        if self.shown:
            self.layers.show(self.shown, self.heat)
        self.changed.emit()

    def edit(self) -> None:
        if not (shown := self.shown):
            return
        if shown.ranking.has_masks:
            self.layers.paint(shown.now.entry.annotation)
        else:
            start = shown.now.suggestion if shown.now.landmarks is None else shown.now.landmarks
            if start is None or np.isnan(start).all():
                start = shown.now.opinion
            if start is None:
                raise InputError(f"{shown.case.name} has no landmarks to start from.")
            self.dragging = Dragging(shown, start)
            self._mouse.set_active(True)
            self._draw_dragging()
        self.changed.emit()

    @property
    def edited(self) -> Array:
        if self.layers.painting is not None:
            return np.array(self.layers.painting.data)
        assert self.dragging
        return self.dragging.landmarks.copy()

    def handles(self) -> Handles | None:
        return self.layers.base.handles(self.dragging.landmarks) if self.dragging else None

    def takes(self, press: Press) -> bool:
        return press.index is not None

    def drag(self, press: Press) -> Move:
        def move(position: Floats, is_last: bool) -> None:
            if self.dragging and press.index is not None:
                self.dragging.pin(press.index, position, alone=press.shift)
                self._draw_dragging()

        return move

    def tap(self, press: Press) -> None:
        """A click pins a landmark where it is."""
        if self.dragging and press.index is not None:
            self.dragging.pin(press.index, self.dragging.landmarks[press.index].copy(), alone=True)
            self._draw_dragging()

    def _take(self, shown: Shown) -> None:
        if shown.case is self._wanted and not self.is_editing:
            self.shown = shown
            self.redraw()

    def _draw_dragging(self) -> None:
        assert self.dragging and self.dragging.shown.ranking.template
        self.layers.draw_dragging(self.dragging, self.dragging.shown.ranking.template)

    def _stop_dragging(self) -> None:
        self.dragging = None
        self._mouse.set_active(False)
