"""What the buttons of Segment's Solids tab do."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from napari.layers import Image, Labels

from ...backend.errors import InputError
from ...backend.types import Array, Floats
from ...layers.frames import placement, to_viewer
from ...layers.scene import Scene
from ...layers.volumes import is_volume_of, labelled, pairs, volume_on_show, volumes_of
from ...workflows.model import load_model
from ...workflows.threads import in_parallel
from ...workflows.volumes.examples import Labelled, train_on
from ...workflows.volumes.model import VolumeModel
from ...workflows.volumes.study import SolidResult, SolidStudy, Volume, Watch
from ...workflows.workspace import Notice
from ..jobs import Job, Runner


class SolidActions:
    """`confirm` asks the user a question before work is dropped or replaced."""

    def __init__(self, scene: Scene, runner: Runner, confirm: Callable[[str], bool]) -> None:
        self._scene, self._space = scene, scene.workspace
        self._runner, self._confirm = runner, confirm
        self._live: Callable[[Job], object] | None = None

    @property
    def study(self) -> SolidStudy:
        if self._space.solids is None:
            raise InputError("Train or load a model of a solid first.")
        return self._space.solids

    @property
    def image(self) -> Image:
        if self._scene.image is None:
            raise InputError("Open a volume, or try File > Open Sample > Elastic AM.")
        return self._scene.image

    @property
    def volume(self) -> Volume:
        if volume := volume_on_show(self._scene.viewer, self.image):
            return volume
        raise InputError(f"The slider is beyond the volumes of {self.image.name}.")

    @property
    def result(self) -> SolidResult | None:
        """That of the volume on show."""
        try:
            return self.study.results.get(self.volume)
        except InputError:
            return None

    @property
    def is_live(self) -> bool:
        """Whether a running fit is drawing itself."""
        return self._live is not None and self._runner.work is self._live

    def train(self) -> None:
        layer, viewer, old = self._scene.annotations, self._scene.viewer, self._space.solids
        if not isinstance(layer, Labels):
            raise InputError("Choose a Labels layer in which at least one volume is labelled.")
        layers = list(pairs(viewer, self.image, layer))
        examples, sources = labelled(viewer, layers), frozenset(own.unique_id for _, own in layers)
        if old and old.sources & sources:
            self._retrain(old, sources, examples)
        elif self._may_drop_results():

            def work(job: Job) -> None:
                model = train_on(list(examples.values()), job.progress)
                job.then(setattr, self._space, "solids", SolidStudy(model, sources, examples))

            self._runner.start("Training", work)

    def load(self, path: Path) -> None:
        def work(job: Job) -> None:
            if not isinstance(model := load_model(path), VolumeModel):
                raise InputError(f"{path.name} is a model of slices. Load it under Slices.")
            job.then(setattr, self._space, "solids", SolidStudy(model))

        if self._may_drop_results():
            self._runner.start("Loading", work)

    def save(self, path: Path) -> None:
        self.study.model.save(path)
        self._space.notice = Notice(f"Saved the model as {path.name}.")

    def fit(self) -> None:
        study, volume = self.study, self.volume
        if not study.is_open(volume):
            raise InputError("This volume has your corrections, and was kept. Revert it to refit.")
        model, search = study.model, self._space.search
        mean = SolidResult.unplaced(volume, model)
        self._fit_live(mean, partial(SolidResult.found, volume, model, search))

    def fit_all(self) -> None:
        """The volumes of a series, or else every layer that is one volume."""
        study, search, images = self.study, self._space.search, [self.image]
        if self.image.ndim == 3:
            images = [image for image in self._scene.images if image.ndim == 3]
        volumes = [each for image in images for each in volumes_of(image) if study.is_open(each)]
        fit = partial(SolidResult.found, model=study.model, search=search)

        def work(job: Job) -> None:
            for done, result in enumerate(in_parallel(fit, volumes), start=1):
                job.then(study.record, result)
                job.progress(done, len(volumes))

        self._scene.solids.bring_back()
        self._runner.start("Fitting", work)

    def pin(self, result: SolidResult, pins: Mapping[int, Floats]) -> None:
        self._fit_live(replace(result, pins=pins), partial(result.pinned, pins))

    def change(self, change: Callable[[SolidResult], SolidResult]) -> None:
        if result := self.result:
            self.study.keep(change(result))

    def add_to_training(self) -> None:
        self.change(partial(replace, accepted=True, in_training=True))
        self._retrain(self.study, self.study.sources, self.study.examples)

    def forget_closed(self) -> None:
        """Drop the results on layers that are gone."""
        for volume in list(self._space.solids.results) if self._space.solids else ():
            if not any(is_volume_of(volume, image) for image in self._scene.images):
                del self.study.results[volume]

    def go_to(self, volume: Volume) -> None:
        """Show a volume, at the middle of its solid."""
        scene, viewer, result = self._scene, self._scene.viewer, self.study.results[volume]
        (image,) = (each for each in scene.images if is_volume_of(volume, each))
        if image is not scene.image:
            self.image.visible, image.visible = False, True
            marks = scene.annotations
            paired = dict(pairs(viewer, self.image, marks)) if isinstance(marks, Labels) else {}
            scene.choose_image(image)
            scene.choose_annotations(paired.get(image))
        middle = volume.grid.to_shown(result.fit.landmarks).mean(axis=0).round()
        position = to_viewer(viewer, image, np.r_[volume.index, middle])
        viewer.dims.set_point(range(viewer.dims.ndim - image.ndim, viewer.dims.ndim), position)

    def add_labels(self) -> None:
        """A new layer each time, so that what the user paints in one is never drawn over."""
        image, study = self.image, self.study
        volumes = volumes_of(image)
        results = [r for each in volumes if (r := study.results.get(each)) and r.counts]
        if not results:
            raise InputError(f"{image.name} has no results yet.")
        shape, dtype = volumes[0].data.shape[: image.ndim], np.min_scalar_type(max(study.labels))

        def add(labels: Array) -> None:
            options = {"metadata": dict(image.metadata), **placement(image)}
            self._scene.viewer.add_labels(labels, name=f"{image.name} solids", **options)

        def work(job: Job) -> None:
            labels = np.zeros(shape, dtype)
            for done, result in enumerate(results):
                job.progress(done, len(results))
                labels[result.volume.index] = result.labels()
            job.then(add, labels)

        self._runner.start("Drawing", work)

    def export(self, path: Path) -> None:
        self.study.export(path)
        self._space.notice = Notice(f"Saved the table as {path.name}.")

    def save_surfaces(self, folder: Path, suffix: str) -> None:
        files = self.study.surface_files(folder, suffix)
        taken = [path.name for path in files if path.exists()]
        if taken and not self._confirm(f"Replace {len(taken)} files, such as {taken[0]}?"):
            return

        def work(job: Job) -> None:
            for done, (path, surface) in enumerate(files.items()):
                job.progress(done, len(files))
                surface.save(path)
            job.then(setattr, self._space, "notice", Notice(f"Saved {len(files)} surfaces."))

        self._runner.start("Saving", work)

    def _retrain(
        self, study: SolidStudy, sources: frozenset[Hashable], examples: Mapping[Volume, Labelled]
    ) -> None:
        def adopt(model: VolumeModel) -> None:
            study.model, study.sources, study.examples = model, sources, examples
            self._space.notice = Notice("Retrained. Press Fit all to refit with the new model.")

        chosen = study.with_additions(examples)
        self._runner.start("Training", lambda job: job.then(adopt, train_on(chosen, job.progress)))

    def _fit_live(self, start: SolidResult, fit: Callable[[Watch], SolidResult]) -> None:
        study, image, layers = self.study, self.image, self._scene.solids

        def draw(vertices: Floats) -> None:
            if (
                image is self._scene.image
                and volume_on_show(self._scene.viewer, image) == start.volume
            ):
                layers.draw(image, start, vertices)

        def work(job: Job) -> None:
            job.then(study.keep, fit(partial(job.then, draw)))

        layers.bring_back()
        self._live = work
        self._runner.start("Fitting", work)

    def _may_drop_results(self) -> bool:
        study = self._space.solids
        count = sum(result.is_users for result in study.results.values()) if study else 0
        return not count or self._confirm(
            f"Drop the {count} results that you corrected or accepted?"
        )
