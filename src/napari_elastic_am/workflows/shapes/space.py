"""Aligned specimens and their principal components."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np

from ...backend.analysis.statistics.alignment import (
    Part,
    Procrustes,
    fit_better_mirrored,
    superimpose,
)
from ...backend.analysis.statistics.covariation import slopes
from ...backend.analysis.statistics.design import deviations, means
from ...backend.analysis.statistics.permutations import Permutations
from ...backend.analysis.statistics.semilandmarks import Criterion, bending_energies
from ...backend.errors import InputError
from ...backend.geometry.procrustes import centroid_sizes
from ...backend.geometry.template import Template
from ...backend.models.pca import principal_components
from ...backend.types import Array, Floats, Progress
from ...io.formats import LandmarkSet
from .columns import Column, from_mapping, from_sheet
from .groups import By, grouping
from .landmarks import Rows, partners_of, sliders_from
from .result import Result
from .sources import Location, Source, read_specimens
from .specimens import Missing, Points, Selection, Specimen, Specimens

Sheets = Location | Sequence[Location] | Mapping[str, Any] | None
MOST_ROUNDS = 100


class Space:
    """Align specimens and find their principal components.

    Parameters
    ----------
    source
        A landmark file or a folder of them, a project, the output folder of `elastic-am fit`, a
        `LandmarkSet`, or (n, p, 2 or 3) points in array order. Rejected and failed specimens are
        left out, and `notes` says so.
    specimens
        CSV or Excel sheets that describe the specimens, or a mapping or data frame of columns.
    subject
        The column that says whose each specimen is. By default it is the column `subject`, or
        else the stack or `sub-*` folder. `"none"` makes every specimen independent.
    template
        How the landmarks are joined, as for `train`. For a project, the name of its template.
    images
        The folder with the images of a landmark file or a batch.
    names
        The specimens' names, for arrays.
    only
        Keep the specimens with these values, as in `{"site": ["a", "b*"]}`.
    points
        Keep these landmarks.
    missing
        Whether specimens with missing landmarks are refused, completed or left out.
    average
        Replace the specimens of each subject by their mean.
    scale, rotate, translate, reflect
        What alignment may do.
    slide, sliders, rounds
        Slide semilandmarks by least `"bending"` energy or Procrustes `"distance"`. `sliders` are
        rows of before, sliding and after, or a table of them. By default they are the template's.
    pairs, part
        Mirror-image landmarks, and which part of the variation to keep.
    remove_allometry
        Take out what size predicts. With a column's name, by the slope within its groups.
    permutations, seed
        For every test.

    Attributes
    ----------
    sizes, aligned, coordinates, scores
        For each specimen: its centroid size, its (p, d) aligned landmarks, its (p * d) tangent
        coordinates and its principal component scores.
    is_base
        Which specimens the mean and the components were learned from.
    """

    def __init__(
        self,
        source: Source,
        specimens: Sheets = None,
        *,
        subject: str | None = None,
        template: Template | Location | None = None,
        images: Location | None = None,
        names: Sequence[str] | None = None,
        only: Selection | None = None,
        points: Points | None = None,
        missing: Missing = "refuse",
        average: bool = False,
        scale: bool = True,
        rotate: bool = True,
        translate: bool = True,
        reflect: bool = False,
        slide: Criterion | None = None,
        sliders: Rows | None = None,
        rounds: int = 5,
        pairs: Rows | None = None,
        part: Part = "whole",
        remove_allometry: bool | str = False,
        permutations: int = 999,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> None:
        for value, kind in (missing, Missing), (slide or "bending", Criterion), (part, Part):
            if value not in get_args(kind):
                raise InputError(f"Choose from {', '.join(get_args(kind))}, and not {value}.")
        if not 1 <= rounds <= MOST_ROUNDS:
            raise InputError(f"Semilandmarks slide for 1 to {MOST_ROUNDS} rounds, not {rounds}.")
        self.permutations, self._allometry = Permutations(permutations, seed), remove_allometry
        self._points, self._missing, self._subject = points, missing, subject
        self._average, self._sheets = average, [] if hasattr(specimens, "items") else specimens
        found = read_specimens(
            source, template=template, images=images, names=names, progress=progress
        )
        found = self._prepared(_described(found, specimens), only)
        self.partners = partners_of(found, pairs)
        if part != "whole" and self.partners is None:
            raise InputError(f"The {part} part needs pairs of mirror-image landmarks.")
        self.method = Procrustes(
            scale,
            rotate,
            translate,
            reflect,
            sliders_from(found, sliders) if slide or sliders is not None else None,
            slide or "bending",
            rounds,
            None if part == "whole" else self.partners,
            part,
        )
        self._learn(_averaged(found, self.method) if average else found)

    def __len__(self) -> int:
        return len(self.specimens)

    def __repr__(self) -> str:
        return f"ShapeSpace({self.summary})"

    @property
    def names(self) -> list[str]:
        return self.specimens.names

    @property
    def template(self) -> Template:
        return self.specimens.template

    @property
    def mean(self) -> Floats:
        return self.frame.mean

    @property
    def percents(self) -> Floats:
        """Each component's share of the variance."""
        return 100 * self.components.variances / self.components.total

    @property
    def bending_energies(self) -> Floats:
        return bending_energies(self.aligned, self.mean)

    @property
    def unchecked(self) -> int:
        """How many specimens are fits or proposals that nobody has accepted."""
        return sum(row.is_unchecked for row in self.specimens.rows)

    @property
    def summary(self) -> str:
        count, points, dimensions = self.aligned.shape
        unchecked = f", {self.unchecked} of them unchecked" if self.unchecked else ""
        return f"{count} specimens{unchecked}, {points} landmarks in {dimensions}D"

    def shape_at(self, scores: Sequence[float] | Floats = ()) -> Floats:
        """The (p, d) shape with these scores. Those left off at the end are 0."""
        return self.shapes_of(self.coordinates_at(scores))

    def coordinates_at(self, scores: Sequence[float] | Floats) -> Floats:
        values, most = np.asarray(scores, float), len(self.components.axes)
        if values.ndim != 1 or len(values) > most or not np.isfinite(values).all():
            raise InputError(f"The scores must be a list of up to {most} numbers.")
        return self.components.synthesise(values)

    def shapes_of(self, coordinates: Floats) -> Floats:
        """The (..., p, d) shapes with these coordinates."""
        offsets = coordinates.reshape(*coordinates.shape[:-1], *self.mean.shape)
        if not self.method.is_full:
            return self.mean + offsets
        squares = np.square(offsets).sum(axis=(-2, -1), keepdims=True)
        return np.sqrt(np.maximum(1 - squares, 0)) * self.mean + offsets

    def row(self, specimen: str) -> int:
        if len(rows := self.specimens.rows_called.get(specimen, [])) != 1:
            raise InputError(f"No one specimen is called {specimen}. One is {self.names[0]}.")
        return rows[0]

    def select(self, only: Selection) -> Self:
        """The specimens with these values, aligned anew."""
        return copy(self)._learn(self.specimens.take(self.specimens.matching(only)))

    def based_on(self, base: Selection | Array) -> Self:
        """All specimens, on the mean and components of those with these values or in this mask."""
        is_base = self.specimens.matching(base) if isinstance(base, Mapping) else base
        return copy(self)._learn(self.specimens, is_base)

    def including(self, source: Source, specimens: Sheets = None, **options: Any) -> Self:
        """With further specimens, which change neither the mean nor the components.

        `options` are `template`, `images` and `names`, for the new source. Without `specimens`, the
        sample's own sheets describe those that they name.
        """
        others = _described(read_specimens(source, **options), specimens)
        if specimens is None:
            with suppress(InputError):  # The sheets need not know them.
                others = _described(others, self._sheets)
        others = self._prepared(others, None)
        self.specimens.check_alike(others)
        others = _averaged(others, self.method) if self._average else others
        is_base = np.append(self.is_base, np.zeros(len(others), bool))
        return copy(self)._learn(self.specimens.joined(others), is_base)

    def landmark_set(self) -> LandmarkSet:
        """The aligned landmarks, for `write_landmarks`."""
        rows, columns = self.specimens.rows, self.specimens.columns
        return LandmarkSet(
            [row.name for row in rows],
            self.aligned,
            positions=[row.position for row in rows],
            landmark_names=self.specimens.landmark_names,
            metadata={title: list(column.cells) for title, column in columns.items()}
            | {"centroid_size": [f"{size:.10g}" for size in self.sizes]},
        )

    def result(self, name: str, method: str, **settings: object) -> Result:
        """An empty result that states how these coordinates came about."""
        steps, found = self.method, self.specimens
        removed = {"position": steps.translate, "size": steps.scale, "rotation": steps.rotate}
        words = [word for word, on in (removed | {"reflection": steps.reflect}).items() if on]
        stated: dict[str, object] = {
            "source": found.origin,
            "sample": self.summary,
            "subjects": int(found.subjects.max()) + 1,
            "unit of centroid size": found.unit or "not named",
            "alignment": f"generalised Procrustes, removing {', '.join(words) or 'nothing'}",
            "coordinates": "tangent space at the mean" if steps.is_full else "residuals",
            "part of the variation": steps.part,
            "allometry removed": self._allometry or "no",
            "permutations": self.permutations.count,
            "seed": self.permutations.seed,
        }
        if steps.sliders is not None:
            stated["sliding"] = (
                f"{len(steps.sliders)} semilandmarks along tangents, by least {steps.criterion}, "
                f"{steps.rounds} rounds"
            )
        return Result(name, [method], stated | settings, list(self.notes))

    def tests(self, progress: Progress | None) -> Permutations:
        return replace(self.permutations, progress=progress)

    def _prepared(self, found: Specimens, only: Selection | None) -> Specimens:
        if only:
            found = found.without(~found.matching(only), f"by {' and '.join(only)}")
        if self._points is not None:
            found = found.of_points(self._points)
        return found.completed(self._missing).with_subjects(self._subject)

    def _learn(self, specimens: Specimens, is_base: Array | None = None) -> Self:
        self.specimens, shapes = specimens, specimens.shapes
        self.is_base = base = np.ones(len(shapes), bool) if is_base is None else is_base
        if base.sum() < 2:
            raise InputError(f"A shape space needs 2 or more specimens, not {base.sum()}.")
        self.frame, aligned = superimpose(shapes[base], self.method)
        self.aligned = aligned if base.all() else self.frame.aligned(shapes)
        self.sizes = centroid_sizes(shapes)
        self.coordinates = self.frame.coordinates(self.aligned)
        if self._allometry:
            self.coordinates = self.coordinates - self._allometric_part(self._allometry)
            self.aligned = self.shapes_of(self.coordinates)
        components = principal_components(self.coordinates[base])
        if components.total < 1e-24 * np.square(self.mean).sum():
            raise InputError(f"The specimens of {specimens.origin} all have the same shape.")
        axes = components.axes
        signs = np.sign(axes[range(len(axes)), np.abs(axes).round(9).argmax(axis=1)])
        self.components = replace(components, axes=axes * signs[:, None])
        self.scores = self.components.project(self.coordinates)
        self.notes = list(specimens.notes)
        if self.unchecked:
            self.notes.append(f"{self.unchecked} of the {len(self)} specimens are unchecked.")
        if not base.all():
            self.notes.append(f"The mean and components are those of {base.sum()} base specimens.")
        if not self.method.reflect and len(odd := fit_better_mirrored(shapes, self.mean)):
            self.notes.append(
                f"These fit far better as mirror images ({len(odd)}): {specimens.named(odd)}. "
                "Check their landmarks, or allow reflection."
            )
        return self

    def _allometric_part(self, within: By | bool) -> Floats:
        logs, base = np.log(self.sizes), self.is_base
        groups = np.zeros(base.sum(), np.intp)
        if not isinstance(within, bool):
            groups = grouping(self.specimens.take(base), within).labels
        offsets = deviations(logs[base], groups)
        if offsets.std() < 1e-6:
            raise InputError("The specimens all have one size, so there is no allometry to remove.")
        return np.outer(logs - logs[base].mean(), slopes(self.coordinates[base], offsets))


def _described(found: Specimens, sheets: Sheets) -> Specimens:
    if sheets is None:
        return found
    if hasattr(sheets, "items"):
        names = [row.name for row in found.rows]
        return replace(found, columns=found.columns | from_mapping(sheets, names))  # type: ignore[arg-type]
    for path in [sheets] if isinstance(sheets, str | PathLike) else sheets:
        columns, notes = from_sheet(Path(path), [(row.name, row.position) for row in found.rows])
        found = replace(found, columns=found.columns | columns).noting(*notes)
    return found


def _averaged(found: Specimens, method: Procrustes) -> Specimens:
    """A row for each subject. A column of text is blank where a subject's rows disagree."""
    subjects, sizes = found.subjects, centroid_sizes(found.shapes)
    shapes = means(superimpose(found.shapes, replace(method, sliders=None))[1], subjects)
    if method.scale:
        shapes *= (means(sizes, subjects) / centroid_sizes(shapes))[:, None, None]
    firsts, columns = np.unique(subjects, return_index=True)[1], {}
    for title, column in found.columns.items():
        varies = np.bincount(subjects, column.cells != column.cells[firsts[subjects]]) > 0
        columns[title] = column.take(np.where(varies, -1, firsts))
        if varies.any() and column.numbers is not None:
            columns[title] = Column.of(title, means(column.numbers, subjects))
    unchecked = np.bincount(subjects, [row.is_unchecked for row in found.rows]) > 0
    names = [found.rows[first].subject for first in firsts]
    rows = [Specimen(name, (None, None), name, own) for name, own in zip(names, unchecked.tolist())]
    found = replace(found, rows=rows, shapes=shapes, columns=columns, groups=())
    return found.noting("Each subject's specimens were averaged.")
