"""Small pieces that widgets are built from."""

from collections.abc import Callable, Sequence
from pathlib import Path

from napari.layers import Layer
from qtpy.QtWidgets import QComboBox, QFileDialog, QHBoxLayout, QPushButton, QWidget


def button(text: str, tip: str, action: Callable[[], object]) -> QPushButton:
    control = QPushButton(text)
    control.setToolTip(tip)
    control.clicked.connect(lambda: action())
    return control


def row(*widgets: QWidget) -> QHBoxLayout:
    layout = QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget)
    return layout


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
