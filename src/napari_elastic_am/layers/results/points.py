"""Results as a Points layer."""

from collections import defaultdict
from typing import Any

import numpy as np
from napari.layers import Layer, Points

from ...backend.types import Floats
from ...workflows.annotation import Annotation, Line, Painted, Placed
from ...workflows.stack import Index
from .view import COLOUR, VectorResult


class PointsResult(VectorResult):
    """The feature `landmark` numbers the points from 1, so deleting one does not shift the rest."""

    kind = "Points"
    slices_per_frame = None

    def _create(self, **common: Any) -> Layer:
        return Points(
            ndim=len(self.stack.shape),
            features={"landmark": np.empty(0, int)},
            feature_defaults={"landmark": 0},
            size=max(self.stack.slice_shape) / 120,
            face_color=COLOUR,
            border_width=0,
            **common,
        )

    def _rows(self) -> dict[Index, list[int]]:
        rows = defaultdict(list)
        for row, index in enumerate(
            self.layer.data[:, self.stack.axes].round().astype(int).tolist()
        ):
            rows[tuple(index)].append(row)
        return rows

    def _contents(self) -> dict[Index, list[Line]]:
        numbered = np.c_[self.layer.data[:, self.stack.plane], self.layer.features["landmark"]]
        return {index: [Line(0, numbered[rows])] for index, rows in self._rows().items()}

    def _read(self, shown: Annotation | None, old: list[Line], new: list[Line]) -> Annotation:
        """A new point takes the place of the first landmark that is missing."""
        fits = (result.fit for result in self.segmentation.results.values() if result.fit)
        known = shown if isinstance(shown, Placed) else next(fits, None)
        if known is None or not new:
            return Painted.inside([], self.stack.slice_shape)
        landmarks: Floats = np.full((known.template.count, 2), np.nan)
        unnumbered = []
        for *point, number in new[0].points:
            if 1 <= number <= len(landmarks) and np.isnan(landmarks[int(number) - 1, 0]):
                landmarks[int(number) - 1] = point
            else:
                unnumbered.append(point)
        for missing, point in zip(np.flatnonzero(np.isnan(landmarks[:, 0])), unnumbered):
            landmarks[missing] = point
        owned = zip(known.template.regions, known.template.own_landmarks)
        absent = frozenset(region.label for region, own in owned if np.isnan(landmarks[own]).all())
        return Placed(known.template, landmarks, self.stack.slice_shape, absent)

    def _replace(self, annotations: dict[Index, Annotation | None]) -> None:
        kept = [r for index, rows in self._rows().items() if index not in annotations for r in rows]
        points, numbers = [self.layer.data[kept]], [self.layer.features["landmark"].values[kept]]
        for index, found in annotations.items():
            if isinstance(found, Placed):
                points.append(self.stack.embed(index, found.landmarks[found.present]))
                numbers.append(np.flatnonzero(found.present) + 1)
        self.layer.selected_data = set()
        self.layer.data = np.vstack(points)
        self.layer.features = {"landmark": np.concatenate(numbers)}
        self.layer.feature_defaults = {"landmark": 0}
