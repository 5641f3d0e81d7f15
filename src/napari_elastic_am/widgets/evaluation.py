"""The Evaluate button's job, and the window that shows what it found."""

from pathlib import Path

from qtpy.QtCore import Qt
from qtpy.QtWidgets import (
    QDialog,
    QFileDialog,
    QLabel,
    QMessageBox,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from ..backend.errors import InputError
from ..layers.annotations import reader
from ..layers.scene import Scene
from ..workflows.evaluation.report import earlier_results, plots, write_report
from ..workflows.evaluation.result import Evaluation
from ..workflows.evaluation.slices import evaluate_slices
from .controls import button, row
from .jobs import Job, Runner
from .picture import Picture


def start_evaluation(scene: Scene, runner: Runner, parent: QWidget) -> None:
    """Cross-validate on the annotation layer alone, since added results began as a model's own."""
    scene.locate()
    space = scene.workspace
    stack, layer, method, search = space.stack, scene.annotations, space.method, space.search
    if stack is None or layer is None:
        raise InputError("Choose an image and a layer with annotations.")
    read = reader(scene.viewer, layer, scene.image, stack, space.points_are)

    def work(job: Job) -> None:
        drawn = read(job.progress)
        found = evaluate_slices(stack, drawn, method=method, search=search, progress=job.progress)
        pictures = plots(found)
        job.then(lambda: EvaluationWindow(found, pictures, parent).show())

    runner.start("Evaluating", work)


class EvaluationWindow(QDialog):
    def __init__(self, evaluation: Evaluation, pictures: dict[str, bytes], parent: QWidget) -> None:
        super().__init__(parent)
        self.evaluation, self._pictures = evaluation, pictures
        self.setWindowTitle("Evaluation")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.summary, self.outcome = QLabel(str(evaluation)), QLabel()
        for label in self.summary, self.outcome:
            label.setTextFormat(Qt.TextFormat.PlainText)
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            label.setWordWrap(True)
        self.tabs = QTabWidget()
        for name, png in pictures.items():
            self.tabs.addTab(Picture(png), Path(name).stem.replace("_", " ").capitalize())
        self.save = button("Save…", "Write the scores and plots into a folder.", self._save)
        footer = row(self.outcome, self.save, button("Close", "Close this window.", self.close))
        footer.setStretch(0, 1)
        layout = QVBoxLayout(self)
        layout.addWidget(self.summary)
        layout.addWidget(self.tabs, stretch=1)
        layout.addLayout(footer)
        self.resize(860, 680)

    def _save(self) -> None:
        if not (chosen := QFileDialog.getExistingDirectory(self, "Save the evaluation")):
            return
        folder = Path(chosen)
        if earlier := earlier_results(folder):
            question = f"Replace {', '.join(path.name for path in earlier)} in this folder?"
            if QMessageBox.question(self, "Replace", question) != QMessageBox.StandardButton.Yes:
                return
        try:
            write_report(self.evaluation, self._pictures, folder, overwrite=bool(earlier))
        except (InputError, OSError) as error:
            self.outcome.setText(f"Not saved: {error}")
        else:
            self.outcome.setText(f"Saved in {folder}.")
