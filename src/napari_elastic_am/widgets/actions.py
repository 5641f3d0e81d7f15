"""What the Segment widget's buttons do."""

from collections.abc import Callable, Hashable
from pathlib import Path

from ..backend.errors import InputError
from ..backend.types import Floats
from ..layers.annotations import reader
from ..layers.scene import Scene
from ..workflows.model import Model, load_model
from ..workflows.segmentation import Result, Segmentation
from ..workflows.stack import Index
from ..workflows.study import Example, Study, fit_slice, fit_slices, train_on
from ..workflows.workspace import Notice
from .jobs import Job, Runner
from .painter import Painter


class Actions:
    def __init__(self, scene: Scene, runner: Runner, painter: Painter) -> None:
        self._scene, self._space = scene, scene.workspace
        self._runner, self._painter = runner, painter
        self._space.events.segmentation.connect(self._on_other_stack)
        self._fitting = False

    def train(self, then: Callable[[], object] | None = None) -> None:
        """Train on the chosen layers, and on any slices that were added to their study."""
        scene, space = self._scene, self._space
        scene.locate()
        scene.collect()
        stack, layer, source, method = space.stack, scene.annotations, self._source, space.method
        if stack is None or layer is None:
            raise InputError("Choose an image and a layer with annotations.")
        read, name = reader(scene.viewer, layer, scene.image, stack, space.points_are), layer.name
        additions = space.study.additions if space.study and space.study.source == source else []

        def work(job: Job) -> None:
            examples = [Example(stack, *found) for found in sorted(read(job.progress).items())]
            if not examples:
                raise InputError(f"{name} is empty. Outline the structure on at least one slice.")
            job.progress(0, 0)
            model = train_on(examples + additions, method, job.progress)
            job.then(self._adopt, model, source, examples)
            if then:
                job.then(then)

        self._start("Training", work)

    def add_to_training(self) -> None:
        """Add the current slice as it stands, and retrain."""
        self._scene.read()
        space = self._space
        study, segmentation, index = space.study, space.segmentation, space.index
        if study is None or segmentation is None or index is None:
            return
        study.check_addition(segmentation[index], segmentation.stack.describe(index))
        segmentation.add_to_training(index)
        if study.source == self._source:
            self.train()
            return
        self._scene.collect()
        examples, method = study.examples + study.additions, space.method

        def work(job: Job) -> None:
            model = train_on(examples, method, job.progress)
            job.then(self._adopt, model, study.source, study.examples)

        self._start("Training", work)

    def fit_slice(self, near: tuple[float, float] | None = None) -> None:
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
        model, segmentation = self._prepare_fit()
        stack, search = segmentation.stack, self._space.search
        results = {index: segmentation[index] for index in stack.indices}
        clicks = {index: result.near for index, result in results.items() if not result.is_users}

        def work(job: Job) -> None:
            for done, fitted in enumerate(fit_slices(model, stack, clicks, search), 1):
                job.then(self._record, segmentation, *fitted)
                job.progress(done, len(clicks))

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
        self._start("Loading", lambda job: job.then(self._begin, Study(load_model(path))))

    def export(self, path: Path) -> None:
        self._scene.collect()
        if self._space.segmentation:
            self._space.segmentation.export(path)
            self._space.notice = Notice(f"Saved the table as {path.name}.")

    @property
    def _source(self) -> Hashable:
        stack, layer = self._space.stack, self._scene.annotations
        return stack and layer and (stack.key, layer.unique_id, self._space.points_are)

    def _start(self, title: str, work: Callable[[Job], object], fitting: bool = False) -> None:
        self._fitting = fitting
        self._runner.start(title, work)

    def _on_other_stack(self) -> None:
        if self._fitting and self._space.activity:
            self._runner.cancel()
            self._space.notice = Notice("Fitting stopped, as its image is no longer on show.")

    def _adopt(self, model: Model, source: Hashable, examples: list[Example]) -> None:
        study = self._space.study
        if study and study.source == source:
            study.model, study.examples = model, examples
            self._space.notice = Notice("Retrained. Press Fit all to refit with the new model.")
        else:
            self._begin(Study(model, source, examples))

    def _begin(self, study: Study) -> None:
        self._scene.flush()
        self._space.begin(study)

    def _prepare_fit(self) -> tuple[Model, Segmentation]:
        scene, space = self._scene, self._space
        scene.locate()
        if space.study is None or space.segmentation is None:
            raise InputError("Choose an image, and train or load a model.")
        scene.collect(space.selection)
        scene.mesh.wanted = True
        if not scene.current_views:
            scene.add_usual_views()
        return space.study.model, space.segmentation

    def _record(self, segmentation: Segmentation, index: Index, result: Result) -> None:
        self._scene.collect([index])
        segmentation.record({index: result})
