"""Fitting every image with a model that was trained without it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...backend.analysis.checks.opinions import Opinion, from_search, from_start, unsettled
from ...backend.analysis.checks.spread import as_complex, folds_of, poses
from ...backend.fitting.engine import Engine
from ...backend.fitting.placement import Search
from ...backend.geometry.missing import complete
from ...backend.geometry.template import Template
from ...backend.models.picture import Picture
from ...backend.types import Array, Floats, Indices
from ...io.scan import Slices
from ..inputs import as_image, as_spacing
from ..model import Model
from ..threads import Result, in_parallel
from ..training import train
from .cases import Entry

MOST_TRAINING = 80
Report = Callable[[float], object]


@dataclass(frozen=True, eq=False)
class CrossFitting:
    """`starts` are (n, p, 2) array indices, and the `trusted` ones teach the models."""

    entries: Sequence[Entry]
    template: Template
    starts: Floats
    trusted: Array
    groups: Indices

    def opinions(
        self, others: Sequence[Entry], report: Report
    ) -> tuple[list[Opinion], list[Opinion | None], Model]:
        """On the entries; on `others`, which have no start; and one of the models."""
        count, entries = len(self.entries), [*self.entries, *others]
        folds = folds_of(self.groups, 2 if count >= 140 else 3 if count >= 80 else 4)
        trained = 0.7 / (1 + count / 300)
        models = _all(lambda k: self._model(folds != k), range(folds.max() + 1), report, 0, trained)
        search = self._search(models[0])

        def scene(row: int) -> tuple[Engine, Picture]:
            pixel = np.array(entries[row].spacing or (1.0, 1.0))
            engine = models[folds[row] if row < count else 0].engine
            return engine, Picture(image_of(entries[row]), pixel)

        def refined(row: int) -> Opinion:
            engine, picture = scene(row)
            start = complete(self.starts[row] * picture.spacing, engine.mesh.landmarks)
            return from_start(engine, picture, engine.mesh_through(start))

        def searched(row: int) -> Opinion | None:
            return from_search(*scene(row), search, as_spacing(entries[row].spacing))

        found = _all(refined, range(count), report, trained, 0.85)
        again = unsettled(found)
        rivals = _all(searched, [*again, *range(count, len(entries))], report, 0.85, 1)
        for row, rival in zip(again, rivals):
            if rival and rival.beats(found[row]):
                found[row] = rival
        return found, rivals[len(again) :], models[0]

    def _model(self, allowed: Array) -> Model:
        rows = np.flatnonzero(allowed & self.trusted if (allowed & self.trusted).any() else allowed)
        rows = rows[np.unique(np.linspace(0, len(rows) - 1, MOST_TRAINING).round().astype(int))]
        chosen = [self.entries[row] for row in rows]
        return train(
            Slices(lambda index: image_of(chosen[index]), range(len(chosen))),
            landmarks=self.starts[rows],
            template=self.template,
            spacing=[entry.spacing for entry in chosen],
            names=[entry.name for entry in chosen],
        )

    def _search(self, model: Model) -> Search:
        """Every angle is tried if the set's specimens lie every way."""
        shapes = as_complex(self.starts[self.trusted])
        mean = as_complex(model.mean_shape)
        filled = np.nan_to_num(shapes - np.nanmean(shapes, axis=1, keepdims=True))
        degrees = np.abs(np.angle(poses(filled, mean), deg=True))
        return Search(degrees=180 if (degrees > 30).sum() > 0.1 * len(degrees) else 30)


def _all(
    work: Callable[[int], Result], rows: Sequence[int], report: Report, begin: float, end: float
) -> list[Result]:
    results = []
    for result in in_parallel(work, rows):
        results.append(result)
        report(begin + (end - begin) * len(results) / len(rows))
    return results


def image_of(entry: Entry) -> Array:
    assert entry.read_image
    return np.asarray(as_image(entry.read_image(), entry.name))
