"""The table of a project's specimens."""

from collections.abc import Mapping, Sequence

from qtpy.QtCore import QAbstractTableModel, QItemSelection, QModelIndex, Qt, Signal
from qtpy.QtWidgets import QTableView

Columns = Sequence[tuple[str, Mapping[str, str]]]


class _Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []
        self.columns: Columns = []

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.names)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return 1 + len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole or orientation != Qt.Orientation.Horizontal:
            return None
        return self.columns[section - 1][0] if section else "Specimen"

    def data(self, cell: QModelIndex, role: int = 0) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        name = self.names[cell.row()]
        return self.columns[cell.column() - 1][1].get(name) if cell.column() else name


class SpecimenTable(QTableView):
    """Emits `chosen` when the user goes to a row."""

    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.rows = _Rows()
        self._is_following = False
        self.setModel(self.rows)
        self.setToolTip("Click a specimen to see it. Shift and Ctrl select several.")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setWordWrap(False)
        self.setMinimumHeight(96)
        header, side = self.horizontalHeader(), self.verticalHeader()
        assert header is not None and side is not None
        header.setStretchLastSection(True)
        header.setDefaultSectionSize(80)
        header.resizeSection(0, 150)
        side.setDefaultSectionSize(22)
        side.hide()

    @property
    def selected(self) -> list[str]:
        model = self.selectionModel()
        selection = model.selection() if model else QItemSelection()
        spans = (selection[at] for at in range(len(selection)))
        rows = {row for span in spans for row in range(span.top(), span.bottom() + 1)}
        return [self.rows.names[row] for row in sorted(rows)]

    def load(self, names: Sequence[str], columns: Columns, wanted: str) -> None:
        """List the specimens that have the `wanted` text in a cell."""
        wanted = wanted.strip().casefold()

        def matches(name: str) -> bool:
            cells = name, *(cells.get(name, "") for _, cells in columns)
            return any(wanted in cell.casefold() for cell in cells)

        rows, listed = self.rows, [*filter(matches, names)] if wanted else [*names]
        if listed == rows.names and [t for t, _ in columns] == [t for t, _ in rows.columns]:
            rows.columns = columns  # The selection stays, for the next step or for Undo.
            if listed:
                rows.dataChanged.emit(rows.index(0, 0), rows.index(len(listed) - 1, len(columns)))
            return
        rows.beginResetModel()
        rows.names, rows.columns = listed, columns
        rows.endResetModel()

    def follow(self, name: str | None) -> None:
        names, at = self.rows.names, self.currentIndex().row()
        if name in names and (at < 0 or names[at] != name):
            self._is_following = True
            self.setCurrentIndex(self.rows.index(names.index(str(name)), 0))
            self._is_following = False

    def step(self, by: int) -> None:
        if self.rows.names:
            row = (self.currentIndex().row() + by) % len(self.rows.names)
            self.chosen.emit(self.rows.names[row])

    def currentChanged(self, current: QModelIndex, previous: QModelIndex) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and not self._is_following:
            self.chosen.emit(self.rows.names[current.row()])
