"""An array of any dimension, seen as 2D slices."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..backend.types import Array, Floats

Index = tuple[int, ...]
"""A slice's position along the axes that are not in its plane. Empty for a single image."""


@dataclass(frozen=True)
class Stack:
    """The slices of `data`, which may be lazy, that span the two axes in `plane`.

    `shape` leaves out a colour axis. Stacks with the same `key` are the same slices. `unit` is
    that of `spacing`, and of the lengths that are reported.
    """

    key: Hashable
    name: str
    data: Any = field(compare=False, repr=False)
    shape: tuple[int, ...]
    plane: tuple[int, int]
    spacing: tuple[float, float] | None = None
    unit: str = "px"

    @property
    def axes(self) -> list[int]:
        """The axes along which the slices lie."""
        return [axis for axis in range(len(self.shape)) if axis not in self.plane]

    @property
    def slice_shape(self) -> tuple[int, int]:
        return self.shape[self.plane[0]], self.shape[self.plane[1]]

    @property
    def indices(self) -> list[Index]:
        return list(np.ndindex(*(self.shape[axis] for axis in self.axes)))

    def holds(self, index: Index) -> bool:
        return all(0 <= i < self.shape[axis] for i, axis in zip(index, self.axes))

    def selector(self, index: Index) -> tuple[int | slice, ...]:
        """What picks a slice out of an array that is laid out like the stack."""
        fixed = dict(zip(self.axes, index))
        return tuple(fixed.get(axis, slice(None)) for axis in range(len(self.shape)))

    def image(self, index: Index) -> Array:
        return np.asarray(self.data[self.selector(index)])

    def index_at(self, position: Floats) -> Index:
        """The slice nearest to a position in the array, whether or not the stack holds it."""
        return tuple(round(float(position[axis])) for axis in self.axes)

    def embed(self, index: Index, points: Floats) -> Floats:
        """A slice's (n, 2) points as positions in the array."""
        positions = np.empty((len(points), len(self.shape)))
        positions[:, self.axes] = index
        positions[:, self.plane] = points
        return positions

    def describe(self, index: Index) -> str:
        return f"{self.name}, slice {', '.join(map(str, index))}" if index else self.name
