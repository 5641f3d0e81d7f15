"""The window that joins templates, such as leaf and petal, in a new project."""

from collections.abc import Callable
from functools import partial

from qtpy.QtCore import Qt
from qtpy.QtWidgets import (
    QCheckBox,
    QDialog,
    QHeaderView,
    QPushButton,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ...backend.errors import InputError
from ...io.formats.assembly import some
from ...project import Pairing, Project, Report
from ...workflows.workspace import Notice, Workspace
from ..controls import ask_folder, ask_path, button, plain_label, row
from ..jobs import Job, Runner
from .dialogs import ask_item


class JoinDialog(QDialog):
    def __init__(self, workspace: Workspace, runner: Runner, parent: QWidget) -> None:
        super().__init__(parent)
        assert workspace.project
        self._space, self._runner = workspace, runner
        self._parts = [(workspace.project, workspace.template_name)]
        self._pairing: Pairing | None = None
        self.setWindowTitle("Join templates")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.resize(560, 420)
        self.message = plain_label(f"Add the part that goes with {workspace.template_name}.")
        self.table = QTableWidget()
        self.table.setToolTip("Each row is a new specimen. Double-click a cell to change it.")
        self.add = self._button("Add part…", "Another project, or another template.", self._add)
        self.export = self._button("Save table…", "To edit it in a spreadsheet.", self._export)
        self.load = self._button("Load table…", "Take the rows of an edited table.", self._load)
        self.join = self._button("Join…", "Make the joined project in a new folder.", self._join)
        self.equalise = QCheckBox("Give every part the same mean size")
        self.equalise.setToolTip("Otherwise the parts keep their relative sizes.")
        layout = QVBoxLayout(self)
        for widget in self.message, self.table, self.equalise:
            layout.addWidget(widget)
        layout.addLayout(row(self.add, self.export, self.load, self.join))
        for control in self.export, self.load, self.join:
            control.setEnabled(False)
        workspace.events.notice.connect(self._on_notice)

    def done(self, result: int) -> None:
        self._space.events.notice.disconnect(self._on_notice)
        self._runner.cancel()
        super().done(result)

    def _button(self, text: str, tip: str, action: Callable[[], object]) -> QPushButton:
        control = button(text, tip, partial(self._runner.attempt, action))
        control.setAutoDefault(False)
        return control

    def _on_notice(self, notice: Notice | None) -> None:
        if notice:
            self.message.setText(notice.text)

    def _add(self) -> None:
        if not (path := ask_folder(self, "Choose the next part's project")):
            return
        project = Project(path)
        names = [each.name for each in project.templates.values() if each.kind == "landmarks"]
        if not names:
            raise InputError(f"{path} has no landmarks.")
        if name := ask_item(self, "Add part", "Template", names) if names[1:] else names[0]:
            parts = [*self._parts, (project, name)]
            self._runner.start(
                "Pairing", lambda j: j.then(self._show, parts, Pairing.suggest(parts))
            )

    def _show(self, parts: list[tuple[Project, str | None]], pairing: Pairing) -> None:
        self._parts, self._pairing = parts, pairing
        self.table.setColumnCount(len(pairing.columns))
        self.table.setRowCount(len(pairing.rows))
        self.table.setHorizontalHeaderLabels(pairing.columns)
        if header := self.table.horizontalHeader():
            header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        for number, cells in enumerate(pairing.rows):
            for column, cell in enumerate(cells):
                self.table.setItem(number, column, QTableWidgetItem(cell))
        self.message.setText("Check the pairs, then press Join. Rows with gaps are left out.")
        for control in self.export, self.load, self.join:
            control.setEnabled(True)

    def _edited(self) -> Pairing:
        assert self._pairing
        table = self.table
        items = (
            [table.item(number, column) for column in range(table.columnCount())]
            for number in range(table.rowCount())
        )
        rows = [[item.text().strip() if item else "" for item in cells] for cells in items]
        return Pairing(self._pairing.parts, rows)

    def _export(self) -> None:
        if path := ask_path(self, "Save the table", "Workbooks", "xlsx", save=True):
            self._edited().write(path)

    def _load(self) -> None:
        if path := ask_path(self, "Load the table", "Workbooks", "xlsx", save=False):
            (pairing := self._edited()).read(path)
            self._show(self._parts, pairing)

    def _join(self) -> None:
        pairing, equalise = self._edited(), self.equalise.isChecked()
        if not (path := ask_folder(self, "Choose an empty folder for the joined project")):
            return

        def finish(project: Project, report: Report) -> None:
            self.accept()
            self._space.open_project(project)
            left = f" Left out: {some(report.unmatched)}." if report.unmatched else ""
            self._space.notice = Notice(f"Joined {len(report.done)} in {project.name}.{left}")

        def work(job: Job) -> None:
            joined = Project.augment(path, pairing, equalise=equalise, progress=job.progress)
            job.then(finish, *joined)

        self._runner.start("Joining", work)
