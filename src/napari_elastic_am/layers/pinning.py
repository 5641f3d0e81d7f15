"""Dragging landmarks with the mouse, and how pinned and uncertain ones look."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image

from ..backend.types import Array, Floats
from .frames import to_data, to_viewer

REACH_PIXELS, CLICK_PIXELS = 10, 2
RIGHT_BUTTON = 2
PINNED = (1.0, 1.0, 1.0, 1.0)
SURE, UNSURE = np.array([0.18, 0.84, 0.76, 1]), np.array([1, 0.45, 0.1, 1])
DOUBTS = (0.012, 0.03)
"""From the first share of the object's size to the second, a landmark turns from sure to unsure."""

Move = Callable[[Floats, bool], object]
"""Hears each position of a drag, and whether the drag ends there."""


class Handles(NamedTuple):
    """Points on two axes of an image, or a volume's three. Those that are NaN cannot be taken."""

    image: Image
    plane: tuple[int, ...]
    points: Floats


@dataclass(frozen=True)
class Press:
    """`index` is the handle under the pointer, and `reach` how far off one may be, in pixels."""

    position: Floats
    index: int | None
    reach: float
    shift: bool = False
    control: bool = False
    is_right: bool = False


class Draggable(Protocol):
    def handles(self) -> Handles | None: ...

    def takes(self, press: Press) -> bool:
        """Whether a drag from here is its own. Otherwise it pans the view."""

    def drag(self, press: Press) -> Move: ...

    def tap(self, press: Press) -> None: ...


class Mouse:
    """Passes presses on, unless the active layer has a tool of its own in hand.

    `attempt` calls a function and reports what goes wrong.
    """

    def __init__(
        self,
        viewer: ViewerModel,
        target: Draggable,
        attempt: Callable[[Callable[[], object]], object],
    ) -> None:
        self._viewer, self._target, self._attempt = viewer, target, attempt
        self.is_dragging = False

    def set_active(self, is_active: bool) -> None:
        callbacks = self._viewer.mouse_drag_callbacks
        if is_active and self._on_press not in callbacks:
            callbacks.append(self._on_press)
        elif not is_active and self._on_press in callbacks:
            callbacks.remove(self._on_press)

    def pointer(self) -> Press | None:
        """Where the pointer is now, or None if the handles are not on show."""
        viewer, handles = self._viewer, self._target.handles()
        if handles is None or len(viewer.cursor.position) != viewer.dims.ndim:
            return None
        image, plane, points = handles
        hidden = viewer.dims.ndim - image.ndim
        displayed = {axis - hidden for axis in viewer.dims.displayed}
        if len(displayed) != 2 or not displayed <= set(plane):
            return None
        at = to_data(viewer, image, viewer.cursor.position)
        steps = [to_viewer(viewer, image, at + np.eye(image.ndim)[axis]) for axis in plane]
        on_screen = np.linalg.norm(steps - to_viewer(viewer, image, at), axis=1)
        on_screen *= viewer.scene.camera.zoom
        position = np.array(at)[list(plane)]
        gaps = np.linalg.norm((points - position) * on_screen, axis=1)
        index = int(np.nanargmin(gaps)) if (gaps <= REACH_PIXELS).any() else None
        return Press(position, index, REACH_PIXELS / on_screen.max())

    def _on_press(self, viewer: ViewerModel, event: Any) -> Iterator[None]:
        active, handles = viewer.layers.selection.active, self._target.handles()
        press = self.pointer()
        if not (press and handles) or (active is not None and active.mode != "pan_zoom"):
            return
        press = replace(
            press,
            shift="Shift" in event.modifiers,
            control="Control" in event.modifiers or "Meta" in event.modifiers,
            is_right=event.button == RIGHT_BUTTON,
        )
        is_taken, origin = not press.is_right and self._target.takes(press), np.array(event.pos)
        # A landmark keeps its distance from the pointer, so that taking hold doesn't move it.
        is_held = press.index is not None and not press.control
        offset = handles.points[press.index] - press.position if is_held else 0
        moves: list[Move] = []

        def pass_on() -> None:
            if not moves:
                moves.append(self._target.drag(press))
            position = to_data(viewer, handles.image, event.position)[list(handles.plane)]
            moves[0](position + offset, event.type != "mouse_move")

        camera, has_moved = viewer.scene.camera, False
        could_pan, self.is_dragging = camera.mouse_pan, is_taken
        camera.mouse_pan = could_pan and not is_taken
        try:
            while event.type != "mouse_release":
                yield
                has_moved |= bool(np.abs(event.pos - origin).max() > CLICK_PIXELS)
                self.is_dragging = is_taken and event.type == "mouse_move"
                if has_moved and is_taken:
                    self._attempt(pass_on)
        finally:
            camera.mouse_pan, self.is_dragging = could_pan, False
        if not has_moved:
            self._attempt(lambda: self._target.tap(press))


class Looks(NamedTuple):
    """For each point: its RGBA colour, its symbol, and its size against the usual one."""

    colours: Floats
    symbols: Array
    sizes: Floats

    @classmethod
    def of(cls, count: int, pins: Collection[int], doubts: Floats | None) -> Looks:
        """Pins are white squares. The rest grow and turn orange with their doubt."""
        unsure = np.zeros(count) if doubts is None else np.interp(doubts, DOUBTS, (0, 1))
        pinned = np.isin(range(count), list(pins))
        colours = np.where(pinned[:, None], PINNED, SURE + unsure[:, None] * (UNSURE - SURE))
        symbols = np.where(pinned, "square", "disc").astype(object)
        return cls(colours, symbols, np.where(pinned, 1, 1 + 0.5 * unsure))
