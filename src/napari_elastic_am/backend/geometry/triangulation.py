"""Constrained triangulation in the plane, by edge flips."""

from collections import deque
from collections.abc import Callable

import numpy as np

from ..types import Floats, Indices
from .folds import crosses, turn

Edge = tuple[int, int]


def triangulate(points: Floats, edges: Indices, examples: Floats) -> tuple[Indices, Indices]:
    """Positive triangles that have all the `edges`, and that few of the `examples` invert.

    `examples` are (n, v, 2) other positions of the points. The edges must not cross.
    The edges on the triangles' border are returned too.
    """
    # A frame far outside keeps slivers from forming along straight stretches of the hull.
    count, reach = len(points), 10 * np.ptp(points, axis=0).max()
    frame = points.mean(axis=0) + reach * np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])
    points = np.vstack([points, frame])
    mesh = _HalfEdges(points)
    for a, b in edges.tolist():
        mesh.insert(a, b)
    fixed = {(min(edge), max(edge)) for edge in edges.tolist()}
    mesh.improve(fixed, lambda a, b, c, d: _in_circle(points[[a, b, c]] - points[d]))
    positions = np.ascontiguousarray((examples[..., 0] + 1j * examples[..., 1]).T)

    def inverted(a: int, b: int, c: int) -> int:
        areas = (np.conj(positions[b] - positions[a]) * (positions[c] - positions[a])).imag
        return int(np.count_nonzero(areas <= 0))

    def inverts_less(a: int, b: int, c: int, d: int) -> bool:
        if max(a, b, c, d) >= count:
            return False
        before = inverted(a, b, c) + inverted(b, a, d)
        return before > 0 and inverted(a, d, c) + inverted(d, b, c) < before

    mesh.improve(fixed, inverts_less)
    inner = {(a, b): c for (a, b), c in sorted(mesh.apex.items()) if max(a, b, c) < count}
    triangles = [(a, b, c) for (a, b), c in inner.items() if a < min(b, c)]
    border = [(a, b) for a, b in inner if (b, a) not in inner]
    return np.array(triangles, np.intp), np.array(border, np.intp)


def _in_circle(corners: Floats) -> bool:
    """Whether the origin lies well inside the circle through a positive triangle's corners."""
    squares = np.square(corners).sum(axis=1)
    return bool(np.linalg.det(np.column_stack([corners, squares])) > 1e-9 * squares.max() ** 2)


class _HalfEdges:
    """A triangulation, as the third corner of the positive triangle on each directed edge."""

    def __init__(self, points: Floats) -> None:
        from scipy.spatial import Delaunay  # Slow to import, and fitting never needs it.

        self.points = points
        self.apex: dict[Edge, int] = {}
        for a, b, c in Delaunay(points).simplices.tolist():
            self._add(*((a, b, c) if turn(points, a, b, c) > 0 else (b, a, c)))

    def insert(self, start: int, end: int) -> None:
        """Flip away the edges that cross a segment, until it is an edge (Sloan, 1993)."""
        if (start, end) in self.apex:
            return
        blocking = deque(
            (a, b) for a, b in self.apex if a < b and crosses(self.points, a, b, start, end)
        )
        while blocking:
            edge = blocking.popleft()
            if self._is_convex(*edge, margin=0):
                edge = self._flip(*edge)
            if crosses(self.points, *edge, start, end):
                blocking.append(edge)

    def improve(self, fixed: set[Edge], better: Callable[[int, int, int, int], bool]) -> None:
        """Flip free edges ab to cd for as long as `better(a, b, c, d)`."""
        pending = [(a, b) for a, b in self.apex if a < b]
        while pending:
            a, b = sorted(pending.pop())
            if (a, b) in fixed or (a, b) not in self.apex or (b, a) not in self.apex:
                continue
            c, d = self.apex[a, b], self.apex[b, a]
            if self._is_convex(a, b, margin=0.05) and better(a, b, c, d):
                self._flip(a, b)
                pending += [(a, c), (c, b), (b, d), (d, a)]

    def _is_convex(self, a: int, b: int, margin: float) -> bool:
        """Whether a flip leaves each triangle more than `margin` of the two's area."""
        c, d = self.apex[a, b], self.apex[b, a]
        areas = turn(self.points, a, d, c), turn(self.points, d, b, c)
        return min(areas) > margin * abs(sum(areas))

    def _flip(self, a: int, b: int) -> Edge:
        c, d = self.apex.pop((a, b)), self.apex.pop((b, a))
        self._add(a, d, c)
        self._add(d, b, c)
        return c, d

    def _add(self, a: int, b: int, c: int) -> None:
        self.apex.update({(a, b): c, (b, c): a, (c, a): b})
