"""The loops around a region, in physical units. Points are complex here: row + i column."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d
from skimage.measure import points_in_poly

from ..geometry.patches import crop_masks
from ..geometry.tracing import trace
from ..types import Array, Floats

SMOOTHING, LONGEST_MOVE = 3.0, 0.3
"""In pixels."""


@dataclass(frozen=True, eq=False)
class Contour:
    """Closed loops, whose last point repeats the first. A hole runs clockwise on the screen."""

    loops: list[Array]

    @classmethod
    def within(cls, polygons: Iterable[Floats]) -> Contour:
        """All that an odd number of (n, 2) polygons enclose."""
        polygons, loops = list(polygons), []
        for polygon in polygons:
            middles = (polygon + np.roll(polygon, 1, axis=0)) / 2
            others = (other for other in polygons if other is not polygon)
            depth = sum(points_in_poly(middles, other).mean() > 0.5 for other in others)
            loop = np.vstack([polygon, polygon[:1]]) @ np.array([1, 1j])
            loops.append(loop if (signed_area(loop) < 0) == depth % 2 else loop[::-1])
        return cls(loops)

    @cached_property
    def area(self) -> float:
        return sum(map(signed_area, self.loops))

    @property
    def perimeter(self) -> float:
        return float(sum(np.abs(np.diff(loop)).sum() for loop in self.loops))

    @cached_property
    def outer(self) -> Array:
        """The outline of the largest piece."""
        return max(self.loops, key=signed_area)

    @cached_property
    def hole(self) -> Array | None:
        """The outline of the largest hole."""
        loop = min(self.loops, key=signed_area)
        return loop if signed_area(loop) < 0 else None


def contours_of(mask: Array, pixel: Floats, name: str) -> dict[int, Contour]:
    """Each label's sub-pixel outlines."""
    if not mask.any():
        return {}
    (patch,) = crop_masks([mask], [name])
    outlines = trace(patch.labels, patch.corner, pixel)
    labels = sorted({outline.label for outline in outlines})
    return {
        label: Contour([_evened(each.points, pixel) for each in outlines if each.label == label])
        for label in labels
    }


def _evened(loop: Array, pixel: Floats) -> Array:
    """Without the ripple of the pixel grid, which adds to lengths. It does not shrink."""
    if len(loop) < 10 * SMOOTHING:
        return loop
    points = as_points(loop[:-1]) / pixel
    rough = points - gaussian_filter1d(points, SMOOTHING, axis=0, mode="wrap")
    ripple = rough - gaussian_filter1d(rough, SMOOTHING, axis=0, mode="wrap")
    ripple *= LONGEST_MOVE / np.maximum(np.hypot(*ripple.T), LONGEST_MOVE)[:, None]
    even = (points - ripple) @ (pixel * [1, 1j])
    return np.append(even, even[0])


def signed_area(loop: Array) -> float:
    return float(np.vdot(loop[:-1] - loop[0], loop[1:] - loop[0]).imag / 2)


def centroid(loop: Array) -> complex:
    weights = (loop[:-1].conj() * loop[1:]).imag
    return complex((loop[:-1] + loop[1:]) @ weights / (3 * weights.sum()))


def as_points(points: Array) -> Floats:
    return np.stack([points.real, points.imag], axis=-1)


def along(loop: Array, places: Floats) -> Array:
    """The points at `places`, which count a loop's edges and the share of the last."""
    return np.asarray(np.interp(places, np.arange(len(loop)), loop))


def cast(loop: Array, starts: Array, directions: Array) -> Floats:
    """The place at which each ray first meets a loop, or NaN."""
    seen = (loop - starts[:, None]) * directions[:, None].conj()
    before, after = seen[:, :-1], seen[:, 1:]
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = before.imag / (before.imag - after.imag)
        distances = before.real + shares * (after.real - before.real)
    distances[((before.imag > 0) == (after.imag > 0)) | ~(distances >= 0)] = np.inf
    rays, edges = np.arange(len(starts)), distances.argmin(axis=1)
    return np.where(np.isfinite(distances[rays, edges]), edges + shares[rays, edges], np.nan)
