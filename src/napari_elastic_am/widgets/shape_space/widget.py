"""The Shape Space widget: a live plot of specimens, their groups, and the tests between them."""

from functools import partial

from napari.viewer import Viewer
from qtpy.QtCore import QSize, Qt
from qtpy.QtWidgets import QComboBox, QLabel

from ...workflows.shapes.exploration import Exploration
from ..controls import MenuButton, choice, plain_label, row
from ..dock import Dock
from ..status import JobProgress, show_banner
from . import analyses
from .actions import Actions
from .canvas import Canvas
from .groups import GroupList
from .options import Options

NONE, BY_COLUMN = "–", "Group by a column…"
SHOWN = {
    "particles": ("Particles", "A mark for each specimen."),
    "means": ("Group means", "A large mark at each group's mean."),
    "labels": ("Labels", "Each group's name at its mean."),
    "ellipses": ("Ellipses", "Around 95% of a normal distribution like each group's."),
    "density": ("Density", "A line or surface around each group. See Options for its level."),
    "path": ("Path", "The path that you have drawn."),
    "area": ("Direction of growing area", "An arrow along which the area grows fastest."),
    "deviations": ("Axes in standard deviations", "In place of raw units."),
    "by_mean": ("Order groups by mean", "On one axis, in place of the list's order."),
}
GESTURES = (
    "Point to see a shape. Click to open a specimen, and shift-click another to compare them.\n"
    "Drag around specimens to group them. Ctrl-click to draw a path.\n"
    "Scroll to zoom, drag with the right button to move or turn, and double-click it to go back."
)


class ShapeSpaceWidget(Dock):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.canvas = Canvas()
        self.do = Actions(self.scene, self.runner, self.canvas, self, lambda: self.options.request)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(360)
        self.column.setSpacing(4)
        self._add_top()
        self._add_plot()
        self.options = Options(self.do, self.act)
        self.column.addWidget(self.options)
        events = self.workspace.events
        events.shapes.connect(self.refresh)
        for event in events.activity, events.notice, events.project_changes:
            event.connect(self._show_status)
        self.refresh()

    def sizeHint(self) -> QSize:
        return QSize(390, 640)

    def on_close(self) -> None:
        super().on_close()
        self.do.walker.stop()
        self.workspace.events.disconnect(self.refresh)
        self.workspace.events.disconnect(self._show_status)

    def _add_top(self) -> None:
        do = self.do
        self.hint, self.summary = plain_label(), plain_label()
        self.hint.setFixedHeight(62)  # So that the plot stays put under the pointer.
        self.open = MenuButton("Open", "Choose the specimens, and what is known about them.")
        self.entry(self.open, "Landmark file…", "TPS, CSV or any other format.", do.open_file)
        self.entry(self.open, "Project or batch…", "A folder.", do.open_folder)
        self.entry(self.open, "Current project", "With its current template.", do.open_project)
        self.entry(self.open, "Built model", "The one from Build or Modes.", do.open_built)
        self.open.entries.addSeparator()
        self._additions = [
            self.entry(self.open, "Specimen sheet…", "Columns, joined by name.", do.add_sheet),
            self.entry(self.open, "Images…", "The folder of the specimens' images.", do.add_images),
            self.entry(self.open, "Further specimens…", "Project them on this model.", do.include),
            self.entry(self.open, "Appearance", "Model the images too.", do.add_appearance),
            self.entry(self.open, "Notes", "What was assumed or left out.", do.list_notes),
        ]
        self.analyse = MenuButton("Analyse", "Tests on the ticked groups.")
        self.figures = MenuButton("Figures", "Figures and movies for a paper.")
        self.entry(self.figures, "Save this plot…", "As SVG, PDF or PNG.", do.save_plot)
        for menu, listed in (self.analyse, analyses.TESTS), (self.figures, analyses.FIGURES):
            for each in listed:
                self.entry(menu, each.title, each.tip, partial(do.analyse, each))
        self.entry(self.figures, "Movie…", "Of the path, or else of PC1.", do.record)
        self.path = MenuButton("Path", "Ctrl-click on the plot or on a specimen to draw a path.")
        self.entry(self.path, "Walk", "Show the shapes along the path.", do.walk)
        self.entry(self.path, "List", "Show the path's scores.", do.list_path)
        self.entry(
            self.path, "Clear path", "Remove the path.", lambda: do.change(path=do.state.path[:0])
        )
        self.entry(self.path, "Import…", "From an Excel sheet ShapeVectors.", do.import_path)
        self.entry(self.path, "Export…", "As an Excel sheet ShapeVectors.", do.export_path)
        self.progress = JobProgress(self.runner.cancel)
        self.column.addWidget(self.hint)
        self.column.addLayout(row(self.open, self.analyse, self.figures, self.path))
        self.column.addLayout(status := row(self.summary, self.progress))
        status.addStrut(self.progress.cancel.sizeHint().height() + 8)

    def _add_plot(self) -> None:
        do, canvas = self.do, self.canvas
        tip = "PC is shape, App appearance, and LD the axis that best separates the groups."
        self.axes = [choice(tip) for _ in "xyz"]
        for box in self.axes:
            box.activated.connect(lambda: self.act(self._choose_axes))
        self.shown = MenuButton("Show", "What the plot shows.")
        self.toggles = {name: self.shown.add(*words) for name, words in SHOWN.items()}
        for name, entry in self.toggles.items():
            entry.triggered.connect(lambda on, n=name: self.act(partial(do.restyle, **{n: on})))
        canvas.pointed.connect(do.point)
        canvas.clicked.connect(lambda *what: self.act(partial(do.click, *what)))
        canvas.lassoed.connect(lambda rows: self.act(lambda: do.set(do.state.with_group(rows))))
        self.group_by = choice("Make a group for each value of a column.")
        self.group_by.activated.connect(lambda: self.act(self._choose_column))
        self.groups, self.help = GroupList(do, self.act), QLabel(" ? ")
        self.help.setToolTip(GESTURES)
        self.column.addLayout(row(*self.axes, self.shown, self.help))
        self.column.addWidget(canvas, stretch=1)
        self.column.addLayout(grouping := row(self.group_by, self.groups.menu))
        grouping.setStretch(0, 1)
        self.column.addWidget(self.groups)

    def _choose_axes(self) -> None:
        names = [box.currentText() for box in self.axes]
        self.do.change(axes=tuple(dict.fromkeys(name for name in names if name != NONE)))

    def _choose_column(self) -> None:
        if self.group_by.currentIndex():
            self.do.set(self.do.state.grouped_by(self.group_by.currentText()))

    def refresh(self) -> None:
        if state := self.workspace.shapes:
            self.runner.attempt(self.do.restage)
            if state.plot is not self.canvas.plot:
                self.canvas.show_plot(state.plot, state.space.names)
            for at, (box, name) in enumerate(zip(self.axes, [*state.shown_axes, NONE, NONE])):
                _fill(box, [NONE] * (at > 0) + state.possible_axes, name)
            _fill(self.group_by, [BY_COLUMN, *state.space.specimens.columns], BY_COLUMN)
            for name, entry in self.toggles.items():
                entry.setChecked(getattr(state.style, name))
            self.groups.show_groups(state)
            self.options.show_state(state)
            self.summary.setText(f"{state.space.summary}.")
        self._show_status()

    def _show_status(self) -> None:
        space = self.workspace
        state, activity, notice = space.shapes, space.activity, space.notice
        show_banner(self.hint, notice or _next_step(state))
        self.hint.setToolTip("\n".join([self.hint.text(), *(state.space.notes if state else ())]))
        self.summary.setVisible(not activity)
        self.progress.refresh(activity)
        self.progress.cancel.setEnabled(self.runner.work is not None)
        for control in self.analyse, self.figures, self.path, *self._additions:
            control.setEnabled(bool(state) and not activity)
        for part in *self.axes, self.shown, self.group_by, self.groups, self.groups.menu:
            part.setEnabled(bool(state))
        self.open.setEnabled(not activity)
        self.entries["Current project"].setEnabled(space.project is not None)
        self.entries["Built model"].setEnabled(space.built is not None)


def _fill(box: QComboBox, items: list[str], current: str) -> None:
    if items != [box.itemText(at) for at in range(box.count())]:
        box.clear()
        box.addItems(items)
    box.setCurrentIndex(box.findText(current))


def _next_step(state: Exploration | None) -> str:
    if state is None:
        return "Open a landmark file, a project, or the results of a batch."
    count = len(state.space.notes)
    notes = f" See Open > Notes ({count})." if count else ""
    if len(state.used) > 1:
        return f"Analyse compares the ticked groups. Ctrl-click to draw a path.{notes}"
    by = "choose a column" if state.space.specimens.columns else "open a specimen sheet"
    return (
        "Point at the plot to see shapes, and click to open a specimen. "
        f"For groups, drag around specimens or {by}.{notes}"
    )
