"""How well two or more sets of annotations of the same images agree."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ...backend.analysis.checks import repeatability
from ...backend.analysis.scores import label_scores
from ...backend.errors import InputError
from ...backend.geometry.procrustes import centroid_sizes
from ...backend.geometry.raster import rasterise, region_areas
from ...backend.geometry.template import Template
from ...backend.types import Array, Floats, Progress
from ...figures.paper import save_figure
from ...figures.report.agreement import bland_altman, landmark_errors
from ...io.tables import write_table
from ..inputs import Spacing, as_spacings
from ..specimens import Arrays
from .report import check_unused

FILES = ("images.csv", "landmarks.csv", "summary.csv", "bland_altman.png", "landmark_errors.png")
DRAWING = 400
"""How many pixels across two outlines are drawn, to compare them as masks."""
Rows = list[dict[str, Any]]


def rater_agreement(
    *,
    masks: Mapping[str, Arrays] | None = None,
    landmarks: Mapping[str, Arrays] | None = None,
    template: Template | None = None,
    spacing: Spacing | Sequence[Spacing] = None,
    names: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> Agreement:
    """Compare raters, each with a mask or (p, 2) landmarks for the same images in the same order.

    With a `template` that has regions, landmarks get Dice and areas too.
    """
    given = landmarks if masks is None else masks
    if given is None or (masks is not None and landmarks is not None) or len(given) < 2:
        raise InputError("Give either masks or landmarks, from at least two raters.")
    counts = {len(own) for own in (*given.values(), *([] if names is None else [names]))}
    if len(counts) > 1 or not (count := counts.pop()):
        raise InputError("Every rater needs one annotation for each image.")
    names = [f"Image {index}" for index in range(count)] if names is None else names
    known = [own for own in as_spacings(spacing, count) if own is not None]
    pixels = np.array(known) if len(known) == count else np.ones((count, 2))
    marks = [[np.asarray(own[index]) for own in given.values()] for index in range(count)]
    for name, own in zip(names, marks):
        shapes = {mark.shape for mark in (*own, *(marks[0] if masks is None else ()))}
        if len(shapes) > 1 or own[0].ndim != 2 or (masks is None and own[0].shape[1] != 2):
            raise InputError(f"The annotations of {name} must be 2D and alike, not {[*shapes]}.")
    is_binary = masks is not None and all(
        np.ptp(mark[mark != 0]) == 0 and mark.max() in (1, 255)
        for own in marks
        for mark in own
        if mark.any()
    )
    rows, sizes = [], []
    for name, own, pixel in zip(names, marks, pixels):
        own = [(mark != 0).view(np.uint8) for mark in own] if is_binary else own
        sizes.append([_sizes(mark, pixel, masks is not None, template) for mark in own])
        for (one, first), (other, second) in combinations(zip(given, own), 2):
            head = {"specimen": name, "first": one, "second": other}
            if masks is None:
                rows += _between_landmarks(head, first * pixel, second * pixel, template)
            else:
                rows += _between_masks(head, first, second, pixel)
        if progress:
            progress(len(sizes), count)
    measures = dict.fromkeys(key for own in sizes for found in own for key in found)
    values = {
        m: np.array([[found.get(m, 0.0) for found in own] for own in sizes]) for m in measures
    }
    points = None if masks is not None else np.array(marks, float) * pixels[:, None, None]
    return Agreement([*given], "mm" if len(known) == count else "px", rows, values, points)


@dataclass(frozen=True, eq=False, repr=False)
class Agreement:
    """
    Attributes
    ----------
    images
        A row for each image, pair of raters and label: point error, Dice and surface distances.
    sizes
        The (images, raters) areas of each label, or else centroid sizes.
    points
        The (images, raters, p, 2) landmarks, in the `unit`.
    """

    raters: list[str]
    unit: str
    images: Rows
    sizes: dict[str, Floats]
    points: Floats | None
    notes: Sequence[str] = ()

    @cached_property
    def landmarks(self) -> Rows:
        """For each landmark, the distances between raters over all images and pairs."""
        known = [own[np.isfinite(own)] for own in self._distances.T]
        return [
            {"landmark": number, "count": len(own), "mean_error": own.mean()}
            | dict(zip(("median", "p95", "max"), np.percentile(own, [50, 95, 100])))
            for number, own in enumerate(known, start=1)
            if len(own)
        ]

    @cached_property
    def summary(self) -> dict[str, float]:
        """Means over the images, and repeatability."""
        found = {}
        for score in ("point_error", "dice", "surface_mean", "surface_95"):
            if values := [row[score] for row in self.images if np.isfinite(row.get(score, np.nan))]:
                found[f"mean {score}"] = float(np.mean(values))
        for measure, sizes in self._whole_sizes.items():
            found[f"{measure} ICC"] = repeatability.intraclass_correlation(sizes)
            coefficient = repeatability.repeatability_coefficient(sizes)
            found[f"{measure} repeatability coefficient"] = coefficient
        for (measure, first, second), pair in self._pairs.items():
            limits = repeatability.limits_of_agreement(pair[:, 1] - pair[:, 0])
            for name, value in zip(("bias", "lower limit", "upper limit"), limits):
                found[f"{measure} {name}, {second} less {first}"] = value
        if self.points is not None:
            whole = self.points[np.isfinite(self.points).all(axis=(1, 2, 3))]
            found["shape repeatability"] = repeatability.shape_repeatability(whole)
        return found

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the three tables and the plots."""
        check_unused(folder := Path(folder), FILES, overwrite)
        for name in FILES:
            (folder / name).unlink(missing_ok=True)
        summary = [{"measure": name, "value": value} for name, value in self.summary.items()]
        for name, rows in zip(FILES, (self.images, self.landmarks, summary)):
            if columns := [*dict.fromkeys(key for row in rows for key in row)]:
                cells = ([*map(row.get, columns), self.unit] for row in rows)
                write_table(folder / name, [*columns, "length_unit"], cells, digits=6)
        if pairs := {(self._titled(key[0]), *key[1:]): own for key, own in self._pairs.items()}:
            save_figure(bland_altman(pairs), folder / FILES[3])
        if self.landmarks:
            save_figure(landmark_errors(self._distances, self.unit), folder / FILES[4])

    def __repr__(self) -> str:
        count = len({row["specimen"] for row in self.images})
        lines = [f"{len(self.raters)} raters, {count} images, lengths in {self.unit}."]
        lines += [f"{name}: {value:.4g}" for name, value in self.summary.items()]
        if self.landmarks:
            worst = max(self.landmarks, key=lambda row: row["mean_error"])
            lines += [f"Raters differ most on landmark {worst['landmark']}."]
        return "\n".join([*lines, *self.notes])

    @cached_property
    def _distances(self) -> Floats:
        if self.points is None:
            return np.empty((0, 0))
        pairs = combinations(self.points.swapaxes(0, 1), 2)
        return np.vstack([np.linalg.norm(one - other, axis=2) for one, other in pairs])

    @property
    def _whole_sizes(self) -> dict[str, Floats]:
        whole = {name: own[np.isfinite(own).all(axis=1)] for name, own in self.sizes.items()}
        return {name: own for name, own in whole.items() if len(own)}

    @property
    def _pairs(self) -> dict[tuple[str, str, str], Floats]:
        return {
            (measure, self.raters[i], self.raters[j]): sizes[:, [i, j]]
            for measure, sizes in self._whole_sizes.items()
            for i, j in combinations(range(len(self.raters)), 2)
        }

    def _titled(self, measure: str) -> str:
        return f"{measure.replace('_', ' ')} ({self.unit}{'²' * measure.startswith('area')})"


def _sizes(
    mark: Array, pixel: Floats, is_mask: bool, template: Template | None
) -> dict[str, float]:
    if is_mask:
        labels, counts = np.unique(mark[mark != 0], return_counts=True)
        return {f"area_{k:.0f}": float(n * pixel.prod()) for k, n in zip(labels, counts)}
    if template and template.regions:
        return {f"area_{k}": a or math.nan for k, a in region_areas(template, mark * pixel).items()}
    return {"centroid_size": float(centroid_sizes(mark * pixel))}


def _between_masks(
    head: dict[str, Any], first: Array, second: Array, pixel: Floats
) -> Iterator[dict[str, Any]]:
    for label, scores in label_scores(first, second, pixel).items():
        areas = [np.count_nonzero(mask == label) * pixel.prod() for mask in (first, second)]
        shown = {key: getattr(scores, key) for key in ("dice", "surface_mean", "surface_95")}
        yield head | {"label": label, **shown, "first_area": areas[0], "second_area": areas[1]}


def _between_landmarks(
    head: dict[str, Any], first: Floats, second: Floats, template: Template | None
) -> Rows:
    distances = np.linalg.norm(first - second, axis=1)
    if not (known := np.isfinite(distances)).any():
        return [head]
    head = head | {"point_error": distances[known].mean()}
    whole = [r for r in (template.regions if template else ()) if known[np.hstack(r.loops)].all()]
    both = np.vstack([first[known], second[known]])
    if not (whole and (size := np.ptp(both, axis=0).max() / DRAWING)):
        return [head]
    drawn, corner = Template(len(first), regions=tuple(whole)), both.min(axis=0) - size
    masks = [rasterise(drawn, (own - corner) / size, (DRAWING + 3,) * 2) for own in (first, second)]
    return [*_between_masks(head, masks[0], masks[1], np.full(2, size))] or [head]
