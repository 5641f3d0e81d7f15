"""Thin-plate splines."""

import numpy as np

from ..types import Floats


def thin_plate_weights(knots: Floats, points: Floats, smoothing: float = 0.0) -> Floats:
    """The (m, k) matrix that takes the moved `knots` to the moved `points`.

    With `smoothing`, the spline only comes near its knots; an affine motion stays exact.
    """
    terms = np.hstack([_radial(points, knots), _with_ones(points)])
    return np.asarray(np.linalg.solve(_system(knots, smoothing), terms.T).T[:, : len(knots)])


def bending_matrix(knots: Floats) -> Floats:
    """B, for which trace(ZᵀBZ) is the energy of bending `knots` onto Z.

    The kernel is r² log r² in 2D and -r in 3D, with no constant factor.
    """
    inverse = np.linalg.pinv(_system(knots, 0), rcond=1e-14, hermitian=True)
    return inverse[: len(knots), : len(knots)] / (2 if knots.shape[1] == 2 else 1)


def _system(knots: Floats, smoothing: float) -> Floats:
    affine = _with_ones(knots)
    corner = -1e-12 * np.eye(affine.shape[1])  # Keeps knots on one line solvable.
    bending = _radial(knots, knots) + smoothing * len(knots) * np.eye(len(knots))
    return np.block([[bending, affine], [affine.T, corner]])


def _radial(points: Floats, knots: Floats) -> Floats:
    distance = np.linalg.norm(points[:, None] - knots, axis=-1)
    if knots.shape[1] == 3:
        return np.asarray(-distance)
    return np.asarray(distance**2 * np.log(np.maximum(distance, 1e-300)))


def _with_ones(points: Floats) -> Floats:
    return np.column_stack([np.ones(len(points)), points])
