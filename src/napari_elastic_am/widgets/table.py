"""The table of results."""

from typing import Any

from qtpy.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QHeaderView, QTableView

from ..workflows.segmentation import Segmentation
from ..workflows.stack import Index

Role = Qt.ItemDataRole
TINTS = {
    "doubtful": QColor(255, 150, 0, 90),
    "failed": QColor(255, 60, 60, 90),
    "absent": QColor(128, 128, 128, 50),
}


class Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.segmentation: Segmentation | None = None
        self.indices: list[Index] = []
        self._columns: list[str] = []
        self._rows: dict[Index, list[Any]] = {}
        self._order = 0, False

    def load(self, segmentation: Segmentation | None) -> None:
        self.beginResetModel()
        self.segmentation = segmentation
        self._columns, self._rows = segmentation.table() if segmentation else ([], {})
        self.indices = list(self._rows)
        column, descending = self._order
        if 0 <= column < len(self._columns):
            self.indices.sort(key=lambda i: self._rows[i][column] or 0, reverse=descending)
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = column, order == Qt.SortOrder.DescendingOrder
        self.load(self.segmentation)

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.indices)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(self._columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        if role != Role.DisplayRole or orientation != Qt.Orientation.Horizontal:
            return None
        title = self._columns[section].replace("_", " ").capitalize()
        if title.startswith("Area") and self.segmentation:
            is_alone = sum(column.startswith("area") for column in self._columns) == 1
            unit = f"{self.segmentation.stack.unit}²"
            return f"Area, {unit}" if is_alone else f"{title}\n{unit}"
        return title

    def data(self, cell: QModelIndex, role: int = 0) -> object:
        if not self.segmentation:
            return None
        index, column = self.indices[cell.row()], self._columns[cell.column()]
        result, value = self.segmentation[index], self._rows[index][cell.column()]
        if role == Role.BackgroundRole:
            return TINTS.get(result.status)
        if role == Role.ToolTipRole:
            return result.problem or None
        if role == Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignCenter
        if role != Role.DisplayRole or value is None:
            return None
        if column == "status":
            return "in training" if result.in_training else value
        if column == "quality":
            return f"{value:.2f}"
        if column.startswith("area"):
            return f"{value:.1f}" if value >= 100 else f"{value:.4g}"
        return str(value)


class ResultsTable(QTableView):
    """Follows the current slice, and emits `chosen` when the user goes to a row."""

    chosen = Signal(tuple)

    def __init__(self) -> None:
        super().__init__()
        self.rows = Rows()
        self._shown: object = None
        self._following = False
        self.setModel(self.rows)
        self.setToolTip("Click a row to see its slice. Click Quality to put the worst first.")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSortingEnabled(True)
        self.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        self.setMinimumHeight(110)
        header, side = self.horizontalHeader(), self.verticalHeader()
        assert header is not None and side is not None
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setMinimumSectionSize(54)
        side.setDefaultSectionSize(22)
        side.hide()

    @property
    def selected(self) -> list[Index]:
        rows = {cell.row() for cell in self.selectedIndexes()}
        return [self.rows.indices[row] for row in sorted(rows)]

    def show_results(self, segmentation: Segmentation | None, index: Index | None) -> None:
        state = segmentation and (segmentation, segmentation.revision, segmentation.stack)
        if state != self._shown:
            self._shown = state
            self.rows.load(segmentation)
        if index not in self.selected:
            self._following = True
            self.clearSelection()
            if index in self.rows.indices:
                self.setCurrentIndex(self.rows.index(self.rows.indices.index(index), 0))
            self._following = False

    def currentChanged(self, current: QModelIndex, previous: QModelIndex) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and not self._following:
            self.chosen.emit(self.rows.indices[current.row()])
