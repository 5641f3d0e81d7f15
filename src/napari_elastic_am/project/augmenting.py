"""Joining the templates of several projects, such as leaf and petal, into one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from ..backend.errors import InputError
from ..backend.geometry.procrustes import procrustes_mean, shape_size, similarity
from ..backend.types import Array, Floats, Progress
from ..io.formats import LandmarkSet
from ..io.images import image_stem
from ..io.names import ImageIndex
from ..io.sheets import plain_title, read_sheet
from .annotation import Mark
from .exporting import landmark_set, write_sheet
from .folder import Folder, Location
from .images import Report, counting, refreshing
from .records import PointSet, Specimen, Step
from .template import ProjectTemplate

GAP = 0.2  # between parts, as a share of their mean width


@dataclass(frozen=True, eq=False)
class Source:
    """A template of a project, as one part of a joined one."""

    project: Folder
    template: ProjectTemplate

    @cached_property
    def landmarks(self) -> LandmarkSet:
        found = landmark_set(self.project, self.template.name, ["accepted"], None)
        if len(set(found.names)) < len(found):
            raise InputError(f"{self.project.path} has several annotated slices of one specimen.")
        return found


@dataclass
class Pairing:
    """Which specimens belong together. Each row has a new name, then a specimen of each part."""

    parts: dict[str, Source]
    rows: list[list[str]]

    @classmethod
    def suggest(cls, sources: Sequence[tuple[Folder, str | None]]) -> Self:
        """Pair the specimens that have the same name. The others get rows with empty cells."""
        chosen = [Source(project, project.template(template)) for project, template in sources]
        if len(chosen) < 2 or len({each.project.ndim for each in chosen}) > 1:
            raise InputError("Joining takes two or more parts, all 2D or all 3D.")
        titles = [each.project.name for each in chosen]
        if len({*map(plain_title, titles), "specimen"}) <= len(titles):
            titles = [f"{each.template.name} {at}" for at, each in enumerate(chosen, start=1)]
        rows: dict[str, list[str]] = {}
        for column, part in enumerate(chosen, start=1):
            uses = Counter(image_stem(name).casefold() for name in part.landmarks.names)
            for name in part.landmarks.names:
                is_sole = uses[image_stem(name).casefold()] == 1
                stem = image_stem(name) if is_sole else name
                row = rows.setdefault(
                    stem.casefold() if is_sole else name, [stem, *[""] * len(chosen)]
                )
                row[column] = name
        return cls(dict(zip(titles, chosen)), list(rows.values()))

    @property
    def columns(self) -> list[str]:
        return ["specimen", *self.parts]

    def write(self, path: Location) -> None:
        """Write the table as CSV or Excel, to be edited."""
        write_sheet(Path(path), self.columns, self.rows)

    def read(self, path: Location) -> None:
        """Take the rows of an edited table."""
        sheet = read_sheet(Path(path), {plain_title(t): t for t in self.columns}, self.columns)
        self.rows = [list(row) for row in zip(*(sheet.columns[t] for t in self.columns))]


@dataclass(frozen=True)
class Joined:
    """The joined specimens, before they are written."""

    pairing: Pairing
    names: list[str]
    rows: list[list[int]]
    """For each part, the row of its landmarks that each specimen takes."""
    points: Floats
    unit: str
    unpaired: list[str]

    @classmethod
    def of(cls, pairing: Pairing, equalise: bool) -> Self:
        whole = [row for row in pairing.rows if all(row)]
        if not whole:
            raise InputError("No row of the table has a name and a specimen of every part.")
        names, *columns = map(list, zip(*whole))
        if (most := Counter(names).most_common(1)[0])[1] > 1:
            raise InputError(f"The table has two rows called {most[0]}.")
        blocks, rows, units = [], [], {}
        for (title, part), cells in zip(pairing.parts.items(), columns):
            rows.append(_rows(part.landmarks, cells, title))
            shapes, units[title] = part.landmarks.select(rows[-1]).physical()
            blocks.append(_aligned(shapes, cells, title))
        if equalise:
            blocks = [block / np.mean([*map(_centroid_size, block)]) for block in blocks]
        elif len(set(units.values())) > 1:
            cases = ", ".join(f"{title} in {unit or 'no unit'}" for title, unit in units.items())
            raise InputError(f"Sizes cannot be compared: {cases}. Set pixel sizes, or equalise.")
        unpaired = [next(filter(None, row)) for row in pairing.rows if any(row) and not all(row)]
        unit = "px" if equalise else next(iter(units.values()))
        return cls(pairing, names, rows, _side_by_side(blocks), unit, unpaired)

    def write(self, project: Folder, progress: Progress | None) -> Report:
        parts = {
            title: _prefixed(part.template, title) for title, part in self.pairing.parts.items()
        }
        mean = np.nanmean(self.points, axis=0).tolist()
        points = [point for part in parts.values() for point in part.points]
        regions = [region for part in parts.values() for region in part.regions]
        template = project.templates.save(
            ProjectTemplate(
                name=" + ".join(parts),
                points=tuple(point.replace(at=at) for point, at in zip(points, mean)),
                paths=tuple(path for part in parts.values() for path in part.paths),
                regions=tuple(each.replace(label=at) for at, each in enumerate(regions, start=1)),
                pairs=tuple(pair for part in parts.values() for pair in part.pairs),
                edit_sets={title: part.ids for title, part in parts.items()},
            )
        )
        for title, part in parts.items():
            project.point_sets(template.name).save(PointSet(name=title, points=part.ids))
        step = Step() if self.unit == "px" else Step(spacing=(1, 1), unit="mm" if self.unit else "")
        depth = 1 if step.spacing and project.ndim == 3 else None
        with refreshing(project) as report:
            report.unmatched += self.unpaired
            for name, shape in zip(counting(self.names, progress), self.points, strict=True):
                record = project.records.save(Specimen(name=name, steps=(step,), depth=depth))
                project.save(project.annotation_of(record, template).with_mark(Mark(shape)))
                report.done.append(record.name)
            project.set_metadata(self._metadata())
        return report

    def _metadata(self) -> dict[str, dict[str, str]]:
        columns: dict[str, dict[str, str]] = {}
        for (title, part), rows in zip(self.pairing.parts.items(), self.rows):
            theirs = [part.landmarks.names[row] for row in rows]
            columns[f"{title} specimen"] = dict(zip(self.names, theirs))
            for column, cells in part.project.metadata.items():
                own = {new: cells.get(old, "") for new, old in zip(self.names, theirs)}
                columns[column if columns.get(column, own) == own else f"{title} {column}"] = own
        return columns


def _rows(found: LandmarkSet, cells: list[str], title: str) -> list[int]:
    index, rows = ImageIndex(found.names), {name: row for row, name in enumerate(found.names)}
    for cell in cells:
        if index.for_specimen(cell) is None:
            raise InputError(f"{title} has no specimen {cell} with accepted landmarks.")
    return [rows[str(index.for_specimen(cell))] for cell in cells]


def _aligned(shapes: Floats, names: list[str], title: str) -> Floats:
    """The shapes moved and turned onto their mean, at their own sizes."""
    known: Array = np.all(np.isfinite(shapes), axis=2)
    for name, shape, own in zip(names, shapes, known):
        if own.sum() < 2 or not shape_size(shape[own]):
            raise InputError(f"{name} of {title} has no two landmarks that lie apart.")
    if not known.all(axis=1).any():
        raise InputError(f"Every specimen of {title} has missing landmarks, so it has no mean.")
    complete = shapes[known.all(axis=1)]
    mean = procrustes_mean(complete)
    aligned = []
    for shape, own in zip(shapes, known):
        motion = similarity(shape[own], mean[own])
        aligned.append(motion(shape) / motion.scale)
    return np.array(aligned)


def _centroid_size(shape: Floats) -> float:
    return float(np.sqrt(np.nansum((shape - np.nanmean(shape, axis=0)) ** 2)))


def _side_by_side(blocks: list[Floats]) -> Floats:
    gap = GAP * np.mean([np.nanmax(b[..., -1]) - np.nanmin(b[..., -1]) for b in blocks])
    edge = 0.0
    for block in blocks:
        block[..., -1] += edge - np.nanmin(block[..., -1])
        edge = np.nanmax(block[..., -1]) + gap
    return np.concatenate(blocks, axis=1)


def _prefixed(template: ProjectTemplate, title: str) -> ProjectTemplate:
    def ids(chain: Sequence[str]) -> list[str]:
        return [f"{title}/{each}" for each in chain]

    points = [
        point.replace(id=f"{title}/{point.id}", name=f"{title} {point.name or number}")
        for number, point in enumerate(template.points, start=1)
    ]
    return template.replace(
        points=points,
        paths=[*map(ids, template.paths)],
        regions=[each.replace(loops=[*map(ids, each.loops)]) for each in template.regions],
        pairs=[*map(ids, template.pairs)],
        edit_sets={},
    )
