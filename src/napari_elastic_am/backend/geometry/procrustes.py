"""Similarity transforms and Procrustes alignment, in any dimension. No reflection unasked."""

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
        if len(self.matrix) == 2:  # A fit asks often, and LAPACK's overhead would show.
            (a, b), (c, d) = self.matrix.tolist()
            matrix = np.array([[d, -b], [-c, a]]) / (a * d - b * c)
        else:
            matrix = np.linalg.inv(self.matrix)
        return Affine(matrix, -matrix @ self.shift)

    @property
    def scale(self) -> float:
        """The factor on lengths."""
        return float(abs(np.linalg.det(self.matrix)) ** (1 / len(self.matrix)))


def best_rotations(products: Floats, reflect: bool = False) -> Floats:
    """The rotations nearest to (..., d, d) `target.T @ shape`, which turn shapes onto targets."""
    if products.shape[-1] == 2 and not reflect:
        sines = products[..., 1, 0] - products[..., 0, 1]
        angles = np.arctan2(sines, products[..., 0, 0] + products[..., 1, 1], dtype=float)
        return as_matrices(np.asarray(np.exp(1j * angles))).astype(products.dtype, copy=False)
    left, _, right = np.linalg.svd(products)
    if not reflect:
        left[..., -1] *= np.sign(np.linalg.det(left @ right))[..., None]
    return np.asarray(left @ right)


def similarity(shape: Floats, target: Floats) -> Affine:
    """The least-squares similarity transform of (p, d) `shape` onto `target`."""
    centre, target_centre = shape.mean(axis=0), target.mean(axis=0)
    offsets = shape - centre
    product = (target - target_centre).T @ offsets
    turn = best_rotations(product)
    matrix = turn * np.vdot(turn, product) / np.square(offsets).sum()
    return Affine(matrix, target_centre - matrix @ centre)


def align(shape: Floats, target: Floats) -> Floats:
    """`shape`, moved, turned and resized onto `target`."""
    return similarity(shape, target)(shape)


def shape_size(shape: Floats) -> float:
    """The root mean square distance of the points from their centroid."""
    return float(np.sqrt(shape.var(axis=0).sum()))


def centroid_sizes(shapes: Floats) -> Floats:
    """The root of the summed squared distances from the centroid, for (..., p, d) shapes."""
    return np.asarray(np.sqrt(np.square(centred(shapes)).sum(axis=(-2, -1))))


def centred(shapes: Floats) -> Floats:
    count = shapes.shape[-2]
    return np.asarray(shapes - np.full((1, count), 1 / count) @ shapes)


def turned(shapes: Floats, target: Floats, reflect: bool = False) -> Floats:
    """(..., p, d) shapes, each turned about the origin onto `target`."""
    return np.asarray(shapes @ best_rotations(target.T @ shapes, reflect).swapaxes(-1, -2))


def consensus(shapes: Floats, *, resize: bool = False, reflect: bool = False) -> Floats:
    """Generalised Procrustes analysis: the direction of the mean of turned (n, p, d) shapes.

    It has a norm of 1 and the shapes' average orientation. With `resize`, shapes of one size are
    each scaled to fit, which gives the full Procrustes mean in place of the partial one.
    """
    count, points, dimensions = shapes.shape
    beside = shapes.transpose(1, 0, 2).reshape(points, -1)  # Makes each step two matrix products.
    mean = shapes[0] / np.linalg.norm(shapes[0])
    for _ in range(500):
        products = (beside.T @ mean).reshape(count, dimensions, dimensions)
        turns = best_rotations(products, reflect)
        if resize:
            turns *= (turns * products).sum(axis=(1, 2), keepdims=True)
        previous, mean = mean, beside @ turns.reshape(-1, dimensions)
        mean /= np.linalg.norm(mean)
        if np.abs(mean - previous).max() < 1e-12:
            break
    return turned(mean, shapes.mean(axis=0) + 1e-9 * np.linalg.norm(shapes[0]) * mean)


def procrustes_mean(shapes: Floats) -> Floats:
    """The mean of (n, p, d) shapes: centred, of size 1, and in their average orientation."""
    shapes = np.asarray(shapes, float)
    mean = consensus(centred(shapes) / centroid_sizes(shapes)[:, None, None], resize=True)
    return mean / shape_size(mean)


def rotation(degrees: float) -> Floats:
    """The matrix that turns (row, column) points anticlockwise, as an image is shown."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


def as_matrices(factors: Array) -> Floats:
    """The (..., 2, 2) matrices that act on points as complex `factors` act on row + i column."""
    pairs = np.ascontiguousarray(factors, complex).view(float).reshape(-1, 2)
    return (pairs @ np.array([[1.0, 0, 0, 1], [0, -1, 1, 0]])).reshape(*factors.shape, 2, 2)
