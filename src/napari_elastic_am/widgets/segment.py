"""The Segment widget: train on a few annotated slices, and fit the rest."""

from collections.abc import Callable
from functools import partial

from napari.layers import Points
from napari.viewer import Viewer
from qtpy.QtCore import QEvent, QSize, Qt
from qtpy.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QLabel,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from ..layers.results import RESULT_LAYERS
from ..layers.scene import scene_of
from ..workflows.drawings import PointsAre
from ..workflows.stack import Index
from .actions import Actions
from .controls import ask_path, button, choice, list_layers, row
from .evaluation import start_evaluation
from .guidance import model_summary, next_step, results_summary
from .jobs import Runner
from .options import Options
from .painter import Painter
from .picker import Picker
from .table import ResultsTable

BANNER = "padding: 6px; border-radius: 3px; background: rgba({}, 60);"


class SegmentWidget(QScrollArea):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__()
        self.scene = scene_of(napari_viewer)
        self.workspace = self.scene.workspace
        self.runner = Runner(self.workspace, self)
        self.painter = Painter(self.scene, self)
        self.do = Actions(self.scene, self.runner, self.painter)
        self._picker = Picker(self.scene, self._fit_near)

        self.setWidgetResizable(True)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setWidget(content := QWidget())
        self._layout = QVBoxLayout(content)
        self._layout.setSpacing(5)
        self._add_status()
        self._add_inputs()
        self._add_training()
        self._add_fitting()
        self._add_results()
        self.options = Options(self.workspace)
        self._layout.addWidget(self.options)
        self.setMinimumWidth(340)
        self.painter.painted.connect(self._update)
        self.scene.locate()
        self._update()

    def sizeHint(self) -> QSize:
        return QSize(380, 620)

    def changeEvent(self, event: QEvent | None) -> None:
        # Closing a dock sends no close event: napari just takes the widget out of it.
        if event and event.type() == QEvent.Type.ParentChange and self.parent() is None:
            self.runner.cancel()
            self._picker.set_active(False)
        super().changeEvent(event)

    def _add_status(self) -> None:
        self.hint, self.notice = _text(), _text()
        self.hint.setStyleSheet(BANNER.format("60, 140, 255"))
        self.hint.setMinimumHeight(48)
        self.progress = QProgressBar()
        self.progress.setToolTip("How far the job has come.")
        self.cancel = self._button("Cancel", "Stop, keeping the finished slices.", self.do.cancel)
        self._layout.addWidget(self.hint)
        self._layout.addWidget(self.notice)

    def _add_inputs(self) -> None:
        scene = self.scene
        self.image = choice("The image or stack. Its displayed axes are the slices' plane.")
        self.image.currentTextChanged.connect(lambda n: scene.choose_image(scene.viewer.layers[n]))
        self.annotations = choice("A Labels, Shapes or Points layer with a few slices annotated.")
        self.annotations.currentTextChanged.connect(
            lambda name: scene.choose_annotations(scene.viewer.layers[name])
        )
        self.points_are = choice(
            "Landmarks have the same count and order on every slice. An outline encloses an area.",
            [meaning.value for meaning in PointsAre],
        )
        self.points_are.setCurrentText(self.workspace.points_are.value)
        self.points_are.currentTextChanged.connect(lambda t: self._set("points_are", PointsAre(t)))
        self._points_label = QLabel("Points are")
        form = QFormLayout()
        form.addRow("Image", self.image)
        form.addRow("Annotations", self.annotations)
        form.addRow(self._points_label, self.points_are)
        self._layout.addLayout(form)

    def _add_training(self) -> None:
        self.model = _text()
        self.train = self._button("Train", "Learn from the annotated slices.", self.do.train)
        self.load = self._button("Load model…", "Use a model from a file.", self._load)
        self.save = self._button("Save model…", "Write the model to a file.", self._save)
        self.evaluate = self._button(
            "Evaluate",
            "Measure how well each annotated slice is fitted by a model of the others.",
            partial(start_evaluation, self.scene, self.runner, self),
        )
        self._layout.addLayout(row(self.train, self.evaluate, self.load, self.save))
        self._layout.addWidget(self.model)

    def _add_fitting(self) -> None:
        self.fit_slice = self._button("Fit slice", "Find the object here.", self.do.fit_slice)
        self.fit_all = self._button(
            "Fit all", "Fit every slice but those you corrected or accepted.", self.do.fit_all
        )
        self.pick = self._button(
            "Pick object",
            "Where there are two, press this and click on the one that you mean.",
            lambda: self._picker.set_active(not self.workspace.picking),
        )
        self.pick.setCheckable(True)
        self._layout.addLayout(row(self.fit_slice, self.fit_all, self.pick))
        self._layout.addLayout(row(self.progress, self.cancel))

    def _add_results(self) -> None:
        self.summary = _text()
        self.strain = QCheckBox("Colour by strain")
        self.strain.setToolTip("Show how far each triangle is deformed from the mean shape.")
        self.strain.setChecked(self.workspace.show_strain)
        self.strain.toggled.connect(partial(self._set, "show_strain"))
        self.table = ResultsTable()
        self.table.chosen.connect(self._go_to)
        self.accept = self._button(
            "Accept",
            "Count the selected fits as right, and keep them through refits.",
            lambda: self.do.accept(self._selected),
        )
        self.revert = self._button(
            "Revert",
            "Discard your corrections on the selected slices, and go back to their fits.",
            lambda: self.do.revert(self._selected),
        )
        self.add = self._button(
            "Add to training", "Retrain with this slice as it now stands.", self.do.add_to_training
        )
        self.layers = {
            kind: self._button(
                f"+ {kind}",
                f"Show the results as a {kind} layer, which you can correct and save.",
                partial(self.scene.add_view, kind),
            )
            for kind in RESULT_LAYERS
        }
        self.export = self._button("Export CSV…", "Write the table to a file.", self._export)
        heading = row(self.summary, self.strain)
        heading.setStretch(0, 1)
        self._layout.addLayout(heading)
        self._layout.addWidget(self.table, stretch=1)
        self._layout.addLayout(row(self.accept, self.revert, self.add))
        self._layout.addLayout(row(*self.layers.values(), self.export))

    def _update(self) -> None:
        scene, space = self.scene, self.workspace
        list_layers(self.image, scene.images, scene.image)
        list_layers(self.annotations, scene.annotation_layers, scene.annotations)
        for widget in self._points_label, self.points_are:
            widget.setVisible(isinstance(scene.annotations, Points))
        self.hint.setText(next_step(scene))
        self.model.setText(model_summary(space))
        self.summary.setText(results_summary(space))
        self.notice.setVisible(space.notice is not None)
        if space.notice and self.notice.text() != space.notice.text:
            self.notice.setText(space.notice.text)
            tint = "255, 60, 60" if space.notice.is_error else "60, 200, 120"
            self.notice.setStyleSheet(BANNER.format(tint))
        self.progress.setVisible(space.activity is not None)
        self.cancel.setVisible(space.activity is not None)
        if space.activity:
            self.progress.setMaximum(space.activity.total)
            self.progress.setValue(space.activity.done)
        if space.picking and (space.activity or not space.segmentation):
            self._picker.set_active(False)
        self.pick.setChecked(space.picking)
        self.table.show_results(space.segmentation, space.index)
        self._enable()

    def _enable(self) -> None:
        scene, space = self.scene, self.workspace
        idle, segmentation, result = space.activity is None, space.segmentation, space.result
        selected = [segmentation[index] for index in self._selected] if segmentation else []
        has_results = bool(segmentation and segmentation.results)
        for control, enabled in {
            self.image: idle,
            self.annotations: idle,
            self.load: idle,
            self.save: space.study,
            self.train: idle and scene.image is not None and scene.annotations is not None,
            self.evaluate: idle and scene.image is not None and scene.annotations is not None,
            self.fit_slice: idle and segmentation,
            self.fit_all: idle and segmentation,
            self.pick: idle and segmentation,
            self.accept: any(result.status in ("ok", "doubtful") for result in selected),
            self.revert: any(result.is_users for result in selected),
            self.add: idle and result and result.annotation,
            self.export: has_results,
        }.items():
            control.setEnabled(bool(enabled))
        for kind, control in self.layers.items():
            is_missing = kind in scene.possible_views and kind not in scene.current_views
            control.setEnabled(has_results and is_missing)

    @property
    def _selected(self) -> list[Index]:
        return self.table.selected or self.workspace.selection

    def _button(self, text: str, tip: str, action: Callable[[], object]) -> QPushButton:
        return button(text, tip, partial(self._act, action))

    def _act(self, action: Callable[[], object]) -> None:
        self.workspace.notice = None
        self.runner.attempt(action)
        self._update()
        self.painter.request()

    def _set(self, name: str, value: object) -> None:
        setattr(self.workspace, name, value)

    def _fit_near(self, near: tuple[float, float]) -> None:
        self._act(partial(self.do.fit_slice, near))

    def _go_to(self, index: Index) -> None:
        self.scene.go_to(index)
        self.scene.read()

    def _load(self) -> None:
        if path := ask_path(self, "Load a model", "Models", "eam", save=False):
            self.do.load(path)

    def _save(self) -> None:
        if path := ask_path(self, "Save the model", "Models", "eam", save=True):
            self.do.save(path)

    def _export(self) -> None:
        if path := ask_path(self, "Export the table", "Tables", "csv", save=True):
            self.do.export(path)


def _text() -> QLabel:
    """A label that wraps, and shows layers' and files' names as they are."""
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    return label
