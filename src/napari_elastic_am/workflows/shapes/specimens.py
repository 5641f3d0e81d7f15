"""The sample: shapes in physical units, with all that is known about them."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from ...backend.analysis.statistics.design import codes
from ...backend.errors import InputError
from ...backend.geometry.missing import complete_all
from ...backend.geometry.procrustes import centroid_sizes
from ...backend.geometry.template import Region, Template
from ...backend.types import Array, Floats, Indices
from ...io.formats.assembly import some
from ...io.landmarks import describe
from ...io.scan import Position
from ...io.sheets import plain_title
from ...io.subjects import TITLES, subject_in_name
from ...project import Group, Project
from .columns import Column, Columns

Missing = Literal["refuse", "estimate", "omit"]
Selection = Mapping[str, str | Collection[str]]
"""For some columns, the values or wildcard patterns of the specimens that are meant."""
Points = str | Sequence[int]
"""A point set's name, numbers from 1 as text such as `1-5,8`, or indices from 0."""


class Photo(NamedTuple):
    """A specimen's image, its landmarks as array indices, and the pixel size if it is known."""

    pixels: Array
    landmarks: Floats
    spacing: Floats | None


class Specimen(NamedTuple):
    name: str
    position: Position = (None, None)
    subject: str = ""
    is_unchecked: bool = False
    photo: Callable[[], Photo] | None = None


@dataclass(frozen=True, eq=False)
class Specimens:
    """n rows, with their (n, p, d) `shapes` in `unit`."""

    origin: str
    rows: Sequence[Specimen]
    shapes: Floats
    unit: str
    template: Template
    columns: Columns = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    landmark_names: Sequence[str] = ()
    secondary: Collection[int] = ()
    pairs: Sequence[Sequence[int]] = ()
    point_sets: Mapping[str, Sequence[int]] = field(default_factory=dict)
    groups: Sequence[Group] = ()
    project: Project | None = None
    template_name: str | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def names(self) -> list[str]:
        """A different one for each row, so with its slice and frame."""
        return [describe(row.name, row.position) for row in self.rows]

    @cached_property
    def subjects(self) -> Indices:
        return codes(np.array([row.subject for row in self.rows]))

    @cached_property
    def rows_called(self) -> dict[str, list[int]]:
        """The rows that a name stands for. A stack's name stands for all its slices."""
        found: dict[str, list[int]] = {}
        for at, (row, name) in enumerate(zip(self.rows, self.names)):
            for key in {row.name, name}:
                found.setdefault(key, []).append(at)
        return found

    def named(self, rows: Array) -> str:
        """The first few of the rows that a mask or a list of indices gives."""
        return some([self.names[row] for row in np.arange(len(self))[rows]])

    def table(self, columns: Mapping[str, Array]) -> list[dict[str, object]]:
        """A row for each specimen: its name, these cells, and any slice and frame."""
        cells = {"specimen": [row.name for row in self.rows]}
        cells |= {title: column.tolist() for title, column in columns.items()}
        for axis, places in zip(("slice", "frame"), zip(*(row.position for row in self.rows))):
            cells |= {axis: list(places)} if set(places) != {None} else {}
        return [dict(zip(cells, row)) for row in zip(*cells.values())]

    def title(self, given: str) -> str:
        """A column's title as the table spells it."""
        alike = [title for title in self.columns if plain_title(title) == plain_title(given)]
        if given in self.columns or len(alike) == 1:
            return given if given in self.columns else alike[0]
        known = f"Choose from {', '.join(self.columns)}" if self.columns else "Add a specimen sheet"
        raise InputError(f"The specimens have no column called {given}. {known}.")

    def column(self, given: str) -> Column:
        if given == "specimen" and given not in self.columns:
            return Column(np.array([row.name for row in self.rows], object))
        return self.columns[self.title(given)]

    def noting(self, *notes: str) -> Specimens:
        return replace(self, notes=(*self.notes, *notes))

    def take(self, rows: Array) -> Specimens:
        """The rows of a mask or a list of indices."""
        rows = np.arange(len(self))[rows]
        columns = {title: column.take(rows) for title, column in self.columns.items()}
        kept = [self.rows[row] for row in rows]
        return replace(self, rows=kept, shapes=self.shapes[rows], columns=columns)

    def without(self, unwanted: Array, reason: str) -> Specimens:
        if not unwanted.any():
            return self
        if unwanted.all():
            raise InputError(f"Every specimen of {self.origin} is left out, {reason}.")
        note = f"Left out, {reason} ({unwanted.sum()}): {self.named(unwanted)}."
        return self.take(~unwanted).noting(note)

    def matching(self, selection: Selection) -> Array:
        """Which rows have one of the values in each of the columns. `*` is any value."""
        chosen = np.ones(len(self), bool)
        for title, wanted in selection.items():
            cells, values = self.column(title).cells, set[str]()
            distinct = set(cells) - {""}
            for each in [wanted] if isinstance(wanted, str) else map(str, wanted):
                found = {each} & distinct or {c for c in distinct if fnmatchcase(c, each)}
                if not found:
                    raise InputError(
                        f"The group {each} is empty: {title} has only {some(sorted(distinct))}."
                    )
                values |= found
            chosen &= np.array([cell in values for cell in cells])
        if not chosen.any():
            raise InputError(f"No specimen has those values of {' and '.join(selection)} at once.")
        return chosen

    def with_subjects(self, subject: str | None) -> Specimens:
        """Subjects from a column, or else from names. With `none`, every row is its own."""
        titled = (
            title
            for title, column in self.columns.items()
            if TITLES.get(plain_title(title)) == "subject"
            if plain_title(title) != "patient" or len(set(column.cells)) > 2  # or it is yes and no
        )
        if subject == "none":
            subjects, source = self.names, ""
        elif title := subject or next(titled, None):
            cells, source = self.column(title).cells, f"the column {title}"
            if (blank := cells == "").any():
                raise InputError(f"The column {title} gives no subject for {self.named(blank)}.")
            spellings: dict[str, str] = {}
            subjects = [spellings.setdefault(cell.casefold(), cell) for cell in cells]
        else:
            subjects, source = [subject_in_name(row.name) for row in self.rows], "their names"
        found = replace(self, rows=[r._replace(subject=s) for r, s in zip(self.rows, subjects)])
        if (count := len(set(subjects))) < len(self):
            return found.noting(
                f"By {source}, the {len(self)} specimens are of {count} subject"
                f"{'s' * (count > 1)}. Tests and folds keep each subject together."
            )
        if subject is None and any(row.name.endswith("#2") for row in self.rows):
            return found.noting(
                "Some specimens share a name or an image, and count as independent. "
                "If they are not, choose a subject column."
            )
        return found

    def indices(self, points: Points) -> Indices:
        count = self.template.count
        if isinstance(points, str) and points in self.point_sets:
            points = self.point_sets[points]
        elif isinstance(points, str):
            points = parse_numbers(points, count, "landmarks")
        chosen = np.unique(np.asarray(points, np.intp))
        if len(chosen) < 3 or chosen[0] < 0 or chosen[-1] >= count:
            raise InputError(f"A shape needs 3 or more of the {count} landmarks.")
        return chosen

    def of_points(self, points: Points) -> Specimens:
        """Some of the landmarks, with the lines that lie wholly among them."""
        kept = self.indices(points)
        places = {old: new for new, old in enumerate(kept.tolist())}

        def within(chains: Sequence[Sequence[int]]) -> tuple[tuple[int, ...], ...]:
            return tuple(tuple(places[i] for i in c) for c in chains if set(c) <= places.keys())

        def cut(photo: Callable[[], Photo]) -> Callable[[], Photo]:
            return lambda: (whole := photo())._replace(landmarks=whole.landmarks[kept])

        old = self.template
        regions = [Region(r.label, loops) for r in old.regions if (loops := within(r.loops))]
        broken = [pair for c in old.chains if not within([c]) for pair in pairwise(c)]
        return replace(
            self,
            rows=[row._replace(photo=row.photo and cut(row.photo)) for row in self.rows],
            shapes=self.shapes[:, kept],
            template=Template(len(kept), within([*old.paths, *broken]), tuple(regions)),
            landmark_names=[n for at, n in enumerate(self.landmark_names) if at in places],
            secondary=[places[index] for index in self.secondary if index in places],
            pairs=within(self.pairs),
            point_sets={},
            template_name=None,
        )

    def completed(self, missing: Missing) -> Specimens:
        """Specimens that each have every landmark, and a size."""
        gaps = np.asarray(~np.isfinite(self.shapes).all(axis=2))
        lacking, found = np.asarray(gaps.any(axis=1)), self
        if lacking.any() and missing == "omit":
            return self.without(lacking, "with missing landmarks").completed(missing)
        if lacking.any() and missing == "refuse":
            raise InputError(
                f"{self.origin}: landmarks are missing from {self.named(lacking)}, first landmark "
                f"{gaps[lacking][0].argmax() + 1}. Set missing to estimate or omit."
            )
        if (few := (~gaps).sum(axis=1) < 3).any():
            raise InputError(f"{self.named(few)}: fewer than 3 landmarks are there to go by.")
        shapes = np.where(gaps[..., None], np.nan, self.shapes) if lacking.any() else self.shapes
        filled = np.where(gaps[..., None], np.nanmean(shapes, axis=1, keepdims=True), shapes)
        if (flat := centroid_sizes(filled) <= 1e-10 * np.abs(filled).max(axis=(1, 2))).any():
            raise InputError(f"{self.origin}: {self.named(flat)}: all landmarks are in one place.")
        if gaps.all(axis=0).any():
            raise InputError(f"Landmark {gaps.all(axis=0).argmax() + 1} is missing throughout.")
        if lacking.any():
            found = replace(self, shapes=complete_all(shapes)).noting(
                f"Missing landmarks ({gaps.sum()}) were estimated by thin-plate spline in "
                f"{self.named(lacking)}."
            )
        return found

    def check_alike(self, other: Specimens) -> None:
        ours, theirs = self.shapes.shape[1:], other.shapes.shape[1:]
        named = all(each.landmark_names for each in (self, other))
        if ours != theirs or (named and list(self.landmark_names) != list(other.landmark_names)):
            how = "other names" if ours == theirs else "{} in {}D, not {} in {}D"
            raise InputError(
                f"{other.origin} has the landmarks of another template than {self.origin}: "
                f"{how.format(*theirs, *ours)}."
            )
        if self.unit != other.unit:
            raise InputError(
                f"Sizes cannot be compared: {self.origin} is in {self.unit or 'an unnamed unit'}, "
                f"but {other.origin} is in {other.unit or 'an unnamed unit'}."
            )

    def joined(self, other: Specimens) -> Specimens:
        """These and then the others, with a column `source`."""
        added = other.rows
        if self.rows_called.keys() & other.rows_called.keys():
            added = [row._replace(name=f"{other.origin}/{row.name}") for row in added]

        def cells(part: Specimens, title: str) -> list[str]:
            if title in part.columns:
                return list(part.columns[title].cells)
            return [part.origin if title == "source" else ""] * len(part)

        titles = dict.fromkeys([*self.columns, *other.columns, "source"])
        return replace(
            self,
            rows=[*self.rows, *added],
            shapes=np.concatenate([self.shapes, other.shapes]),
            columns={t: Column.of(t, cells(self, t) + cells(other, t)) for t in titles},
            notes=(*self.notes, *other.notes),
        )


def parse_numbers(text: str, count: int, what: str) -> list[int]:
    """Indices from 0 for text such as `1-5,8`."""
    numbers: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", part)
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]) <= count:
            raise InputError(f"Give {what} from 1 to {count}, as in 1-3,5, and not {text}.")
        numbers += range(int(match[1]) - 1, int(match[2] or match[1]))
    return numbers
