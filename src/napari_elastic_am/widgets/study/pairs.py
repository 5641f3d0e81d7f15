"""The window that shows which annotation goes with each image, before they are trained on."""

from collections.abc import Callable

from qtpy.QtCore import Qt
from qtpy.QtWidgets import (
    QDialog,
    QHeaderView,
    QPlainTextEdit,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ...workflows.cohort.subjects import Cohort, Subject
from ..controls import button, plain_label, row


class PairsWindow(QDialog):
    def __init__(
        self,
        cohort: Cohort,
        choose_masks: Callable[[], object],
        train: Callable[[], object] | None,
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Images and masks")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._cohort = cohort
        self._subjects = sorted(cohort.subjects, key=lambda subject: not subject.is_annotated)
        self.summary = plain_label()
        self.table = self._table()
        self.notes = QPlainTextEdit("\n".join(cohort.notes))
        self.notes.setReadOnly(True)
        self.notes.setMaximumHeight(80)
        self.other = button(
            "Masks from another folder…",
            "Pair the images with the masks in a folder, by name.",
            lambda: self._leave(choose_masks),
        )
        self.proceed = button(
            "Train" if train else "OK", "These pairs are right.", lambda: self._confirm(train)
        )
        self.proceed.setDefault(True)
        footer = row(self.other, self.proceed)
        footer.insertStretch(1)
        layout = QVBoxLayout(self)
        for widget in self.summary, self.table, self.notes:
            layout.addWidget(widget)
        layout.addLayout(footer)
        self.notes.setVisible(bool(cohort.notes))
        self._count()
        self.resize(720, 480)

    def _table(self) -> QTableWidget:
        table = QTableWidget(len(self._subjects), 2)
        table.setHorizontalHeaderLabels(["Image", "Annotation"])
        table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        table.setWordWrap(False)
        table.setToolTip("A tick on one of several selected rows sets them all.")
        header, side = table.horizontalHeader(), table.verticalHeader()
        assert header is not None and side is not None
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        side.setDefaultSectionSize(22)
        side.hide()
        for number, subject in enumerate(self._subjects):
            table.setItem(number, 0, item := QTableWidgetItem(subject.name))
            table.setItem(number, 1, QTableWidgetItem(_annotation(subject)))
            if subject.is_annotated:
                states = Qt.CheckState.Unchecked, Qt.CheckState.Checked
                item.setCheckState(states[subject.is_for_training])
        table.itemChanged.connect(self._on_tick)
        return table

    def _on_tick(self, item: QTableWidgetItem) -> None:
        state = item.checkState()
        ticked = self.table.selectedItems() if item.isSelected() else [item]
        self.table.blockSignals(True)
        for each in ticked:
            if each.column() == 0 and (subject := self._subjects[each.row()]).is_annotated:
                subject.is_for_training = state == Qt.CheckState.Checked
                each.setCheckState(state)
        self.table.blockSignals(False)
        self._count()

    def _count(self) -> None:
        count = sum(each.is_annotated and each.is_for_training for each in self._subjects)
        total = len(self._subjects)
        self.summary.setText(f"Training on {count} of {total}. Untick an image to leave it out.")

    def _confirm(self, train: Callable[[], object] | None) -> None:
        self._cohort.is_checked = True
        self._leave(train)

    def _leave(self, then: Callable[[], object] | None) -> None:
        self.accept()
        if then:
            then()


def _annotation(subject: Subject) -> str:
    if subject.mask:
        return subject.mask[0] + (", edited here" if subject.is_edited else "")
    return "drawn here" if subject.is_edited else ""
