"""Showing a model a slice the way up that it knows, and bringing its fit back."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ..backend.types import Array, Floats
from ..io.orientation import Turn
from ..io.scan import Spacing, transform
from .fit import Fit


@dataclass(frozen=True)
class Facing:
    """Turns slices of this shape upright. Only the last two axes of `turn` count."""

    turn: Turn
    shape: tuple[int, int]

    def image(self, pixels: Array) -> Array:
        return self.turn.apply(pixels[None])[0]

    def points(self, points: ArrayLike) -> Floats:
        return _moved(np.atleast_2d(np.array(points, float)), np.linalg.inv(self._matrix))

    def points_back(self, points: Floats) -> Floats:
        return _moved(points, self._matrix)

    def spacing(self, spacing: tuple[float, ...] | None) -> Spacing | None:
        if spacing is None:
            return None
        return (spacing[self.turn.axes[1] - 1], spacing[self.turn.axes[2] - 1])

    def back(self, fit: Fit) -> Fit:
        """A fit on the upright slice as one on the slice itself."""
        if self.turn == Turn():
            return fit
        vertices, spacing = self.points_back(fit.vertices), self.spacing(fit.spacing)
        rest = fit.mesh, fit.unmet_pins, fit.absent
        return _TurnedFit(vertices, fit.quality, self.shape, spacing, *rest, upright=fit)

    @property
    def _matrix(self) -> Floats:
        return self.turn.matrix((1, *self.shape))


def either_way(fit: Callable[[Facing], Fit], shape: tuple[int, int]) -> Fit:
    """The better fit of a head and its mirror image: a model's pictures may have faced right."""
    facings = (Facing(Turn(steps=(1, 1, step)), shape) for step in (1, -1))
    return max((facing.back(fit(facing)) for facing in facings), key=lambda found: found.quality)


@dataclass(frozen=True, eq=False)
class _TurnedFit(Fit):
    """Mirroring neither strains nor folds a mesh."""

    upright: Fit = field(kw_only=True, repr=False)

    @property
    def strain(self) -> Floats:
        return self.upright.strain

    @property
    def folds(self) -> int:
        return self.upright.folds


def _moved(points: Floats, matrix: Floats) -> Floats:
    return transform(matrix, np.insert(points, 0, 0, axis=1))[:, 1:]
