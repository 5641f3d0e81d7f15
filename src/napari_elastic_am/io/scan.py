"""What every image file offers, whatever its format."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..backend.errors import InputError
from ..backend.types import Array, Floats

Spacing = tuple[float, float]
"""Millimetres from row to row, and from column to column."""

Position = tuple[int | None, int | None]
"""A slice and a frame, counted from 0. None where the file has no such axis."""


class Scan(ABC):
    """An image file as a flat list of 2D slices, read on demand from any thread."""

    stack_shape: tuple[int, ...] = ()
    """() for one image, (slices,) for a stack, (frames, slices) for a series of stacks."""
    spacing: Spacing | None = None
    depth: float | None = None
    """Millimetres from slice to slice."""
    affine: Floats | None = None
    """From (slice, row, column, 1) to millimetres towards the patient's left, back and head."""
    header_affine: Floats | None = None
    """The affine as the header has it, where that may lack the voxel size."""
    is_lossy = False
    mask_suffix = ".png"

    def __init__(self, path: Path) -> None:
        self.path = path

    def __len__(self) -> int:
        return math.prod(self.stack_shape)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The slices, rows and columns of one frame."""
        return (*(self.stack_shape[-1:] or (1,)), *self.read().shape[:2])

    @property
    def stored(self) -> "Scan":
        """The file's own grid, of which this scan may be a view."""
        return self

    @property
    def stacks(self) -> list[range]:
        """The flat indices of each frame's slices."""
        length = self.stack_shape[-1] if self.stack_shape else 1
        return [range(start, start + length) for start in range(0, len(self), length)]

    def position(self, index: int) -> Position:
        """Where in the file the slice with this flat index lies."""
        if len(self.stack_shape) == 2:
            frame, slice_ = divmod(index, self.stack_shape[1])
            return slice_, frame
        return (index if self.stack_shape else None), None

    def read(self, index: int = 0) -> Array:
        """One slice, grey or with colour last, in the stored values and type."""
        with reading(self.path):
            pixels = self._read(index)
        return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)

    @abstractmethod
    def _read(self, index: int) -> Array: ...

    def volume(self, frame: int = 0) -> Array:
        """All the slices of a frame, in memory."""
        indices = self.stacks[frame]
        first = self.read(indices[0])
        volume = np.empty((len(indices), *first.shape), first.dtype)
        for at, index in enumerate(indices):
            volume[at] = self.read(index) if at else first
        return volume

    def spacing_with(self, given: Spacing | None) -> Spacing | None:
        """The pixel size, if the user may have given one for the file's own rows and columns."""
        return given or self.spacing

    def to_stored(self, index: int, points: Floats) -> Floats:
        """A slice's (n, 2) points on the file's grid: (n, 3) unless it is a slice of the file."""
        return points

    def from_stored(self, voxels: Floats) -> Floats:
        """(n, 3) points on the file's grid as slices, rows and columns of this scan."""
        return voxels

    def as_labels(self) -> "Scan":
        """This file read as a mask."""
        return self

    @abstractmethod
    def write_mask(self, path: Path, slices: Sequence[Array], dtype: np.dtype) -> None:
        """Write a label image for each slice, one at a time, on this file's grid."""


class Slices(Sequence[Array]):
    """Images that are read or made only when they are asked for."""

    def __init__(self, make: Callable[[int], Array], indices: range) -> None:
        self._make, self._indices = make, indices

    def __len__(self) -> int:
        return len(self._indices)

    def __iter__(self) -> Iterator[Array]:
        return map(self._make, self._indices)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Slices(self._make, self._indices[index])
        return self._make(self._indices[index])


def transform(matrix: Floats, points: Floats) -> Floats:
    """(n, 3) points through a homogeneous matrix."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def valid_spacing(row: float, column: float) -> Spacing | None:
    """The spacing, unless it is a header's way of saying that there is none."""
    return (row, column) if 0 < row < math.inf and 0 < column < math.inf else None


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in whatever goes wrong: decoders raise errors of every type on damaged data."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise InputError(f"{path} cannot be read: {' '.join(cause.split())}") from error
