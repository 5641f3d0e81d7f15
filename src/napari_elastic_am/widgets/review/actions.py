"""What the Review widget's buttons and keys do."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from qtpy.QtCore import QTimer, QUrl
from qtpy.QtGui import QDesktopServices
from qtpy.QtWidgets import QWidget

from ...backend.errors import InputError
from ...layers.scene import Scene
from ...project import Project, is_project
from ...workflows.review.batches import MissingImages
from ...workflows.review.cases import Case
from ...workflows.review.projects import ProjectStore
from ...workflows.review.report import FILES, REPORT
from ...workflows.review.session import Review, open_review
from ..controls import ask_folder, confirm
from ..dock import open_dock
from ..jobs import Job, Runner
from .canvas import Canvas
from .cases import CaseViews
from .worker import Worker


class Actions:
    """Decisions are saved in the background, in order, while the user goes on to the next case."""

    def __init__(
        self, scene: Scene, runner: Runner, views: CaseViews, canvas: Canvas, parent: QWidget
    ) -> None:
        self._scene, self._space, self._runner = scene, scene.workspace, runner
        self._views, self._canvas, self._parent = views, canvas, parent
        self.saver = Worker(runner.attempt, parent)
        self._flush: Future[Any] | None = None
        self._is_unannounced = False

    @property
    def review(self) -> Review:
        if self._space.review is None:
            raise InputError("Open a project, or an output folder of elastic-am fit.")
        return self._space.review

    def open(self) -> None:
        if folder := ask_folder(self._parent, "Choose a project, or an output folder of fit"):
            if is_project(folder):
                self._space.open_project(Project(folder))
                self.check_project()
            else:
                self._check(folder)

    def check_project(self) -> None:
        assert self._space.project
        self._check(self._space.project)

    def check_again(self) -> None:
        store = self.review.store
        self._check(store.project if isinstance(store, ProjectStore) else store.path)

    def accept(self) -> None:
        if self._canvas.is_editing:
            self.save_edit()
        else:
            self._decide(self.review.accept)

    def reject(self) -> None:
        self._decide(self.review.reject)

    def take_suggestions(self) -> None:
        self._decide(self.review.take_suggestions)

    def restore(self) -> None:
        self._save(partial(self.review.restore, *self._views.selected))

    def accept_unflagged(self) -> None:
        review = self.review
        cases = [case for case in review.ranking if not (case.is_flagged or review.decision(case))]
        self._save(partial(review.accept, *cases))

    def undo(self) -> None:
        if self._canvas.is_editing:
            self._canvas.redraw()
        else:
            self._save(self.review.undo)

    def edit(self) -> None:
        """A project's landmarks go to Annotate. All else is edited here, until the next call."""
        store, case = self.review.store, self._views.current
        if self._canvas.is_editing:
            self.save_edit()
        elif case and isinstance(store, ProjectStore) and not store.has_masks:
            if self._space.project is not store.project:
                self._space.open_project(store.project)
            self._space.template_name = store.template_name
            self._space.specimen = case.entry.specimen
            place = case.entry.position[::-1]
            self._space.specimen_slice = tuple(at for at in place if at is not None)
            open_dock(self._scene.viewer, "Annotate")
            self._space.editor = "Annotate"
        elif self._canvas.shown and self._canvas.shown.case is case:
            self._canvas.edit()

    def save_report(self) -> None:
        ranking = self.review.remaining
        if not (folder := ask_folder(self._parent, "Choose a folder for the report")):
            return
        is_used = any((folder / name).exists() for name in FILES)
        if is_used and not confirm(self._parent, "Replace", "Replace the report in this folder?"):
            return

        def work(job: Job) -> None:
            ranking.save(folder, overwrite=True, progress=job.progress)
            job.then(QDesktopServices.openUrl, QUrl.fromLocalFile(str(folder / REPORT)))

        self._runner.start("Writing the report", work)

    def announce(self) -> None:
        """Tell the other widgets of decisions. This waits until they may draw on the canvas."""
        if self._is_unannounced:
            self._is_unannounced = False
            self._space.project_changed()

    def _check(self, source: Project | Path, images: Path | None = None) -> None:
        template, saving = self._space.template_name, self._flush

        def work(job: Job) -> None:
            if saving:
                saving.exception()  # Waits for the decisions, whose failures are reported apart.
            try:
                review = open_review(source, template, images=images, progress=job.progress)
            except MissingImages:
                if images:
                    raise
                job.then(QTimer.singleShot, 0, partial(self._find_images, source))
            else:
                review.flushes = False
                job.then(setattr, self._space, "review", review)

        self._runner.start("Checking", work)

    def _find_images(self, source: Project | Path) -> None:
        if images := ask_folder(self._parent, "The images have moved. Choose their folder"):
            self._check(source, images)

    def _decide(self, decide: Callable[..., None]) -> None:
        if (cases := self._views.selected) and not self._canvas.is_editing:
            self._save(partial(decide, *cases), redraws=decide == self.review.take_suggestions)
            self._views.go(self._views.cases.rows.index(cases[-1]) + 1)

    def save_edit(self) -> None:
        assert self._canvas.shown
        self._save(partial(self.review.correct, self._canvas.shown.case, self._canvas.edited))
        self._canvas.redraw()

    def _save(self, change: Callable[[], list[Case] | None], redraws: bool = True) -> None:
        """The tables are written once, after a quick series of decisions."""
        if self._flush:
            self._flush.cancel()
        self._is_unannounced = isinstance(self.review.store, ProjectStore)
        self.saver.submit(change, partial(self._on_saved, redraws))
        self._flush = self.saver.submit(self.review.store.flush, lambda _: None)

    def _on_saved(self, redraws: bool, undone: list[Case] | None) -> None:
        rows = self._views.cases.rows
        if redraws:
            self._views.cases.forget_pictures()
        self._views.cases.redraw()
        if undone and undone[0] in rows:
            self._views.go(rows.index(undone[0]))
        self._views.chosen.emit()
