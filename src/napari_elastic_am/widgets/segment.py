"""The Segment widget: train on a few annotated slices, and fit the rest."""

from collections.abc import Callable
from functools import partial

from napari.layers import Points
from napari.viewer import Viewer
from qtpy.QtCore import QEvent, QSize
from qtpy.QtGui import QAction
from qtpy.QtWidgets import (
    QCheckBox,
    QFormLayout,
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
from .controls import MenuButton, ask_path, button, choice, list_layers, plain_label, row, show_row
from .drag_button import DragButton
from .guidance import model_summary, next_step, results_summary
from .jobs import Runner
from .options import Options
from .painter import Painter
from .picker import Picker
from .solids.panel import Kinds
from .status import BANNER
from .study.bar import StudyBar
from .table import ResultsTable
from .track_button import TrackButton

BLANKS = {
    "auto": "Decide for each stack",
    "absent": "Lack the structure",
    "unannotated": "Are not annotated",
}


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
        self.kinds = Kinds(content := QWidget(), self.scene, self.runner, self.painter)
        self.setWidget(self.kinds)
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
            self.track.stop()
            self.drag.stop()
            self._picker.set_active(False)
        super().changeEvent(event)

    def _add_status(self) -> None:
        self.hint, self.notice = plain_label(), plain_label()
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
        self.study = StudyBar(self.do.study, self._act, self)
        self._form = form = QFormLayout()
        form.addRow("Image", images := row(self.image, self.study.open))
        images.setStretch(0, 1)
        self.study.add_to(form)
        form.addRow("Annotations", self.annotations)
        form.addRow("Points are", self.points_are)
        self._layout.addLayout(form)

    def _add_training(self) -> None:
        self.model = plain_label()
        self.train = self._button("Train", "Learn from the annotated slices.", self._train)
        self.load = self._button("Load model…", "Use a model from a file.", self._load)
        self.save = self._button("Save model…", "Write the model to a file.", self._save)
        self.evaluate = self._button(
            "Evaluate",
            "Measure how well each annotation is fitted by a model of the others.",
            partial(self.do.evaluate, self),
        )
        self.blanks = choice(
            "What a stack's blank slices mean. A change retrains.", [*BLANKS.values()]
        )
        self.blanks.setCurrentText(BLANKS[self.workspace.blanks])
        self.blanks.currentIndexChanged.connect(lambda at: self._act(partial(self._set_blanks, at)))
        self._blanks_form = QFormLayout()
        self._blanks_form.addRow("Blank slices", self.blanks)
        self._layout.addLayout(row(self.train, self.evaluate, self.load, self.save))
        self._layout.addWidget(self.model)
        self._layout.addLayout(self._blanks_form)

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
        self.track = TrackButton(self.scene, self.runner, self._act)
        self._layout.addLayout(row(self.fit_slice, self.fit_all, self.pick, self.track))
        self._layout.addLayout(row(self.progress, self.cancel))

    def _add_results(self) -> None:
        self.summary = plain_label()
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
            self._revert,
        )
        self.add = self._button(
            "Add to training", "Retrain with this slice as it now stands.", self.do.add_to_training
        )
        self.add_layer = MenuButton("Add layer", "Show the results in another kind of layer.")
        self.layers = {
            kind: self.add_layer.add(
                kind,
                f"Show the results as a {kind} layer, which you can correct and save.",
                partial(self._act, partial(self.scene.add_view, kind)),
            )
            for kind in RESULT_LAYERS
        }
        self.measure = self._button(
            "Measure", "Areas, volumes, thickness and strain of the results.", self._measure
        )
        self.saving = MenuButton("Save", "Write the results to files.")
        self.export = self._entry("Table as CSV…", "Write the table above to a file.", self._export)
        self.save_study = self._entry(
            "Study's results and outlines…",
            "Write every subject's masks, tables and outlines into a folder.",
            self.study.save,
        )
        self.save_project = self._entry(
            "Save as project…",
            "Keep the images, annotations, fits and model in a folder that every widget can open.",
            self._save_project,
        )
        heading = row(self.summary, self.strain)
        heading.setStretch(0, 1)
        self._layout.addLayout(heading)
        self._layout.addWidget(self.table, stretch=1)
        self.drag = DragButton(self.scene, self._act)
        self._layout.addLayout(row(self.drag, self.accept, self.revert, self.add))
        self._layout.addLayout(row(self.add_layer, self.measure, self.saving))

    def _update(self) -> None:
        scene, space = self.scene, self.workspace
        list_layers(self.image, scene.images, scene.image)
        list_layers(self.annotations, scene.annotation_layers, scene.annotations)
        show_row(self._form, self.points_are, isinstance(scene.annotations, Points))
        has_blanks = bool(space.study and space.study.examples and space.study.model.notes)
        show_row(self._blanks_form, self.blanks, has_blanks or space.blanks != "auto")
        self.study.refresh()
        self.track.refresh()
        self.drag.refresh()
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
        can_fit = idle and space.study and segmentation
        wanted: dict[QWidget | QAction, object] = {
            self.blanks: idle,
            self.measure: idle and has_results,
            self.add_layer: has_results,
            self.save_study: idle and space.cohort,
            self.save_project: idle and scene.image is not None,
            self.saving: space.cohort or scene.image is not None,
            self.image: idle,
            self.annotations: idle,
            self.load: idle,
            self.save: space.study,
            self.train: idle and scene.image is not None and scene.annotations is not None,
            self.evaluate: idle and scene.image is not None and scene.annotations is not None,
            self.fit_slice: can_fit,
            self.fit_all: can_fit,
            self.pick: can_fit,
            self.accept: any(result.can_be_accepted for result in selected),
            self.revert: any(result.is_users for result in selected),
            self.add: can_fit and result and result.annotation,
            self.export: has_results,
        }
        for control, enabled in wanted.items():
            control.setEnabled(bool(enabled))
        for kind, entry in self.layers.items():
            is_missing = kind in scene.possible_views and kind not in scene.current_views
            entry.setEnabled(has_results and is_missing)

    @property
    def _selected(self) -> list[Index]:
        return self.table.selected or self.workspace.selection

    def _button(self, text: str, tip: str, action: Callable[[], object]) -> QPushButton:
        return button(text, tip, partial(self._act, action))

    def _entry(self, text: str, tip: str, action: Callable[[], object]) -> QAction:
        return self.saving.add(text, tip, partial(self._act, action))

    def _act(self, action: Callable[[], object]) -> None:
        self.workspace.notice = None
        self.runner.attempt(action)
        self._update()
        self.painter.request()

    def _set(self, name: str, value: object) -> None:
        setattr(self.workspace, name, value)

    def _set_blanks(self, position: int) -> None:
        self._set("blanks", [*BLANKS][position])
        self.do.retrain()

    def _train(self) -> None:
        self.study.after_check(self.do.train)

    def _revert(self) -> None:
        indices = self._selected
        self.do.revert(indices)
        self.track.follow(indices)

    def _measure(self) -> None:
        from .measurements import show_measurements

        show_measurements(self.scene, self.runner, self)

    def _save_project(self) -> None:
        from .project.saving import save_as_project

        save_as_project(self.scene, self.runner, self)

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
