"""Training on volumes that are read only when needed, and may each lie another way."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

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
        masks=Slices(lambda row: examples[row].grid.upright(examples[row].mask()), rows),
        volume=True,
        spacing=[example.grid.spacing for example in examples],
        names=[example.name for example in examples],
        progress=progress,
    )
