"""The plane about which a head is most nearly its own mirror image."""

from dataclasses import astuple, dataclass
from itertools import product

import numpy as np
from scipy import ndimage

from ..errors import InputError
from ..types import Array, Floats

TILTS = range(-24, 25, 6)
COARSE, FINE = 40, 100
"""The cells across the volume at which the plane is searched for, and then refined."""
MIDLINE = 0.12
"""The share of the volume's size, on each side, that has the last word: hemispheres differ."""
LEAST_SYMMETRY = 0.4
LEAST_CELLS = 8


@dataclass(frozen=True)
class Midplane:
    """A plane through a volume whose axes run to the patient's right, down and back.

    `offset` is its distance from the volume's centre, to the right. `yaw` turns the nose, and
    `roll` the top of the head, to the right by so many degrees.
    """

    offset: float = 0.0
    yaw: float = 0.0
    roll: float = 0.0

    def __add__(self, other: "Midplane") -> "Midplane":
        return Midplane(*np.add(astuple(self), astuple(other)).tolist())

    @property
    def axes(self) -> Floats:
        """Rows of unit vectors: the normal, then down and back within the plane."""
        yaw, roll = np.radians([self.yaw, self.roll])
        back = np.array([-np.sin(yaw), 0, np.cos(yaw)])
        normal = np.array([np.cos(yaw) * np.cos(roll), np.sin(roll), np.sin(yaw) * np.cos(roll)])
        return np.array([normal, np.cross(back, normal), back])

    def distances(self, points: Floats) -> Floats:
        return points @ self.axes[0] - self.offset

    def mirror(self, points: Floats) -> Floats:
        return points - 2 * np.outer(self.distances(points), self.axes[0])


def find_midplane(volume: Array, spacing: Floats) -> Midplane:
    """Search tilts and offsets for the best mirror symmetry of local contrast, then refine it."""
    size = float(np.median(volume.shape * spacing))
    fine = _Grid(volume, spacing, np.zeros(3)).reduced(size / FINE)
    coarse = fine.reduced(size / COARSE)
    if min(coarse.values.shape) < LEAST_CELLS:
        raise InputError("it covers too little of the head.")
    coarse = _Grid(coarse.values - np.quantile(coarse.values, 0.02), coarse.spacing, coarse.centre)
    if not np.quantile(coarse.values, 0.99) > 0:
        raise InputError("it is blank.")

    cell, rough, detail = size / COARSE, coarse.contrast(), fine.contrast()
    centre = coarse.position(np.array(ndimage.center_of_mass(coarse.values > coarse.values.mean())))
    planes = [
        Midplane(float(tilted.distances(centre)) + step * cell, tilted.yaw, tilted.roll)
        for tilted in (Midplane(0, yaw, roll) for yaw, roll in product(TILTS, TILTS))
        for step in range(-3, 4)
    ]
    mirror = _Mirror(rough, rough.landmarks(600))
    plane = _Mirror(rough, rough.landmarks(4000)).refine(max(planes, key=mirror.symmetry))
    points = detail.landmarks(30_000)
    plane = _Mirror(detail, points[:4000]).refine(plane)
    mirror = _Mirror(detail, points[np.abs(plane.distances(points)) < MIDLINE * size])
    # Points close to any plane resemble their mirror images, so the whole head is the judge.
    if not _Mirror(rough, rough.landmarks(4000)).symmetry(plane) > LEAST_SYMMETRY:
        raise InputError("its left and right are not alike.")
    return mirror.refine(plane)


@dataclass(frozen=True)
class _Grid:
    """Positions are physical, from the original volume's centre. `centre` is this grid's own."""

    values: Array
    spacing: Floats
    centre: Floats

    def position(self, indices: Floats) -> Floats:
        return (indices - (np.array(self.values.shape) - 1) / 2) * self.spacing + self.centre

    def at(self, points: Floats) -> Floats:
        indices = (points - self.position(np.zeros(3))) / self.spacing
        return ndimage.map_coordinates(self.values, indices.T, order=1, cval=np.nan)

    def reduced(self, cell: float) -> "_Grid":
        """Sums over blocks of about this size."""
        values = self.values
        factors = np.clip(np.round(cell / self.spacing).astype(int), 1, values.shape)
        spare = values.shape % factors
        for axis in np.argsort(np.abs(values.strides))[::-1]:
            lines, factor = np.moveaxis(values, axis, 0), factors[axis]
            end = len(lines) - spare[axis]
            total = lines[:end:factor].astype(np.float32)
            for start in range(1, factor):
                total += lines[start:end:factor]
            values = np.moveaxis(total, 0, axis)
        values = np.ascontiguousarray(np.nan_to_num(values, posinf=0, neginf=0))
        return _Grid(values, self.spacing * factors, self.centre - spare * self.spacing / 2)

    def contrast(self) -> "_Grid":
        """Each cell against its surroundings, as a ratio, which a bias field leaves alone."""
        widths = np.median(self.spacing) / self.spacing
        near = ndimage.gaussian_filter(self.values, 0.8 * widths, truncate=2.5)
        dark, bright = np.quantile(near[::2, ::2, ::2], [0.02, 0.99])
        near = near.clip(dark) - dark
        around = ndimage.gaussian_filter(near, 2 * widths, truncate=2.5)
        ratio = (near - around) / (around + 0.2 * (bright - dark))
        return _Grid(ratio.astype(np.float32), self.spacing, self.centre)

    def landmarks(self, count: int) -> Floats:
        """Points where the values are strong, and off the grid, which would attract a plane."""
        random = np.random.default_rng(0)
        weights = np.square(self.values, dtype=float).ravel()
        cells = random.choice(weights.size, count, p=weights / weights.sum())
        indices = np.column_stack(np.unravel_index(cells, self.values.shape))
        return self.position(indices + random.uniform(-0.5, 0.5, indices.shape))


class _Mirror:
    """Compares a grid at some points with the grid at their mirror images."""

    def __init__(self, grid: _Grid, points: Floats) -> None:
        self._grid, self._points, self._values = grid, points, grid.at(points)

    def symmetry(self, plane: Midplane) -> float:
        """About 1 for a perfect mirror and 0 for none. Points mirrored out of view count as 0."""
        mirrored = self._grid.at(plane.mirror(self._points))
        return float(np.nansum(self._values * mirrored) / np.nansum(self._values**2))

    def refine(self, plane: Midplane) -> Midplane:
        """Gauss-Newton steps, with Cauchy weights: a lesion or a turned neck counts little."""
        steps = np.array([0.1 * self._grid.spacing.min(), 0.2, 0.2])
        for _ in range(15):
            trials = [plane, *(plane + Midplane(*step) for step in np.diag(steps))]
            errors = (
                np.array([self._grid.at(t.mirror(self._points)) for t in trials]) - self._values
            )
            errors = errors[:, np.isfinite(errors).all(axis=0)]
            if not errors.any():
                break
            weights = 1 / np.hypot(errors[0], 2 * np.median(np.abs(errors[0])) + 1e-6)
            slopes = (errors[1:] - errors[0]) * weights
            change = np.linalg.lstsq(slopes.T, -errors[0] * weights)[0]
            plane += Midplane(*change * steps)
            if np.abs(change).max() < 0.05:
                break
        return plane
