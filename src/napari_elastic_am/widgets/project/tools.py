"""The image processing controls."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, cast

from qtpy.QtWidgets import QDoubleSpinBox, QFormLayout, QLayout, QWidget
from superqt import QCollapsible

from ...backend.errors import InputError
from ...backend.types import Floats
from ...layers.project import Asked, SpecimenLayers
from ...project import edits
from ..controls import button, choice, confirm, plain_label, row, show_row
from .actions import Actions
from .table import SpecimenTable

SCOPES = ("This image", "Selected images", "All images")


class Tool(NamedTuple):
    """`edit` reads the controls and the canvas. Splitting, which is no edit, has none."""

    hint: str
    edit: Callable[[], edits.Edit] | None
    fields: tuple[QDoubleSpinBox, ...] = ()
    asked: Asked | None = None


class Tools(QCollapsible):
    def __init__(
        self,
        actions: Actions,
        layers: SpecimenLayers,
        table: SpecimenTable,
        act: Callable[[Callable[[], object]], None],
    ) -> None:
        super().__init__("Image processing")
        self._do, self._layers, self._table = actions, layers, table
        self._applied: list[str] = []
        self.setDuration(0)
        self.toggleButton().setToolTip("Resize, crop, turn, mirror, measure and split images.")
        content = QWidget()
        self._form = form = QFormLayout(content)
        form.setContentsMargins(0, 0, 0, 0)
        form.setVerticalSpacing(4)
        self._labels: dict[QDoubleSpinBox, str] = {}
        number = self._number
        self.percent = number("Size", "50 % halves the width and the height.", 50, " %", 1)
        self.columns = number("Width", "The width after cropping or padding.", 256, " px", 0)
        self.rows = number("Height", "The height after cropping or padding.", 256, " px", 0)
        self.degrees = number("Angle", "Anticlockwise.", 90, "°", 1)
        self.degrees.setRange(-360, 360)
        self.pixel = number("Pixel", "The width of one pixel. DPI is no scale.", 1, " mm", 6)
        self.length = number("Length", "The distance between your clicks.", 10, " mm", 4)
        self._tools = self._make_tools()
        self.tool = choice("What to do. Landmarks and pixel size follow the image.", [*self._tools])
        self.tool.currentTextChanged.connect(self._on_tool)
        self.hint, self.history = plain_label(), plain_label()
        self.scope = choice("Which images Apply and Undo change.", SCOPES)
        self.apply = button("Apply", "The original is kept.", partial(act, self._apply))
        self.undo = button("Undo", "Take back each image's last step.", partial(act, self._undo))
        form.addRow("Tool", self.tool)
        form.addRow(self.hint)
        for box, label in self._labels.items():
            form.addRow(label, box)
        form.addRow(buttons := row(self.scope, self.apply, self.undo))
        buttons.setStretch(0, 1)
        form.addRow(self.history)
        self.addWidget(content)
        cast(QLayout, self.layout()).setContentsMargins(0, 0, 0, 0)
        self.toggled.connect(self._on_tool)
        self._on_tool()

    def refresh(self, is_ready: bool) -> None:
        """`is_ready`: no job runs, and the canvas shows the current specimen as it now is."""
        record = self._layers.record
        for control in self.apply, self.undo:
            control.setEnabled(is_ready and record is not None)
        steps = [step.title for step in record.steps[1:]] if record else []
        self.history.setText(f"Steps: {', '.join(steps[-4:]) or 'none'}.")
        self._fit_content()

    def _make_tools(self) -> dict[str, Tool]:
        return {
            "Resize": Tool(
                "Change the resolution.",
                lambda: edits.resize(self.percent.value() / 100),
                (self.percent,),
            ),
            "Crop or pad": Tool(
                "Click the new centre, or leave it in the middle.",
                self._crop,
                (self.columns, self.rows),
                "point",
            ),
            "Keep a region": Tool(
                "Click round what to keep, and double-click to end.", self._keep, asked="regions"
            ),
            "Rotate": Tool(
                "The image grows so that nothing is cut off.",
                lambda: edits.rotate(self.degrees.value()),
                (self.degrees,),
            ),
            "Turn upright": Tool(
                "Click the base, then the tip.",
                lambda: edits.upright(*self._two_clicks()),
                asked="two points",
            ),
            "Mirror": Tool("Swap left and right, and paired landmarks.", edits.mirror),
            "Pixel size": Tool(
                "Type the size of a pixel.",
                lambda: edits.pixel_size(self.pixel.value()),
                (self.pixel,),
            ),
            "Ruler": Tool(
                "Click two marks on a ruler, and type their distance.",
                lambda: edits.ruler(*self._two_clicks(), self.length.value()),
                (self.length,),
                "two points",
            ),
            "Split": Tool(
                "Draw round each specimen, or draw nothing to have them found.",
                None,
                asked="regions",
            ),
        }

    def _number(
        self, label: str, tip: str, value: float, suffix: str, decimals: int
    ) -> QDoubleSpinBox:
        box = QDoubleSpinBox()
        box.setDecimals(decimals)
        box.setRange(10**-decimals, 100_000)
        box.setValue(value)
        box.setSuffix(suffix)
        box.setToolTip(tip)
        self._labels[box] = label
        return box

    def _on_tool(self) -> None:
        tool = self._tools[self.tool.currentText()]
        self.hint.setText(tool.hint)
        for box in self._labels:
            show_row(self._form, box, box in tool.fields)
        self._layers.ask(tool.asked if self.isExpanded() else None)
        self._fit_content()

    def _fit_content(self) -> None:
        """QCollapsible keeps the height that its content had when it was unfolded."""
        if self.isExpanded():
            self.content().setMaximumHeight(2**16)

    def _crop(self) -> edits.Edit:
        shape = round(self.rows.value()), round(self.columns.value())
        return edits.crop(shape, next(iter(self._layers.clicks), None))

    def _keep(self) -> edits.Edit:
        if len(regions := self._layers.regions) != 1:
            raise InputError("Draw one region on the image first.")
        return edits.keep(regions[0])

    def _two_clicks(self) -> tuple[Floats, Floats]:
        if len(clicks := self._layers.clicks) != 2:
            raise InputError("Click two points on the image first.")
        return clicks[0], clicks[1]

    def _chosen(self) -> list[str]:
        assert self._layers.record
        scopes = [self._layers.record.name], self._table.selected, self._do.project.specimens
        return [*scopes[self.scope.currentIndex()]]

    def _apply(self) -> None:
        project, names = self._do.project, self._chosen()
        if edit := self._tools[self.tool.currentText()].edit:
            self._do.change("Processing", "Changed {}.", partial(project.process, edit(), names))
            self._applied = names
            return
        split = partial(project.split_all, names, self._layers.regions or None)
        self._do.change("Splitting", "Split into {}.", split)

    def _undo(self) -> None:
        names, applied, self._applied = self._chosen(), self._applied, []
        question = f"Take back the last step of each of {len(names)} images, whatever it was?"
        if len(names) == 1 or names == applied or confirm(self, "Undo", question):
            self._do.change("Undoing", "Changed {}.", partial(self._do.project.undo, names))
