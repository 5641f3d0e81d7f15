"""A slider for each mode of one part of a model."""

from functools import partial

from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QGridLayout, QLabel, QSlider, QSpinBox, QWidget

from ...workflows.building.modes import Modes
from ...workflows.building.stage import REACH

ROWS, TICKS = 8, 20
"""How many sliders there are, and how many steps each takes to a standard deviation."""


class Sliders(QWidget):
    """`first` is the number of the top one's mode."""

    moved = Signal(int, float)

    def __init__(self) -> None:
        super().__init__()
        self.first = QSpinBox()
        self.first.setToolTip("The first mode to show a slider for.")
        self.first.setPrefix("from ")
        self.first.setMinimum(1)
        self.first.setSingleStep(ROWS)
        self.rows = [(QLabel(), QSlider(Qt.Orientation.Horizontal), QLabel()) for _ in range(ROWS)]
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        for at, (title, slider, value) in enumerate(self.rows):
            title.setToolTip("The mode, and its share of the variance.")
            slider.setToolTip("Standard deviations from the mean.")
            slider.setRange(-REACH * TICKS, REACH * TICKS)
            slider.setPageStep(TICKS)
            slider.valueChanged.connect(partial(self._move, at))
            value.setFixedWidth(66)
            for column, part in enumerate((title, slider, value)):
                grid.addWidget(part, at, column)

    def show_modes(self, view: Modes, part: str) -> None:
        percents = view.percents(part)
        self.first.setMaximum(max(len(percents), 1))
        for number, (title, slider, value) in enumerate(self.rows, self.first.value()):
            for each in title, slider, value:
                each.setVisible(number <= len(percents))
            if number <= len(percents):
                deviations = view.sliders.get((part, number), 0)
                title.setText(f"{number}: {percents[number - 1]:.1f}%")
                value.setText(f"{deviations:+.2f} σ")
                slider.blockSignals(True)
                slider.setValue(round(deviations * TICKS))
                slider.blockSignals(False)

    def _move(self, at: int, ticks: int) -> None:
        self.moved.emit(self.first.value() + at, ticks / TICKS)
