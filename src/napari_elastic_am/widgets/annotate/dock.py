"""What the two editors share: taking turns at the canvas, the status lines, and a quick start."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

from napari.layers import Image
from napari.viewer import Viewer
from qtpy.QtCore import QEvent, QSize, QTimer
from qtpy.QtGui import QAction
from qtpy.QtWidgets import (
    QDockWidget,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from ...backend.errors import InputError
from ...layers.editing import EditingLayers
from ...layers.frames import depth_of, stack_of
from ...layers.pinning import Handles, Mouse, Move, Press
from ...layers.scene import scene_of
from ...project import Project
from ...workflows.editing.starting import project_for_folder, project_for_images
from ...workflows.keeping import Work
from ...workflows.workspace import Notice
from ..controls import MenuButton, ask_folder, button, row
from ..demo import PLUGIN
from ..jobs import Job, Runner
from ..status import StatusLines

Action = Callable[[], object]


class EditorDock(QScrollArea):
    """The editor that was shown last has the canvas. The other offers to resume."""

    title: ClassVar[str]

    def __init__(self, viewer: Viewer, keys: Mapping[str, Action]) -> None:
        super().__init__()
        self.scene = scene_of(viewer)
        self.viewer, self.workspace = self.scene.viewer, self.scene.workspace
        self.runner = Runner(self.workspace, self)
        acting = {key: partial(self.act, action) for key, action in keys.items()}
        self.layers = EditingLayers(self.viewer, self.title, acting)
        self.mouse = Mouse(self.viewer, self, self.runner.attempt)
        self._dock: QDockWidget | None = None
        self._is_lost = False
        # With no parent, it outlives the jobs that report their end as the window is destroyed.
        self._timer = QTimer()
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._refresh)
        self.layers.disturbed.connect(self.soon)
        self.layers.lost.connect(self._on_lost)

        self.setWidgetResizable(True)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setMinimumWidth(340)
        self.setWidget(content := QWidget())
        self.body = QWidget()
        self.column = QVBoxLayout(self.body)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(5)
        layout = QVBoxLayout(content)
        layout.setSpacing(5)
        self._add_status(layout)
        layout.addWidget(self.body)
        layout.addStretch()

    @property
    def is_active(self) -> bool:
        return self.workspace.editor == self.title

    @property
    def is_idle(self) -> bool:
        return not self._timer.isActive() and self.workspace.activity is None

    @property
    def project(self) -> Project:
        if self.workspace.project is None:
            raise InputError("Choose images to start from.")
        return self.workspace.project

    def follow(self) -> None:
        """Bring the layers and the controls up to date."""
        raise NotImplementedError

    def next_step(self) -> str:
        raise NotImplementedError

    def pause(self) -> None:
        """Stop whatever runs in the background."""
        raise NotImplementedError

    def handles(self) -> Handles | None:
        raise NotImplementedError

    def takes(self, press: Press) -> bool:
        raise NotImplementedError

    def drag(self, press: Press) -> Move:
        raise NotImplementedError

    def tap(self, press: Press) -> None:
        raise NotImplementedError

    def soon(self, *_: object) -> None:
        """Events come in runs, and from within napari's own."""
        self._timer.start(0)

    def act(self, action: Action) -> None:
        self.workspace.notice = None
        self.runner.attempt(action)
        self.soon()

    def button(self, text: str, tip: str, action: Action) -> QPushButton:
        """After a click the keys go to the canvas again."""

        def press() -> None:
            self.layers.select()
            self.act(action)
            _canvas(self.viewer).setFocus()

        return button(text, tip, press)

    def entry(self, menu: MenuButton, text: str, tip: str, action: Action) -> QAction:
        return menu.add(text, tip, partial(self.act, action))

    def open_dock(self, title: str) -> None:
        window = self.viewer.window
        dock, _ = window.add_plugin_dock_widget(PLUGIN, title, tabify=True)
        dock.show()
        QTimer.singleShot(0, dock.raise_)
        self.workspace.editor = title

    def sizeHint(self) -> QSize:
        return QSize(380, 620)

    def changeEvent(self, event: QEvent | None) -> None:
        # Closing a dock sends no close event: napari just takes the widget out of it.
        if event and event.type() == QEvent.Type.ParentChange:
            self._on_parent(self.parent())
        super().changeEvent(event)

    def _add_status(self, layout: QVBoxLayout) -> None:
        self.status = StatusLines(self.workspace, self._cancel)
        self.resume = button("Resume", "Show this editor's layers again.", self._claim)
        self.use_open = self.button(
            "Use the open images", "Work on the viewer's Image layers.", self._use_open
        )
        self.use_folder = self.button(
            "Choose a folder…", "A folder of images, or a project.", self._use_folder
        )
        layout.addWidget(self.status)
        layout.addLayout(row(self.resume, self.use_open, self.use_folder))

    def _on_parent(self, parent: Any) -> None:
        space, layers = self.workspace, self.viewer.layers.events
        dims = self.viewer.dims.events
        watched = [dims.point, dims.order, dims.ndisplay]
        watched += [layers.inserted, layers.removed, layers.renamed]
        if self._dock is None and isinstance(parent, QDockWidget):
            self._dock = parent
            parent.visibilityChanged.connect(self._on_visibility)
            space.events.all.connect(self.soon, max_args=0)
            space.events.editor.connect(self._on_editor, max_args=0)
            for emitter in watched:
                emitter.connect(self.soon)
            layers.removing.connect(self._before_removal)
            self._claim()
        elif self._dock is not None and parent is None:
            self._dock.visibilityChanged.disconnect(self._on_visibility)
            self._dock = None
            self._yield()
            self.runner.cancel()
            space.events.all.disconnect(self.soon)
            space.events.editor.disconnect(self._on_editor)
            for emitter in watched:
                emitter.disconnect(self.soon)
            layers.removing.disconnect(self._before_removal)
            self._timer.stop()

    def _before_removal(self, _: Any) -> None:
        # Removing a Points layer with text crashes a later paint unless its context is current.
        _canvas(self.viewer).makeCurrent()

    def _on_visibility(self, is_visible: bool) -> None:
        window = self.window()
        if is_visible:
            self._claim()
        elif window and window.isVisible() and not window.isMinimized():
            self._yield()

    def _claim(self) -> None:
        self.workspace.editor = self.title
        self.soon()

    def _yield(self) -> None:
        if self.is_active:
            self.workspace.editor = None

    def _on_editor(self) -> None:
        self.mouse.set_active(self.is_active)
        if not self.is_active:
            self.pause()
            self.layers.close()

    def _on_lost(self) -> None:
        self._is_lost = True
        self.soon()

    def _refresh(self) -> None:
        space = self.workspace
        if self._is_lost:
            self._is_lost = False
            self._yield()
        if self.is_active:
            self.mouse.set_active(True)
            self.layers.ndim = space.project.ndim if space.project else 2
            self.runner.attempt(self.follow)
        has_project = space.project is not None
        self.body.setVisible(has_project)
        self.body.setEnabled(self.is_active and space.activity is None)
        self.resume.setVisible(has_project and not self.is_active)
        for start in self.use_open, self.use_folder:
            start.setVisible(not has_project)
            start.setEnabled(space.activity is None)
        self.status.refresh(self._hint())

    def _hint(self) -> str:
        if self.workspace.project is None:
            return "Start from the images that are open, or from a folder of images."
        return self.next_step() if self.is_active else "Paused. Nothing is lost."

    def _cancel(self) -> None:
        self.runner.cancel()
        self.workspace.project_changed()

    def _use_open(self) -> None:
        works = [_work(self.viewer, image) for image in self.scene.images]
        if not works:
            raise InputError("Open an image first, or try File > Open Sample > Elastic AM.")
        self.runner.start(
            "Copying", lambda job: job.then(self._begin, project_for_images(works, job.progress))
        )

    def _use_folder(self) -> None:
        if folder := ask_folder(self, "Choose a folder of images, or a project"):

            def work(job: Job) -> None:
                job.then(self._begin, *project_for_folder(folder, job.progress))

            self.runner.start("Copying", work)

    def _begin(self, project: Project, problems: list[str] | None = None) -> None:
        self.workspace.open_project(project)
        text = " ".join([f"Your work is saved in {project.path}.", *(problems or [])[:3]])
        self.workspace.notice = Notice(text, is_error=bool(problems))
        self._claim()


def _work(viewer: Viewer, image: Image) -> Work:
    stack = stack_of(viewer, image)
    return Work(stack, {}, {}, depth=depth_of(image, stack))


def _canvas(viewer: Any) -> Any:
    return viewer.window._qt_viewer.canvas.native
