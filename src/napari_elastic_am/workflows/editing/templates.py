"""Templates going into and out of projects, with the annotations that depend on them."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from ...backend.errors import InputError
from ...backend.geometry.following import by_spline
from ...backend.geometry.foreground import on_plain_background
from ...backend.geometry.missing import complete_all
from ...backend.types import Floats, Progress
from ...project import Conflict, Mark, Project, ProjectTemplate, Report
from ...project.annotation import Annotation, Index
from ...project.folder import HEADER, Location
from ...project.images import counting
from . import design
from .places import Place, read_image
from .segmenters import mask_at


def from_specimen(
    project: Project, template: ProjectTemplate, specimen: str, index: Index = ()
) -> ProjectTemplate:
    """The template with an annotated specimen as its guide, and that one's landmarks."""
    annotation = project.annotation_of(project.records[specimen], template)
    mark = annotation.get(index)
    if mark is None or mark.landmarks is None or np.isnan(mark.landmarks).all():
        raise InputError(f"{specimen} has no landmarks for the template {template.name}.")
    shape = design.positions(with_positions(project, template), project.ndim)
    moved = design.moved(template, by_spline(shape, mark.landmarks))
    return moved.replace(guide=specimen, guide_index=index)


def traced(project: Project, place: Place, count: int) -> ProjectTemplate:
    """A template on an image's mask, or else round the object on its plain background."""
    mask = mask_at(project, place)
    found = on_plain_background(read_image(project, place)) if mask is None else mask
    made = design.template_from_mask(found, count)
    return made.replace(guide=place.specimen, guide_index=place.slice)


def with_positions(project: Project, template: ProjectTemplate) -> ProjectTemplate:
    """A template whose points all have a place. What it lacks is taken from its annotations."""
    if np.isfinite(design.positions(template, project.ndim)).all():
        return template
    found = [
        (annotation.specimen.name, index, mark.landmarks)
        for annotation in project.annotations(template.name)
        for index, mark in annotation.items()
        if mark.landmarks is not None and np.isfinite(mark.landmarks[:, 0]).sum() > 2
    ]
    shapes = np.array([landmarks for _, _, landmarks in found])
    if not found or np.isnan(shapes).all(axis=0).any():
        raise InputError(f"Some points of the template {template.name} have no place anywhere.")
    moved = design.moved(template, complete_all(shapes)[0])
    return moved.replace(guide=found[0][0], guide_index=found[0][1])


def import_template(source: Location, name: str | None = None) -> ProjectTemplate:
    """Another project's template. Its guide image stays behind."""
    project = Project(source)
    template = project.template(name)
    if template.kind != "landmarks":
        raise InputError(f"The template {template.name} of {project.name} is for masks.")
    return with_positions(project, template).replace(guide=None, guide_index=(), revision="")


def save_template(
    project: Project,
    template: ProjectTemplate,
    name: str | None = None,
    *,
    progress: Progress | None = None,
) -> Report:
    """Save a new template, or a changed one in place, or under a new `name` with its annotations.

    Annotations keep their landmarks. They get an estimate of each new point, and are proposed
    until that has been checked.
    """
    if loose := design.loose(template):
        numbers = ", ".join(str(index + 1) for index in loose[:8])
        raise InputError(f"These secondary points lack a primary on one side: {numbers}.")
    if template.joins.count and not np.ptp(design.positions(template, project.ndim), axis=0).any():
        raise InputError("The template's points are all in one place.")
    source = template if template.revision else None
    if name is not None and name != template.name:
        template = template.replace(name=name, revision="")
    saved = project.templates.save(template)
    report = Report()
    if source is None:
        return report
    shape = design.positions(saved, project.ndim)
    for specimen in counting([*project.specimens, *project.removed], progress):
        old = project.annotation_of(project.records[specimen], source)
        new = old.with_marks(extended := _extended(old, shape))
        if source.name != saved.name and len(old):
            new = replace(new, stored=new.stored.replace(revision=""))
        elif not extended:
            continue
        project.save(replace(new, template=saved))
        report.done += [specimen] * bool(extended)
    if source.name != saved.name:
        for shelf in project.point_sets, project.image_lists:
            for record in shelf(source.name).values():
                shelf(saved.name).save(record.replace(revision=""))  # type: ignore[arg-type]
    return report


def update_projects(
    folder: Location,
    template: ProjectTemplate,
    earlier: ProjectTemplate | None = None,
    *,
    progress: Progress | None = None,
) -> Report:
    """Update the template in every project below a folder that has an earlier form of it.

    That is `earlier`, or else the template less the points that the project lacks.
    """
    report, headers = Report(), sorted(Path(folder).rglob(HEADER))
    for path in counting((str(header.parent) for header in headers), progress):
        try:
            project = Project(path)
            own = project.templates.get(template.name)
            if own is None or own.means_the_same(template):
                continue
            new = [index for index, each in enumerate(template.ids) if each not in own.ids]
            if not any(
                map(own.means_the_same, (earlier or template, design.removed(template, new)))
            ):
                raise Conflict(
                    f"{path} has another template called {template.name}, and is as it was."
                )
            own = with_positions(project, own)
            places = dict(zip(own.ids, design.positions(own, project.ndim)))
            pins = np.array([places.get(each, [np.nan] * project.ndim) for each in template.ids])
            moved = design.moved(
                template, by_spline(design.positions(template, project.ndim), pins)
            )
            kept = {key: getattr(own, key) for key in ("guide", "guide_index", "revision")}
            save_template(project, moved.replace(**kept))
            report.done.append(path)
        except InputError as error:
            report.notes.append(str(error))
    return report


def _extended(annotation: Annotation, shape: Floats) -> dict[Index, Mark]:
    """The marks that lack new points, with estimates of them."""
    marks = {}
    for index, mark in annotation.items():
        points = mark.landmarks
        if points is None or np.isnan(points).all():
            continue
        if new := [at for at in mark.unchecked if np.isnan(points[at, 0])]:
            points[new] = by_spline(shape, points)[new]
            status = "proposed" if mark.status == "accepted" else mark.status
            marks[index] = replace(mark, landmarks=points, status=status)
    return marks
