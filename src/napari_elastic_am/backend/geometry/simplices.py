"""Triangles and tetrahedra: sizes, deformation gradients and barycentric coordinates."""

from math import factorial

import numpy as np

from ..types import Floats, Indices


def spans(vertices: Floats, simplices: Indices) -> Floats:
    """For (..., v, d) vertices, (..., t, d, d) matrices whose columns are each simplex's edges."""
    corners = vertices[..., simplices, :]
    return (corners[..., 1:, :] - corners[..., :1, :]).swapaxes(-1, -2)


def signed_volumes(vertices: Floats, simplices: Indices) -> Floats:
    """Areas in 2D and volumes in 3D. A fold flips the sign."""
    return np.asarray(np.linalg.det(spans(vertices, simplices)) / factorial(vertices.shape[-1]))


def basis_gradients(reference: Floats, simplices: Indices) -> Floats:
    """The (t, d + 1, d) gradients of each simplex's barycentric coordinates."""
    inverse = np.linalg.inv(spans(reference, simplices))
    return np.concatenate([-inverse.sum(axis=1, keepdims=True), inverse], axis=1)


def deformation_gradients(vertices: Floats, simplices: Indices, gradients: Floats) -> Floats:
    """F in each simplex (equation 11), given the reference's `basis_gradients`."""
    return np.asarray(vertices[..., simplices, :].swapaxes(-1, -2) @ gradients)


def grid_points(
    vertices: Floats, simplices: Indices, step: float, once: bool = True
) -> tuple[Indices, Floats]:
    """The points of a regular grid inside a mesh: each one's simplex and barycentric coordinates.

    They come sorted by simplex. The grid's points lie at whole multiples of `step`. A point that
    several simplices hold comes `once`, or for each.
    """
    corners = vertices[simplices] / step
    low = np.ceil(corners.min(axis=1)).astype(np.intp)
    extent = np.floor(corners.max(axis=1)).astype(np.intp) - low + 1
    counts = extent.prod(axis=1)
    owner = np.repeat(np.arange(len(simplices)), counts)
    rank = np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
    points = low[owner]
    for axis in reversed(range(vertices.shape[1])):
        rank, offset = np.divmod(rank, extent[owner, axis])
        points[:, axis] += offset
    gradients = basis_gradients(vertices / step, simplices)
    weights = np.einsum("nkd,nd->nk", gradients[owner], points - corners[owner, 0])
    weights[:, 0] += 1
    inside = np.flatnonzero((weights > -1e-9).all(axis=1))
    if once:
        inside = np.sort(inside[np.unique(points[inside], axis=0, return_index=True)[1]])
    return owner[inside], weights[inside]


def interpolate(vertices: Floats, simplices: Indices, owner: Indices, weights: Floats) -> Floats:
    """The positions of points given by simplex and barycentric coordinates (equation 10)."""
    return np.asarray(np.einsum("nk,nkd->nd", weights, vertices[simplices[owner]]))
