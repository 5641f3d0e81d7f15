"""An array of any dimension, seen as 2D slices."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..backend.types import Array, Floats
from ..io.orientation import Turn
from ..io.scan import Slices
from .facing import Facing

Index = tuple[int, ...]
"""A slice's position along the axes that are not in its plane. Empty for a single image."""


@dataclass(frozen=True)
class Stack:
    """The slices of `data`, which may be lazy, that span the two axes in `plane`.

    `shape` leaves out a colour axis. Stacks with the same `key` are the same slices. `unit` is
    that of `spacing`, and of the lengths that are reported. `view` names the anatomical plane, if
    it is known, and `turn` puts the slices the way up and in the order that the commands have them.
    """

    key: Hashable
    name: str
    data: Any = field(compare=False, repr=False)
    shape: tuple[int, ...]
    plane: tuple[int, int]
    spacing: tuple[float, float] | None = None
    unit: str = "px"
    view: str | None = None
    turn: Turn = field(default_factory=Turn)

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

    @property
    def facing(self) -> Facing:
        return Facing(self.turn, self.slice_shape)

    @property
    def volumes(self) -> list[list[Index]]:
        """The slices of each frame: those along the last of the axes."""
        if not self.axes:
            return [[()]]
        indices, length = self.indices, self.shape[self.axes[-1]]
        return [self.line(first, -1)[:: self.turn.steps[0]] for first in indices[::length]]

    def line(self, index: Index, along: int) -> list[Index]:
        """The slices that differ from one only in the number at this place in their index."""
        along %= len(index)
        return [
            (*index[:along], i, *index[along + 1 :]) for i in range(self.shape[self.axes[along]])
        ]

    def upright(self, indices: Sequence[Index]) -> Sequence[Array]:
        """Slices as a model sees them, each read when it is asked for."""
        return Slices(lambda at: self.facing.image(self.image(indices[at])), range(len(indices)))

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
