"""What Build and Modes share. Each has the canvas while it is the one in use."""

from collections.abc import Callable
from typing import Any

from magicgui.widgets import Container, create_widget
from napari.viewer import Viewer
from qtpy.QtCore import Qt

from ..backend.errors import InputError
from ..backend.types import Progress
from ..workflows.workspace import Notice
from .dock import Action, TurnTakingDock
from .status import StatusLines


class ModelDock(TurnTakingDock):
    def __init__(self, viewer: Viewer, title: str) -> None:
        super().__init__(viewer, title)
        self.status = StatusLines(self.workspace, self.runner.cancel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(360)
        self.column.addWidget(self.status)

    def act(self, action: Action) -> None:
        self.claim()
        super().act(action)

    def on_close(self) -> None:
        super().on_close()
        self.refresh()

    def work(self, title: str, job: Callable[[Progress], Any], then: Callable[[Any], Any]) -> None:
        if self.workspace.activity:
            raise InputError("Another job is running. Wait for it, or cancel it.")
        self.runner.start(title, lambda running: running.then(then, job(running.progress)))

    def tell(self, text: str) -> None:
        self.workspace.notice = Notice(text)


def form(fields: dict[str, dict[str, Any]]) -> Container[Any]:
    made: Container[Any] = Container(
        widgets=[create_widget(name=name, **field) for name, field in fields.items()]
    )
    made.margins = 0, 0, 0, 0
    return made
