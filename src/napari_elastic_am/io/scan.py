"""What every image file offers, whatever its format."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ..backend.errors import InputError
from ..backend.types import Array

Spacing = tuple[float, float]
"""Millimetres from row to row, and from column to column."""

Position = tuple[int | None, int | None]
"""A slice and a frame, counted from 0. None where the file has no such axis."""


class Scan(ABC):
    """An image file as a flat list of 2D slices, read on demand from any thread."""

    stack_shape: tuple[int, ...] = ()
    """() for one image, (slices,) for a stack, (frames, slices) for a series of stacks."""
    spacing: Spacing | None = None
    is_lossy = False
    mask_suffix = ".png"

    def __init__(self, path: Path) -> None:
        self.path = path

    def __len__(self) -> int:
        return math.prod(self.stack_shape)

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

    def as_mask_of(self, image: "Scan") -> "Scan":
        """This file read as labels for `image`."""
        return self

    @abstractmethod
    def write_mask(self, path: Path, slices: Iterable[Array], dtype: np.dtype) -> None:
        """Write a label image for each slice, one at a time, on this file's grid."""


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
