"""Results as a Labels layer."""

from collections.abc import Iterable
from typing import Any
from zlib import crc32

import numpy as np
from napari.layers import Labels, Layer
from napari.utils.colormaps import CyclicLabelColormap

from ...backend.types import Array
from ...workflows.annotation import Annotation, Painted
from ...workflows.stack import Index
from .view import COLOUR, ResultLayer

OTHER_COLOURS = ("orchid", "orange", "dodgerblue", "lime", "hotpink", "khaki", "slateblue")


class LabelsResult(ResultLayer):
    kind = "Labels"

    def _create(self, **common: Any) -> Layer:
        self._blank = _digest(np.zeros(self.stack.slice_shape, np.uint8))
        colours = CyclicLabelColormap(["transparent", COLOUR, *OTHER_COLOURS])
        blank = np.zeros(self.stack.shape, np.min_scalar_type(self._label))
        layer = Labels(blank, opacity=0.4, colormap=colours, **common)
        layer.selected_label = self._label
        return layer

    def _edits(self, indices: Iterable[Index]) -> dict[Index, Annotation]:
        edits: dict[Index, Annotation] = {}
        if self.layer.data.shape != self.stack.shape:
            return edits
        for index in indices:
            mask = self.layer.data[self.stack.selector(index)]
            if (digest := _digest(mask)) != self._drawn.get(index, self._blank):
                self._drawn[index], edits[index] = digest, Painted(np.array(mask))
        return edits

    def _draw(self, annotations: dict[Index, Annotation | None]) -> None:
        if self.layer.data.shape != self.stack.shape:
            return
        for index, annotation in annotations.items():
            mask = annotation.mask if annotation else np.zeros(self.stack.slice_shape, np.uint8)
            if mask.max() > np.iinfo(self.layer.data.dtype).max:
                self.layer.data = self.layer.data.astype(np.min_scalar_type(mask.max()))
            self.layer.data[self.stack.selector(index)] = mask
            self._drawn[index] = _digest(mask)
        self.layer.refresh()


def _digest(mask: Array) -> int:
    """A checksum that does not depend on the mask's type."""
    pixels = np.flatnonzero(mask != 0)
    return crc32(np.r_[pixels, mask.flat[pixels].astype(np.intp)].tobytes())
