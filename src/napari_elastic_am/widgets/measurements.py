"""The Measure button's job, and the window that shows what it found."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from napari.layers import Image
from qtpy.QtCore import QAbstractTableModel, QModelIndex, Qt
from qtpy.QtWidgets import (
    QDialog,
    QFileDialog,
    QLabel,
    QMessageBox,
    QTableView,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)
from superqt import QCollapsible

from ..backend.errors import InputError
from ..figures.evaluation import as_png
from ..figures.measurements import plots
from ..layers.bands import band_surface, hide_bands, show_bands, steps_of
from ..layers.scene import Scene
from ..workflows.measuring.options import Options
from ..workflows.measuring.result import Measurements, earlier_results
from ..workflows.measuring.run import measure_series
from ..workflows.measuring.segmentations import Snapshot
from .controls import ask_path, button, choice, row
from .jobs import Job, Runner
from .measuring_options import MeasuringOptions
from .picture import Picture

CAUTION = "For research, not for diagnosis."
STALE = "The results have changed since. Measure again to bring this up to date."
NO_COLOURS = "No colours"


@dataclass(frozen=True)
class _Report:
    """All that the window shows, made off the GUI thread."""

    snapshot: Snapshot
    time_axis: int | None
    found: Measurements
    grids: dict[str, tuple[list[str], list[list[object]]]]
    pictures: dict[str, bytes]
    surfaces: dict[str, tuple[Any, ...]]


def show_measurements(scene: Scene, runner: Runner, parent: QWidget) -> None:
    """Measure the current results, with the user's corrections, and show them in a window."""
    window = parent.findChild(MeasurementsWindow) or MeasurementsWindow(scene, runner, parent)
    window.measure()


def _report(snapshot: Snapshot, time_axis: int | None, options: Options, job: Job) -> _Report:
    found = measure_series(snapshot.series(time_axis), options, job.progress)
    if snapshot.left_out:
        found.notes.append(f"Doubtful and failed results are left out ({snapshot.left_out}).")
    surfaces = {
        _title(name): band_surface(
            snapshot.stack,
            (
                (snapshot.index(band.place, time_axis), band.sides, band.values[name])
                for band in found.bands
                if name in band.values
            ),
        )
        for name in dict.fromkeys(name for band in found.bands for name in band.values)
    }
    pictures = {title: as_png(figure) for title, figure in plots(found).items()}
    grids = {name: found.grid(name) for name in found}
    return _Report(snapshot, time_axis, found, grids, pictures, surfaces)


class MeasurementsWindow(QDialog):
    def __init__(self, scene: Scene, runner: Runner, parent: QWidget) -> None:
        super().__init__(parent)
        self._scene, self._runner = scene, runner
        self._report: _Report | None = None
        self._image: Image | None = None
        self._segmentation: Any = None
        self.setWindowTitle("Measurements")
        self.summary, self.outcome = QLabel(), QLabel()
        for label in self.summary, self.outcome:
            label.setTextFormat(Qt.TextFormat.PlainText)
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            label.setWordWrap(True)
        self.plots, self.tables, self.options = QTabWidget(), QTabWidget(), MeasuringOptions()
        self.colours = choice("Colour the outlined regions in the viewer by a measurement.")
        self.colours.setMinimumContentsLength(20)
        self.colours.activated.connect(self._colour)
        self.again = button("Measure again", "Take in corrections and options.", self._again)
        self.csv = button("Save CSV…", "Write each table into a folder.", self._save_tables)
        self.excel = button("Save Excel…", "Write all tables as one workbook.", self._save_workbook)
        folded = QCollapsible("Options")
        folded.addWidget(self.options)
        footer = row(self.colours, self.outcome, self.again, self.csv, self.excel)
        footer.setStretch(1, 1)
        layout = QVBoxLayout(self)
        layout.addWidget(self.summary)
        layout.addWidget(self.plots, stretch=3)
        layout.addWidget(self.tables, stretch=2)
        layout.addWidget(folded)
        layout.addLayout(footer)
        for control in self.again, self.csv, self.excel:
            control.setAutoDefault(control is self.again)
        self.resize(860, 680)

    @property
    def measurements(self) -> Measurements:
        assert self._report
        return self._report.found

    def measure(self) -> None:
        scene = self._scene
        scene.locate()
        scene.collect()
        segmentation, image = scene.workspace.segmentation, scene.image
        if segmentation is None or image is None:
            raise InputError("There is nothing to measure yet. Fit or track first.")
        stack, revision = segmentation.stack, segmentation.revision
        snapshot = Snapshot(stack, dict(segmentation.results), steps_of(image, stack))
        if segmentation is not self._segmentation or not self.isVisible():
            self.options.reset(len(stack.axes), snapshot.usual_time_axis)
        time_axis, options = self.options.time_axis, self.options.chosen()

        def finish(report: _Report) -> None:
            if self._segmentation is not None:
                self._segmentation.changed.disconnect(self._on_changed)
            self._segmentation, self._image = segmentation, image
            segmentation.changed.connect(self._on_changed)
            self._show(report)
            if segmentation.revision != revision:
                self._on_changed()

        self._runner.start(
            "Measuring", lambda job: job.then(finish, _report(snapshot, time_axis, options, job))
        )

    def _again(self) -> None:
        try:
            self.measure()
        except InputError as error:
            self.outcome.setText(str(error))

    def _show(self, report: _Report) -> None:
        self._report = report
        self.summary.setText("\n".join([*report.found.summary(), *report.found.notes, CAUTION]))
        _fill(self.plots, {title: Picture(png) for title, png in report.pictures.items()})
        _fill(self.tables, {_title(name): self._table(*own) for name, own in report.grids.items()})
        self.plots.setVisible(bool(report.pictures))
        chosen = self.colours.currentText()
        if chosen not in (NO_COLOURS, *report.surfaces):
            chosen = next(iter(report.surfaces), NO_COLOURS)
        self.colours.clear()
        self.colours.addItems([NO_COLOURS, *report.surfaces])
        self.colours.setCurrentText(chosen)
        self._colour()
        self._set_current(True)
        self.show()
        self.raise_()

    def _table(self, columns: list[str], cells: list[list[object]]) -> QTableView:
        table = QTableView()
        table.setModel(_Cells(columns, cells, table))
        table.setToolTip("Click a row to go to its slice.")
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        if (across := table.horizontalHeader()) and (down := table.verticalHeader()):
            across.setResizeContentsPrecision(20)
            down.hide()
        table.resizeColumnsToContents()
        table.hideColumn(0)
        table.clicked.connect(lambda cell: self._go_to(dict(zip(columns, cells[cell.row()]))))
        return table

    def _go_to(self, cells: dict[str, Any]) -> None:
        report, space = self._report, self._scene.workspace
        if report and space.segmentation is self._segmentation and space.index is not None:
            names = ["frame" if axis == report.time_axis else "slice" for axis in range(2)]
            self._scene.go_to(tuple(cells.get(name, at) for name, at in zip(names, space.index)))

    def _colour(self) -> None:
        viewer, name = self._scene.viewer, self.colours.currentText()
        if self._report and name in self._report.surfaces and self._image in viewer.layers:
            show_bands(viewer, self._image, name, self._report.surfaces[name])
        else:
            hide_bands(viewer)

    def _on_changed(self) -> None:
        self._set_current(False)

    def _set_current(self, is_current: bool) -> None:
        """Numbers from before a correction are not exported."""
        self.outcome.setText("" if is_current else STALE)
        for control in self.csv, self.excel:
            control.setEnabled(is_current)

    def _save_tables(self) -> None:
        if not (chosen := QFileDialog.getExistingDirectory(self, "Save the tables")):
            return
        if earlier := earlier_results(Path(chosen)):
            question = f"Replace {', '.join(path.name for path in earlier)} in this folder?"
            if QMessageBox.question(self, "Replace", question) != QMessageBox.StandardButton.Yes:
                return
        self._save(Path(chosen), overwrite=True)

    def _save_workbook(self) -> None:
        if path := ask_path(self, "Save the workbook", "Excel", "xlsx", save=True):
            is_named = path.suffix.lower() == ".xlsx"
            self._save(path if is_named else path.with_name(f"{path.name}.xlsx"), is_named)

    def _save(self, path: Path, overwrite: bool) -> None:
        found = self.measurements

        def work(job: Job) -> None:
            try:
                found.save(path, overwrite=overwrite)
                job.then(self.outcome.setText, f"Saved in {path}.")
            except (InputError, OSError) as error:
                job.then(self.outcome.setText, f"Not saved: {error}")

        self._runner.start("Saving", work)


class _Cells(QAbstractTableModel):
    def __init__(self, columns: list[str], cells: list[list[object]], parent: QWidget) -> None:
        super().__init__(parent)
        self._columns, self._cells = columns, cells

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self._cells)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(self._columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        is_title = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return _title(self._columns[section]) if is_title else None

    def data(self, index: QModelIndex, role: int = 0) -> str | None:
        value = self._cells[index.row()][index.column()]
        if role != Qt.ItemDataRole.DisplayRole or value is None or value != value:
            return None
        if isinstance(value, float):
            return f"{value:.{3 if abs(value) < 1 else 2 if abs(value) < 100 else 1}f}"
        return str(value)


def _fill(tabs: QTabWidget, pages: dict[str, QWidget]) -> None:
    shown = tabs.tabText(tabs.currentIndex())
    while (page := tabs.widget(0)) is not None:
        tabs.removeTab(0)
        page.deleteLater()
    for title, page in pages.items():
        tabs.addTab(page, title)
    if shown in pages:
        tabs.setCurrentWidget(pages[shown])


def _title(name: str) -> str:
    words = name.replace("_", " ").capitalize()
    return words.replace("Edv", "EDV").replace("Esv", "ESV").replace("percent", "%")
