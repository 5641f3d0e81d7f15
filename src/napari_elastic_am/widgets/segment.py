"""The Segment widget: train on a few annotated slices, and fit the rest."""

from functools import partial

from napari.layers import Points
from napari.viewer import Viewer
from qtpy.QtGui import QAction
from qtpy.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QWidget,
)

from ..layers.results import RESULT_LAYERS
from ..workflows.drawings import PointsAre
from ..workflows.stack import Index
from .actions import Actions
from .controls import MenuButton, choice, list_layers, plain_label, row, show_row
from .dock import Dock
from .drag_button import DragButton
from .guidance import about_job, model_summary, next_step, results_summary
from .model_files import ask_to_export, ask_to_load, ask_to_save
from .options import Options
from .painter import Painter
from .picker import Picker
from .solids.panel import Kinds
from .status import StatusLines
from .study.bar import StudyBar
from .table import ResultsTable
from .track_button import TrackButton

BLANKS = {
    "auto": "Decide for each stack",
    "absent": "Lack the structure",
    "unannotated": "Are not annotated",
}


class SegmentWidget(Dock):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.painter = Painter(self.scene, self)
        self.do = Actions(self.scene, self.runner, self.painter)
        self._picker = Picker(self.scene, self._fit_near)

        slices = self.takeWidget()
        assert slices
        self.kinds = Kinds(slices, self.scene, self.runner, self.painter)
        self.setWidget(self.kinds)
        self.status = StatusLines(self.workspace, partial(self.act, self.do.cancel))
        self.column.addWidget(self.status)
        self._add_inputs()
        self._add_training()
        self._add_fitting()
        self._add_results()
        self.options = Options(self.workspace)
        self.column.addWidget(self.options)
        self.painter.painted.connect(self.refresh)
        self.scene.locate()
        self.refresh()

    def on_close(self) -> None:
        super().on_close()
        self.track.stop()
        self.drag.stop()
        self._picker.set_active(False)

    def after_action(self) -> None:
        self.refresh()
        self.painter.request()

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
        self.study = StudyBar(self.do.study, self.act, self)
        self._form = form = QFormLayout()
        form.addRow("Image", images := row(self.image, self.study.open))
        images.setStretch(0, 1)
        self.study.add_to(form)
        form.addRow("Annotations", self.annotations)
        form.addRow("Points are", self.points_are)
        self.column.addLayout(form)

    def _add_training(self) -> None:
        self.model = plain_label()
        self.train = self.button("Train", "Learn from the annotated slices.", self._train)
        self.load = self.button(
            "Load model…", "Use a model from a file.", lambda: ask_to_load(self, self.do.load)
        )
        self.save = self.button(
            "Save model…", "Write the model to a file.", lambda: ask_to_save(self, self.do.save)
        )
        self.evaluate = self.button(
            "Evaluate",
            "Measure how well each annotation is fitted by a model of the others.",
            partial(self.do.evaluate, self),
        )
        self.blanks = choice(
            "What a stack's blank slices mean. A change retrains.", [*BLANKS.values()]
        )
        self.blanks.setCurrentText(BLANKS[self.workspace.blanks])
        self.blanks.currentIndexChanged.connect(lambda at: self.act(partial(self._set_blanks, at)))
        self._blanks_form = QFormLayout()
        self._blanks_form.addRow("Blank slices", self.blanks)
        self.column.addLayout(row(self.train, self.evaluate, self.load, self.save))
        self.column.addWidget(self.model)
        self.column.addLayout(self._blanks_form)

    def _add_fitting(self) -> None:
        self.fit_slice = self.button("Fit slice", "Find the object here.", self.do.fit_slice)
        self.fit_all = self.button(
            "Fit all", "Fit every slice but those you corrected or accepted.", self.do.fit_all
        )
        self.pick = self.button(
            "Pick object",
            "Where there are two, press this and click on the one that you mean.",
            lambda: self._picker.set_active(not self.workspace.picking),
        )
        self.pick.setCheckable(True)
        self.track = TrackButton(self.scene, self.runner, self.act)
        self.column.addLayout(row(self.fit_slice, self.fit_all, self.pick, self.track))
        self.column.addWidget(self.status.progress)  # Here, it moves no button that starts a job.

    def _add_results(self) -> None:
        self.summary = plain_label()
        self.strain = QCheckBox("Colour by strain")
        self.strain.setToolTip("Show how far each triangle is deformed from the mean shape.")
        self.strain.setChecked(self.workspace.show_strain)
        self.strain.toggled.connect(partial(self._set, "show_strain"))
        self.table = ResultsTable()
        self.table.chosen.connect(self._go_to)
        self.accept = self.button(
            "Accept",
            "Count the selected fits as right, and keep them through refits.",
            lambda: self.do.accept(self._selected),
        )
        self.revert = self.button(
            "Revert",
            "Discard your corrections on the selected slices, and go back to their fits.",
            self._revert,
        )
        self.add = self.button(
            "Add to training", "Retrain with this slice as it now stands.", self.do.add_to_training
        )
        self.add_layer = MenuButton("Add layer", "Show the results in another kind of layer.")
        self.layers = {
            kind: self.add_layer.add(
                kind,
                f"Show the results as a {kind} layer, which you can correct and save.",
                partial(self.act, partial(self.scene.add_view, kind)),
            )
            for kind in RESULT_LAYERS
        }
        self.measure = self.button(
            "Measure", "Areas, volumes, thickness and strain of the results.", self._measure
        )
        self.saving = MenuButton("Save", "Write the results to files.")
        self.export = self.entry(
            self.saving,
            "Table as CSV…",
            "Write the table above to a file.",
            lambda: ask_to_export(self, self.do.export),
        )
        self.save_study = self.entry(
            self.saving,
            "Study's results and outlines…",
            "Write every subject's masks, tables and outlines into a folder.",
            self.study.save,
        )
        self.save_project = self.entry(
            self.saving,
            "Save as project…",
            "Keep the images, annotations, fits and model in a folder that every widget can open.",
            self._save_project,
        )
        heading = row(self.summary, self.strain)
        heading.setStretch(0, 1)
        self.column.addLayout(heading)
        self.column.addWidget(self.table, stretch=1)
        self.drag = DragButton(self.scene, self.act)
        self.column.addLayout(row(self.drag, self.accept, self.revert, self.add))
        self.column.addLayout(row(self.add_layer, self.measure, self.saving))

    def refresh(self) -> None:
        scene, space = self.scene, self.workspace
        list_layers(self.image, scene.images, scene.image)
        list_layers(self.annotations, scene.annotation_layers, scene.annotations)
        show_row(self._form, self.points_are, isinstance(scene.annotations, Points))
        has_blanks = bool(space.study and space.study.examples and space.study.model.notes)
        show_row(self._blanks_form, self.blanks, has_blanks or space.blanks != "auto")
        self.study.refresh()
        self.track.refresh()
        self.drag.refresh()
        self.status.refresh(next_step(scene), about_job(space))
        self.model.setText(model_summary(space))
        self.summary.setText(results_summary(space))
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
        self.act(partial(self.do.fit_slice, near))

    def _go_to(self, index: Index) -> None:
        self.scene.go_to(index)
        self.scene.read()
