"""The window that shows an analysis, and saves it."""

from collections.abc import Callable
from pathlib import Path

from qtpy.QtCore import QAbstractTableModel, QModelIndex, Qt
from qtpy.QtWidgets import QDialog, QPlainTextEdit, QTableView, QTabWidget, QVBoxLayout, QWidget

from ...workflows.shapes import Result
from ..controls import ask_folder, ask_path, button, confirm, plain_label, row
from ..picture import Picture

Save = Callable[[Result, Path], object]


class Cells(QAbstractTableModel):
    def __init__(self, result: Result, name: str, parent: QWidget) -> None:
        super().__init__(parent)
        self._rows, self._columns = result[name], result.grid(name)[0]

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self._rows)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(self._columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        is_title = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self._columns[section] if is_title else None

    def data(self, cell: QModelIndex, role: int = 0) -> str | None:
        value = self._rows[cell.row()].get(self._columns[cell.column()])
        if role != Qt.ItemDataRole.DisplayRole or value is None:
            return None
        return f"{value:.4g}" if isinstance(value, float) else str(value)


class ResultWindow(QDialog):
    def __init__(
        self, result: Result, pictures: dict[str, bytes], save: Save, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self.found, self._save = result, save
        self.setWindowTitle(_title(result.name))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.tabs = QTabWidget()
        for name, png in pictures.items():
            self.tabs.addTab(Picture(png), _title(name))
        for name in result:
            view = QTableView()
            view.setModel(Cells(result, name, view))
            self.tabs.addTab(view, _title(name) + " table" * (name in pictures))
        method = QPlainTextEdit("\n".join(f"{key}: {value}" for key, value in result.statement))
        method.setReadOnly(True)
        self.tabs.addTab(method, "Method")
        self.workbook = button(
            "Save workbook…", "Write the tables and method to Excel.", self._book
        )
        self.workbook.setEnabled(bool(result.tables))
        tip = "Write CSV tables, figures as SVG, PDF and PNG, and the method into a folder."
        self.folder = button("Save all…", tip, self._folder)
        layout = QVBoxLayout(self)
        layout.addWidget(plain_label("\n".join([*result.findings, *result.notes[:6]])))
        layout.addWidget(self.tabs, stretch=1)
        layout.addLayout(
            row(self.workbook, self.folder, button("Close", "Close this.", self.close))
        )
        self.resize(860, 660)

    def _book(self) -> None:
        if path := ask_path(self, "Save the tables", "Excel", "xlsx", save=True):
            self._save(self.found, path)

    def _folder(self) -> None:
        if folder := ask_folder(self, "Save tables and figures"):
            earlier = ", ".join(path.name for path in self.found.earlier(folder))
            if not earlier or confirm(self, "Replace", f"Replace {earlier} in this folder?"):
                self._save(self.found, folder)


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize()
