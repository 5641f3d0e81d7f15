"""Starting shapes near a known answer, for measuring a fit apart from the search before it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..errors import InputError
from ..geometry.procrustes import rotation, shape_size, similarity
from ..types import Floats


@dataclass(frozen=True)
class Disturbance:
    """The most that a start is moved along each axis, turned, and resized.

    `shift` is a share of the structure's extent, and `scale` a share of its size.
    """

    shift: float = 0.05
    degrees: float = 10.0
    scale: float = 0.05

    def __post_init__(self) -> None:
        if not (0 <= self.shift <= 1 and 0 <= self.degrees <= 180 and 0 <= self.scale < 1):
            raise InputError(
                "A disturbance has a shift from 0 to 1, degrees from 0 to 180, and a scale from 0 "
                "to below 1."
            )

    def apply(self, shape: Floats, random: np.random.Generator) -> Floats:
        """A (p, 2) shape, disturbed by uniform random amounts about its centroid."""
        turn, growth, *move = random.uniform(-1, 1, 4)
        centre, extent = shape.mean(axis=0), np.ptp(shape, axis=0).max()
        matrix = rotation(turn * self.degrees) * (1 + growth * self.scale)
        return (shape - centre) @ matrix.T + centre + self.shift * extent * np.array(move)


def onto_landmarks(mean: Floats, truth: Floats) -> Floats:
    """`mean`, aligned to the landmarks that are known in `truth`."""
    known = np.isfinite(truth[:, 0])
    return similarity(mean[known], truth[known])(mean)


def onto_outline(mean: Floats, outline: Floats) -> Floats:
    """`mean`, aligned to points that have no order, by iterating closest points both ways."""
    on_outline = KDTree(outline)
    sized = (mean - mean.mean(axis=0)) * shape_size(outline) / shape_size(mean)

    def settle(degrees: float) -> tuple[float, Floats]:
        shape = sized @ rotation(degrees).T + outline.mean(axis=0)
        for _ in range(15):
            out, targets = on_outline.query(shape)
            back, sources = KDTree(shape).query(outline)
            pairs = np.vstack([shape, shape[sources]]), np.vstack([outline[targets], outline])
            shape = similarity(*pairs)(shape)
        # A turn has to earn its cost, so that a symmetric shape stays as it lies.
        return (out.mean() + back.mean()) * (1 + abs(degrees) / 360), shape

    return min(map(settle, range(-135, 181, 45)), key=lambda tried: tried[0])[1]
