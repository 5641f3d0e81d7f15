"""The Annotate widget: correct each image's proposed landmarks, and accept them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from napari.viewer import Viewer
from qtpy.QtWidgets import QCheckBox, QComboBox, QFormLayout, QVBoxLayout, QWidget
from superqt import QCollapsible

from ...backend.errors import InputError
from ...backend.types import Floats
from ...layers.pinning import Handles, Looks, Move, Press
from ...project import Report
from ...workflows.editing import design
from ...workflows.editing.draft import Draft
from ...workflows.editing.editor import Editor, Follow
from ...workflows.editing.places import Place, read_image
from ...workflows.editing.segmenters import segment_project, segmenter_names
from ...workflows.stack import Index
from ...workflows.workspace import Notice
from ..controls import MenuButton, choice, plain_label, row, show_row
from ..dock import Action
from ..jobs import Job
from ..project.reading import Reader
from .dock import EditorDock
from .guidance import KEYS, MORE_KEYS, next_step, state, tally
from .guide import Guide, thumbnail
from .session import Session

FOLLOW: dict[Follow, str] = {
    "model": "The model and the image",
    "outline": "The outline of a mask",
    "spline": "A thin-plate spline",
    "likelihood": "The likeliest shape",
}
ALL_POINTS = "All points"
MISSING, CURRENT = (1, 0.25, 0.25, 1), (1, 0, 1, 1)
RANKED = 100
"""How many of the waiting images are fitted to find the least sure."""


class AnnotateWidget(EditorDock):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer, "Annotate", self._keys())
        self.session = Session(self.workspace, self, self.soon)
        self._guides = Reader(self.workspace, self, self.soon)
        self._preview: Draft | None = None
        self._chosen: int | None = None
        self._shown: Place | None = None
        self._slid: Index = ()
        self._suggested: object = None
        self._listed: Editor | None = None
        self._add_navigation()
        self._add_editing()
        self._add_options()
        camera = self.viewer.scene.camera
        camera.events.center.connect(self._look)
        camera.events.zoom.connect(self._look)

    @property
    def editor(self) -> Editor:
        if self.session.editor is None:
            raise InputError("Make a template first.")
        return self.session.editor

    @property
    def draft(self) -> Draft | None:
        """What is on the canvas."""
        editor = self.session.editor
        return self._preview or (editor.draft if editor and editor.opened else None)

    @property
    def is_idle(self) -> bool:
        return super().is_idle and self.session.is_idle and not self._guides.is_busy

    def _doing(self, edit: Callable[..., object], **options: float) -> Action:
        return lambda: edit(self.editor, **options)

    def _keys(self) -> dict[str, Action]:
        transform = partial(self._doing, Editor.transform)
        return {
            "N": partial(self._step, 1),
            "B": partial(self._step, -1),
            "Enter": self._accept,
            "F": lambda: self.session.fit(),
            "U": self._go_to_least_sure,
            "R": self._doing(Editor.release),
            "E": self._doing(Editor.space_evenly),
            **dict.fromkeys(["M", "Delete", "Backspace"], self._toggle_hovered),
            "Control-Z": partial(self._retrace, False),
            "Control-Shift-Z": partial(self._retrace, True),
            "Shift-Up": partial(self._nudge, -1, 0),
            "Shift-Down": partial(self._nudge, 1, 0),
            "Shift-Left": partial(self._nudge, 0, -1),
            "Shift-Right": partial(self._nudge, 0, 1),
            "[": transform(degrees=2),
            "]": transform(degrees=-2),
            "-": transform(factor=1 / 1.02),
            "=": transform(factor=1.02),
        }

    def _add_navigation(self) -> None:
        self.make_template = self.button(
            "Make a template",
            "Say which points every image gets.",
            partial(self.hand_over, "Template"),
        )
        self.template = choice("Each template has its own annotations.")
        self.template.textActivated.connect(partial(setattr, self.workspace, "template_name"))
        self.jump = choice("Jump to an image.")
        self.jump.activated.connect(
            lambda at: self.act(lambda: self.session.go(self.editor.places[at]))
        )
        self.previous = self.button("Previous", "The image before (B).", partial(self._step, -1))
        self.next = self.button("Next", "The image after (N).", partial(self._step, 1))
        self.state, self.guide = plain_label(), Guide()
        self._top = QFormLayout()
        self._top.addRow("Template", self.template)
        self.body_column.addWidget(self.make_template)
        self.body_column.addLayout(self._top)
        self.work = QWidget()
        self.body_column.addWidget(self.work)
        self._rows = QVBoxLayout(self.work)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self._rows.setSpacing(5)
        self._rows.addLayout(navigation := row(self.previous, self.jump, self.next))
        navigation.setStretch(1, 1)
        self._rows.addWidget(self.state)
        self._rows.addWidget(self.guide)

    def _add_editing(self) -> None:
        self.placing = QCheckBox("Click to place")
        self.placing.setToolTip("A click on the image pins the chosen point there.")
        self.placing.clicked.connect(self.soon)
        self.point = choice("The chosen point, which the guide rings.")
        self.point.activated.connect(self._choose)
        self.missing = self.button(
            "Missing",
            "The chosen point is not on this image, or is again (M).",
            self._toggle_chosen,
        )
        self.accept = self.button(
            "Accept", "These landmarks are right. Learn from them, and go on (Enter).", self._accept
        )
        self.fit = self.button("Fit", "Place the points that are not pinned (F).", self.session.fit)
        self.undo = self.button(
            "Undo", "Take back a change (Ctrl+Z).", partial(self._retrace, False)
        )
        self.redo = self.button(
            "Redo", "Make it again (Ctrl+Shift+Z).", partial(self._retrace, True)
        )
        self.more = MenuButton("More", "Tidy the points, or choose the next image.")
        entries: list[tuple[str, str, Action]] = [
            ("Release all pins", "Let them move with the rest (R).", self._doing(Editor.release)),
            ("Space evenly", "The secondaries (E).", self._doing(Editor.space_evenly)),
            ("Pull points in", "Those outside the image.", self._doing(Editor.pull_in)),
            ("Separate stacked points", "Those that hide others.", self._doing(Editor.separate)),
            ("Reject", "Leave this image out of training and statistics.", self._reject),
            ("Least sure image", "Go where the model needs most help (U).", self._go_to_least_sure),
            ("Propose all", "Fit every image that nobody has worked on.", self._propose_all),
        ]
        for entry in entries:
            self.entry(self.more, *entry)
        self.tally = plain_label()
        self._rows.addLayout(placing := row(self.placing, self.point, self.missing))
        placing.setStretch(1, 1)
        self._rows.addLayout(row(self.accept, self.fit, self.undo, self.redo, self.more))
        self._rows.addWidget(self.tally)
        self._rows.addWidget(plain_label(KEYS))

    def _add_options(self) -> None:
        self.follows = choice(
            "What carries the other points when one is pinned.", [*FOLLOW.values()]
        )
        self.follows.activated.connect(self._on_follow)
        self.segmenter = choice("How to tell the object from its background.", segmenter_names())
        self.segment = self.button("Segment all", "Keep a mask of every image.", self._segment)
        self.edit_set = choice("Show one of the template's edit sets alone.")
        self.edit_set.activated.connect(self.soon)
        self._form = QFormLayout(options := QWidget())
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.addRow("The rest follow", self.follows)
        self._form.addRow("Segmenter", segmenting := row(self.segmenter, self.segment))
        segmenting.setStretch(0, 1)
        self._form.addRow("Show", self.edit_set)
        self.options, keys = QCollapsible("Options"), QCollapsible("More keys")
        for fold, content in (self.options, options), (keys, plain_label(MORE_KEYS)):
            fold.toggleButton().setToolTip("Show or hide this part.")
            if layout := fold.layout():
                layout.setContentsMargins(0, 0, 0, 0)
            fold.addWidget(content)
            self._rows.addWidget(fold)

    def follow(self) -> None:
        session = self.session
        if self.mouse.is_dragging:
            return
        self._preview = None
        if self._shown and self.layers.image is not None and self.layers.index != self._slid:
            self._slid = self.layers.index
            session.go(self._shown._replace(slice=self._slid))
        session.follow()
        editor, page = session.editor, session.page
        self._list(editor)
        if editor and page and editor.sheet.place == session.place:
            editor.follow = [*FOLLOW][self.follows.currentIndex()]
            if self._shown != session.place:
                self._chosen = None
            self.layers.show(page.image, editor.sheet.place.slice)
            self._shown, self._slid = session.place, editor.sheet.place.slice
            self._suggest_placing(editor)
        elif not session.is_reading:
            self.layers.close()
        self._draw()
        self._describe(editor)

    def pause(self) -> None:
        self.session.pause()
        self._shown = None

    def next_step(self) -> str:
        index = self._current if self.placing.isChecked() else None
        return next_step(
            self.session, self.draft, "" if index is None else self.point.itemText(index)
        )

    def handles(self) -> Handles | None:
        draft = self.draft
        if draft is None or self.workspace.activity or self._shown != self.editor.sheet.place:
            return None
        return self.layers.handles(np.where(self._visible[:, None], draft.points, np.nan))

    def takes(self, press: Press) -> bool:
        return press.control or press.index is not None

    def drag(self, press: Press) -> Move:
        editor = self.editor
        self.workspace.notice = None
        if press.control or press.index is None:
            change = partial(self._moved_all, press)
        else:
            change = editor.drag(press.index, alone=press.shift)  # type: ignore[assignment]
            self._chosen = None if self.placing.isChecked() else press.index

        def move(position: Floats, is_done: bool) -> None:
            if is_done:
                self.soon()
            self._preview = None
            self._preview = change(position, is_done)
            self._draw()

        return move

    def tap(self, press: Press) -> None:
        self.workspace.notice = None
        self.soon()
        if press.is_right:
            self.editor.release([] if press.index is None else [press.index])
        elif self.placing.isChecked() and (index := self._current) is not None:
            self.editor.pin(index, press.position, alone=press.shift)
            self._chosen = None
        else:
            self._chosen = press.index

    @property
    def _visible(self) -> Any:
        template = self.editor.template
        ids = template.edit_sets.get(self.edit_set.currentText(), template.ids)
        return np.isin(range(len(template.points)), template.indices(ids))

    @property
    def _current(self) -> int | None:
        """The point that the user chose, or else the next primary to place."""
        draft = self.draft
        if self._chosen is not None or draft is None or not self.placing.isChecked():
            return self._chosen
        visible = self._visible
        waiting = (i for i in design.primaries(self.editor.template) if i in draft.free)
        return next((index for index in waiting if visible[index]), None)

    def _suggest_placing(self, editor: Editor) -> None:
        """Points are clicked where no model has fitted them. The user may choose otherwise."""
        draft = editor.draft
        is_fitted = editor.follow == "model" and bool(editor.lesson or editor.accepted)
        is_fitted = is_fitted and self.layers.ndim == 2
        is_wanted = not (is_fitted or editor.is_guide(editor.sheet.place)) and bool(draft.free)
        if (state := (editor.sheet.place, editor.follow, is_wanted)) != self._suggested:
            self._suggested = state
            self.placing.setChecked(is_wanted)

    def _draw(self) -> None:
        if (draft := self.draft) is None:
            return
        editor, visible, current = self.editor, self._visible, self._current
        looks, missing = Looks.of(len(visible), draft.pins, draft.doubts), list(draft.missing)
        looks.sizes[[not point.is_primary for point in editor.template.points]] *= 0.8
        looks.colours[missing], looks.symbols[missing] = MISSING, "x"
        if current is not None and not self.mouse.is_dragging:
            looks.colours[current] = CURRENT
        edges = editor.edges[(visible & np.isfinite(draft.landmarks[:, 0]))[editor.edges].all(1)]
        self.layers.draw(draft.points, looks, edges, visible)
        self.guide.show_template(editor.template, editor.shape[:, -2:], current)
        self._look()

    def _look(self, _: Any = None) -> None:
        draft = self.draft
        if draft and self.layers.image is not None and self.guide.template is self.editor.template:
            self.guide.look(draft.points[:, -2:], self.layers.view())

    def _list(self, editor: Editor | None) -> None:
        space = self.workspace
        if editor is self._listed and editor is not None:
            return
        self._listed, self._chosen = editor, None
        templates = space.project.templates.read_all([]) if space.project else {}
        names = [name for name, each in templates.items() if each.kind == "landmarks"]
        _fill(self.template, names, space.template_name or "")
        show_row(self._top, self.template, bool(set(names) - {space.template_name}))
        self.make_template.setVisible(not names)
        self.work.setVisible(editor is not None)
        if editor is None:
            return
        template = editor.template
        _fill(self.jump, [*map(str, editor.places)])
        _fill(
            self.point, [point.name or f"point {n}" for n, point in enumerate(template.points, 1)]
        )
        _fill(self.edit_set, [ALL_POINTS, *template.edit_sets], self.edit_set.currentText())
        self.edit_set.setCurrentIndex(max(self.edit_set.currentIndex(), 0))
        _fill(self.segmenter, segmenter_names(), self.segmenter.currentText())
        show_row(self._form, self.edit_set, bool(template.edit_sets))

    def _describe(self, editor: Editor | None) -> None:
        place, draft = self.session.place, self.draft
        if editor is None or place not in editor.statuses or place is None:
            return
        guide = Place(editor.template.guide or "", editor.template.guide_index)

        # Of a volume, the guide shows the slice that the chosen point lies on.
        depth = tuple(editor.shape[self._current or 0, :-2].round().clip(0).astype(int))

        def read() -> object:
            if guide not in editor.statuses:
                return None
            image = read_image(editor.project, guide)
            return thumbnail(image.take(depth[0], 0, mode="clip") if depth else image)

        self._guides.request((editor, guide, depth), read, partial(setattr, self.guide, "picture"))
        self.jump.setCurrentIndex(editor.places.index(place))
        self.point.setCurrentIndex(-1 if (current := self._current) is None else current)
        self.state.setText(state(draft) if draft else "")
        self.tally.setText(tally(editor, self.session.is_learning))
        self.undo.setEnabled(editor.history.peek(forward=False) is not None)
        self.redo.setEnabled(editor.history.peek(forward=True) is not None)
        self.missing.setEnabled(current is not None)
        self.accept.setEnabled(draft is not None)
        self.fit.setEnabled(bool(draft and draft.free))

    def _choose(self, index: int) -> None:
        self._chosen = index
        if draft := self.draft:
            self.layers.go_to(draft.points[index])
        self.soon()

    def _on_follow(self) -> None:
        if self.session.editor:
            self.editor.follow = [*FOLLOW][self.follows.currentIndex()]
        self.soon()

    def _step(self, steps: int) -> None:
        self.session.go(self.editor.after(self.session.place or self.editor.places[0], steps))

    def _accept(self) -> None:
        self._conclude(self.editor.accept)

    def _reject(self) -> None:
        self._conclude(self.editor.reject)

    def _conclude(self, verdict: Action) -> None:
        """A key that is held down must not judge an image that is not yet on show."""
        if self.handles() and self._shown == self.session.place:
            verdict()
            if waiting := self.editor.waiting(self._shown):
                self.session.go(waiting[0])

    def _retrace(self, forward: bool) -> None:
        editor = self.editor
        editor.retrace(forward)
        if editor.sheet.place != self._shown:
            self.session.page = None
            self.session.go(editor.sheet.place)

    def _nudge(self, down: int, right: int) -> None:
        step = np.ptp(self.layers.view(), axis=0).min() / 200
        self.editor.transform(step * np.array([down, right]))

    def _moved_all(self, press: Press, position: Floats, is_done: bool) -> Draft:
        editor = self.editor
        if press.shift:
            offsets = np.array([press.position, position]) - editor.draft.points.mean(axis=0)
            before, after = offsets[:, -2:] * (editor.sheet.spacing or 1) @ [1, 1j]
            ratio = after / before if before and after else 1
            draft = editor.transformed(degrees=np.angle(ratio, deg=True), factor=abs(ratio))
        else:
            draft = editor.transformed(position - press.position)
        if is_done:
            editor.change(draft)
        return draft

    def _toggle_hovered(self) -> None:
        press = self.mouse.pointer()
        if press and press.index is not None:
            self._chosen = press.index
        self._toggle_chosen()

    def _toggle_chosen(self) -> None:
        if (index := self._current) is None:
            raise InputError("Point at the landmark that is missing.")
        self.editor.toggle_missing(index)
        self._chosen = None if self.placing.isChecked() else index

    def _go_to_least_sure(self) -> None:
        editor = self.editor
        places = editor.waiting(self.session.place)[:RANKED]

        def finish(ranked: list[Place], _: Report) -> None:
            if not ranked:
                raise InputError("No other image is waiting.")
            self.session.go(ranked[0])

        self._run("Fitting", lambda job: job.then(finish, *editor.propose(places, job.progress)))

    def _propose_all(self) -> None:
        editor = self.editor
        places = editor.waiting(self.session.place)
        self._report("Fitting", "Proposed", lambda job: editor.propose(places, job.progress)[1])

    def _segment(self) -> None:
        project, name = self.project, self.segmenter.currentText()
        self.follows.setCurrentText(FOLLOW["outline"])
        self._report(
            "Segmenting",
            "Segmented",
            lambda job: segment_project(project, name, progress=job.progress),
        )

    def _report(self, title: str, done: str, work: Callable[[Job], Report]) -> None:
        def finish(report: Report) -> None:
            text = " ".join([f"{done} {len(report.done)}.", *report.notes[:3]])
            self.workspace.project_changed()
            self.workspace.notice = Notice(text, is_error=bool(report.notes))

        self._run(title, lambda job: job.then(finish, work(job)))

    def _run(self, title: str, work: Callable[[Job], object]) -> None:
        if self.workspace.activity is None:
            self.runner.start(title, work)


def _fill(box: QComboBox, items: list[str], chosen: str = "") -> None:
    box.clear()
    box.addItems(items)
    box.setCurrentIndex(box.findText(chosen))
