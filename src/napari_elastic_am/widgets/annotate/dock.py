"""What the two editors share: taking turns at the canvas, the status lines, and a quick start."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from napari.layers import Image
from napari.viewer import Viewer
from qtpy.QtWidgets import (
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from ...backend.errors import InputError
from ...layers.editing import EditingLayers
from ...layers.frames import depth_of, stack_of
from ...layers.pinning import Handles, Mouse, Move, Press
from ...project import Project
from ...workflows.editing.starting import project_for_folder, project_for_images
from ...workflows.keeping import Work
from ...workflows.workspace import Notice
from ..controls import ask_folder, button, row
from ..dock import Action, TurnTakingDock, open_dock
from ..jobs import Job
from ..status import StatusLines
from ..viewer_canvas import canvas_of


class EditorDock(TurnTakingDock):
    """The editor that was shown last has the canvas. The other offers to resume."""

    def __init__(self, viewer: Viewer, title: str, keys: Mapping[str, Action]) -> None:
        super().__init__(viewer, title)
        acting = {key: partial(self.act, action) for key, action in keys.items()}
        self.layers = EditingLayers(self.viewer, self.title, acting)
        self.mouse = Mouse(self.viewer, self, self.runner.attempt)
        self._is_lost = False
        self.layers.disturbed.connect(self.soon)
        self.layers.lost.connect(self._on_lost)

        self._add_status()
        self.body = QWidget()
        self.body_column = QVBoxLayout(self.body)
        self.body_column.setContentsMargins(0, 0, 0, 0)
        self.body_column.setSpacing(5)
        self.column.addWidget(self.body)
        self.column.addStretch()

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

    def button(self, text: str, tip: str, action: Action) -> QPushButton:
        """After a click the keys go to the canvas again."""

        def press() -> None:
            self.layers.select()
            self.act(action)
            canvas_of(self.viewer).setFocus()

        return button(text, tip, press)

    def hand_over(self, title: str) -> None:
        open_dock(self.viewer, title)
        self.workspace.editor = title

    def _add_status(self) -> None:
        self.status = StatusLines(self.workspace, self._cancel)
        self.resume = button("Resume", "Show this editor's layers again.", self.claim)
        self.use_open = self.button(
            "Use the open images", "Work on the viewer's Image layers.", self._use_open
        )
        self.use_folder = self.button(
            "Choose a folder…", "A folder of images, or a project.", self._use_folder
        )
        self.column.addWidget(self.status)
        self.column.addLayout(row(self.resume, self.use_open, self.use_folder))

    def on_open(self) -> None:
        self.workspace.events.editor.connect(self._on_editor, max_args=0)
        for emitter in self._watched():
            emitter.connect(self.soon)
        super().on_open()

    def on_close(self) -> None:
        self.release()
        self.workspace.events.editor.disconnect(self._on_editor)
        for emitter in self._watched():
            emitter.disconnect(self.soon)
        super().on_close()

    def _watched(self) -> list[Any]:
        dims, layers = self.viewer.dims.events, self.viewer.layers.events
        changes = [layers.inserted, layers.removed, layers.renamed]
        return [dims.point, dims.order, dims.ndisplay, *changes]

    def _on_editor(self) -> None:
        self.mouse.set_active(self.is_active)
        if not self.is_active:
            self.pause()
            self.layers.close()

    def _on_lost(self) -> None:
        self._is_lost = True
        self.soon()

    def refresh(self) -> None:
        space = self.workspace
        if self._is_lost:
            self._is_lost = False
            self.release()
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
        self.claim()


def _work(viewer: Viewer, image: Image) -> Work:
    stack = stack_of(viewer, image)
    return Work(stack, {}, {}, depth=depth_of(image, stack))
