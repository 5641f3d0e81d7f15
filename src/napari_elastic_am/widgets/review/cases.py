"""The cases as a table and as a gallery, which share their order and their selection."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from qtpy.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QModelIndex,
    QObject,
    QPointF,
    QSize,
    Qt,
    Signal,
)
from qtpy.QtGui import QColor, QImage, QPainter, QPen, QPixmap, QPolygonF
from qtpy.QtWidgets import QAbstractItemView, QHeaderView, QListView, QStackedWidget, QTableView

from ...figures.report.thumbnail import LAYERS, Thumbnail
from ...workflows.review.cases import Case
from ...workflows.review.pictures import thumbnail_of
from ...workflows.review.session import Review
from .worker import Worker

Role = Qt.ItemDataRole
COLUMNS = ("Specimen", "Score", "Reason", "Decision")
TINTS = {
    "accepted": QColor(60, 200, 120, 60),
    "corrected": QColor(60, 140, 255, 70),
    "rejected": QColor(128, 128, 128, 70),
}
FLAGGED_TINT = QColor(255, 150, 0, 60)
SIDE, KEPT_PICTURES = 100, 400


class Cases(QAbstractTableModel):
    """Pictures are drawn in the background, when a view first asks for them."""

    def __init__(self, attempt: Callable[[Callable[[], object]], object], parent: QObject) -> None:
        super().__init__(parent)
        self.review: Review | None = None
        self.rows: list[Case] = []
        self.has_pictures = False
        self.painter = Worker(attempt, self)
        self._order = 1, True
        self._slot = lru_cache(KEPT_PICTURES)(self._request)
        self._blank = QPixmap(SIDE, SIDE)
        self._blank.fill(QColor("black"))

    def load(self, review: Review | None, cases: list[Case]) -> None:
        self.beginResetModel()
        self.forget_pictures()
        self.review, self.rows = review, self._sorted(review, cases)
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = column, order == Qt.SortOrder.DescendingOrder
        self.load(self.review, sorted(self.rows, key=lambda case: -case.score))

    def forget_pictures(self) -> None:
        self.painter.drop_waiting()
        self._slot.cache_clear()

    def redraw(self) -> None:
        if self.rows:
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.rows) - 1, 3))

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        is_title = role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return COLUMNS[section] if is_title else None

    def data(self, cell: QModelIndex, role: int = 0) -> object:
        assert self.review
        case = self.rows[cell.row()]
        decision = self.review.decision(case)
        if role == Role.BackgroundRole:
            return TINTS.get(decision, FLAGGED_TINT if case.is_flagged else None)
        if role == Role.DecorationRole and self.has_pictures and cell.column() == 0:
            return self._slot(case)[-1]
        if role != Role.DisplayRole:
            return None
        if self.has_pictures and cell.column() == 0:
            return f"{case.name}\u2028{decision or case.reason or f'{case.score:.2f}'}"
        return (case.name, f"{case.score:.2f}", case.reason, decision)[cell.column()]

    def _sorted(self, review: Review | None, cases: list[Case]) -> list[Case]:
        def key(case: Case) -> Any:
            assert review
            return (case.name.casefold(), case.score, case.reason, review.decision(case))[column]

        column, descending = self._order
        return sorted(cases, key=key, reverse=descending)

    def _request(self, case: Case) -> list[QPixmap]:
        """A list whose last item is the best picture so far."""
        review, slot = self.review, [self._blank]
        assert review

        def draw() -> Thumbnail:
            ranking = review.ranking
            return thumbnail_of(review.current(case), ranking.template, ranking.has_masks, SIDE)

        self.painter.submit(draw, partial(self._fill, slot))
        return slot

    def _fill(self, slot: list[QPixmap], thumbnail: Thumbnail) -> None:
        picture = QPixmap(self._blank)
        painter = QPainter(picture)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate((SIDE - thumbnail.size[0]) // 2, (SIDE - thumbnail.size[1]) // 2)
        if thumbnail.picture:
            pixels = thumbnail.picture.convert("RGBA").tobytes()
            painter.drawImage(0, 0, QImage(pixels, *thumbnail.size, QImage.Format.Format_RGBA8888))
        for name, colour in LAYERS.items():
            for line in thumbnail.lines.get(name, []):
                points = QPolygonF([QPointF(x, y) for x, y in line.tolist()])
                painter.setPen(QPen(QColor(colour), 1 if len(line) > 1 else 2.5))
                (painter.drawPolyline if len(line) > 1 else painter.drawPoints)(points)
        painter.end()
        slot.append(picture)
        self.redraw()


class CaseViews(QStackedWidget):
    """`chosen` fires when another case, or none, becomes the current one."""

    chosen = Signal()

    def __init__(self, attempt: Callable[[Callable[[], object]], object]) -> None:
        super().__init__()
        self.cases, self.table, self.gallery = Cases(attempt, self), QTableView(), QListView()
        for view in self.table, self.gallery:
            view.setModel(self.cases)
            view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
            view.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
            view.setToolTip("Click a case to see it. Shift or Ctrl selects many.")
            self.addWidget(view)
        selection = self.table.selectionModel()
        header, side = self.table.horizontalHeader(), self.table.verticalHeader()
        assert selection and header is not None and side is not None
        self.gallery.setSelectionModel(selection)
        selection.currentRowChanged.connect(lambda *_: self.chosen.emit())
        self.cases.modelReset.connect(lambda: self.go(0))
        self.table.setSortingEnabled(True)
        self.table.sortByColumn(1, Qt.SortOrder.DescendingOrder)
        self.table.setWordWrap(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        for column, width in ((1, 58), (3, 72)):
            header.setSectionResizeMode(column, QHeaderView.ResizeMode.Fixed)
            header.resizeSection(column, width)
        side.setDefaultSectionSize(22)
        side.hide()
        self.gallery.setViewMode(QListView.ViewMode.IconMode)
        self.gallery.setMovement(QListView.Movement.Static)
        self.gallery.setResizeMode(QListView.ResizeMode.Adjust)
        self.gallery.setUniformItemSizes(True)
        self.gallery.setIconSize(QSize(SIDE, SIDE))
        self.gallery.setGridSize(QSize(SIDE + 10, SIDE + 42))
        self.setMinimumHeight(160)

    @property
    def current(self) -> Case | None:
        cell = self.table.currentIndex()
        return self.cases.rows[cell.row()] if cell.isValid() else None

    @property
    def selected(self) -> list[Case]:
        selection = self.table.selectionModel()
        assert selection
        runs: Any = selection.selection()
        rows = {row for run in runs for row in range(run.top(), run.bottom() + 1)}
        return [self.cases.rows[row] for row in sorted(rows)]

    def show_gallery(self, is_gallery: bool) -> None:
        self.cases.has_pictures = is_gallery
        self.setCurrentWidget(self.gallery if is_gallery else self.table)
        self.gallery.setWrapping(True)  # Lays the items out again, at their new size.

    def go(self, row: int) -> None:
        if 0 <= row < len(self.cases.rows):
            selection, flags = self.table.selectionModel(), QItemSelectionModel.SelectionFlag
            assert selection
            selection.setCurrentIndex(self.cases.index(row, 0), flags.ClearAndSelect | flags.Rows)
        elif not self.cases.rows:
            self.chosen.emit()
