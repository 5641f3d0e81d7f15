"""Segment's "Drag points": pin a landmark of the slice's fit, and the rest follow."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from qtpy.QtWidgets import QPushButton

from ..backend.types import Floats
from ..layers.editing import Dots, bind_keys
from ..layers.frames import follow
from ..layers.pinning import Handles, Looks, Mouse, Move, Press
from ..layers.scene import Scene
from ..workflows.annotation import Annotation
from ..workflows.editing.history import History
from ..workflows.editing.pinned import Pinned, SliceCorrection
from ..workflows.segmentation import Segmentation
from ..workflows.stack import Index
from ..workflows.workspace import Notice

NAME = "Pins"
HELP = "Drag a point, and the rest follow. Shift moves it alone. Right-click releases a pin."
State = tuple[Segmentation, Index, Annotation | None]


class DragButton(QPushButton):
    def __init__(self, scene: Scene, act: Callable[[Callable[[], object]], object]) -> None:
        super().__init__("Drag points")
        self.setToolTip(HELP)
        self.setCheckable(True)
        self._scene, self._act = scene, act
        self._mouse = Mouse(scene.viewer, self, act)
        self._history = History[State]()
        self._dots: Dots | None = None
        self._slice: SliceCorrection | None = None
        self._drawn: object = None
        self.clicked.connect(lambda is_on: act(self._start if is_on else self.stop))

    def refresh(self) -> None:
        """Show the handles of the slice that is on show."""
        scene, space = self._scene, self._scene.workspace
        self.setEnabled(bool(space.study and space.segmentation and space.segmentation.results))
        if self._dots is None or self._mouse.is_dragging:
            return
        layer, image, result = self._dots.layer, scene.image, space.result
        is_lost = layer not in scene.viewer.layers or image is None or layer.ndim != image.ndim
        if is_lost or not (space.study and space.stack) or space.editor:
            self.stop()
            return
        own, model = self._slice, space.study.model
        if not (own and own.result is result and own.model is model):
            index = space.index or ()
            own = SliceCorrection.of(model, space.stack, index, result) if result else None
        self._slice = own
        state = own, scene.viewer.scene.camera.zoom, len(layer.data), layer.mode
        if state != self._drawn:
            follow(layer, image)
            self._draw(own.landmarks if own else np.zeros((0, 2)), own.pins if own else {})
            self._drawn = *state[:2], len(layer.data), layer.mode

    def stop(self) -> None:
        scene, dots, self._dots, self._slice = self._scene, self._dots, None, None
        self._mouse.set_active(False)
        self.setChecked(False)
        if dots:
            scene.viewer.scene.camera.events.zoom.disconnect(self._on_disturbed)
            if dots.layer in scene.viewer.layers:
                scene.viewer.layers.remove(dots.layer)

    def handles(self) -> Handles | None:
        own, image, space = self._slice, self._scene.image, self._scene.workspace
        if own is None or image is None or space.picking or own.result is not space.result:
            return None
        return Handles(image, own.stack.plane, own.landmarks)

    def takes(self, press: Press) -> bool:
        return press.index is not None

    def drag(self, press: Press) -> Move:
        own, index = self._slice, press.index
        assert own and index is not None

        def move(position: Floats, is_done: bool) -> None:
            pins = own.pins | {index: position}
            if is_done:
                self._change(own, own.alone(index, position) if press.shift else own.solved(pins))
            elif press.shift:
                self._draw(own.alone(index, position).landmarks, pins)
            else:
                vertices = own.vertices(pins)
                self._scene.draw_mesh(vertices)
                self._draw(own.landmarks * 0 + vertices[: len(own.landmarks)], pins)

        return move

    def tap(self, press: Press) -> None:
        own = self._slice
        if own and press.is_right and press.index is not None and press.index in own.pins:
            self._change(own, own.released(press.index))

    def _start(self) -> None:
        scene = self._scene
        if scene.image is None:
            return
        self._dots = dots = Dots(scene.viewer, NAME, scene.image.ndim)
        follow(dots.layer, scene.image)
        steps = {"Control-Z": False, "Control-Shift-Z": True}
        keys = {key: partial(self._act, partial(self._retrace, way)) for key, way in steps.items()}
        bind_keys(dots.layer, keys)
        scene.viewer.layers.append(dots.layer)
        for event in dots.layer.events.mode, scene.viewer.scene.camera.events.zoom:
            event.connect(self._on_disturbed)
        self._mouse.set_active(True)
        scene.workspace.notice, self._drawn = Notice(HELP), None

    def _on_disturbed(self, _: object) -> None:
        self._scene.changed.emit()

    def _draw(self, landmarks: Floats, pins: dict[int, Floats]) -> None:
        own, dots = self._slice, self._dots
        if dots:
            places = (
                own.stack.embed(own.index, landmarks) if own else np.zeros((0, dots.layer.ndim))
            )
            looks = Looks.of(len(landmarks), pins, own.doubts if own else None)
            dots.draw(np.nan_to_num(places), looks, np.isfinite(landmarks[:, 0]))

    def _change(self, own: SliceCorrection, pinned: Pinned) -> None:
        segmentation = self._scene.workspace.segmentation_of(own.stack)
        before = segmentation[own.index].correction
        self._history.record((segmentation, own.index, before), (segmentation, own.index, pinned))
        segmentation.correct({own.index: pinned})
        if pinned.fit.unmet_pins:
            text = "A pin would fold the mesh, which came as close as it can."
            self._scene.workspace.notice = Notice(text)

    def _retrace(self, forward: bool) -> None:
        if state := self._history.peek(forward):
            segmentation, index, correction = state
            self._history.step(forward)
            if correction:
                segmentation.correct({index: correction})
            else:
                segmentation.revert([index])
            if segmentation is self._scene.workspace.segmentation:
                self._scene.go_to(index)
