"""Results as a Shapes layer."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from napari.layers import Layer, Shapes

from ...workflows.annotation import Annotation, Line, Painted, Placed
from ...workflows.drawings import as_line
from ...workflows.stack import Index
from ..annotations import shapes_in
from .view import COLOUR, VectorResult


class ShapesResult(VectorResult):
    kind = "Shapes"

    def _create(self, **common: Any) -> Layer:
        return Shapes(
            ndim=len(self.stack.shape),
            features={"label": np.empty(0, int)},
            feature_defaults={"label": self._label},
            edge_color=COLOUR,
            face_color="transparent",
            edge_width=0.6,
            opacity=1,
            **common,
        )

    def _contents(self) -> dict[Index, list[Line]]:
        lines = defaultdict(list)
        for kind, label, vertices in shapes_in(self.layer):
            line = as_line(kind, label, vertices[:, self.stack.plane])
            lines[self.stack.index_at(vertices[0])].append(line)
        return lines

    def _read(self, shown: Annotation | None, old: list[Line], new: list[Line]) -> Annotation:
        """Moved vertices stay landmarks. Once any are added or removed, only the area is known."""
        outlines = [[(line.label, len(line.points)) for line in lines] for lines in (old, new)]
        if not isinstance(shown, Placed) or outlines[0] != outlines[1]:
            return Painted.inside(new, self.stack.slice_shape)
        landmarks = shown.landmarks.copy()
        for (_, chain), before, after in zip(shown.chains, old, new):
            moved = (before.points != after.points).any(axis=1)
            landmarks[np.array(chain)[moved]] = after.points[moved]
        return replace(shown, landmarks=landmarks)

    def _replace(self, annotations: dict[Index, Annotation | None]) -> None:
        layer, stack = self.layer, self.stack
        layer.remove([i for i, v in enumerate(layer.data) if stack.index_at(v[0]) in annotations])
        lines = [(i, line) for i, found in annotations.items() if found for line in found.lines]
        if lines:
            layer.add(
                [stack.embed(index, line.points) for index, line in lines],
                shape_type=["polygon" if line.label else "path" for _, line in lines],
            )
            layer.features.loc[layer.nshapes - len(lines) :, "label"] = [
                line.label or 1 for _, line in lines
            ]
