"""Whether a planar mesh lies flat.

A mesh whose triangles are all positive and whose border doesn't cross itself maps the plane one to
one. No two of its edges can then cross, and so no outlines made of them.
"""

import numpy as np

from ..jit import kernel
from ..types import Array, Floats, Indices

# Of a triangle's longest edge: a height that rounding can't turn negative.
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
def lies_flat(vertices: Floats, triangles: Indices, border: Indices) -> bool:
    """Whether no triangle is inverted or collapsed, and no two `border` edges cross."""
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
