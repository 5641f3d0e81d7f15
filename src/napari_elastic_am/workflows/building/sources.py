"""The specimens that a model is built from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from ...backend.errors import InputError
from ...backend.types import Array, Floats, Progress
from ...io.formats import LandmarkSet
from ...io.formats.assembly import some
from ...io.landmarks import describe
from ...io.scan import Slices
from ...project import Annotation, Project, ProjectTemplate
from ...project.exporting import _position
from ...project.images import counting
from ..shapes.sources import MEAN_OF
from ..shapes.specimens import Photo, Specimen, Specimens
from .choosing import columns_of, point_sets_of


@dataclass(frozen=True, eq=False)
class Gathered:
    """`spacings` are the rows' (n, d) pixel sizes, NaN if unknown, where no image need be opened.

    `annotations` are a project's, as they were read.
    """

    specimens: Specimens
    spacings: dict[str, Floats] | None = None
    annotations: Sequence[Annotation] = ()

    def arguments(self, found: Specimens, progress: Progress) -> dict[str, Any]:
        """What gives `train` some of the specimens, which all have images."""

        @lru_cache(maxsize=1)
        def photo(row: int) -> Photo:
            opener = found.rows[row].photo
            assert opener
            return opener()

        landmarks, spacings = [], []
        for row, name in enumerate(counting(found.names, progress)):
            if self.spacings is None:
                _, points, spacing = photo(row)
            else:
                spacing = known_spacing(self.spacings[name])
                points = found.shapes[row] / (1 if spacing is None else spacing)
            landmarks.append(points)
            spacings.append(spacing)
        return {
            "images": Slices(lambda row: photo(row).pixels, range(len(found))),
            "masks": None,
            "landmarks": landmarks,
            "template": found.template,
            "spacing": spacings,
            "names": found.names,
        }


def from_project(
    project: Project,
    template: ProjectTemplate,
    names: Iterable[str],
    progress: Progress | None = None,
) -> Gathered:
    """The accepted annotations of these specimens. Masks are traced into landmarks."""
    if template.kind == "masks" and project.ndim == 3:
        raise InputError(f"The template {template.name} has 3D masks, and modes need landmarks.")
    every = list(project.annotations(template.name, counting(names, progress)))
    annotations = [each for each in every if each.fingerprint]
    means = project.metadata.get(MEAN_OF, {})
    rows, drawn, spacings, units = [], [], [], []
    for annotation in annotations:
        record = annotation.specimen
        for index, status in annotation.statuses.items():
            if status != "accepted" or means.get(record.name):
                continue
            mark = annotation[index]
            if mark.landmarks is not None:
                mark.landmarks[list(mark.unchecked)] = np.nan
            values = mark.mask if mark.landmarks is None else mark.landmarks
            if values is not None and np.nan_to_num(values).any():
                rows.append(Specimen(record.name, _position(index, project.ndim)))
                drawn.append(values)
                spacing = record.depth or np.nan, *(record.state.spacing or (np.nan, np.nan))
                spacings.append(spacing[-project.ndim :])
                units.append(record.state.unit if record.state.spacing else "")
    if not rows:
        raise InputError(f"None of these specimens has an accepted annotation of {template.name}.")
    called, sizes = [describe(row.name, row.position) for row in rows], np.array(spacings, float)
    if template.kind == "masks":
        from ...backend.geometry.correspondence import outline_masks  # Slow to import.

        joins, points = outline_masks(drawn, np.nan_to_num(sizes, nan=1), called)
    else:
        joins, points = template.joins, np.array(drawn)
    shapes, unit = LandmarkSet(called, points, spacing=sizes, units=units).physical()
    shown = {each.specimen.name for each in annotations if each.specimen.original}
    rows = [
        row._replace(photo=partial(photo_in, project, row, own, size)) if row.name in shown else row
        for row, own, size in zip(rows, points, sizes)
    ]
    found = Specimens(project.name, rows, shapes, unit, joins)
    found = replace(described(found, project), point_sets=point_sets_of(project, template))
    if left := [each.specimen.name for each in every if not each.fingerprint]:
        found = found.noting(f"Left out, with no accepted annotation ({len(left)}): {some(left)}.")
    return Gathered(found, dict(zip(called, sizes)), annotations)


def described(found: Specimens, project: Project) -> Specimens:
    """With the project's metadata and groups."""
    columns = columns_of(project, [row.name for row in found.rows])
    groups = list(project.groups.read_all().values())
    return replace(found, columns=columns, groups=groups, project=project)


def photo_in(project: Project, row: Specimen, landmarks: Floats, spacing: Floats) -> Photo:
    scan, (slice_, frame) = project.scan(row.name), row.position
    pixels: Array = (
        scan.volume(frame or 0)
        if project.ndim == 3
        else scan.read(scan.stacks[frame or 0][slice_ or 0])
    )
    return Photo(pixels, landmarks, known_spacing(spacing))


def known_spacing(spacing: Floats) -> Floats | None:
    return spacing if np.isfinite(spacing).all() else None
