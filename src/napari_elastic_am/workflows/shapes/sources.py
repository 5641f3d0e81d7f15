"""Specimens from a landmark file, a project, the results of a batch, or arrays."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import repeat
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel

from ...backend.errors import InputError
from ...backend.geometry.midplane import Midplane
from ...backend.geometry.procrustes import centred, turned
from ...backend.geometry.template import Template
from ...backend.types import Array, Floats, Progress
from ...io.formats import LandmarkSet, read_landmarks
from ...io.formats.assembly import some
from ...io.formats.pixels import ImageFinder
from ...io.images import find_images
from ...io.landmarks import describe
from ...io.scan import Position, Scan, reading
from ...io.sheets import Sheet
from ...io.templates import read_template
from ...io.views import shown
from ...project import STATUS, Project, is_project
from ..inputs import MOST_LANDMARKS
from ..results import ResultFolder
from .columns import Column, by_key, keyed_sheet, sheet_keys
from .specimens import Photo, Specimen, Specimens

Location = str | PathLike[str]
Source = Location | Project | LandmarkSet | Specimens | ArrayLike
MEAN_OF = "mean_of_group"
"""The column that marks a project's specimens as group means, which are no observations."""
UNUSABLE = {"failed": "as failed", "rejected": "as rejected", "absent": "without the structure"}
UNCHECKED = ("proposed", "ok", "doubtful")


class _Batch(BaseModel):
    """What is needed here of a result folder's description."""

    plane: str | None = None
    adjust: Midplane = Midplane()
    template: Template | None = None


def read_specimens(
    source: Source,
    *,
    template: Template | Location | None = None,
    images: Location | None = None,
    names: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> Specimens:
    """For a project, `template` is the name of one of its own."""
    if isinstance(source, str | PathLike) and is_project(source):
        source = Project(source)
    if isinstance(source, Project):
        return _of_project(source, None if template is None else str(template), progress)
    if isinstance(source, str | PathLike):
        found = _of_path(Path(source), Path(images) if images else None)
    elif isinstance(source, Specimens):
        found = source
    else:
        landmarks = source if isinstance(source, LandmarkSet) else _of_arrays(source, names)
        found = _of_set(landmarks, "the given landmarks")
    if template is None:
        return found
    count = found.template.count
    if not isinstance(template, Template):
        template = read_template(template if isinstance(template, str) else Path(template), count)
    if template.count != count:
        raise InputError(f"The template has {template.count} landmarks, the specimens {count}.")
    return replace(found, template=template)


def _of_arrays(shapes: ArrayLike, names: Sequence[str] | None) -> LandmarkSet:
    arrays = [np.asarray(shape, float) for shape in shapes]  # type: ignore[union-attr]
    called = [str(name) for name in (range(1, len(arrays) + 1) if names is None else names)]
    for name, shape in zip(called, arrays):
        if shape.shape != arrays[0].shape:
            raise InputError(
                f"Specimen {name} has the landmarks of another template: {shape.shape}, where the "
                f"first has {arrays[0].shape}."
            )
    return LandmarkSet(called, np.array(arrays))


def _of_set(
    landmarks: LandmarkSet, origin: str, photo: Callable[[int], Photo] | None = None
) -> Specimens:
    count = landmarks.points.shape[1]
    if count > MOST_LANDMARKS:
        raise InputError(f"{origin} has {count} landmarks. The limit is {MOST_LANDMARKS}.")
    for key, uses in Counter(zip(landmarks.names, landmarks.positions)).most_common(1):
        if uses > 1:
            raise InputError(f"{uses} specimens of {origin} are called {describe(*key)}.")
    rows = [
        Specimen(name, position, photo=photo and partial(photo, at))
        for at, (name, position) in enumerate(zip(landmarks.names, landmarks.positions))
    ]
    found = Specimens(
        origin,
        rows,
        *landmarks.physical(),
        landmarks.template or Template(count),
        {title: Column.of(title, cells, origin) for title, cells in landmarks.metadata.items()},
        tuple(landmarks.notes),
        landmarks.landmark_names,
        range(landmarks.fixed_count, count),
    )
    return _screened(found, STATUS) if STATUS in found.columns else found


def _screened(found: Specimens, title: str) -> Specimens:
    """Without what failed or was rejected, and with the unchecked ones marked."""
    lowered = Column.of(title, map(str.lower, found.columns[title].cells))
    found = replace(found, columns=found.columns | {title: lowered})
    for status, reason in UNUSABLE.items():
        found = found.without(found.columns[title].cells == status, reason)
    found = found.without(np.asarray(np.isnan(found.shapes).all(axis=(1, 2))), UNUSABLE["absent"])
    if MEAN_OF in found.columns:
        found = found.without(found.columns[MEAN_OF].cells != "", "as group means")
    statuses = found.columns[title].cells
    rows = [row._replace(is_unchecked=s in UNCHECKED) for row, s in zip(found.rows, statuses)]
    if (doubtful := statuses == "doubtful").any():
        found = found.noting(f"Doubtful fits are included: {found.named(doubtful)}.")
    return replace(found, rows=rows)


def _of_project(project: Project, name: str | None, progress: Progress | None) -> Specimens:
    template = project.template(name)
    statuses = ("accepted", "proposed", "rejected")
    landmarks = project.landmark_set(template.name, statuses=statuses, progress=progress)  # type: ignore[arg-type]

    def photo(row: int) -> Photo:
        return _photo(project.scan(landmarks.names[row]), landmarks, row)

    found = _of_set(landmarks, project.name, photo).noting(*project.problems)
    rows = [r if project.records[r.name].original else r._replace(photo=None) for r in found.rows]
    annotated = set(landmarks.names)
    if untouched := [each for each in project.specimens if each not in annotated]:
        found = found.noting(f"Not annotated ({len(untouched)}): {some(untouched)}.")
    sets = project.point_sets(template.name).read_all()
    return replace(
        found,
        rows=rows,
        template=template.joins,
        secondary=[at for at, point in enumerate(template.points) if not point.is_primary],
        pairs=[template.indices(pair) for pair in template.pairs],
        point_sets={title: template.indices(each.points) for title, each in sets.items()},
        groups=list(project.groups.read_all().values()),
        project=project,
        template_name=template.name,
    )


def _of_path(path: Path, images: Path | None) -> Specimens:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    folder = ResultFolder(path if path.is_dir() else path.parent)
    is_ours = path in (folder.root, folder.landmarks) and folder.measurements.is_file()
    sheet = keyed_sheet(folder.measurements, "status") if is_ours else None
    batch = _Batch()
    if sheet and folder.description.is_file():
        with reading(folder.description):
            batch = _Batch.model_validate(json.loads(folder.description.read_bytes()))
    sources = find_images(images, skip=[folder.masks, folder.overlays]) if images else None
    landmarks = read_landmarks(folder.landmarks if sheet else path, sources)
    finder = ImageFinder(sources) if sources else None

    def photo(row: int) -> Photo:
        if not (finder and (image := finder.find(landmarks.names[row]))):
            raise InputError(f"{landmarks.names[row]} has no image in {images}.")
        scan, points = finder.open(image[0]), landmarks.points[row]
        if not sheet or points.shape[1] == 2 or found.shapes.shape[2] == 3:
            return _photo(scan, landmarks, row)
        view = shown(scan, batch.plane, batch.adjust)
        points = view.from_stored(points)
        index = _index(view, (round(np.nanmean(points[:, 0])), landmarks.positions[row][1]))
        return Photo(view.read(index), points[:, 1:], view.spacing and np.array(view.spacing))

    found = _of_set(landmarks, path.resolve().name, photo if finder else None)
    if landmarks.unmatched:
        kept = set(landmarks.unmatched) <= set(landmarks.names)
        case = "Without an image" if kept else "Left out, without an image"
        found = found.noting(f"{case} in {images}: {some(landmarks.unmatched)}.")
    if sheet:
        found = _as_fits(found, sheet, batch)  # `photo` looks at whether these are 2D.
    return found


def _as_fits(found: Specimens, sheet: Sheet, batch: _Batch) -> Specimens:
    """With the statuses and measurements of a result folder."""
    statuses, remarks = sheet.columns["status"], sheet.columns.get("remark", repeat(""))
    statuses[:] = [(own == "ok" and remark) or own for own, remark in zip(statuses, remarks)]
    keys = [(row.name, row.position) for row in found.rows]
    found = replace(found, columns=found.columns | by_key(sheet, keys))
    placed, rows = set(keys), list(zip(sheet_keys(sheet), statuses))
    for status in dict.fromkeys(statuses):
        if lost := [describe(*key) for key, own in rows if own == status and key not in placed]:
            reason = UNUSABLE.get(status, "without landmarks")
            found = found.noting(f"Left out, {reason} ({len(lost)}): {some(lost)}.")
    found = _screened(found, "status")
    if batch.template and batch.template.count == found.template.count:
        found = replace(found, template=batch.template)
    return replace(found, shapes=_facing_alike(found.shapes))


def _facing_alike(shapes: Floats) -> Floats:
    """Fits in a plane as 2D shapes of one handedness.

    A model never mirrors, but results are written on each file's grid, which may be mirrored, and
    in which a slice may stand upright.
    """
    known = np.isfinite(shapes).all(axis=2, keepdims=True)
    offsets = np.where(known, shapes - np.nanmean(shapes, axis=1, keepdims=True), 0)
    best = int(known.sum(axis=(1, 2)).argmax())
    if shapes.shape[2] == 2:
        is_mirrored = np.linalg.det(offsets[best].T @ offsets) < 0
        is_odd = is_mirrored != (is_mirrored.mean() > 0.5)
        return np.where(is_odd[:, None, None], shapes * [1, -1], shapes)
    _, lengths, axes = np.linalg.svd(offsets, full_matrices=False)
    if (lengths[:, 2] > 1e-3 * lengths[:, 0]).any():
        return shapes
    target = centred(np.delete(offsets[best], np.abs(axes[best, 2]).argmax(), axis=1))
    flat = turned(offsets @ axes[:, :2].swapaxes(1, 2), target, reflect=True)
    return np.where(known, flat, np.nan)


def _photo(scan: Scan, landmarks: LandmarkSet, row: int) -> Photo:
    points, position, spacing = landmarks.points[row], landmarks.positions[row], landmarks.spacing
    is_volume = points.shape[1] == 3
    pixels: Array = (
        scan.volume(position[1] or 0) if is_volume else scan.read(_index(scan, position))
    )
    return Photo(pixels, points, spacing[row] if np.isfinite(spacing[row]).all() else None)


def _index(scan: Scan, position: Position) -> int:
    slice_, frame = position
    with reading(scan.path):
        if slice_ is None and len(scan.stacks) == 1:
            return scan.stacks[0][frame or 0]
        return scan.stacks[frame or 0][slice_ or 0]
