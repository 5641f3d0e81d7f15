"""Segment's Solids tab: train on a few labelled volumes, and fit the rest."""

from dataclasses import replace
from functools import partial

from napari.layers import Labels
from qtpy.QtGui import QHideEvent, QShowEvent
from qtpy.QtWidgets import QFormLayout, QPushButton, QTabWidget, QVBoxLayout, QWidget

from ...backend.errors import InputError
from ...io.surfaces import FORMATS
from ...layers.pinning import Mouse
from ...layers.scene import Scene
from ...layers.volumes import AS_SOLIDS
from ...workflows.volumes.study import SolidResult
from ..controls import (
    MenuButton,
    ask_folder,
    button,
    choice,
    confirm,
    list_layers,
    plain_label,
    row,
)
from ..dock import Action
from ..jobs import Runner
from ..model_files import ask_to_export, ask_to_load, ask_to_save
from ..painter import Painter
from ..status import StatusLines
from .actions import SolidActions
from .pins import OutlineDragging
from .table import SolidTable


class Kinds(QTabWidget):
    """The choice between modelling slices and modelling solids."""

    def __init__(self, slices: QWidget, scene: Scene, runner: Runner, painter: Painter) -> None:
        super().__init__()
        self._scene, self._seen = scene, set[object]()
        self.solids = SolidsPanel(scene, runner, painter)
        self.setStyleSheet("QTabWidget::pane { border: none; }")
        self.addTab(slices, "Slices")
        self.addTab(self.solids, "Solids")
        self.setTabToolTip(
            0, "Learn from a few outlined images or slices, and fit each on its own."
        )
        self.setTabToolTip(1, "Learn from a few fully labelled volumes, and fit whole volumes.")
        painter.painted.connect(self._follow_image)

    def _follow_image(self) -> None:
        image = self._scene.image
        if (
            image is not None
            and image.metadata.get(AS_SOLIDS)
            and image.unique_id not in self._seen
        ):
            self._seen.add(image.unique_id)
            self.setCurrentWidget(self.solids)


class SolidsPanel(QWidget):
    def __init__(self, scene: Scene, runner: Runner, painter: Painter) -> None:
        super().__init__()
        self._scene, self._space = scene, scene.workspace
        self._runner, self._painter = runner, painter
        self.do = SolidActions(scene, runner, partial(confirm, self, "Segment"))
        self.mouse = Mouse(scene.viewer, OutlineDragging(scene, self.do), runner.attempt)
        self.status = StatusLines(self._space, runner.cancel)
        self._layout = QVBoxLayout(self)
        self._layout.setSpacing(5)
        self._layout.addWidget(self.status)
        self._add_training()
        self._add_fitting()
        self._add_saving()
        painter.painted.connect(self._update)

    def showEvent(self, event: QShowEvent | None) -> None:
        self.mouse.set_active(True)
        self._painter.request()

    def hideEvent(self, event: QHideEvent | None) -> None:
        self.mouse.set_active(False)

    def _add_training(self) -> None:
        scene, layers = self._scene, self._scene.viewer.layers
        self.image = choice("A volume, or a series of them along its first axis.")
        self.image.textActivated.connect(lambda name: scene.choose_image(layers[name]))
        self.labels = choice("A Labels layer in which some volumes are labelled on every slice.")
        self.labels.textActivated.connect(lambda name: scene.choose_annotations(layers[name]))
        self.train = self._button("Train", "Learn from the labelled volumes.", self.do.train)
        self.load = self._button(
            "Load model…", "Use a model from a file.", lambda: ask_to_load(self, self.do.load)
        )
        self.save = self._button(
            "Save model…", "Write the model to a file.", lambda: ask_to_save(self, self.do.save)
        )
        self.model = plain_label()
        form = QFormLayout()
        form.addRow("Image", self.image)
        form.addRow("Labels", self.labels)
        self._layout.addLayout(form)
        self._layout.addLayout(row(self.train, self.load, self.save))
        self._layout.addWidget(self.model)

    def _add_fitting(self) -> None:
        do = self.do
        self.fit = self._button("Fit volume", "Find the structure in this volume.", do.fit)
        self.fit_all = self._button(
            "Fit all", "Fit every volume but those you corrected or accepted.", do.fit_all
        )
        self.view = self._button("3D view", "Show the surface, coloured by strain.", self._turn)
        self.view.setCheckable(True)
        self.table = SolidTable()
        self.table.chosen.connect(lambda volume: self._act(partial(do.go_to, volume)))
        self.accept = self._button(
            "Accept",
            "Count this fit as right, and keep it through refits.",
            partial(do.change, partial(replace, accepted=True)),
        )
        self.revert = self._button(
            "Revert",
            "Drop this volume's pins, and go back to its fit.",
            partial(do.change, SolidResult.reverted),
        )
        self.add = self._button(
            "Add to training", "Retrain with this volume as it now stands.", do.add_to_training
        )
        self._layout.addLayout(row(self.fit, self.fit_all, self.view))
        self._layout.addWidget(self.table, stretch=1)
        self._layout.addLayout(row(self.accept, self.revert, self.add))

    def _add_saving(self) -> None:
        self.add_labels = self._button(
            "Add Labels layer", "Draw the results into a layer to edit or save.", self.do.add_labels
        )
        self.saving = MenuButton("Save", "Write the results to files.")
        self.export = self.saving.add(
            "Table as CSV…",
            "Volumes and surface areas.",
            partial(self._act, lambda: ask_to_export(self, self.do.export)),
        )
        self.surfaces = {
            suffix: self.saving.add(
                f"Surfaces as {suffix.upper()}…",
                "A file for each volume and label, in world coordinates.",
                partial(self._act, partial(self._save_surfaces, suffix)),
            )
            for suffix in FORMATS
        }
        self._layout.addLayout(row(self.add_labels, self.saving))

    def _update(self) -> None:
        self.do.forget_closed()
        scene, study, result = self._scene, self._space.solids, self.do.result
        if not (self.do.is_live or self.mouse.is_dragging):
            if result and result.status != "failed":
                scene.solids.draw(self.do.image, result)
            else:
                scene.solids.clear()
        if not self.isVisible():
            return
        marks = [layer for layer in scene.annotation_layers if isinstance(layer, Labels)]
        list_layers(self.image, scene.images, scene.image)
        list_layers(self.labels, marks, scene.annotations)
        self.status.refresh(self._next_step(result))
        self.model.setText("No model yet")
        if study:
            volumes, points = study.model.training_count, study.model.template.count
            counted = "1 volume" if volumes == 1 else f"{volumes} volumes"
            self.model.setText(f"Model: {counted}, {points} landmarks")
        self.view.setChecked(scene.viewer.dims.ndisplay == 3)
        self.table.show_results(study, result)
        wanted: dict[QWidget, object] = {
            **dict.fromkeys([self.image, self.labels, self.load, self.view], True),
            **dict.fromkeys([self.fit, self.fit_all], study and scene.image is not None),
            **dict.fromkeys([self.add_labels, self.saving], study and study.results),
            self.train: scene.image is not None and scene.annotations in marks,
            self.save: study,
            self.accept: result and result.status in ("ok", "doubtful"),
            self.revert: result and result.is_users,
            self.add: study and study.sources and result and result.counts,
        }
        for control, enabled in wanted.items():
            control.setEnabled(bool(enabled) and self._space.activity is None)

    def _next_step(self, result: SolidResult | None) -> str:
        try:
            volume = self.do.volume
        except InputError as error:
            return str(error)
        if self._space.solids is None:
            return "Label a few volumes on every slice, then press Train. Or load a model."
        if result is None:
            return f"Press Fit volume to try the model on {volume.name}, or Fit all."
        if result.fit.unmet_pins:
            return "A pin could not be reached without folding the mesh. Right-click to remove it."
        if result.status == "failed":
            return "Nothing was found in this volume."
        if result.status == "doubtful":
            return (
                "This fit is doubtful, and left out of the results. Accept it, or drag its outline."
            )
        if self._scene.viewer.dims.ndisplay == 3:
            return "Colour shows strain against the mean shape. Leave the 3D view to correct it."
        return "Drag the outline on any slice to pin it there. Right-click a pin to remove it."

    def _button(self, text: str, tip: str, action: Action) -> QPushButton:
        return button(text, tip, partial(self._act, action))

    def _act(self, action: Action) -> None:
        self._space.notice = None
        self._runner.attempt(action)
        self._painter.request()

    def _turn(self) -> None:
        self._scene.viewer.dims.ndisplay = 3 if self.view.isChecked() else 2

    def _save_surfaces(self, suffix: str) -> None:
        if folder := ask_folder(self, "Choose a folder for the surfaces"):
            self.do.save_surfaces(folder, suffix)
