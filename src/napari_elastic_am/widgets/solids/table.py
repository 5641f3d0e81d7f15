"""The table of fitted solids."""

from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from ...workflows.volumes.study import SolidResult, SolidStudy
from ..table import TINTS


class SolidTable(QTableWidget):
    """Follows the volume on show, and emits `chosen` with that of a row that is clicked."""

    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._results: list[SolidResult] = []
        self.setToolTip("Click a row to see its volume. Click Quality to put the worst first.")
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setMinimumHeight(110)
        header, side = self.horizontalHeader(), self.verticalHeader()
        assert header is not None and side is not None
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setMinimumSectionSize(54)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        side.setDefaultSectionSize(22)
        side.hide()
        self.cellClicked.connect(lambda row: self.chosen.emit(self._result_in(row).volume))

    def show_results(self, study: SolidStudy | None, current: SolidResult | None) -> None:
        results = study.ordered if study else []
        if results != self._results:
            self._results = results
            self._fill(study.labels if study else [])
        self.clearSelection()
        for row in range(self.rowCount()):
            if self._result_in(row) is current:
                self.selectRow(row)

    def _result_in(self, row: int) -> SolidResult:
        cell = self.item(row, 0)
        assert cell is not None
        return self._results[cell.data(Qt.ItemDataRole.UserRole)]

    def _fill(self, labels: list[int]) -> None:
        units = " or ".join(sorted({f"{result.volume.unit}³" for result in self._results}))
        titles = ["Volume", "Status", "Quality", *(f"Label {label}\n{units}" for label in labels)]
        self.setSortingEnabled(False)
        self.setRowCount(len(self._results))
        self.setColumnCount(len(titles))
        self.setHorizontalHeaderLabels(titles)
        for row, result in enumerate(self._results):
            status = "in training" if result.in_training else result.status
            sizes = [own and float(f"{own.volume:.4g}") for own in map(result.surfaces.get, labels)]
            values = [result.volume.name, status, round(result.fit.quality, 2), *sizes]
            for column, value in enumerate(values):
                cell = QTableWidgetItem()
                cell.setData(Qt.ItemDataRole.DisplayRole, value)
                cell.setData(Qt.ItemDataRole.UserRole, row)
                cell.setData(Qt.ItemDataRole.BackgroundRole, TINTS.get(result.status))
                cell.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                self.setItem(row, column, cell)
        self.setSortingEnabled(True)
