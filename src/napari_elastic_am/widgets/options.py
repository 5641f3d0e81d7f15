"""The options that are folded away."""

from typing import cast

from qtpy.QtWidgets import QDoubleSpinBox, QFormLayout, QLayout, QWidget
from superqt import QCollapsible

from ..backend.fitting.placement import Search
from ..backend.settings import METHODS
from ..workflows.workspace import Workspace
from .controls import choice, row


class Options(QCollapsible):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Options")
        self._workspace = workspace
        self.toggleButton().setToolTip("The method, and how widely the object is searched for.")
        self.method = choice("The kind of model that Train builds.", list(METHODS))
        self.method.setCurrentText(workspace.method)
        self.method.currentTextChanged.connect(self._apply)
        degrees, (least, most) = workspace.search.degrees, workspace.search.sizes
        self.degrees = self._number(degrees, 0, 180, 5, "How far the object may be turned.")
        self.degrees.setDecimals(0)
        self.degrees.setPrefix("± ")
        self.degrees.setSuffix("°")
        self.smallest = self._number(least, 0.1, 1, 0.05, "Times the smallest size in training.")
        self.largest = self._number(most, 1, 10, 0.05, "Times the largest size in training.")

        content = QWidget()
        form = QFormLayout(content)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Method", self.method)
        form.addRow("Search turns", self.degrees)
        form.addRow("Search sizes", row(self.smallest, self.largest))
        self.addWidget(content)
        cast(QLayout, self.layout()).setContentsMargins(0, 0, 0, 0)

    def _number(
        self, value: float, low: float, high: float, step: float, tip: str
    ) -> QDoubleSpinBox:
        box = QDoubleSpinBox()
        box.setRange(low, high)
        box.setSingleStep(step)
        box.setValue(value)
        box.setToolTip(tip)
        box.valueChanged.connect(self._apply)
        return box

    def _apply(self) -> None:
        sizes = self.smallest.value(), self.largest.value()
        self._workspace.method = self.method.currentText()
        self._workspace.search = Search(self.degrees.value(), sizes)
