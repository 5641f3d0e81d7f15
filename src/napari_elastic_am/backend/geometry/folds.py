"""Whether a mesh lies flat. In space, that is to have no inverted tetrahedron.

A planar mesh whose triangles are all positive and whose border doesn't cross itself maps the plane
one to one. No two of its edges can then cross, and so no outlines made of them.
"""

import numpy as np

from ..jit import kernel
from ..types import Array, Floats, Indices

# Of a simplex's longest edge: a height that rounding can't turn negative.
MIN_HEIGHT = 1e-6


@kernel
def turn(points: Floats, a: int, b: int, c: int) -> float:
    """Twice the signed area of a triangle."""
    return float(
        (points[b, 0] - points[a, 0]) * (points[c, 1] - points[a, 1])
        - (points[b, 1] - points[a, 1]) * (points[c, 0] - points[a, 0])
    )


@kernel
def crosses(points: Floats, a: int, b: int, c: int, d: int) -> bool:
    """Whether segment ab crosses cd. Segments that only touch do not."""
    if a == c or a == d or b == c or b == d:  # noqa: SIM109
        return False
    # Along one straight line the turns are rounding noise, so segments apart are told by extent.
    for axis in range(2):
        p, q, r, s = points[a, axis], points[b, axis], points[c, axis], points[d, axis]
        if max(p, q) < min(r, s) or max(r, s) < min(p, q):
            return False
    return (
        turn(points, a, b, c) * turn(points, a, b, d) < 0
        and turn(points, c, d, a) * turn(points, c, d, b) < 0
    )


@kernel
def crossed_edges(points: Floats, edges: Indices) -> Array:
    """For each of (e, 2) edges, whether another crosses it."""
    crossed = np.zeros(len(edges), np.bool_)
    for i in range(len(edges)):
        for j in range(i):
            if crosses(points, edges[i, 0], edges[i, 1], edges[j, 0], edges[j, 1]):
                crossed[i] = crossed[j] = True
    return crossed


@kernel
def lies_flat(vertices: Floats, simplices: Indices, border: Indices) -> bool:
    """Whether no simplex is inverted or collapsed, and in the plane no `border` edges cross."""
    if vertices.shape[1] == 3:
        return _has_volume(vertices, simplices)
    return _is_one_to_one(vertices, simplices, border)


@kernel
def _has_volume(vertices: Floats, tetrahedra: Indices) -> bool:
    edges = np.empty((3, 3))
    for t in range(len(tetrahedra)):
        extent = volume = 0.0
        for k in range(3):
            for i in range(3):
                edges[k, i] = vertices[tetrahedra[t, k + 1], i] - vertices[tetrahedra[t, 0], i]
                extent += edges[k, i] ** 2
        for i in range(3):
            j, k = (i + 1) % 3, (i + 2) % 3
            volume += edges[0, i] * (edges[1, j] * edges[2, k] - edges[1, k] * edges[2, j])
        if not volume > MIN_HEIGHT * extent * np.sqrt(extent):
            return False
    return True


@kernel
def _is_one_to_one(vertices: Floats, triangles: Indices, border: Indices) -> bool:
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        extent = 0.0
        for axis in range(2):
            extent += (vertices[b, axis] - vertices[a, axis]) ** 2
            extent += (vertices[c, axis] - vertices[a, axis]) ** 2
        if not turn(vertices, a, b, c) > MIN_HEIGHT * extent:
            return False
    for crossed in crossed_edges(vertices, border):  # noqa: SIM110
        if crossed:
            return False
    return True
