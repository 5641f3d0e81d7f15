"""What the Segment widget's buttons do."""

from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path

from qtpy.QtWidgets import QWidget

from ..backend.errors import InputError
from ..backend.types import Floats, Progress
from ..layers.annotations import reader
from ..layers.scene import Scene
from ..workflows.cohort.evaluation import evaluate_examples
from ..workflows.cohort.subjects import subject_of
from ..workflows.evaluation.report import plots
from ..workflows.model import Model, load_slice_model
from ..workflows.segmentation import Result, Segmentation
from ..workflows.slice_fitting import fit_slice, fit_slices
from ..workflows.stack import Index
from ..workflows.study import Example, Study, train_on
from ..workflows.workspace import Notice
from .evaluation import EvaluationWindow, start_evaluation
from .jobs import Job, Runner
from .painter import Painter
from .study.actions import StudyActions


class Actions:
    def __init__(self, scene: Scene, runner: Runner, painter: Painter) -> None:
        self._scene, self._space = scene, scene.workspace
        self._runner, self._painter = runner, painter
        self._space.events.segmentation.connect(self._on_other_stack)
        self._fitting: Callable[[Job], object] | None = None
        self.study = StudyActions(scene, runner)

    def train(self, then: Callable[[], object] | None = None) -> None:
        """Train on the annotations, and on any slices that were added to their study."""
        scene, space = self._scene, self._space
        scene.locate()
        scene.collect()
        gather, source = self._examples(), self._source
        additions = space.study.additions if space.study else []
        if space.subject:
            additions = [each for each in additions if subject_of(each.stack)]
        elif space.study and space.study.source != source:
            additions = []
        self._train(gather, additions, source, then)

    def retrain(self) -> None:
        """Train the current model again, whatever image is on show."""
        study = self._space.study
        if study is None or not study.examples:
            return
        if study.source == self._source:
            self.train()
            return
        self._scene.collect()
        self._train(lambda _: study.examples, study.additions, study.source)

    def add_to_training(self) -> None:
        """Add the current slice as it stands, and retrain."""
        self._scene.read()
        space = self._space
        study, segmentation, index = space.study, space.segmentation, space.index
        if study is None or segmentation is None or index is None:
            return
        study.check_addition(segmentation[index], segmentation.stack.describe(index))
        segmentation.add_to_training(index)
        self.retrain()

    def evaluate(self, parent: QWidget) -> None:
        """Cross-validate by subject in a study, and by slice on one image."""
        self._scene.locate()
        space = self._space
        if not space.subject:
            start_evaluation(self._scene, self._runner, parent)
            return
        gather, method, search, blanks = self._examples(), space.method, space.search, space.blanks

        def work(job: Job) -> None:
            found = evaluate_examples(
                gather(job.progress),
                method=method,
                search=search,
                blanks=blanks,
                progress=job.progress,
            )
            pictures = plots(found)
            job.then(lambda: EvaluationWindow(found, pictures, parent).show())

        self._start("Evaluating", work)

    def fit_slice(self, near: tuple[float, float] | None = None) -> None:
        if self.study.follow_plane(then=self.fit_slice):
            return
        model, segmentation = self._prepare_fit()
        index, search, stack = self._space.index, self._space.search, segmentation.stack
        if index is None:
            raise InputError(f"The slider is beyond the slices of {stack.name}.")
        if segmentation[index].is_users:
            raise InputError(
                f"This slice is {segmentation[index].status}, and was kept. Revert it to refit it."
            )

        def work(job: Job) -> None:
            steps: list[Floats] = []
            result = fit_slice(model, stack, index, search, near, lambda v: steps.append(v.copy()))
            job.then(self._record, segmentation, index, result)
            job.then(self._painter.play, result, steps)

        self._start("Fitting", work, fitting=True)

    def fit_all(self) -> None:
        if self.study.follow_plane(then=self.fit_all):
            return
        model, segmentation = self._prepare_fit()
        stack, search, earlier = segmentation.stack, self._space.search, dict(segmentation.results)

        def work(job: Job) -> None:
            for fitted in fit_slices(model, stack, earlier, search, job.progress):
                job.then(self._record, segmentation, *fitted)

        self._start("Fitting", work, fitting=True)

    def cancel(self) -> None:
        self._runner.cancel()
        self._space.notice = Notice("Cancelled. What was finished is kept.")

    def accept(self, indices: list[Index]) -> None:
        self._scene.collect(indices)
        if self._space.segmentation:
            self._space.segmentation.accept(indices)

    def revert(self, indices: list[Index]) -> None:
        self._scene.collect(indices)
        if self._space.segmentation:
            self._space.segmentation.revert(indices)

    def save(self, path: Path) -> None:
        if self._space.study:
            self._space.study.model.save(path)
            self._space.notice = Notice(f"Saved the model as {path.name}.")

    def load(self, path: Path) -> None:
        self._start("Loading", lambda job: job.then(self._begin, Study(load_slice_model(path))))

    def export(self, path: Path) -> None:
        self._scene.collect()
        if self._space.segmentation:
            self._space.segmentation.export(path)
            self._space.notice = Notice(f"Saved the table as {path.name}.")

    @property
    def _source(self) -> Hashable:
        if self._space.subject:
            return self._space.cohort
        stack, layer = self._space.stack, self._scene.annotations
        return stack and layer and (stack.key, layer.unique_id, self._space.points_are)

    def _examples(self) -> Callable[[Progress], list[Example]]:
        """Take what is needed from the layers now, and give a function for any thread."""
        scene, space = self._scene, self._space
        stack, layer, cohort, plane = space.stack, scene.annotations, space.cohort, space.plane
        if cohort and space.subject:
            scene.subject.keep()
            return partial(cohort.examples, plane)
        if stack is None or layer is None:
            raise InputError("Choose an image and a layer with annotations.")
        read, name = reader(scene.viewer, layer, scene.image, stack, space.points_are), layer.name

        def gather(progress: Progress) -> list[Example]:
            if not (found := read(progress)):
                raise InputError(f"{name} is empty. Outline the structure on at least one slice.")
            return [Example(stack, *each) for each in sorted(found.items())]

        return gather

    def _train(
        self,
        gather: Callable[[Progress], list[Example]],
        additions: list[Example],
        source: Hashable,
        then: Callable[[], object] | None = None,
    ) -> None:
        method, blanks, plane = self._space.method, self._space.blanks, self._space.plane

        def work(job: Job) -> None:
            examples = gather(job.progress)
            job.progress(0, 0)
            model = train_on(
                examples, method, job.progress, additions=additions, blanks=blanks, plane=plane
            )
            job.then(self._adopt, model, source, examples)
            if then:
                job.then(then)

        self._start("Training", work)

    def _start(self, title: str, work: Callable[[Job], object], fitting: bool = False) -> None:
        self._fitting = work if fitting else None
        self._runner.start(title, work)

    def _on_other_stack(self) -> None:
        if self._fitting and self._runner.work is self._fitting:
            self._runner.cancel()
            self._space.notice = Notice("Fitting stopped, as its image is no longer on show.")

    def _adopt(self, model: Model, source: Hashable, examples: list[Example]) -> None:
        study = self._space.study
        if study and study.source == source:
            study.model, study.examples, self._space.plane = model, examples, model.plane
            self._space.notice = Notice("Retrained. Press Fit all to refit with the new model.")
        else:
            self._begin(Study(model, source, examples))

    def _begin(self, study: Study) -> None:
        self._scene.flush()
        self._space.begin(study)
        self._space.plane = study.model.plane or self._space.plane

    def _prepare_fit(self) -> tuple[Model, Segmentation]:
        scene, space = self._scene, self._space
        scene.locate()
        if space.study is None or space.segmentation is None:
            raise InputError("Choose an image, and train or load a model.")
        scene.collect(space.selection)
        scene.want_results()
        return space.study.model, space.segmentation

    def _record(self, segmentation: Segmentation, index: Index, result: Result) -> None:
        self._scene.collect([index])
        segmentation.record({index: result})
