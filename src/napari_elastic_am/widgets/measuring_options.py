"""The options of the Measurements window."""

from qtpy.QtWidgets import QGridLayout, QLabel, QLineEdit, QSpinBox, QWidget

from ..backend.analysis.thickness import FRONTS
from ..workflows.measuring.options import MOST_SECTORS, Options, parse_landmarks
from .controls import choice

AUTOMATIC = "Automatic"
MEANINGS: dict[int, dict[str, int | None]] = {
    0: {"One image": None},
    1: {"Slices": None, "Time": 0},
    2: {"Time, slices": 0, "Slices, time": 1},
}


class MeasuringOptions(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.axes = choice("What the image's sliders run through.")
        self.front = choice("The end of an elongated region to count from.", [AUTOMATIC, *FRONTS])
        for box in self.axes, self.front:
            box.setMinimumContentsLength(10)
        self.sectors = _number("How many sectors a ring has.", 1, MOST_SECTORS)
        self.sectors.setValue(Options().sectors)
        self.insertion = _number("Where sectors start, in degrees clockwise from the top.", -1, 359)
        self.diastole = _number("The frame of end-diastole, if not the fullest.", -1, 10**6)
        self.systole = _number("The frame of end-systole, if not the emptiest.", -1, 10**6)
        self.distances = _text("Between landmarks, counted from 1.", "width=1,5; height=3,7")
        self.angles = _text("At the second of three landmarks, counted from 1.", "tip=1,2,3")
        controls = {
            "Sliders": self.axes,
            "Front": self.front,
            "Sectors": self.sectors,
            "Insertion": self.insertion,
            "End-diastole": self.diastole,
            "End-systole": self.systole,
            "Distances": self.distances,
            "Angles": self.angles,
        }
        layout = QGridLayout(self)
        for number, (title, control) in enumerate(controls.items()):
            layout.addWidget(QLabel(title), number % 2, number // 2 * 2)
            layout.addWidget(control, number % 2, number // 2 * 2 + 1)

    @property
    def time_axis(self) -> int | None:
        axis: int | None = self.axes.currentData()
        return axis

    def reset(self, axes: int, time_axis: int | None) -> None:
        """Forget what held only for the last stack."""
        self.axes.clear()
        for title, axis in MEANINGS[axes].items():
            self.axes.addItem(title, axis)
        self.axes.setCurrentIndex([*MEANINGS[axes].values()].index(time_axis))
        for control in self.insertion, self.diastole, self.systole:
            control.setValue(-1)
        for text in self.distances, self.angles:
            text.clear()

    def chosen(self) -> Options:
        distances, angles = (own.text().split(";") for own in (self.distances, self.angles))
        insertion, diastole, systole = (
            None if own.value() < 0 else own.value()
            for own in (self.insertion, self.diastole, self.systole)
        )
        front = self.front.currentText() if self.front.currentIndex() else None
        between = parse_landmarks(distances), parse_landmarks(angles)
        return Options(*between, (), front, self.sectors.value(), insertion, diastole, systole)


def _number(tip: str, least: int, most: int) -> QSpinBox:
    control = QSpinBox()
    control.setToolTip(tip)
    control.setRange(least, most)
    control.setValue(least)
    if least < 0:
        control.setSpecialValueText(AUTOMATIC)
    return control


def _text(tip: str, example: str) -> QLineEdit:
    control = QLineEdit()
    control.setToolTip(tip)
    control.setPlaceholderText(example)
    return control
