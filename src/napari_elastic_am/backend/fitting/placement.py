"""Finding the object: correlation of gradient directions, over positions, angles and sizes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import fft

from ..errors import InputError
from ..geometry.mesh import Mesh
from ..geometry.procrustes import Affine, rotation
from ..geometry.simplices import grid_points, interpolate
from ..models.channels import unit_gradients
from ..models.filters import f32, resample
from ..models.picture import Picture
from ..types import Array, Floats

ZOOM = 24
ANGLE_STEP = 15
SIZE_STEP = 1.16
TILE = 192
"""Large images are searched in tiles of this many pixels, which share their filters' spectra."""
IDENTITY = Affine(np.eye(2), np.zeros(2))


@dataclass(frozen=True)
class Search:
    """How far beyond the training images' range to look.

    Attributes
    ----------
    degrees
        The turn to either side. 180 tries every angle.
    sizes
        The factors on the smallest and on the largest training size.
    """

    degrees: float = 30.0
    sizes: tuple[float, float] = (0.75, 1.33)

    def __post_init__(self) -> None:
        if not 0 <= self.degrees <= 180:
            raise InputError(f"The search turns by 0 to 180 degrees, not {self.degrees}.")
        if not 0.05 <= self.sizes[0] <= self.sizes[1] <= 20:
            raise InputError(f"The search's sizes must rise within 0.05 to 20, not {self.sizes}.")


@dataclass(frozen=True, eq=False)
class Finder:
    """The object's mean gradient field, (2, side, side), and its training range of angles."""

    field: Floats
    angles: tuple[float, float]

    def candidates(
        self, picture: Picture, sizes: tuple[float, float], degrees: float, near: Floats | None
    ) -> list[tuple[float, Affine]]:
        """Scores and poses of the likely places, best first. The mesh covers `near`, if given."""
        low, high = self.angles[0] - degrees, self.angles[1] + degrees
        angles = tuple(_centres(low, min(high, low + 360), ANGLE_STEP).tolist())
        found = []
        for size in np.exp(_centres(np.log(sizes[0]), np.log(sizes[1]), np.log(SIZE_STEP))):
            corner, end = picture.box
            window = picture.window(IDENTITY, corner, end, ZOOM / size)
            scores = self._correlate(np.array(unit_gradients(window)[:2]), angles)
            if near is not None:
                scores = np.where(self._covers(near, corner, size, angles, scores), scores, -np.inf)
            for score, turn, pixel in _peaks(scores):
                pose = Affine(size * rotation(angles[turn]), corner + pixel * size / ZOOM)
                found.append((score, pose))
        return sorted(found, key=lambda candidate: -candidate[0])

    def _correlate(self, field: Floats, angles: tuple[float, ...]) -> Floats:
        """(angles, rows, columns) scores, for the object centred on each pixel."""
        radius = self.field.shape[1] // 2
        scores = np.empty((len(angles), *field.shape[1:]), f32)
        for rows, inner_rows, height in _tiles(field.shape[1], radius):
            for columns, inner_columns, width in _tiles(field.shape[2], radius):
                spectrum = fft.rfft2(field[:, rows, columns], (height, width))
                filters = _spectra(self, angles, height, width)
                product = filters[0] * spectrum[0] + filters[1] * spectrum[1]
                tile = fft.irfft2(product, (height, width), overwrite_x=True)
                scores[:, rows, columns][:, inner_rows, inner_columns] = tile[
                    :, inner_rows, inner_columns
                ]
        return scores

    def turned(self, angle: float) -> Floats:
        """The field of the object turned by an angle."""
        matrix, centre = rotation(angle), np.full(2, self.field.shape[1] // 2)
        back = np.ascontiguousarray(matrix.T)
        moved = [resample(part, back, centre - back @ centre, *part.shape) for part in self.field]
        return np.tensordot(matrix.astype(f32), moved, 1)

    def _covers(
        self, point: Floats, corner: Floats, size: float, angles: tuple[float, ...], scores: Floats
    ) -> Array:
        offsets = (point - corner) * ZOOM / size - np.moveaxis(np.indices(scores.shape[1:]), 0, -1)
        side = len(self._footprint)
        pixels = np.array([offsets @ rotation(angle) for angle in angles]) + side // 2
        pixels = np.clip(pixels.round().astype(int), 0, side - 1)
        return self._footprint[pixels[..., 0], pixels[..., 1]]

    @cached_property
    def _footprint(self) -> Array:
        return np.abs(self.field).sum(axis=0) > 0


def gradient_field(mesh: Mesh, picture: Picture, pose: Affine) -> Floats:
    """One training image's gradient directions, in a square around the reference mesh."""
    radius = np.ceil(np.linalg.norm(mesh.vertices, axis=1).max() * ZOOM) + 1
    corner = np.full(2, radius / ZOOM)
    side = 2 * int(radius) + 1
    return np.array(unit_gradients(picture.window(pose, -corner, corner, ZOOM))[:2])[
        :, :side, :side
    ]


def learn_finder(mesh: Mesh, fields: Floats, poses: list[Affine]) -> Finder:
    points = interpolate(
        mesh.vertices, mesh.simplices, *grid_points(mesh.vertices, mesh.simplices, 1 / ZOOM)
    )
    inside = np.zeros(fields.shape[2:], bool)
    inside[*((points * ZOOM).round().astype(int) + len(inside) // 2).T] = True
    angles = [np.degrees(np.arctan2(pose.matrix[1, 0], pose.matrix[0, 0])) for pose in poses]
    return Finder(fields.mean(axis=0) * inside, (float(min(angles)), float(max(angles))))


@lru_cache(maxsize=48)
def _spectra(finder: Finder, angles: tuple[float, ...], height: int, width: int) -> Array:
    """(2, angles, ...) conjugate spectra of the turned fields, centred on the origin."""
    side = finder.field.shape[1]
    padded = np.zeros((2, len(angles), height, width), f32)
    padded[..., :side, :side] = np.stack([finder.turned(angle) for angle in angles], axis=1)
    return np.conj(fft.rfft2(np.roll(padded, -(side // 2), axis=(2, 3))))


def _tiles(length: int, radius: int) -> Iterator[tuple[slice, slice, int]]:
    """Along one axis: what a tile reads, which part of that it scores, and its FFT's length."""
    if length + radius <= TILE:
        size = fft.next_fast_len(max(length + radius, 2 * radius + 1), real=True)
        yield slice(0, length), slice(0, length), size
        return
    for start in range(0, length, TILE - 2 * radius):
        first, end = max(start - radius, 0), min(start + TILE - 2 * radius, length)
        yield slice(first, end + radius), slice(start - first, end - first), TILE


def _centres(low: float, high: float, step: float) -> Floats:
    """The middles of the fewest equal parts of a range that are no longer than `step`."""
    count = max(int(np.ceil((high - low) / step)), 1)
    return low + (np.arange(count) + 0.5) * (high - low) / count


def _peaks(scores: Floats, count: int = 3) -> Iterator[tuple[float, int, Floats]]:
    """The best score, angle and pixel in each of a few separate places."""
    best, reach = scores.max(axis=0), ZOOM // 6
    for _ in range(count):
        row, column = divmod(int(best.argmax()), best.shape[1])
        if best[row, column] > -np.inf:
            turn = int(scores[:, row, column].argmax())
            yield float(best[row, column]), turn, np.array([row, column], float)
        best[
            max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1
        ] = -np.inf
