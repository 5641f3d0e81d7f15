"""The Lagrangian strain family (equation 7), in any dimension. Order 0 is the Hencky strain."""

import numpy as np

from ..types import Floats


def strain(deformations: Floats, order: float = 0.0) -> Floats:
    """Eₘ = (U²ᵐ - I) / 2m, or log U for m = 0, of (..., d, d) deformation gradients."""
    squares, axes = _principal_stretches(deformations)
    return np.asarray((axes * _measure(squares, order)[..., None, :]) @ axes.swapaxes(-1, -2))


def strain_pullback(deformations: Floats, stress: Floats, order: float = 0.0) -> Floats:
    """Turn a function's gradient in the strain, `stress`, into its gradient in F.

    This is the Daleckii-Krein formula for the derivative of a function of a symmetric matrix.
    """
    squares, axes = _principal_stretches(deformations)
    first, second = squares[..., :, None], squares[..., None, :]
    equal = np.abs(first - second) < 1e-7 * (first + second)
    rise = _measure(first, order) - _measure(second, order)
    tangent = ((first + second) / 2) ** (order - 1) / 2
    slopes = np.where(equal, tangent, rise / np.where(equal, 1, first - second))
    transposed = axes.swapaxes(-1, -2)
    return np.asarray(
        2 * deformations @ axes @ (slopes * (transposed @ stress @ axes)) @ transposed
    )


def to_vectors(tensors: Floats) -> Floats:
    """Symmetric (..., d, d) tensors as vectors of the same norm: 3 entries in 2D, 6 in 3D."""
    return np.asarray(np.tensordot(tensors, _basis(tensors.shape[-1]), ([-2, -1], [1, 2])))


def to_tensors(vectors: Floats) -> Floats:
    """The inverse of `to_vectors`."""
    return np.asarray(np.tensordot(vectors, _basis({3: 2, 6: 3}[vectors.shape[-1]]), 1))


def _basis(dimensions: int) -> Floats:
    """Orthonormal symmetric matrices, in the order of the upper triangle."""
    rows, columns = np.triu_indices(dimensions)
    basis = np.zeros((len(rows), dimensions, dimensions))
    entry = np.where(rows == columns, 1, np.sqrt(0.5))
    basis[range(len(rows)), rows, columns] = basis[range(len(rows)), columns, rows] = entry
    return basis


def _principal_stretches(deformations: Floats) -> tuple[Floats, Floats]:
    squares, axes = np.linalg.eigh(deformations.swapaxes(-1, -2) @ deformations)
    return np.maximum(squares, 1e-30), axes


def _measure(squares: Floats, order: float) -> Floats:
    return np.log(squares) / 2 if order == 0 else (squares**order - 1) / (2 * order)
