"""The Review widget: a project's annotations or a batch's fits, worst first."""

from functools import partial

from napari.viewer import Viewer
from qtpy.QtCore import Qt, QTimer
from qtpy.QtGui import QKeySequence, QShortcut
from qtpy.QtWidgets import QVBoxLayout, QWidget

from ...layers.review import NAME
from ...workflows.review.pictures import Heat
from ..controls import MenuButton, choice, plain_label, row
from ..dock import Action, TurnTakingDock
from ..status import StatusLines
from .actions import Actions
from .canvas import Canvas
from .cases import CaseViews

HEATS: dict[str, Heat | None] = {"Residual": "residual", "Strain": "strain", "No map": None}
DRAGGING = "Drag a landmark, and the others follow. Shift moves one alone."


class ReviewWidget(TurnTakingDock):
    """It takes turns at the canvas with the editors, and has it while its dock is on top."""

    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer, NAME)
        keys: dict[str, Action] = {}
        self.views = CaseViews(self.runner.attempt)
        self.canvas = Canvas(self.scene, keys, self.runner.attempt, self)
        self.do = do = Actions(self.scene, self.runner, self.views, self.canvas, self)
        actions = do.accept, do.reject, do.take_suggestions, do.edit, do.undo, self.canvas.redraw
        for key, action in zip(("A", "R", "S", "E", "U", "Escape"), actions):
            keys[key] = partial(self.act, action)
            shortcut = QShortcut(QKeySequence(key), self)
            shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            shortcut.activated.connect(keys[key])

        self._add_status()
        self._add_cases()
        self.column.addStretch()
        self.views.chosen.connect(self._on_chosen)
        self.canvas.changed.connect(self.refresh)
        self.canvas.layers.base.lost.connect(lambda: QTimer.singleShot(0, self.release))
        self._list()

    @property
    def is_idle(self) -> bool:
        workers = self.do.saver, self.canvas.reader, self.views.cases.painter
        return super().is_idle and all(worker.is_idle for worker in workers)

    def _add_status(self) -> None:
        do = self.do
        self.status = StatusLines(self.workspace, self.runner.cancel)
        self.open = self.button("Open…", "A project, or an output folder of fit.", do.open)
        self.check = self.button("Check project", "Check the open project.", do.check_project)
        self.more = MenuButton("More", "Check again, accept the rest, and write the report.")
        entries = {
            "Check again": ("Rank the annotations as they now are.", do.check_again),
            "Accept all unflagged": ("Those with no decision yet.", do.accept_unflagged),
            "Restore selected": ("Take back every decision on them, of any day.", do.restore),
            "Save report…": ("Write report.html and ranking.csv.", do.save_report),
        }
        for text, (tip, action) in entries.items():
            self.entry(self.more, text, tip, action)
        self.column.addWidget(self.status)
        self.column.addLayout(row(self.open, self.check, self.more))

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
        self.accept = self.button("Accept (A)", "Keep the selected as they are.", do.accept)
        self.reject = self.button("Reject (R)", "Leave the selected out of the results.", do.reject)
        self.take = self.button("Suggestion (S)", "Take the blue suggestion.", do.take_suggestions)
        self.edit = self.button("Edit (E)", "Correct this one by hand.", do.edit)
        self.undo = self.button("Undo (U)", "Take back the last decision.", do.undo)
        self.body = QWidget()
        column = QVBoxLayout(self.body)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(row(self.filter, self.view, self.heat))
        column.addWidget(self.views, stretch=1)
        column.addWidget(self.about)
        column.addLayout(row(self.accept, self.reject, self.take))
        column.addLayout(row(self.edit, self.undo))
        self.column.addWidget(self.body, stretch=100)

    def act(self, action: Action) -> None:
        if self.workspace.activity is None:
            super().act(action)

    def claim(self) -> None:
        """It needs the canvas only once it has a case to show."""
        self._on_chosen()

    def on_open(self) -> None:
        self.workspace.events.review.connect(self._list, max_args=0)
        self.workspace.events.editor.connect(self._follow, max_args=0)
        self._list()
        super().on_open()

    def on_close(self) -> None:
        super().on_close()
        self.workspace.events.review.disconnect(self._list)
        self.workspace.events.editor.disconnect(self._follow)

    def _on_chosen(self) -> None:
        shown = self.canvas.shown
        if self.canvas.is_editing and shown and shown.case is self.views.current:
            return
        if not self.is_active and self.views.current and self.isVisible():
            self.workspace.editor = NAME
        else:
            self._follow()

    def _follow(self) -> None:
        has_canvas = self.is_active
        if self.canvas.is_editing:
            self.runner.attempt(self.do.save_edit)  # Another dock takes the canvas.
        self.canvas.turn_to(self.workspace.review, self.views.current if has_canvas else None)
        if not has_canvas:
            self.do.announce()
        self.refresh()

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
        self.refresh()

    def refresh(self) -> None:
        space, is_editing = self.workspace, self.canvas.is_editing
        self.status.refresh(self._next_step())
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
