"""Keeping the work that was begun in a viewer as a project."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..backend.geometry.template import Template
from ..backend.types import Progress
from ..io.atomic import PARTIAL
from ..io.images import Source
from ..io.orientation import Turn
from ..io.views import open_scan
from ..project import Mark, Project, ProjectTemplate
from ..project.folder import check_empty
from ..project.images import add_described, describe
from ..project.shelf import writing
from .annotation import Annotation, Placed
from .drawings import Annotations
from .model import Model
from .segmentation import Result
from .stack import Index, Stack

MASKS, LANDMARKS = "masks", "landmarks"


@dataclass(frozen=True)
class Work:
    """One stack with what was drawn and fitted on it. `source` cut in `plane` may be its file."""

    stack: Stack
    drawn: Annotations
    results: Mapping[Index, Result]
    source: Source | None = None
    plane: str | None = None
    depth: float | None = None

    def marked(self) -> dict[Index, tuple[Annotation, bool]]:
        """Each slice's annotation, and whether the user has vouched for it."""
        found: dict[Index, tuple[Annotation, bool]] = {}
        for index, result in self.results.items():
            if result.annotation and (result.is_users or result.status == "ok"):
                found[index] = result.annotation, result.is_users
            elif result.fit and result.status == "doubtful":
                fit = result.fit
                found[index] = Placed(fit.template, fit.landmarks, result.shape, fit.absent), False
        corrected = {index for index, result in self.results.items() if result.correction}
        return found | {at: (own, True) for at, own in self.drawn.items() if at not in corrected}


def keep_as_project(
    path: Path, works: Sequence[Callable[[], Work]], model: Model | None, progress: Progress
) -> Project:
    """Make a project that appears whole or not at all. Fits are proposed, and the rest accepted."""
    path = path.resolve()
    with writing(path):
        check_empty(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=PARTIAL, dir=path.parent) as scratch:
            project = Project.create(Path(scratch, "project"))
            _fill(project, works, model, progress)
            path.mkdir(exist_ok=True)
            # The header goes last, since it is what makes the folder a project.
            for part in sorted(project.path.iterdir(), key=Path.is_file):
                part.rename(path / part.name)
    return Project(path)


def _fill(
    project: Project, works: Sequence[Callable[[], Work]], model: Model | None, progress: Progress
) -> None:
    joins: list[Template] = []
    for done, read in enumerate(works):
        progress(done, len(works))
        work = read()
        name, facing = _add_image(project, work), work.stack.facing
        for own in work.drawn.values():
            if isinstance(own, Placed) and own.template not in joins:
                joins.append(own.template)
        marks: dict[str, dict[Index, Mark]] = {}
        for index, (own, is_vouched) in work.marked().items():
            if isinstance(own, Placed) and not own.template.regions and own.template not in joins:
                joins.append(own.template)
            if isinstance(own, Placed) and own.template in joins:
                number = joins.index(own.template)
                title = f"{LANDMARKS} {number + 1}" if number else LANDMARKS
                points, mask = facing.points(own.landmarks), None
                wanted = ProjectTemplate.of(
                    title, own.template, positions=points, guide=name, guide_index=index
                )
            else:
                points, mask = None, facing.image(own.mask)
                wanted = ProjectTemplate(name=MASKS, kind="masks")
            if wanted.name not in project.templates:
                project.templates.save(wanted)
            mark = Mark(points, mask, "accepted" if is_vouched else "proposed")
            marks.setdefault(wanted.name, {})[index] = mark
        for title, by_slice in marks.items():
            project.save(project.annotation(name, title).with_marks(by_slice))
    project.refresh()
    if model:
        _add_model(project, model, LANDMARKS if model.template in joins else MASKS)


def _add_model(project: Project, model: Model, title: str) -> None:
    if title not in project.templates:
        project.templates.save(ProjectTemplate(name=title, kind="masks"))
    learned = [each for each in project.annotations(title) if each.fingerprint]
    project.add_model("model", model, title, sources=learned)
    project.current_template = title


def _add_image(project: Project, work: Work) -> str:
    """The file if it holds just these slices, so that masks can go back on its grid."""
    stack = work.stack
    sizes = tuple(stack.shape[axis] for axis in stack.axes)
    slices, spacing = stack.upright(stack.indices), stack.facing.spacing(stack.spacing)
    scan = open_scan(work.source, work.plane) if work.source and stack.turn == Turn() else None
    if (
        work.source
        and scan is not None
        and scan.stack_shape == sizes
        and all(np.array_equal(scan.read(at), own, equal_nan=True) for at, own in enumerate(slices))
    ):
        record = describe(project, stack.name, work.source, work.plane)
        name = add_described(project, record, work.source) or record.name
    else:
        pixels = np.reshape(list(slices), (*sizes, *slices[0].shape))
        name = project.add_array(stack.name, pixels, is_colour=slices[0].ndim == 3)
    record = project.records[name]
    step = record.state.replace(spacing=spacing, unit="" if stack.unit == "unit" else "mm")
    project.records.save(record.replace(steps=[step], depth=work.depth or record.depth))
    return name
