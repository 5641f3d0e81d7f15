"""Training on volumes that are read only when needed, and may each lie another way."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...backend.errors import InputError
from ...backend.types import Array, Progress
from ...io.scan import Slices
from ..training import train
from .grid import Grid
from .model import VolumeModel


class Labelled(NamedTuple):
    """The functions give the volume and its mask as they are shown."""

    name: str
    grid: Grid
    volume: Callable[[], Array]
    mask: Callable[[], Array]


def train_on(examples: Sequence[Labelled], progress: Progress | None = None) -> VolumeModel:
    rows = range(len(examples))
    return train(
        Slices(lambda row: examples[row].grid.upright(examples[row].volume()), rows),
        masks=Slices(lambda row: _whole_mask(examples[row]), rows),
        volume=True,
        spacing=[example.grid.spacing for example in examples],
        names=[example.name for example in examples],
        progress=progress,
    )


def _whole_mask(example: Labelled) -> Array:
    mask = np.asarray(example.grid.upright(example.mask()))
    for axis in range(3):
        used = np.flatnonzero(np.moveaxis(mask, axis, 0).any(axis=(1, 2)))
        if len(used) and np.count_nonzero(np.diff(used) == 1) < len(used) / 2:
            raise InputError(
                f"{example.name} is labelled on separate slices. A solid needs every slice of the "
                "structure labelled. Otherwise, model the slices."
            )
    return mask
