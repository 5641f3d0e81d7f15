"""Sub-pixel outlines of a label image. Points are complex here: row + i column."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..types import Array, Floats, Indices

NORMALS = np.array([1, 1j, -1, -1j])
# Steps toward the neighbours' middle. They sum to zero, so smoothing does not shrink an outline.
SMOOTHING = (0.5, 0.5, -1.0) * 3
LONGEST_MOVE = 0.3  # In pixels: too little for the two sides of a thin line to meet.


@dataclass(frozen=True)
class Outline:
    """A closed outline of one label, with the label on its left.

    Attributes
    ----------
    points
        The last repeats the first.
    junctions
        The points at which three labels meet, counting the background. They cut it into stretches.
    neighbours
        The label across each stretch. Without junctions there is one stretch.
    borders
        A number for each stretch, which the outline across it has too.
    """

    label: int
    points: Array
    junctions: Indices
    neighbours: tuple[int, ...]
    borders: tuple[int, ...]

    @cached_property
    def area(self) -> float:
        """Negative for a hole."""
        return float(np.vdot(self.points[:-1], self.points[1:]).imag / 2)

    @property
    def kind(self) -> tuple[int, bool]:
        """The label, and whether this is a hole in it."""
        return self.label, self.area < 0

    @cached_property
    def length(self) -> float:
        return float(np.abs(np.diff(self.points)).sum())

    @cached_property
    def fractions(self) -> Floats:
        """How far round each point is, from 0 to 1."""
        return np.append(0, np.abs(np.diff(self.points)).cumsum() / self.length)

    def at(self, fractions: Floats) -> Array:
        return np.asarray(np.interp(fractions % 1, self.fractions, self.points))


def trace(labels: Array, corner: tuple[int, int], spacing: Floats) -> list[Outline]:
    """The outlines, longest first, of a label image with a blank margin, in physical units.

    They run through the middles of the pixel sides at which the label changes, and are smoothed
    between junctions, so that neighbours agree on their common border.
    """
    flat, width = labels.ravel(), labels.shape[1]
    steps = np.array([width, 1, -width, -1])
    inside = np.flatnonzero(flat)
    sides = np.sort(
        np.concatenate(
            [4 * inside[flat[inside + step] != flat[inside]] + k for k, step in enumerate(steps)]
        )
    )
    pixel, facing = np.divmod(sides, 4)
    heading = (facing + 1) % 4
    ahead = pixel + steps[heading]
    diagonal = ahead + steps[facing]
    own, across = flat[pixel], flat[pixel + steps[facing]]
    following = np.where(
        flat[ahead] != own,
        4 * pixel + heading,
        np.where(flat[diagonal] != own, 4 * ahead + facing, 4 * diagonal + (facing - 1) % 4),
    )
    meets_third = np.logical_or(
        *((flat[p] != own) & (flat[p] != across) for p in (ahead, diagonal))
    )
    rows, columns = np.divmod(pixel, width)
    middles = rows + corner[0] + 1j * (columns + corner[1]) + NORMALS[facing] / 2
    borders = 2 * np.minimum(pixel, pixel + steps[facing]) + facing % 2

    outlines = []
    for cycle in _cycles(np.searchsorted(sides, following).tolist()):
        starts = np.flatnonzero(np.roll(meets_third[cycle], 1))
        if len(starts):
            cycle, starts = np.roll(cycle, -starts[0]), starts - starts[0]
        firsts = cycle[starts]
        points = np.insert(middles[cycle], starts, middles[firsts] - NORMALS[heading[firsts]] / 2)
        junctions = starts + np.arange(len(starts))
        points = _smooth(points, junctions)
        points = points.real * spacing[0] + 1j * points.imag * spacing[1]
        stretches = starts if len(starts) else [0]
        outlines.append(
            Outline(
                int(own[cycle[0]]),
                np.append(points, points[0]),
                junctions,
                tuple(across[cycle[stretches]].tolist()),
                tuple(np.minimum.reduceat(borders[cycle], stretches).tolist()),
            )
        )
    return sorted(outlines, key=lambda outline: -outline.length)


def _cycles(following: list[int]) -> Iterator[Indices]:
    for start in range(len(following)):
        cycle, index = [], start
        while following[index] >= 0:
            cycle.append(index)
            following[index], index = -1, following[index]
        if cycle:
            yield np.array(cycle)


def _smooth(points: Array, pinned: Indices) -> Array:
    before = np.arange(len(points)) - 1
    after = (before + 2) % len(points)
    free = np.full(len(points), 0.5)
    free[pinned] = 0
    smooth = points
    for step in SMOOTHING:
        smooth = smooth + step * free * (smooth[before] + smooth[after] - 2 * smooth)
    moves = smooth - points
    return np.asarray(points + moves * LONGEST_MOVE / np.maximum(np.abs(moves), LONGEST_MOVE))
