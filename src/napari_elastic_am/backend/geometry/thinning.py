"""Choosing the landmarks among densely corresponding points, which are complex: row + i column."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count, pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..types import Array, Floats, Indices
from .arcs import Arc
from .sliding import FINE, sample
from .template import Chain

MOST_LANDMARKS = 300
"""Edges that would cross are halved beyond this number, up to twice as many."""
LONGEST_EDGE = 60  # In tolerances.


@dataclass(frozen=True)
class Border:
    """An arc in all masks: the `curves` that `slide` took, and the `positions` that it gave."""

    arc: Arc
    curves: Array
    positions: Floats

    @property
    def steps(self) -> int:
        return int(self.positions.shape[1] - 1)

    @property
    def step_length(self) -> float:
        return self.arc.length / self.steps

    def at(self, knots: Floats) -> Array:
        """The corresponding points at `knots`, which run from 0 to `steps`."""
        where = sample(self.positions, np.broadcast_to(knots, (len(self.curves), len(knots))))
        return sample(self.curves, where if self.arc.ends else where % (FINE * self.steps))


def thin(borders: list[Border], tolerance: float, pixel: float) -> tuple[dict[int, Chain], Array]:
    """Each border's chain of landmarks, and their (n, p) points.

    Edges stray about `tolerance` from the outlines. Those that cross in some mask are halved, down
    to about a `pixel`. Where that does not part them, the mask's landmarks on them are NaN.
    """
    spread = _spread(borders, tolerance)
    heeded = np.ones(len(borders[0].curves), bool)
    knots = spread
    while True:
        chains = _number(borders, knots)
        edges = np.array([edge for chain in chains.values() for edge in pairwise(chain)])
        points, crossed = _place(borders, knots, chains, edges)
        lengths = [np.diff(own) * b.step_length for b, own in zip(borders, knots, strict=True)]
        halve = crossed[heeded].any(axis=0) & (np.concatenate(lengths) > pixel)
        if halve.any() and len(edges) + halve.sum() <= 2 * MOST_LANDMARKS:
            flags = np.split(halve, np.cumsum([len(own) for own in lengths]))
            knots = [
                np.union1d(own, (own[:-1] + own[1:])[flag] / 2)
                for own, flag in zip(knots, flags, strict=False)
            ]
        elif crossed[heeded].any():  # Start again without the masks that no halving helps.
            heeded &= ~crossed.any(axis=1)
            knots = spread
        else:
            for mask, edge in np.argwhere(crossed):
                points[mask, edges[edge]] = np.nan
            return chains, points


def _spread(borders: list[Border], tolerance: float) -> list[Floats]:
    """Each border's knots: closer where the outlines bend, so that all edges stray about as far."""
    demands = []
    for border in borders:
        edges = np.diff(border.at(np.arange(border.steps + 1.0)))
        edges = edges[np.isfinite(edges[:, 0])]
        turns = np.abs(np.angle(edges * np.roll(edges, 1, axis=1).conj())).mean(axis=0)
        if border.arc.ends:
            turns[0] = 0
        # A chord of length h strays by h² / 8 times the curvature.
        demand = np.sqrt((turns + np.roll(turns, -1)) / 2 * border.step_length / 8 / tolerance)
        demand = np.maximum(demand, border.step_length / (LONGEST_EDGE * tolerance))
        demands.append(np.append(0, gaussian_filter1d(demand, 1.0).cumsum()))
    thinning = min(1, MOST_LANDMARKS / sum(demand[-1] for demand in demands))
    knots: list[Floats] = []
    for border, demand in zip(borders, demands, strict=True):
        fewest = 2 if border.arc.ends and border.arc.ends[0] != border.arc.ends[1] else 8
        levels = np.linspace(0, demand[-1], max(fewest, int(demand[-1] * thinning)) + 1)
        knots.append(np.interp(levels, demand, np.arange(len(demand))))
    return knots


def _place(
    borders: list[Border], knots: list[Floats], chains: dict[int, Chain], edges: Indices
) -> tuple[Array, Array]:
    """The (n, p) landmarks, and which of their (n, e) edges cross."""
    plain = np.full((len(borders[0].curves), edges.max() + 1), np.nan + 0j)
    bulges = np.zeros_like(plain)
    for border, own, chain in zip(borders, knots, chains.values(), strict=True):
        has = np.flatnonzero(np.isfinite(border.curves[:, 0]))
        plain[has[:, None], chain] = border.at(own)[has]
        bulges[has[:, None], chain] = _bulges(border, own)[has]
    points = plain + bulges
    crossed = np.zeros((len(points), len(edges)), bool)
    for mask in range(len(points)):
        if _crossed(points[mask], edges).any():
            points[mask] = plain[mask]
            crossed[mask] = _crossed(points[mask], edges)
    return points, crossed


def _number(borders: list[Border], knots: list[Floats]) -> dict[int, Chain]:
    numbers = count()
    junctions: dict[complex, int] = {}

    def number(junction: complex) -> int:
        if junction not in junctions:
            junctions[junction] = next(numbers)
        return junctions[junction]

    chains = {}
    for border, own in zip(borders, knots, strict=True):
        ends = border.arc.ends
        first = number(ends[0]) if ends else next(numbers)
        inner = [next(numbers) for _ in own[2:]]
        chains[border.arc.border] = (first, *inner, number(ends[1]) if ends else first)
    return chains


def _bulges(border: Border, knots: Floats) -> Array:
    """Moves along the normals that give back the slivers of area that straight edges cut off."""
    fine = border.at(np.interp(np.arange(4 * len(knots) - 3) / 4, np.arange(len(knots)), knots))
    starts, edges = fine[:, :-1:4], np.diff(fine[:, ::4])
    rays = fine[:, 1:].reshape(*edges.shape, 4) - starts[..., None]
    slivers = (rays[..., :-1].conj() * rays[..., 1:]).imag.sum(axis=-1) / 2
    normals = -1j * np.exp(1j * np.angle(edges + np.roll(edges, 1, axis=1)))
    lengths = np.abs(edges) + np.roll(np.abs(edges), 1, axis=1)
    moves = normals * ((slivers + np.roll(slivers, 1, axis=1)) / lengths)
    if border.arc.ends:
        moves[:, 0] = 0
    return np.hstack([moves, moves[:, :1]])


def _crossed(points: Array, edges: Indices) -> Array:
    """Which edges cross another. Edges that only share an end do not."""
    starts, ends = points[edges.T]
    normals = (ends - starts) * 1j
    sides = np.column_stack([normals.real, normals.imag]) @ np.array([points.real, points.imag])
    sides -= (normals.conj() * starts).real[:, None]
    sides[np.arange(len(edges))[:, None], edges] = 0
    straddles = sides[:, edges[:, 0]] * sides[:, edges[:, 1]] < 0
    return np.asarray((straddles & straddles.T).any(axis=1))
