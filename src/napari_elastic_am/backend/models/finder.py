"""Where the object may be: correlation of gradient directions, over positions, angles and sizes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from ..geometry.mesh import Mesh
from ..geometry.procrustes import Affine, rotation
from ..geometry.simplices import grid_points, interpolate
from ..types import Array, Floats, Indices
from .channels import unit_gradients
from .filters import f32, resample
from .pca import principal_components
from .picture import Picture

ZOOM = 24
ANGLE_STEP, SIZE_STEP = 15, 1.16
TILE = 192
"""Large images are searched in tiles of this many pixels, which share their filters' spectra."""
IDENTITY = Affine(np.eye(2), np.zeros(2))


class Candidate(NamedTuple):
    """A place for a mesh: `pose(shape)`."""

    score: float
    pose: Affine
    shape: Floats


@dataclass(frozen=True, eq=False)
class Look:
    """One way that the object looks.

    Attributes
    ----------
    field
        (2, side, side): its mean gradient directions, of unit norm, and zero outside the mesh.
    shape
        Its mesh, in the reference frame.
    sizes
        Its least and greatest size, over those of the whole training set.
    """

    field: Floats
    shape: Floats
    sizes: tuple[float, float]

    def turned(self, angle: float) -> Floats:
        """The field of the object turned by an angle."""
        matrix, centre = rotation(angle), np.full(2, self.field.shape[1] // 2)
        back = np.ascontiguousarray(matrix.T)
        moved = [resample(part, back, centre - back @ centre, *part.shape) for part in self.field]
        return np.tensordot(matrix.astype(f32), moved, 1)

    def covers(self, offsets: Floats, angles: Sequence[float]) -> Array:
        """For each angle, whether the points at (..., 2) `offsets` from its centre lie on it."""
        side = self.field.shape[1]
        pixels = np.array([offsets @ rotation(angle) for angle in angles]) + side // 2
        pixels = np.clip(pixels.round().astype(int), 0, side - 1)
        return self.field[0, pixels[..., 0], pixels[..., 1]] != 0


@dataclass(frozen=True, eq=False)
class Finder:
    """The object's looks, and the range of angles at which it lay in training."""

    looks: tuple[Look, ...]
    angles: tuple[float, float]

    def anywhere(
        self,
        picture: Picture,
        sizes: tuple[float, float],
        degrees: float,
        near: Floats | None = None,
    ) -> list[Candidate]:
        """The likely places, best first, over the point `near`."""
        low, high = self.angles[0] - degrees, self.angles[1] + degrees
        angles = tuple(centres_of_parts(low, min(high, low + 360), ANGLE_STEP).tolist())
        corner, end = picture.box
        found = []
        for size in np.exp(centres_of_parts(np.log(sizes[0]), np.log(sizes[1]), np.log(SIZE_STEP))):
            looks = [
                look
                for look in self.looks
                if sizes[0] * look.sizes[0] / SIZE_STEP
                < size
                < sizes[1] * look.sizes[1] * SIZE_STEP
            ]
            window = picture.window(IDENTITY, corner, end, ZOOM / size)
            for look, scores in zip(looks, _correlate(window, looks, angles)):
                if near is not None:
                    pixels = np.moveaxis(np.indices(window.shape), 0, -1)
                    scores[~look.covers((near - corner) * ZOOM / size - pixels, angles)] = -np.inf
                for score, turn, pixel in _peaks(scores):
                    pose = Affine(size * rotation(angles[turn]), corner + pixel * size / ZOOM)
                    found.append(Candidate(score, pose, look.shape))
        return sorted(found, key=lambda candidate: -candidate.score)

    def beside(
        self, picture: Picture, pose: Affine, factors: Sequence[float], angles: tuple[float, ...]
    ) -> Floats:
        """The likeliest mesh close to a pose's position, among these changes of size and angle."""
        reach, radius = ZOOM // 3, self.looks[0].field.shape[1] // 2
        corner, middle = np.full(2, (radius + reach) / ZOOM), slice(radius, radius + 2 * reach + 1)
        found = []
        for factor in factors:
            frame = Affine(factor * pose.matrix, pose.shift)
            window = picture.window(frame, -corner, corner, ZOOM)
            scores = _correlate(window, self.looks, angles)[..., middle, middle]
            score, layer, pixel = next(_peaks(np.concatenate(scores)))
            look, turn = divmod(layer, len(angles))
            moved = Affine(frame.matrix @ rotation(angles[turn]), frame((pixel - reach) / ZOOM))
            found.append(Candidate(score, moved, self.looks[look].shape))
        _, pose, shape = max(found, key=lambda candidate: candidate.score)
        return pose(shape)


def gradient_field(mesh: Mesh, picture: Picture, pose: Affine) -> Floats:
    """One training image's gradient directions, in a square around the reference mesh."""
    radius = int(np.linalg.norm(mesh.vertices, axis=1).max() * ZOOM) + 2
    corner, side = np.full(2, radius / ZOOM), slice(2 * radius + 1)
    return np.array(unit_gradients(picture.window(pose, -corner, corner, ZOOM))[:2])[:, side, side]


def learn_finder(
    mesh: Mesh, fields: Floats, meshes: Floats, poses: Sequence[Affine], count: int
) -> Finder:
    """Learn up to `count` looks from each training image's field, mesh and pose."""
    samples = grid_points(mesh.vertices, mesh.simplices, 1 / ZOOM)
    pixels = (interpolate(mesh.vertices, mesh.simplices, *samples) * ZOOM).round().astype(int)
    inside = np.zeros(fields.shape[2:], bool)
    inside[*(pixels + len(inside) // 2).T] = True
    fields, sizes = fields * inside, np.array([pose.scale for pose in poses])
    looks = []
    for members in _clusters(fields.reshape(len(fields), -1), count):
        field, shape = fields[members].mean(axis=0), meshes[members].mean(axis=0)
        own = sizes[members]
        looks.append(
            Look(
                field / (np.linalg.norm(field) + f32(1e-6)),
                shape if count > 1 and mesh.lies_flat(shape) else mesh.vertices,
                (float(own.min() / sizes.min()), float(own.max() / sizes.max())),
            )
        )
    angles = [np.degrees(np.arctan2(pose.matrix[1, 0], pose.matrix[0, 0])) for pose in poses]
    return Finder(tuple(looks), (float(min(angles)), float(max(angles))))


def _clusters(samples: Floats, count: int) -> list[Indices]:
    """The members of each of k-means' clusters in the leading principal components."""
    if count == 1:
        return [np.arange(len(samples))]
    from scipy.cluster.vq import kmeans, vq  # Only varied training sets need it.

    scores = principal_components(samples, 6).project(samples)
    labels = vq(scores, kmeans(scores, count, rng=0)[0])[0]
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def _correlate(window: Floats, looks: Sequence[Look], angles: tuple[float, ...]) -> Floats:
    """(looks, angles, rows, columns) scores, for the object centred on each pixel."""
    field = np.array(unit_gradients(window)[:2])
    scores = np.empty((len(looks), len(angles), *window.shape), f32)
    radius = looks[0].field.shape[1] // 2 if looks else 0
    for rows, kept_rows, height in _tiles(window.shape[0], radius):
        for columns, kept_columns, width in _tiles(window.shape[1], radius):
            spectrum = fft.rfft2(field[:, rows, columns], (height, width))
            kept = ..., kept_rows, kept_columns
            for look, own in zip(looks, scores):
                filters = _spectra(look, angles, height, width)
                product = filters[0] * spectrum[0] + filters[1] * spectrum[1]
                own[:, rows, columns][kept] = fft.irfft2(product, (height, width))[kept]
    return scores


@lru_cache(maxsize=96)
def _spectra(look: Look, angles: tuple[float, ...], height: int, width: int) -> Array:
    """(2, angles, ...) conjugate spectra of the turned fields, centred on the origin."""
    side = look.field.shape[1]
    padded = np.zeros((2, len(angles), height, width), f32)
    padded[..., :side, :side] = np.stack([look.turned(angle) for angle in angles], axis=1)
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


def centres_of_parts(low: float, high: float, step: float) -> Floats:
    """The middles of the fewest equal parts of a range that are no longer than `step`."""
    count = max(int(np.ceil((high - low) / step)), 1)
    return low + (np.arange(count) + 0.5) * (high - low) / count


def _peaks(scores: Floats, count: int = 3) -> Iterator[tuple[float, int, Floats]]:
    """The best score in a few separate places: each with its first index, and its pixel."""
    best, reach = scores.max(axis=0), ZOOM // 6
    for _ in range(count):
        row, column = divmod(int(best.argmax()), best.shape[1])
        if best[row, column] > -np.inf:
            layer = int(scores[:, row, column].argmax())
            yield float(best[row, column]), layer, np.array([row, column], float)
        around = (slice(max(at - reach, 0), at + reach + 1) for at in (row, column))
        best[*around] = -np.inf
