"""The Qt widget behind napari's canvas, which has no public name."""

from typing import Any

from qtpy.QtCore import QObject


def canvas_of(viewer: Any) -> Any:
    return viewer.window._qt_viewer.canvas.native


def guard_removals(viewer: Any) -> None:
    """Keep the removal of a layer from crashing a later paint, for as long as the window lasts."""
    canvas = canvas_of(viewer)
    if canvas.findChild(_Guard) is None:
        viewer.layers.events.removing.connect(_Guard(canvas).make_current)


class _Guard(QObject):
    """napari flushes the canvas's OpenGL commands into whichever context is current."""

    def make_current(self, _: object) -> None:
        canvas: Any = self.parent()
        canvas.makeCurrent()
