"""The Review widget: a project's annotations or a batch's fits, worst first."""

from collections.abc import Callable
from functools import partial
from typing import Any

from napari.viewer import Viewer
from qtpy.QtCore import QEvent, QSize, Qt, QTimer
from qtpy.QtGui import QKeySequence, QShortcut
from qtpy.QtWidgets import QDockWidget, QProgressBar, QPushButton, QVBoxLayout, QWidget

from ...layers.review import NAME
from ...layers.scene import scene_of
from ...workflows.review.pictures import Heat
from ..controls import MenuButton, button, choice, plain_label, row
from ..jobs import Runner
from ..segment import BANNER
from .actions import Actions
from .canvas import Canvas
from .cases import CaseViews

HEATS: dict[str, Heat | None] = {"Residual": "residual", "Strain": "strain", "No map": None}
DRAGGING = "Drag a landmark, and the others follow. Shift moves one alone."
Action = Callable[[], object]


class ReviewWidget(QWidget):
    """It takes turns at the canvas with the editors, and has it while its dock is on top."""

    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__()
        self.scene = scene_of(napari_viewer)
        self.workspace = self.scene.workspace
        self.runner = Runner(self.workspace, self)
        self._dock: QDockWidget | None = None
        keys: dict[str, Action] = {}
        self.views = CaseViews(self.runner.attempt)
        self.canvas = Canvas(self.scene, keys, self.runner.attempt, self)
        self.do = do = Actions(self.scene, self.runner, self.views, self.canvas, self)
        actions = do.accept, do.reject, do.take_suggestions, do.edit, do.undo, self.canvas.redraw
        for key, action in zip(("A", "R", "S", "E", "U", "Escape"), actions):
            keys[key] = partial(self._act, action)
            shortcut = QShortcut(QKeySequence(key), self)
            shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            shortcut.activated.connect(keys[key])

        self._layout = QVBoxLayout(self)
        self._layout.setSpacing(5)
        self._add_status()
        self._add_cases()
        self._layout.addStretch()
        self.setMinimumWidth(340)
        self.views.chosen.connect(self._on_chosen)
        self.canvas.changed.connect(self._update)
        self.canvas.layers.base.lost.connect(lambda: QTimer.singleShot(0, self._yield))
        self._list()

    @property
    def is_idle(self) -> bool:
        workers = self.do.saver, self.canvas.reader, self.views.cases.painter
        return self.workspace.activity is None and all(worker.is_idle for worker in workers)

    def sizeHint(self) -> QSize:
        return QSize(380, 620)

    def changeEvent(self, event: QEvent | None) -> None:
        if event and event.type() == QEvent.Type.ParentChange:
            self._on_parent(self.parent())
        super().changeEvent(event)

    def _add_status(self) -> None:
        do = self.do
        self.hint, self.notice = plain_label(), plain_label()
        self.hint.setStyleSheet(BANNER.format("60, 140, 255"))
        self.progress = QProgressBar()
        self.progress.setToolTip("How far the job has come.")
        self.cancel = button("Cancel", "Stop checking.", self.runner.cancel)
        self.open = self._button("Open…", "A project, or an output folder of fit.", do.open)
        self.check = self._button("Check project", "Check the open project.", do.check_project)
        self.more = MenuButton("More", "Check again, accept the rest, and write the report.")
        entries = {
            "Check again": ("Rank the annotations as they now are.", do.check_again),
            "Accept all unflagged": ("Those with no decision yet.", do.accept_unflagged),
            "Restore selected": ("Take back every decision on them, of any day.", do.restore),
            "Save report…": ("Write report.html and ranking.csv.", do.save_report),
        }
        self.entries = {
            text: self.more.add(text, tip, partial(self._act, action))
            for text, (tip, action) in entries.items()
        }
        self._layout.addWidget(self.hint)
        self._layout.addWidget(self.notice)
        self._layout.addLayout(row(self.progress, self.cancel))
        self._layout.addLayout(row(self.open, self.check, self.more))

    def _add_cases(self) -> None:
        do = self.do
        self.filter = choice("Which cases to list.", ["All", "Flagged", "Undecided"])
        self.view = choice("How to list them.", ["Table", "Gallery"])
        self.heat = choice("Distance from the model's fit, or strain from the mean.", [*HEATS])
        self.filter.currentIndexChanged.connect(self._list)
        self.view.currentIndexChanged.connect(lambda index: self.views.show_gallery(index == 1))
        self.heat.currentTextChanged.connect(self._on_heat)
        self.about = plain_label()
        self.about.setMinimumHeight(54)
        self.about.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.accept = self._button("Accept (A)", "Keep the selected as they are.", do.accept)
        self.reject = self._button(
            "Reject (R)", "Leave the selected out of the results.", do.reject
        )
        self.take = self._button("Suggestion (S)", "Take the blue suggestion.", do.take_suggestions)
        self.edit = self._button("Edit (E)", "Correct this one by hand.", do.edit)
        self.undo = self._button("Undo (U)", "Take back the last decision.", do.undo)
        self.body = QWidget()
        column = QVBoxLayout(self.body)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(row(self.filter, self.view, self.heat))
        column.addWidget(self.views, stretch=1)
        column.addWidget(self.about)
        column.addLayout(row(self.accept, self.reject, self.take))
        column.addLayout(row(self.edit, self.undo))
        self._layout.addWidget(self.body, stretch=100)

    def _button(self, text: str, tip: str, action: Action) -> QPushButton:
        return button(text, tip, partial(self._act, action))

    def _act(self, action: Action) -> None:
        if self.workspace.activity is None:
            self.workspace.notice = None
            self.runner.attempt(action)
            self._update()

    def _on_parent(self, parent: Any) -> None:
        events = self.workspace.events
        slots = {events.review: self._list, events.editor: self._follow, events.all: self._update}
        if self._dock is None and isinstance(parent, QDockWidget):
            self._dock = parent
            parent.visibilityChanged.connect(self._on_visibility)
            for signal, slot in slots.items():
                signal.connect(slot, max_args=0)
            self._list()
        elif self._dock is not None and parent is None:
            self._dock.visibilityChanged.disconnect(self._on_visibility)
            self._dock = None
            self.runner.cancel()
            self._yield()
            for signal, slot in slots.items():
                signal.disconnect(slot)

    def _on_visibility(self, is_visible: bool) -> None:
        window = self.window()
        if is_visible:
            self._on_chosen()
        elif window and window.isVisible() and not window.isMinimized():
            self._yield()

    def _yield(self) -> None:
        if self.workspace.editor == NAME:
            self.workspace.editor = None

    def _on_chosen(self) -> None:
        shown = self.canvas.shown
        if self.canvas.is_editing and shown and shown.case is self.views.current:
            return
        if self.workspace.editor != NAME and self.views.current and self.isVisible():
            self.workspace.editor = NAME
        else:
            self._follow()

    def _follow(self) -> None:
        has_canvas = self.workspace.editor == NAME
        if self.canvas.is_editing:
            self.runner.attempt(self.do.save_edit)  # Another dock takes the canvas.
        self.canvas.turn_to(self.workspace.review, self.views.current if has_canvas else None)
        if not has_canvas:
            self.do.announce()
        self._update()

    def _on_heat(self, title: str) -> None:
        self.canvas.heat = HEATS[title]
        self.canvas.redraw()

    def _list(self) -> None:
        review, kind = self.workspace.review, self.filter.currentText()
        cases = []
        if review:
            cases = review.ranking.flagged if kind == "Flagged" else review.ranking.cases
            cases = [case for case in cases if kind != "Undecided" or not review.decision(case)]
        self.views.cases.load(review, cases)
        self._update()

    def _update(self) -> None:
        space, is_editing = self.workspace, self.canvas.is_editing
        self.hint.setText(self._next_step())
        self.notice.setVisible(space.notice is not None)
        if space.notice:
            self.notice.setText(space.notice.text)
            tint = "255, 60, 60" if space.notice.is_error else "60, 200, 120"
            self.notice.setStyleSheet(BANNER.format(tint))
        self.progress.setVisible(space.activity is not None)
        self.cancel.setVisible(space.activity is not None)
        if space.activity:
            self.progress.setMaximum(space.activity.total)
            self.progress.setValue(space.activity.done)
        is_free, case = space.activity is None, self.views.current
        self.open.setEnabled(is_free and not is_editing)
        self.check.setEnabled(is_free and not is_editing and space.template_name is not None)
        self.more.setEnabled(is_free and not is_editing and space.review is not None)
        self.body.setVisible(space.review is not None)
        self.body.setEnabled(is_free)
        for control in self.filter, self.heat, self.views, self.reject:
            control.setEnabled(not is_editing)
        self.take.setEnabled(bool(case and case.suggestion is not None) and not is_editing)
        self.edit.setText("Save (E)" if is_editing else "Edit (E)")
        self.undo.setText("Discard (Esc)" if is_editing else "Undo (U)")
        self.undo.setEnabled(is_editing or bool(space.review and space.review.can_undo))
        self.about.setText(self._about())

    def _about(self) -> str:
        if not (case := self.views.current):
            return ""
        found = (
            f"{case.reason.capitalize()}: {case.detail}" if case.reason else "Nothing stands out."
        )
        return f"{case.name}\n{found}"

    def _next_step(self) -> str:
        space = self.workspace
        if space.activity:
            return f"{space.activity.title}…"
        if space.review is None:
            return "Open a project or an output folder of fit, to see its worst cases first."
        if self.canvas.is_editing:
            how = "Paint or erase." if space.review.store.has_masks else DRAGGING
            return f"{how} Then press E to save."
        ranking, left = space.review.ranking, len(space.review.open_cases)
        counts = (
            f"{len(ranking.flagged)} of {len(ranking)} flagged, {left or 'none'} left to decide."
        )
        return " ".join(
            [counts, "Yellow is the annotation, and blue the suggestion.", *ranking.notes]
        )
