"""Where in a volume the object may be: correlation of gradient directions, as in the plane."""

from __future__ import annotations

from itertools import product
from typing import NamedTuple

import numpy as np
import scipy

from ...geometry.mesh import Mesh
from ...geometry.procrustes import Affine
from ...geometry.simplices import grid_points, interpolate
from ...types import Floats
from ..filters import f32
from ..finder import centres_of_parts
from .block import Block

ZOOM = 16
ANGLE_STEP, SIZE_STEP = 22, 1.2
UNTURNED = Affine(np.eye(3), np.zeros(3))


class SolidFinder(NamedTuple):
    """The mean (m, 3) gradient directions at (m, 3) points of the reference mesh."""

    points: Floats
    field: Floats

    def anywhere(
        self, block: Block, sizes: tuple[float, float], degrees: float, near: Floats | None = None
    ) -> list[Affine]:
        """The likely poses, best first, and within half the object's size of the point `near`."""
        low, high = np.zeros(3), block.extent
        if near is not None:
            low, high = np.maximum(near - sizes[1], low), np.minimum(near + sizes[1], high)
        turns = _turns(degrees)
        # Whole volumes are searched upright, and only their likeliest places at every angle.
        places = []
        for size in np.exp(centres_of_parts(np.log(sizes[0]), np.log(sizes[1]), np.log(SIZE_STEP))):
            field = _directions(block.window(UNTURNED, low, high, ZOOM / size))
            scores = self._correlate(field)
            peaks = np.argwhere(scores == scipy.ndimage.maximum_filter(scores, 5))
            centres = low + peaks * size / ZOOM
            astray = False if near is None else np.linalg.norm(centres - near, axis=1) > size / 2
            heights = scores[*peaks.T] - 1e3 * astray
            places += [(heights[k], size, centres[k]) for k in np.argsort(-heights)[:4]]
        places.sort(key=lambda place: -place[0])
        found = [self._turned(block, size, centre, turns) for _, size, centre in places[:8]]
        return [pose for _, pose in sorted(found, key=lambda one: -one[0])]

    def _turned(
        self, block: Block, size: float, centre: Floats, turns: Floats
    ) -> tuple[float, Affine]:
        """The best score and pose within a few voxels of a place."""
        radius = int(np.linalg.norm(self.points, axis=1).max() * ZOOM) + 3
        frame, corner = Affine(size * np.eye(3), centre), np.full(3, radius / ZOOM)
        field = np.moveaxis(_directions(block.window(frame, -corner, corner, ZOOM)), 0, -1)
        shifts = np.indices((5, 5, 5)).reshape(3, -1).T - 2
        strides = np.array([len(field) ** 2, len(field), 1])
        scores = []
        for turn in turns:
            voxels = (self.points @ turn.T * ZOOM).round().astype(int) + radius
            seen = field.reshape(-1, 3).take((shifts @ strides)[:, None] + voxels @ strides, axis=0)
            scores.append(seen.reshape(len(shifts), -1) @ (self.field @ turn.T).ravel().astype(f32))
        turn, shift = np.unravel_index(np.argmax(scores), np.shape(scores))
        return float(np.max(scores)), Affine(size * turns[turn], frame(shifts[shift] / ZOOM))

    def _correlate(self, field: Floats) -> Floats:
        """The score of the upright object, centred on each voxel."""
        voxels = (self.points * ZOOM).round().astype(int)
        reach = np.maximum(np.abs(voxels).max(axis=0) + field.shape[1:], np.ptp(voxels, axis=0) + 1)
        shape = [scipy.fft.next_fast_len(length, real=True) for length in reach.tolist()]
        spectrum = 0
        for seen, expected in zip(field, self.field.T):
            pattern = np.zeros(shape, f32)
            pattern[*voxels.T] = expected
            spectrum += scipy.fft.rfftn(seen, shape) * scipy.fft.rfftn(pattern).conj()
        return scipy.fft.irfftn(spectrum, shape)[*map(slice, field.shape[1:])]


def finder_points(mesh: Mesh) -> Floats:
    samples = grid_points(mesh.vertices, mesh.simplices, 1 / ZOOM)
    return interpolate(mesh.vertices, mesh.simplices, *samples)


def directions_at(points: Floats, block: Block, pose: Affine) -> Floats:
    """One training volume's gradient directions at the finder's points."""
    low, high = points.min(axis=0) - 2 / ZOOM, points.max(axis=0) + 2 / ZOOM
    voxels = ((points - low) * ZOOM).round().astype(int)
    return _directions(block.window(pose, low, high, ZOOM))[:, *voxels.T].T


def _directions(window: Floats) -> Floats:
    """(3, ...) gradients, with the strong ones cut to a length of 1."""
    gradients = np.array(np.gradient(scipy.ndimage.gaussian_filter(window, 0.5, mode="nearest")))
    squares = np.square(gradients).sum(axis=0)
    usual = scipy.ndimage.uniform_filter(squares, ZOOM // 2, mode="nearest").clip(0)
    return gradients / np.sqrt(squares + usual / 2 + squares.mean() / 100 + f32(1e-12))


def _turns(degrees: float) -> Floats:
    """Rotations about any axis that cover the angles up to `degrees`."""
    steps = round(degrees / ANGLE_STEP)
    vectors = np.array(list(product(range(-steps, steps + 1), repeat=3))) * ANGLE_STEP
    near = np.linalg.norm(vectors, axis=1) < min(degrees + ANGLE_STEP / 2, 180)
    return scipy.spatial.transform.Rotation.from_rotvec(vectors[near], degrees=True).as_matrix()
