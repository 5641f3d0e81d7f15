"""What every result layer does: draw stale slices, and notice edits."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np
from napari.layers import Image, Layer

from ...workflows.annotation import Annotation, Line
from ...workflows.segmentation import Segmentation
from ...workflows.stack import Index
from ..frames import placement

COLOUR = "#2fd6c3"


class ResultLayer(ABC):
    """A view of a segmentation. It remembers what it drew, to tell what the user changed."""

    kind: ClassVar[str]
    slices_per_frame: ClassVar[int | None] = 100
    draws_during_jobs = True

    def __init__(self, segmentation: Segmentation, image: Image, label: int) -> None:
        """What the user draws in the layer has this `label` until they choose another."""
        self._label = label
        self.segmentation, self.image, self.stack = segmentation, image, segmentation.stack
        self.stale = set(segmentation.results)
        self._drawn: dict[Index, Any] = {}
        self.layer = self._create(name=f"{image.name} {self.kind.lower()}", **placement(image))
        segmentation.changed.connect(self._on_changed)

    def collect(self, indices: Iterable[Index]) -> None:
        """Pass on the user's edits: at least those on these slices."""
        edits = self._edits(indices)
        self.stale -= edits.keys()
        self.segmentation.correct(edits, origin=self)

    def draw(self, limit: int | None = None) -> None:
        """Bring stale slices up to date, sparing any that the user has just edited."""
        indices = sorted(self.stale)[:limit]
        if indices:
            self.collect(indices)
            indices = [index for index in indices if index in self.stale]
            self.stale -= set(indices)
            self._draw({index: self.segmentation[index].annotation for index in indices})

    def _on_changed(self, indices: list[Index], origin: object) -> None:
        if origin is not self:
            self.stale.update(indices)

    @abstractmethod
    def _create(self, **common: Any) -> Layer: ...

    @abstractmethod
    def _edits(self, indices: Iterable[Index]) -> dict[Index, Annotation]: ...

    @abstractmethod
    def _draw(self, annotations: dict[Index, Annotation | None]) -> None: ...


class VectorResult(ResultLayer):
    """Shapes and Points announce their edits, so they are compared only after one."""

    draws_during_jobs = False  # napari rebuilds the whole layer for any change

    def __init__(self, segmentation: Segmentation, image: Image, label: int) -> None:
        super().__init__(segmentation, image, label)
        self._shown: dict[Index, Annotation | None] = {}
        self._touched, self._count = False, 0
        self.layer.events.data.connect(self._on_data)

    def draw(self, limit: int | None = None) -> None:
        self._touched |= bool(self.stale)  # a script's edit in place must not be overwritten
        super().draw(limit)

    def _on_data(self) -> None:
        self._touched = True

    def _edits(self, indices: Iterable[Index]) -> dict[Index, Annotation]:
        if not self._touched and len(self.layer.data) == self._count:  # pasting fires no event
            return {}
        self._touched, self._count = False, len(self.layer.data)
        before, self._drawn = self._drawn, self._contents()
        edits = {}
        for index in before.keys() | self._drawn.keys():
            old, new = before.get(index, []), self._drawn.get(index, [])
            if self.stack.holds(index) and not _same(old, new):
                edits[index] = self._shown[index] = self._read(self._shown.get(index), old, new)
        return edits

    def _draw(self, annotations: dict[Index, Annotation | None]) -> None:
        self._replace(annotations)
        self._shown.update(annotations)
        self._drawn = self._contents()
        self._touched, self._count = False, len(self.layer.data)

    @abstractmethod
    def _contents(self) -> dict[Index, list[Line]]: ...

    @abstractmethod
    def _read(self, shown: Annotation | None, old: list[Line], new: list[Line]) -> Annotation: ...

    @abstractmethod
    def _replace(self, annotations: dict[Index, Annotation | None]) -> None: ...


def _same(old: list[Line], new: list[Line]) -> bool:
    return len(old) == len(new) and all(
        a.label == b.label and np.array_equal(a.points, b.points) for a, b in zip(old, new)
    )
