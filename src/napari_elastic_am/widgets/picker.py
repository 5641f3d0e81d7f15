"""Choosing the object with a click on the canvas."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from napari.layers import Layer

from ..layers.frames import to_data
from ..layers.scene import Scene

DRAG_PIXELS = 4


class Picker:
    """While active, passes the next click on the image to `on_pick`."""

    def __init__(self, scene: Scene, on_pick: Callable[[tuple[float, float]], object]) -> None:
        self._scene, self._on_pick = scene, on_pick
        self._selected: list[Layer] = []

    def set_active(self, picking: bool) -> None:
        viewer, self._scene.workspace.picking = self._scene.viewer, picking
        if picking:
            # With a brush or a drawing tool active, the click would also edit that layer.
            self._selected = list(viewer.layers.selection)
            viewer.layers.selection.active = self._scene.image
            viewer.mouse_drag_callbacks.append(self._on_press)
        elif self._on_press in viewer.mouse_drag_callbacks:
            viewer.mouse_drag_callbacks.remove(self._on_press)
            viewer.layers.selection = [layer for layer in self._selected if layer in viewer.layers]
            self._selected = []

    def _on_press(self, viewer: Any, event: Any) -> Iterator[None]:
        pressed, position = np.array(event.pos), event.position
        yield
        while event.type == "mouse_move":
            yield
        image, stack = self._scene.image, self._scene.workspace.stack
        if image is not None and stack and np.abs(event.pos - pressed).max() <= DRAG_PIXELS:
            row, column = to_data(viewer, image, position)[list(stack.plane)]
            self.set_active(False)
            self._on_pick((float(row), float(column)))
