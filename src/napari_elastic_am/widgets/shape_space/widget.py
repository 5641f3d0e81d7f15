"""The Shape Space widget: a live plot of specimens, their groups, and the tests between them."""

from collections.abc import Callable
from functools import partial

from napari.viewer import Viewer
from qtpy.QtCore import QEvent, QSize, Qt
from qtpy.QtGui import QAction
from qtpy.QtWidgets import QComboBox, QLabel, QProgressBar, QScrollArea, QVBoxLayout, QWidget

from ...layers.scene import scene_of
from ...workflows.shapes.exploration import Exploration
from ..controls import MenuButton, button, choice, plain_label, row
from ..jobs import Runner
from ..segment import BANNER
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


class ShapeSpaceWidget(QScrollArea):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__()
        scene = scene_of(napari_viewer)
        self.workspace, self.canvas = scene.workspace, Canvas()
        self.runner = Runner(self.workspace, self)
        self.do = Actions(scene, self.runner, self.canvas, self, lambda: self.options.request)
        self.setWidgetResizable(True)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(360)
        self.setWidget(content := QWidget())
        self._layout = QVBoxLayout(content)
        self._layout.setSpacing(4)
        self.entries: dict[str, QAction] = {}
        self._add_top()
        self._add_plot()
        self.options = Options(self.do, self._act)
        self._layout.addWidget(self.options)
        events = self.workspace.events
        events.shapes.connect(self._show_state)
        for event in events.activity, events.notice, events.project_changes:
            event.connect(self._show_status)
        self._show_state()

    def sizeHint(self) -> QSize:
        return QSize(390, 640)

    def changeEvent(self, event: QEvent | None) -> None:
        if event and event.type() == QEvent.Type.ParentChange and self.parent() is None:
            self.runner.cancel()
            self.do.walker.stop()
            self.workspace.events.disconnect(self._show_state)
            self.workspace.events.disconnect(self._show_status)
        super().changeEvent(event)

    def _add_top(self) -> None:
        do = self.do
        self.hint, self.summary = plain_label(), plain_label()
        self.hint.setFixedHeight(62)  # So that the plot stays put under the pointer.
        self.open = MenuButton("Open", "Choose the specimens, and what is known about them.")
        self._add(self.open, "Landmark file…", "TPS, CSV or any other format.", do.open_file)
        self._add(self.open, "Project or batch…", "A folder.", do.open_folder)
        self._add(self.open, "Current project", "With its current template.", do.open_project)
        self._add(self.open, "Built model", "The one from Build or Modes.", do.open_built)
        self.open.entries.addSeparator()
        self._additions = [
            self._add(self.open, "Specimen sheet…", "Columns, joined by name.", do.add_sheet),
            self._add(self.open, "Images…", "The folder of the specimens' images.", do.add_images),
            self._add(self.open, "Further specimens…", "Project them on this model.", do.include),
            self._add(self.open, "Appearance", "Model the images too.", do.add_appearance),
            self._add(self.open, "Notes", "What was assumed or left out.", do.list_notes),
        ]
        self.analyse = MenuButton("Analyse", "Tests on the ticked groups.")
        self.figures = MenuButton("Figures", "Figures and movies for a paper.")
        self._add(self.figures, "Save this plot…", "As SVG, PDF or PNG.", do.save_plot)
        for menu, listed in (self.analyse, analyses.TESTS), (self.figures, analyses.FIGURES):
            for each in listed:
                self._add(menu, each.title, each.tip, partial(do.analyse, each))
        self._add(self.figures, "Movie…", "Of the path, or else of PC1.", do.record)
        self.path = MenuButton("Path", "Ctrl-click on the plot or on a specimen to draw a path.")
        self._add(self.path, "Walk", "Show the shapes along the path.", do.walk)
        self._add(self.path, "List", "Show the path's scores.", do.list_path)
        self._add(
            self.path, "Clear path", "Remove the path.", lambda: do.change(path=do.state.path[:0])
        )
        self._add(self.path, "Import…", "From an Excel sheet ShapeVectors.", do.import_path)
        self._add(self.path, "Export…", "As an Excel sheet ShapeVectors.", do.export_path)
        self.progress = QProgressBar()
        self.progress.setToolTip("How far the job has come.")
        self.cancel = button("Cancel", "Stop the job.", self.runner.cancel)
        self._layout.addWidget(self.hint)
        self._layout.addLayout(row(self.open, self.analyse, self.figures, self.path))
        self._layout.addLayout(status := row(self.summary, self.progress, self.cancel))
        status.addStrut(self.cancel.sizeHint().height() + 8)

    def _add_plot(self) -> None:
        do, canvas = self.do, self.canvas
        tip = "PC is shape, App appearance, and LD the axis that best separates the groups."
        self.axes = [choice(tip) for _ in "xyz"]
        for box in self.axes:
            box.activated.connect(lambda: self._act(self._choose_axes))
        self.shown = MenuButton("Show", "What the plot shows.")
        self.toggles = {name: self.shown.add(*words) for name, words in SHOWN.items()}
        for name, entry in self.toggles.items():
            entry.triggered.connect(lambda on, n=name: self._act(partial(do.restyle, **{n: on})))
        canvas.pointed.connect(do.point)
        canvas.clicked.connect(lambda *what: self._act(partial(do.click, *what)))
        canvas.lassoed.connect(lambda rows: self._act(lambda: do.set(do.state.with_group(rows))))
        self.column = choice("Make a group for each value of a column.")
        self.column.activated.connect(lambda: self._act(self._choose_column))
        self.groups, self.help = GroupList(do, self._act), QLabel(" ? ")
        self.help.setToolTip(GESTURES)
        self._layout.addLayout(row(*self.axes, self.shown, self.help))
        self._layout.addWidget(canvas, stretch=1)
        self._layout.addLayout(grouping := row(self.column, self.groups.menu))
        grouping.setStretch(0, 1)
        self._layout.addWidget(self.groups)

    def _add(self, menu: MenuButton, text: str, tip: str, call: Callable[[], object]) -> QAction:
        self.entries[text] = menu.add(text, tip, partial(self._act, call))
        return self.entries[text]

    def _act(self, action: Callable[[], object]) -> None:
        self.workspace.notice = None
        self.runner.attempt(action)
        self._show_state()

    def _choose_axes(self) -> None:
        names = [box.currentText() for box in self.axes]
        self.do.change(axes=tuple(dict.fromkeys(name for name in names if name != NONE)))

    def _choose_column(self) -> None:
        if self.column.currentIndex():
            self.do.set(self.do.state.grouped_by(self.column.currentText()))

    def _show_state(self) -> None:
        if state := self.workspace.shapes:
            self.runner.attempt(self.do.restage)
            if state.plot is not self.canvas.plot:
                self.canvas.show_plot(state.plot, state.space.names)
            for at, (box, name) in enumerate(zip(self.axes, [*state.shown_axes, NONE, NONE])):
                _fill(box, [NONE] * (at > 0) + state.possible_axes, name)
            _fill(self.column, [BY_COLUMN, *state.space.specimens.columns], BY_COLUMN)
            for name, entry in self.toggles.items():
                entry.setChecked(getattr(state.style, name))
            self.groups.show_groups(state)
            self.options.show_state(state)
            self.summary.setText(f"{state.space.summary}.")
        self._show_status()

    def _show_status(self) -> None:
        space = self.workspace
        state, activity, notice = space.shapes, space.activity, space.notice
        tint = (
            "60, 140, 255" if not notice else "255, 60, 60" if notice.is_error else "60, 200, 120"
        )
        text = notice.text if notice else _next_step(state)
        if text != self.hint.text():
            self.hint.setText(text)
            self.hint.setStyleSheet(BANNER.format(tint))
        self.hint.setToolTip("\n".join([text, *(state.space.notes if state else ())]))
        self.summary.setVisible(not activity)
        for each in self.progress, self.cancel:
            each.setVisible(bool(activity))
        self.cancel.setEnabled(self.runner.work is not None)
        if activity:
            self.progress.setMaximum(activity.total)
            self.progress.setValue(activity.done)
        for control in self.analyse, self.figures, self.path, *self._additions:
            control.setEnabled(bool(state) and not activity)
        for part in *self.axes, self.shown, self.column, self.groups, self.groups.menu:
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
