"""A ring's wall by sector: how thick it is, and how it strains and turns. Points are complex."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..types import Array, Floats
from .contours import Contour, along, cast, centroid

SPOKES = 180
TOP = np.pi
"""The angle of twelve o'clock. Angles grow anticlockwise on the screen."""


@dataclass(frozen=True, eq=False)
class Spokes:
    """Chords across a wall, as (2, n + 1) places on its inner and outer loops.

    They run anticlockwise, with the first again at the end, and as many in each sector. On loops
    whose points follow the tissue, so do the spokes.
    """

    places: Floats
    sectors: int

    def on(self, ring: Contour) -> Wall:
        assert ring.hole is not None
        loops = ring.hole, ring.outer
        return Wall(np.array([*map(along, loops, self.places)]), self.sectors)


@dataclass(frozen=True, eq=False)
class Wall:
    """The (2, n + 1) inner and outer ends of spokes. Results are the whole's, then by sector."""

    sides: Array
    sectors: int

    @property
    def local_thickness(self) -> Floats:
        """Between each two spokes, at right angles to the midline, so that shear adds nothing."""
        across, ahead = self.sides[1] - self.sides[0], np.diff(self.sides.mean(axis=0))
        areas = ((across[:-1] + across[1:]).conj() * ahead).imag / 2
        return np.asarray(areas / np.maximum(np.abs(ahead), 1e-12))

    @property
    def thickness(self) -> Floats:
        lengths = np.abs(np.diff(self.sides.mean(axis=0)))
        return self._sums(self.local_thickness * lengths) / self._sums(lengths)

    def strains(self, rest: Wall) -> dict[str, Floats]:
        """Changes of length over the length at `rest`, and degrees turned anticlockwise."""
        middle, resting = self.sides.mean(axis=0), rest.sides.mean(axis=0)
        turns = (middle - middle[1:].mean()) / (resting - resting[1:].mean())
        return {
            "radial_strain": self.thickness / rest.thickness - 1,
            "circumferential_strain": self._stretch(middle, resting),
            "inner_strain": self._stretch(self.sides[0], rest.sides[0]),
            "outer_strain": self._stretch(self.sides[1], rest.sides[1]),
            "rotation": np.angle(self._sums(turns[:-1] + turns[1:]), deg=True),
        }

    def _stretch(self, line: Array, rest: Array) -> Floats:
        return self._sums(np.abs(np.diff(line))) / self._sums(np.abs(np.diff(rest))) - 1

    def _sums(self, values: Array) -> Floats:
        return np.append(values.sum(), values.reshape(self.sectors, -1).sum(axis=1))


def spokes_of(ring: Contour, start: float, sectors: int) -> Spokes | None:
    """Spokes at equal angles about the hole's centroid, or None if that lies outside it."""
    assert ring.hole is not None
    loops, count = (ring.hole, ring.outer), sectors * ceil(SPOKES / sectors)
    rays = np.exp(1j * (start + 2 * np.pi * np.arange(count) / count))
    centre = np.full(count, centroid(ring.hole))
    places = np.array([cast(loop, centre, rays) for loop in loops])
    if np.isnan(places).any():
        return None
    middle = np.mean([*map(along, loops, places)], axis=0)
    outward = gaussian_filter1d(np.roll(middle, -1) - np.roll(middle, 1), 4, mode="wrap") / 1j
    square = np.array([cast(loops[0], middle, -outward), cast(loops[1], middle, outward)])
    places = np.where(np.isfinite(square).all(axis=0), square, places)
    return Spokes(np.column_stack([places, places[:, 0]]), sectors)


def insertion_angle(ring: Contour, neighbour: Contour, reach: float) -> float | None:
    """Where the stretch of wall within `reach` of a neighbour begins, going anticlockwise."""
    assert ring.hole is not None
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    centre = np.full(len(angles), centroid(ring.hole))
    rays = np.exp(1j * angles)
    outer, other = (along(loop, cast(loop, centre, rays)) for loop in (ring.outer, neighbour.outer))
    touching = angles[np.abs(other - outer) < reach]
    if not 0 < len(touching) < len(angles):
        return None
    return float(touching[np.diff(touching, prepend=touching[-1] - 2 * np.pi).argmax()])
