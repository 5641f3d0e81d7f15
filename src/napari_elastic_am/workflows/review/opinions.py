"""Fitting every image with a model that was trained without it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...backend.analysis.checks.opinions import Opinion, second_opinion
from ...backend.analysis.checks.spread import as_complex, folds_of, poses
from ...backend.fitting.placement import Search
from ...backend.geometry.missing import complete
from ...backend.geometry.template import Template
from ...backend.models.picture import Picture
from ...backend.types import Array, Floats, Indices
from ...io.scan import Slices
from ..inputs import as_image, as_spacing
from ..model import Model
from ..threads import in_parallel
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

    def opinions(self, others: Sequence[Entry], report: Report) -> tuple[list[Opinion], Model]:
        """On each entry, then on `others`, which have no start; and one of the models."""
        count = len(self.entries)
        folds = folds_of(self.groups, 2 if count >= 140 else 3 if count >= 80 else 4)
        models: list[Model] = []
        training = 0.8 / (1 + count / 300)
        for model in in_parallel(lambda fold: self._model(folds != fold), range(folds.max() + 1)):
            models.append(model)
            report(training * len(models) / (folds.max() + 1))
        search = self._search(models[0])

        def opinion(row: int) -> Opinion:
            entry = self.entries[row] if row < count else others[row - count]
            engine = models[folds[row] if row < count else 0].engine
            pixel = np.array(entry.spacing or (1.0, 1.0))
            start = (
                complete(self.starts[row] * pixel, engine.mesh.landmarks) if row < count else None
            )
            picture = Picture(image_of(entry), pixel)
            return second_opinion(engine, picture, start, search, as_spacing(entry.spacing))

        found = []
        for one in in_parallel(opinion, range(count + len(others))):
            found.append(one)
            report(training + (1 - training) * len(found) / (count + len(others)))
        return found, models[0]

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


def image_of(entry: Entry) -> Array:
    assert entry.read_image
    return np.asarray(as_image(entry.read_image(), entry.name))
