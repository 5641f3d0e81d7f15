"""Similarity transforms and Procrustes alignment, in any dimension. Never a reflection."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..types import Array, Floats


@dataclass(frozen=True)
class Affine:
    """The map `points @ matrix.T + shift`."""

    matrix: Floats
    shift: Floats

    def __call__(self, points: Floats) -> Floats:
        return np.asarray(points @ self.matrix.T + self.shift)

    @property
    def inverse(self) -> Affine:
        matrix = np.linalg.inv(self.matrix)
        return Affine(matrix, -matrix @ self.shift)

    @property
    def scale(self) -> float:
        """The factor on lengths."""
        return float(abs(np.linalg.det(self.matrix)) ** (1 / len(self.matrix)))


def similarity(shape: Floats, target: Floats) -> Affine:
    """The least-squares similarity transform of (p, d) `shape` onto `target`."""
    centre, target_centre = shape.mean(axis=0), target.mean(axis=0)
    centred = shape - centre
    left, stretches, right = np.linalg.svd((target - target_centre).T @ centred)
    if np.linalg.det(left @ right) < 0:
        left[:, -1] *= -1
        stretches[-1] *= -1
    matrix = left @ right * stretches.sum() / np.square(centred).sum()
    return Affine(matrix, target_centre - matrix @ centre)


def align(shape: Floats, target: Floats) -> Floats:
    """`shape`, moved, turned and resized onto `target`."""
    return similarity(shape, target)(shape)


def shape_size(shape: Floats) -> float:
    """The root mean square distance of the points from their centroid."""
    return float(np.sqrt(shape.var(axis=0).sum()))


def procrustes_mean(shapes: Floats) -> Floats:
    """The mean of (n, p, d) shapes: centred, of size 1, and in their average orientation."""
    units = np.array([(shape - shape.mean(axis=0)) / shape_size(shape) for shape in shapes])
    mean = units[0]
    for _ in range(50):
        previous, mean = mean, np.mean([align(unit, mean) for unit in units], axis=0)
        mean /= shape_size(mean)
        if np.abs(mean - previous).max() < 1e-10:
            break
    upright = align(mean, units.mean(axis=0) + 1e-9 * mean)
    return upright / shape_size(upright)


def rotation(degrees: float) -> Floats:
    """The matrix that turns (row, column) points anticlockwise, as an image is shown."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


def as_matrices(factors: Array) -> Floats:
    """The (..., 2, 2) matrices that act on points as complex `factors` act on row + i column."""
    pairs = np.ascontiguousarray(factors, complex).view(float).reshape(-1, 2)
    return (pairs @ np.array([[1.0, 0, 0, 1], [0, -1, 1, 0]])).reshape(*factors.shape, 2, 2)
