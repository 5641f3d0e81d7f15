"""Where to start in a stack: at the places on which its slices agree."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..geometry.procrustes import Affine, as_matrices
from ..models.filters import blur, f32
from ..models.finder import centres_of_parts
from ..models.picture import Picture
from ..models.spotter import Spotter
from ..types import Floats
from .engine import Engine
from .placement import Search

Pictures = Callable[[int], Picture]

SEARCHED_SLICES, TRIED_SLICES, RIVALS = 16, 3, 2
REACH = 3
"""How many of the spotter's places the object may lie from where it does in the other slices."""
ANGLE_STEP, SIZE_STEP = 60, 1.8
"""The ranges that the spotter covers in one look."""


class Place(NamedTuple):
    """How strongly the stack speaks for a place, and the object's poses in a few slices there."""

    support: float
    poses: dict[int, Affine]


def likely_places(
    engine: Engine,
    spotter: Spotter,
    pictures: Pictures,
    count: int,
    spacing: Floats | None,
    search: Search,
) -> list[Place]:
    """The likeliest place, with a support of 1, and any that rivals it."""
    greatest = Search(sizes=(1, 1)).diameters(engine, spacing)[1]
    angles = np.radians(centres_of_parts(-search.degrees, search.degrees, ANGLE_STEP))
    sizes = centres_of_parts(np.log(search.sizes[0]), np.log(search.sizes[1]), np.log(SIZE_STEP))
    indices = range(0, count, -(-count // SEARCHED_SLICES))
    places = [
        place
        for turn in np.exp(sizes[:, None] + 1j * angles).ravel()
        for place in _places(spotter, pictures, indices, greatest, turn)
    ]
    best, *others = sorted(places, key=lambda place: -place.support)[: RIVALS * len(angles)]
    shares = [Place(place.support / (best.support + 1e-12), place.poses) for place in others]
    return [Place(1, best.poses), *(place for place in shares if place.support > 0.5)]


def _places(
    spotter: Spotter, pictures: Pictures, indices: range, greatest: float, turn: complex
) -> Iterator[Place]:
    spots = [spotter.spots(pictures(index), greatest, turn) for index in indices]
    chances, centres, factors = map(np.array, zip(*spots))
    support = blur(np.pad(chances.sum(axis=0), 1).astype(f32), 1.0)[1:-1, 1:-1]
    for _ in range(RIVALS):
        peak = np.unravel_index(support.argmax(), support.shape)
        rows, columns = (slice(max(at - REACH, 0), at + REACH + 1) for at in peak)
        near = ..., rows, columns
        weights = chances[near].astype(float) ** 2 + 1e-12
        totals = weights.sum(axis=(1, 2))
        centre = (weights * centres[near]).sum(axis=(1, 2)) / totals
        factor = (weights * factors[near]).sum(axis=(1, 2)) / totals
        size = (weights * np.abs(factors[near])).sum(axis=(1, 2)) / totals
        facing = np.exp(1j * np.angle(factor @ totals))  # The slices vote on the angle.
        matrices = as_matrices(np.maximum(size, greatest / 10) * facing)
        # The best slices to start from are large ones in the midst of others that show the object.
        beside = np.pad(totals, 1) ** 0.5
        worth = totals * beside[:-2] * beside[2:] * size
        poses = {
            indices[k]: Affine(matrices[k], np.array([centre[k].real, centre[k].imag]))
            for k in np.argsort(-worth, kind="stable")[:TRIED_SLICES]
        }
        yield Place(float(support[peak]), poses)
        support[near] = 0
