"""Segment's "Save as project…"."""

from collections.abc import Callable
from functools import partial

from qtpy.QtWidgets import QWidget

from ...backend.errors import InputError
from ...layers.annotations import reader
from ...layers.frames import depth_of, file_of
from ...layers.scene import Scene
from ...project import Project
from ...workflows.cohort.subjects import Cut
from ...workflows.keeping import Work, keep_as_project
from ...workflows.workspace import Notice
from ..controls import ask_folder
from ..jobs import Job, Runner


def save_as_project(scene: Scene, runner: Runner, parent: QWidget) -> None:
    """Ask for a folder, and keep the study or the image there with annotations, fits and model."""
    space = scene.workspace
    scene.locate()
    scene.collect()
    works = _subjects(scene) if space.cohort and space.subject else [_layer(scene)]
    model = space.study.model if space.study else None
    if not (path := ask_folder(parent, "Choose an empty folder for the project")):
        return

    def finish(project: Project) -> None:
        space.open_project(project)
        space.notice = Notice(f"Saved as the project {project.name}. Fits are marked as proposed.")

    def work(job: Job) -> None:
        job.then(finish, keep_as_project(path, works, model, job.progress))

    runner.start("Saving", work)


def _subjects(scene: Scene) -> list[Callable[[], Work]]:
    space = scene.workspace
    assert space.cohort
    scene.subject.keep()
    results = {key: dict(each.results) for key, each in space.segmentations.items()}

    def read(cut: Cut) -> Work:
        stack, subject = cut.stack(), cut.subject
        drawn = cut.annotations() if subject.is_annotated else {}
        return Work(stack, drawn, results.get(stack.key, {}), subject.source, cut.plane)

    return [partial(read, subject.cut(space.plane)) for subject in space.cohort.subjects]


def _layer(scene: Scene) -> Callable[[], Work]:
    space, image, layer = scene.workspace, scene.image, scene.annotations
    if image is None or (stack := space.stack) is None:
        raise InputError("Choose an image to save.")
    results = dict(space.segmentation.results) if space.segmentation else {}
    read = None if layer is None else reader(scene.viewer, layer, image, stack, space.points_are)
    found, depth = file_of(image, stack), depth_of(image, stack)
    source, plane = (found[0].source, found[0].plane) if found else (None, None)
    return lambda: Work(stack, read(lambda *_: None) if read else {}, results, source, plane, depth)
