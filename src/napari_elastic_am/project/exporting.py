"""A project's annotations and metadata for analysis, and for other programs."""

import math
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..backend.errors import InputError
from ..backend.geometry.template import Chain
from ..backend.types import Floats, Progress
from ..io.formats import Curve, LandmarkSet
from ..io.images import Source
from ..io.names import output_stems
from ..io.scan import Position
from ..io.tables import write_table
from ..io.workbooks import WORKBOOK_SUFFIXES, write_workbook
from .annotation import Index, Status
from .folder import Folder
from .images import counting
from .records import Specimen
from .template import ProjectTemplate

STATUS = "annotation_status"
"""The metadata column with each row's status. Users' own columns are often called status."""


def landmark_set(
    project: Folder,
    name: str | None,
    statuses: Collection[Status],
    specimens: Iterable[str] | None,
    progress: Progress | None = None,
) -> LandmarkSet:
    template = project.template(name)
    if template.kind == "masks":
        raise InputError(f"The template {template.name} has masks, and no landmarks.")
    names = counting(project.specimens if specimens is None else specimens, progress)
    rows = [
        (annotation.specimen, index, annotation[index])
        for annotation in project.annotations(template.name, names)
        for index, status in annotation.statuses.items()
        if status in statuses
    ]
    if not rows:
        raise InputError(
            f"The template {template.name} of {project.path} has no {' or '.join(statuses)} "
            "annotation."
        )
    records = [record for record, _, _ in rows]
    columns = {t: [cells.get(r.name, "") for r in records] for t, cells in project.metadata.items()}
    curves, links = _curves(template)
    point_names = [point.name for point in template.points]
    return LandmarkSet(
        [record.name for record in records],
        np.array([mark.landmarks for _, _, mark in rows]),
        spacing=np.array([_spacing(record)[-project.ndim :] for record in records]),
        units=[record.state.unit if record.state.spacing else "" for record in records],
        positions=[_position(index, project.ndim) for _, index, _ in rows],
        landmark_names=point_names if any(point_names) else (),
        curves=curves,
        links=links,
        metadata=columns | {STATUS: [mark.status for _, _, mark in rows]},
    )


def as_stored(project: Folder, found: LandmarkSet) -> tuple[LandmarkSet, dict[str, Source] | None]:
    """The points on the grids of the images' files, which volumes are not shown on.

    The files come with them, if every specimen has one.
    """
    records = {name: project.records[name] for name in found.names}
    sources: dict[str, Source] = {n: project.source(r) for n, r in records.items() if r.original}
    points: list[Floats] = list(found.points)
    positions, spacing = list(found.positions), list(found.spacing)
    for row, name in enumerate(found.names):
        if name not in sources or (scan := project.scan(records[name])).stored is scan:
            continue
        slice_, frame = positions[row]
        index = scan.stacks[frame or 0][slice_ or 0]
        if project.ndim == 3:
            points[row] = scan.stored_voxels(points[row])  # type: ignore[attr-defined]
        else:
            points[row], positions[row] = scan.to_stored(index, points[row]), scan.position(index)
        sizes = (scan.stored.depth or math.nan, *(scan.stored.spacing or (math.nan,) * 2))
        spacing[row] = np.array(sizes[-points[row].shape[1] :])
    if len({each.shape for each in points}) > 1:
        raise InputError("One file cannot hold both slices as stored and slices cut across them.")
    stored = replace(found, points=np.array(points), positions=positions, spacing=np.array(spacing))
    return stored, sources if len(sources) == len(records) else None


def export_masks(
    project: Folder, folder: Path, template: str | None, progress: Progress | None
) -> list[str]:
    """Write each specimen's accepted masks on its image's grid, and name the specimens."""
    if project.template(template).kind != "masks":
        raise InputError(f"The template {project.template(template).name} has no masks.")
    plain = {name: _inside(name) for name in project.specimens}
    stems, done = output_stems(dict.fromkeys(plain.values())), []
    if len(stems) < len(plain):
        raise InputError("Two specimens' names differ only in signs that a file name cannot have.")
    for annotation in project.annotations(template, counting(project.specimens, progress)):
        accepted = [index for index, status in annotation.statuses.items() if status == "accepted"]
        if not accepted:
            continue
        scan = project.scan(annotation.specimen)
        labels = np.zeros((*scan.stack_shape, *scan.shape[1:]), np.uint16)
        for index in accepted:
            if (mask := annotation[index].mask) is not None:
                labels[index] = mask
        path = folder / (stems[plain[annotation.specimen.name]] + scan.mask_suffix)
        slices = list(labels.reshape(-1, *scan.shape[1:]))
        scan.write_mask(path, slices, np.min_scalar_type(labels.max()))
        done.append(annotation.specimen.name)
    return done


def export_specimens(project: Folder, path: Path) -> None:
    columns = project.metadata
    rows = (
        [name, *(each.get(name, "") for each in columns.values())] for name in project.specimens
    )
    write_sheet(path, ["specimen", *columns], rows)


def write_sheet(path: Path, columns: list[str], rows: Iterable[Iterable[object]]) -> None:
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        write_workbook(path, {"specimens": (columns, rows)})
    else:
        write_table(path, columns, rows)


def _inside(name: str) -> str:
    """The name as a path that stays below a folder on any system."""
    plain = name.translate(dict.fromkeys([*range(32), *map(ord, '<>:"\\|?*')], "_"))
    return "/".join(part if part.strip(". ") else "_" for part in plain.split("/"))


def _spacing(record: Specimen) -> tuple[float, ...]:
    return (record.depth or math.nan, *(record.state.spacing or (math.nan, math.nan)))


def _position(index: Index, ndim: int) -> Position:
    frame, slice_ = (None, None, *index, *[None] * (ndim - 2))[-2:]
    return slice_, frame


def _curves(template: ProjectTemplate) -> tuple[list[Curve], list[Chain]]:
    """The runs of secondary points at the end as curves, and all other chains as links."""
    curves, end = list[Curve](), len(template.points)
    chains = list(template.joins.chains) if end > 2 else []
    for chain in sorted(chains, key=max, reverse=True):
        closed = chain[0] == chain[-1]
        run = chain[:-1] if closed else chain
        is_secondary = not any(template.points[index].is_primary for index in run)
        if is_secondary and run == tuple(range(end - len(run), end)):
            curves.insert(0, Curve(len(run), closed))
            chains.remove(chain)
            end -= len(run)
    return curves, chains
