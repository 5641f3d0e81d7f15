"""What every widget is built on: a scrolling column that knows when its dock opens and closes."""

from collections.abc import Callable
from functools import partial
from typing import Any

from napari.viewer import Viewer
from qtpy.QtCore import QEvent, QSize, QTimer
from qtpy.QtGui import QAction
from qtpy.QtWidgets import QDockWidget, QPushButton, QScrollArea, QVBoxLayout, QWidget

from ..layers.scene import scene_of
from .controls import MenuButton, button
from .jobs import Runner, deferred
from .viewer_canvas import guard_removals

PLUGIN = "napari-elastic-am"
Action = Callable[[], object]


class Dock(QScrollArea):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self.scene = scene_of(viewer)
        self.viewer, self.workspace = self.scene.viewer, self.scene.workspace
        guard_removals(self.viewer)
        self.runner = Runner(self.workspace, self)
        self.entries: dict[str, QAction] = {}
        self._dock: QDockWidget | None = None
        self.setWidgetResizable(True)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setMinimumWidth(340)
        self.setWidget(content := QWidget())
        self.column = QVBoxLayout(content)
        self.column.setSpacing(5)

    def refresh(self) -> None:
        """Bring the controls up to date."""
        raise NotImplementedError

    def on_open(self) -> None:
        pass

    def on_close(self) -> None:
        self.runner.cancel()

    def on_visibility(self, is_visible: bool) -> None:
        pass

    def act(self, action: Action) -> None:
        self.workspace.notice = None
        self.runner.attempt(action)
        self.after_action()

    def after_action(self) -> None:
        self.refresh()

    def button(self, text: str, tip: str, action: Action) -> QPushButton:
        return button(text, tip, partial(self.act, action))

    def entry(self, menu: MenuButton, text: str, tip: str, action: Action) -> QAction:
        self.entries[text] = menu.add(text, tip, partial(self.act, action))
        return self.entries[text]

    def sizeHint(self) -> QSize:
        return QSize(380, 620)

    def changeEvent(self, event: QEvent | None) -> None:
        # Closing a dock sends no close event: napari just takes the widget out of it.
        if event and event.type() == QEvent.Type.ParentChange:
            parent = self.parent()
            if self._dock is None and isinstance(parent, QDockWidget):
                self._dock = parent
                parent.visibilityChanged.connect(self.on_visibility)
                self.on_open()
            elif self._dock is not None and parent is None:
                self._dock.visibilityChanged.disconnect(self.on_visibility)
                self._dock = None
                self.on_close()
        super().changeEvent(event)


class TurnTakingDock(Dock):
    """Of these, the one shown last has the canvas. It refreshes a moment after any change."""

    def __init__(self, viewer: Viewer, title: str) -> None:
        super().__init__(viewer)
        self.title = title
        self._timer = deferred(self.refresh)

    @property
    def is_active(self) -> bool:
        return self.workspace.editor == self.title

    @property
    def is_idle(self) -> bool:
        return self.workspace.activity is None and not self._timer.isActive()

    def soon(self, *_: object) -> None:
        """Events come in runs, and from within napari's own."""
        self._timer.start()

    def after_action(self) -> None:
        self.soon()

    def claim(self) -> None:
        self.workspace.editor = self.title
        self.soon()

    def release(self) -> None:
        if self.is_active:
            self.workspace.editor = None

    def on_open(self) -> None:
        self.workspace.events.all.connect(self.soon, max_args=0)
        self.claim()

    def on_close(self) -> None:
        self.release()
        super().on_close()
        self.workspace.events.all.disconnect(self.soon)
        self._timer.stop()

    def on_visibility(self, is_visible: bool) -> None:
        window = self.window()
        if is_visible:
            self.claim()
        elif window and window.isVisible() and not window.isMinimized():
            self.release()


def open_dock(viewer: Any, title: str) -> None:
    """Bring one of the plugin's widgets to the front."""
    dock, _ = viewer.window.add_plugin_dock_widget(PLUGIN, title, tabify=True)
    dock.show()
    QTimer.singleShot(0, dock.raise_)
