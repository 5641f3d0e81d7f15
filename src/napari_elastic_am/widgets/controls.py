"""Small pieces that widgets are built from."""

from collections.abc import Callable, Sequence
from pathlib import Path

from napari.layers import Layer
from qtpy.QtCore import Qt
from qtpy.QtGui import QAction
from qtpy.QtWidgets import (
    QComboBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QMenu,
    QMessageBox,
    QPushButton,
    QWidget,
)


def button(text: str, tip: str, action: Callable[[], object]) -> QPushButton:
    control = QPushButton(text)
    control.setToolTip(tip)
    control.clicked.connect(lambda: action())
    return control


class MenuButton(QPushButton):
    """A button that folds several entries away."""

    def __init__(self, text: str, tip: str) -> None:
        super().__init__(f"{text} ▾")
        self.setToolTip(tip)
        self.entries = QMenu(self)
        self.entries.setToolTipsVisible(True)
        self.clicked.connect(lambda: self.entries.popup(self.mapToGlobal(self.rect().bottomLeft())))

    def add(self, text: str, tip: str, action: Callable[[], object] | None = None) -> QAction:
        """An entry with no action is one to tick."""
        entry = QAction(text, self.entries)
        entry.setToolTip(tip)
        entry.setCheckable(action is None)
        if action:
            entry.triggered.connect(lambda: action())
        self.entries.addAction(entry)
        return entry


def plain_label(text: str = "") -> QLabel:
    """A label that wraps, and shows layers' and files' names as they are."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    return label


def row(*widgets: QWidget) -> QHBoxLayout:
    layout = QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget)
    return layout


def show_row(form: QFormLayout, field: QWidget, is_shown: bool) -> None:
    for widget in field, form.labelForField(field):
        if widget:
            widget.setVisible(is_shown)


def choice(tip: str, items: Sequence[str] = ()) -> QComboBox:
    """A list that long entries cannot widen."""
    control = QComboBox()
    control.setToolTip(tip)
    control.addItems(items)
    control.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return control


def list_layers(control: QComboBox, layers: Sequence[Layer], chosen: Layer | None) -> None:
    names = [layer.name for layer in layers]
    control.blockSignals(True)
    if names != [control.itemText(i) for i in range(control.count())]:
        control.clear()
        control.addItems(names)
    control.setCurrentIndex(-1 if chosen is None else control.findText(chosen.name))
    control.blockSignals(False)


def ask_path(parent: QWidget, title: str, kind: str, suffix: str, *, save: bool) -> Path | None:
    """The dialog adds the suffix itself, so that it asks before replacing the real file."""
    dialog = QFileDialog(parent, title, filter=f"{kind} (*.{suffix});;All files (*)")
    dialog.setDefaultSuffix(suffix)
    if save:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    else:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return path


def ask_folder(parent: QWidget, title: str) -> Path | None:
    chosen = QFileDialog.getExistingDirectory(parent, title)
    return Path(chosen) if chosen else None


def confirm(parent: QWidget, title: str, question: str) -> bool:
    buttons = QMessageBox.StandardButton
    box = QMessageBox(QMessageBox.Icon.Question, title, question, buttons.Yes | buttons.No, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(buttons.No)
    is_confirmed = box.exec() == buttons.Yes
    box.deleteLater()
    return is_confirmed
