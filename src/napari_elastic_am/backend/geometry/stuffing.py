"""Tetrahedra whose faces follow the borders between regions.

A body-centred cubic lattice is cut along each border in turn. Where the border passes close to a
vertex, the vertex moves onto it; elsewhere the edge that it crosses is split. This is a simple
form of Labelle and Shewchuk's isosurface stuffing.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from ..types import Array, Floats, Indices
from .simplices import signed_volumes

Field = Callable[[Floats], Floats]
"""For (n, 3) points, values that are positive on one side of a border."""

EDGES = np.array(list(combinations(range(4), 2)))
LEAST_ROUNDNESS = 0.4
LEAST_SHARE = 0.3
"""Of an edge, on either side of a split. Less would make slivers."""


def lattice(low: Floats, high: Floats, step: float) -> tuple[Floats, Indices]:
    """The vertices and positive tetrahedra of a lattice that covers a box."""
    cells = np.indices(np.ceil((high - low) / step).astype(int) + 1).reshape(3, -1).T
    square = np.array([[1, -1, -1], [1, 1, -1], [1, 1, 1], [1, -1, 1]])
    around = np.array([[[0, 0, 0], [2, 0, 0], square[k - 1], square[k]] for k in range(4)])
    around = np.concatenate([np.roll(around, axis, axis=2) for axis in range(3)])
    corners = (2 * cells[:, None, None] + around).reshape(-1, 3)
    points, tetrahedra = np.unique(corners, axis=0, return_inverse=True)
    return low + points * step / 2, tetrahedra.reshape(-1, 4)


def stuff(
    vertices: Floats, tetrahedra: Indices, fields: Sequence[Field]
) -> tuple[Floats, Indices, Indices]:
    """Cut a mesh into parts. Each field claims its positive side of what the earlier ones left.

    Returns the vertices, the tetrahedra, and each one's part. The last part is what remains.
    """
    vertices = vertices.copy()
    parts: Indices = np.zeros(len(tetrahedra), np.intp)
    bound = np.zeros(len(vertices), bool)
    for part, field in enumerate(fields):
        values = field(vertices)
        _snap(vertices, tetrahedra, values, _crossed(tetrahedra[parts == part], values), bound)
        edges = _crossed(tetrahedra[parts == part], values)
        vertices, tetrahedra, parts = _split(vertices, tetrahedra, parts, values, edges)
        values = np.pad(values, (0, len(edges)))
        bound = np.pad(bound, (0, len(edges))) | (values == 0)
        sides = values[tetrahedra].sum(axis=1)
        sides[sides == 0] = field(vertices[tetrahedra[sides == 0]].mean(axis=1))
        parts[(parts == part) & (sides <= 0)] += 1
    return vertices, tetrahedra, parts


def _crossed(tetrahedra: Indices, values: Floats) -> Indices:
    edges = np.unique(np.sort(tetrahedra[:, EDGES].reshape(-1, 2)), axis=0)
    return edges[values[edges].prod(axis=1) < 0]


def _shares(edges: Indices, values: Floats) -> Floats:
    """How far along each edge the border lies."""
    return values[edges[:, 0]] / (values[edges[:, 0]] - values[edges[:, 1]])


def _snap(
    vertices: Floats, tetrahedra: Indices, values: Floats, edges: Indices, bound: Array
) -> None:
    """Move vertices onto the border, nearest first. One `bound` to another border stays on it."""
    edges = np.vstack([edges, edges[:, ::-1]])
    shares = _shares(edges, values)
    for k in np.argsort(shares, kind="stable")[: len(shares) // 2]:
        vertex, other = edges[k]
        if values[vertex] == 0 or values[other] == 0 or bound[vertex] > bound[other]:
            continue
        own, before = tetrahedra[(tetrahedra == vertex).any(axis=1)], vertices[vertex].copy()
        least = min(LEAST_ROUNDNESS, 0.9 * _roundness(vertices, own))
        vertices[vertex] += shares[k] * (vertices[other] - before)
        if _roundness(vertices, own) > least:
            values[vertex] = 0
        else:
            vertices[vertex] = before


def _roundness(vertices: Floats, tetrahedra: Indices) -> float:
    """The least volume, against that of a regular tetrahedron with edges as long on average."""
    edges = np.diff(vertices[tetrahedra[:, EDGES]], axis=2)
    regular = (np.square(edges).sum(axis=(1, 2, 3)) / 6) ** 1.5 / np.sqrt(72)
    return float((signed_volumes(vertices, tetrahedra) / regular).min())


def _split(
    vertices: Floats, tetrahedra: Indices, parts: Indices, values: Floats, edges: Indices
) -> tuple[Floats, Indices, Indices]:
    shares = np.clip(_shares(edges, values), LEAST_SHARE, 1 - LEAST_SHARE)[:, None]
    middles = (1 - shares) * vertices[edges[:, 0]] + shares * vertices[edges[:, 1]]
    for new, (first, second) in enumerate(edges, len(vertices)):
        rows = np.flatnonzero((tetrahedra == first).any(axis=1))
        rows = rows[(tetrahedra[rows] == second).any(axis=1)]
        whole = tetrahedra[rows]
        tetrahedra = np.vstack([tetrahedra, np.where(whole == first, new, whole)])
        tetrahedra[rows] = np.where(whole == second, new, whole)
        parts = np.concatenate([parts, parts[rows]])
    return np.vstack([vertices, middles]), tetrahedra, parts
