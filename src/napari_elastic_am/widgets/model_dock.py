"""What Build and Modes share. Each has the canvas while it is the one in use."""

from collections.abc import Callable
from functools import partial
from typing import Any

from magicgui.widgets import Container, create_widget
from napari.viewer import Viewer
from qtpy.QtCore import QEvent, QSize, Qt, QTimer
from qtpy.QtGui import QAction
from qtpy.QtWidgets import QDockWidget, QPushButton, QScrollArea, QVBoxLayout, QWidget

from ..backend.errors import InputError
from ..backend.types import Progress
from ..layers.scene import scene_of
from ..workflows.workspace import Notice
from .controls import MenuButton, button
from .demo import PLUGIN
from .jobs import Runner
from .status import StatusLines

Action = Callable[[], object]


class ModelDock(QScrollArea):
    """`refresh` is called a moment after any change in the workspace."""

    def __init__(self, viewer: Viewer, title: str) -> None:
        super().__init__()
        self.viewer, self.title, self.scene = viewer, title, scene_of(viewer)
        self.workspace = self.scene.workspace
        self.runner = Runner(self.workspace, self)
        self.status = StatusLines(self.workspace, self.runner.cancel)
        self.entries: dict[str, QAction] = {}
        self.setWidgetResizable(True)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(360)
        self.setWidget(content := QWidget())
        self.column = QVBoxLayout(content)
        self.column.setSpacing(5)
        self.column.addWidget(self.status)
        self._dock: QDockWidget | None = None
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(lambda: self.refresh())

    @property
    def is_active(self) -> bool:
        return self.workspace.editor == self.title

    @property
    def is_idle(self) -> bool:
        return self.workspace.activity is None and not self._timer.isActive()

    def refresh(self) -> None:
        raise NotImplementedError

    def soon(self) -> None:
        self._timer.start(0)

    def act(self, action: Action) -> None:
        self.workspace.notice, self.workspace.editor = None, self.title
        self.runner.attempt(action)
        self.soon()

    def work(self, title: str, job: Callable[[Progress], Any], then: Callable[[Any], Any]) -> None:
        if self.workspace.activity:
            raise InputError("Another job is running. Wait for it, or cancel it.")
        self.runner.start(title, lambda running: running.then(then, job(running.progress)))

    def tell(self, text: str) -> None:
        self.workspace.notice = Notice(text)

    def button(self, text: str, tip: str, action: Action) -> QPushButton:
        return button(text, tip, partial(self.act, action))

    def entry(self, menu: MenuButton, text: str, tip: str, action: Action) -> None:
        self.entries[text] = menu.add(text, tip, partial(self.act, action))

    def open_dock(self, title: str) -> None:
        dock, _ = self.viewer.window.add_plugin_dock_widget(PLUGIN, title, tabify=True)
        dock.show()
        QTimer.singleShot(0, dock.raise_)

    def sizeHint(self) -> QSize:
        return QSize(380, 620)

    def changeEvent(self, event: QEvent | None) -> None:
        """Closing a dock sends no close event: napari just takes the widget out of it."""
        if event and event.type() == QEvent.Type.ParentChange:
            parent, changes = self.parent(), self.workspace.events.all
            if self._dock is None and isinstance(parent, QDockWidget):
                self._dock = parent
                parent.visibilityChanged.connect(self._on_visibility)
                changes.connect(self.soon, max_args=0)
                self._on_visibility(True)
            elif self._dock is not None and parent is None:
                self._dock.visibilityChanged.disconnect(self._on_visibility)
                self._dock = None
                changes.disconnect(self.soon)
                self.runner.cancel()
                self._on_visibility(False)
                self.refresh()
                self._timer.stop()
        super().changeEvent(event)

    def _on_visibility(self, is_visible: bool) -> None:
        window = self.window()
        if is_visible:
            self.workspace.editor = self.title
        elif self.is_active and not (window and window.isMinimized()):
            self.workspace.editor = None
        self.soon()


def form(fields: dict[str, dict[str, Any]]) -> Container[Any]:
    made: Container[Any] = Container(
        widgets=[create_widget(name=name, **field) for name, field in fields.items()]
    )
    made.margins = 0, 0, 0, 0
    return made
