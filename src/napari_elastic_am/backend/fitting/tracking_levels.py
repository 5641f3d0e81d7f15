"""The scales at which a frame is matched to those before it, and what each one looks at."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..geometry.procrustes import Affine
from ..jit import kernel
from ..models.channels import PADDING, View, bounds, edge_channels, standardised
from ..models.filters import blur, f32, gradient
from ..models.picture import Picture
from ..types import Floats


class Level(NamedTuple):
    """One scale.

    Attributes
    ----------
    zoom, step
        Pixels across the object, and pixels between samples.
    steps
        The most that the solver takes.
    stiffness
        The cost of a unit of strain all over the mesh, against that of a wholly unlike texture.
    forgetting
        The share of the last frame in the expected texture. The outlined frame has the rest.
    yielding
        The share of the strain so far that costs nothing.
    least_likeness
        The correlation with the outlined frame below which the level is left out.
    """

    channels: Callable[[Floats], Floats]
    zoom: float
    step: float
    steps: int
    stiffness: float
    forgetting: float
    yielding: float = 0.95
    least_likeness: float | None = None

    def view(self, picture: Picture, pose: Affine, vertices: Floats) -> View:
        low, high = bounds(vertices, PADDING)
        return View(self.channels(picture.window(pose, low, high, self.zoom)), low, self.zoom)


def _edges(plane: Floats) -> Floats:
    return edge_channels(plane, 1.2)


def _grey(plane: Floats) -> Floats:
    return standardised(plane)[None]


def _slopes(plane: Floats) -> Floats:
    return _with_slopes(standardised(plane))


@kernel
def _with_slopes(plane: Floats) -> Floats:
    """The gradient, with strong edges toned down, beside the grey values."""
    down, across = gradient(blur(plane, 0.8))
    channels, total = np.empty((3, *plane.shape), f32), f32(0)
    sizes = channels[2]
    for row in range(plane.shape[0]):
        for i in range(plane.shape[1]):
            sizes[row, i] = np.sqrt(down[row, i] ** 2 + across[row, i] ** 2)
            total += sizes[row, i]
    least = f32(3 * total / plane.size + 1e-6)
    for row in range(plane.shape[0]):
        for i in range(plane.shape[1]):
            factor = f32(1) / (sizes[row, i] + least)
            channels[0, row, i] = down[row, i] * factor
            channels[1, row, i] = across[row, i] * factor
            channels[2, row, i] = plane[row, i] * f32(0.35)
    return channels


LEVELS = (
    Level(_edges, 16.0, 1.0, steps=8, stiffness=4, forgetting=0.75),
    Level(_slopes, 36.0, 1.3, steps=4, stiffness=1, forgetting=0.9),
    Level(_slopes, 80.0, 1.6, steps=4, stiffness=1, forgetting=0.9),
    # Stretching changes a gradient, which biases strain. Grey values don't, where they are kept.
    Level(_grey, 96.0, 1.6, steps=3, stiffness=3, forgetting=0.3, yielding=1, least_likeness=0.98),
)
JUDGE = 1
"""The level whose match gives the quality."""
GUIDED = 2
"""The level at which a trained model has its say."""
