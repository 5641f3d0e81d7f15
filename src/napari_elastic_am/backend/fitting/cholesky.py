"""Sparse Cholesky solves for a mesh's Hessian, which has one dense block for each simplex."""

from __future__ import annotations

import heapq
from typing import NamedTuple

import numpy as np

from ..jit import kernel
from ..types import Floats, Indices


class Pattern(NamedTuple):
    """Where the factor L has entries. Its columns are stored in turn, each diagonal first.

    Attributes
    ----------
    rank
        Each coordinate's place in the order of elimination.
    starts, rows
        Where each column begins, and each entry's row.
    row_starts, row_entries, row_ends
        The entries left of the diagonal, row by row, and where each one's column ends.
    slots
        (t, m, m): the entry that each element of a simplex's block adds to.
    """

    rank: Indices
    starts: Indices
    rows: Indices
    row_starts: Indices
    row_entries: Indices
    row_ends: Indices
    slots: Indices


def find_pattern(simplices: Indices) -> Pattern:
    """Order the vertices by minimum degree, and work out the fill."""
    dimensions = simplices.shape[1] - 1
    size = dimensions * (simplices.max() + 1)
    order, pairs = _eliminate(simplices)
    rank = (np.argsort(order)[:, None] * dimensions + np.arange(dimensions)).astype(np.intp)

    def keys(first: Indices, second: Indices) -> Indices:
        return np.asarray(np.minimum(first, second) * size + np.maximum(first, second))

    entries = np.unique(keys(rank[pairs[:, 0], :, None], rank[pairs[:, 1], None, :]))
    columns, rows = np.divmod(entries, size)
    starts = np.searchsorted(columns, np.arange(size + 1))
    below = np.flatnonzero(rows > columns)
    row_entries = below[np.argsort(rows[below], kind="stable")]
    row_starts = np.searchsorted(rows[row_entries], np.arange(size + 1))
    ranks = rank[simplices].reshape(len(simplices), -1)
    slots = np.searchsorted(entries, keys(ranks[:, :, None], ranks[:, None, :]))
    parts = rank, starts, rows, row_starts, row_entries, starts[columns[row_entries] + 1], slots
    # Unsigned indices spare the kernels the check for negative ones.
    return Pattern(*(part.astype(np.uint32) for part in parts))


def _eliminate(simplices: Indices) -> tuple[list[int], Indices]:
    """The order of the vertices, and the pairs of them that are joined in the factor."""
    neighbours: dict[int, set[int]] = {}
    for simplex in simplices.tolist():
        for vertex in simplex:
            neighbours.setdefault(vertex, set()).update(simplex)
    queue = sorted((len(others), vertex) for vertex, others in neighbours.items())
    order, pairs = [], []
    while queue:
        degree, vertex = heapq.heappop(queue)
        if len(neighbours.get(vertex, ())) != degree:
            continue
        clique = neighbours.pop(vertex)
        order.append(vertex)
        pairs += [(vertex, other) for other in clique]
        for other in clique - {vertex}:
            neighbours[other] = (neighbours[other] | clique) - {vertex}
            heapq.heappush(queue, (len(neighbours[other]), other))
    return order, np.array(pairs)


@kernel
def factorise(pattern: Pattern, entries: Floats) -> None:
    """Replace a positive definite matrix's lower triangle by L, a vertex's columns at a time."""
    starts, rows, axes = pattern.starts, pattern.rows, pattern.rank.shape[1]
    columns = np.zeros((len(starts) - 1, axes))
    for j in range(0, len(columns), axes):
        for a in range(axes):
            for q in range(starts[j + a], starts[j + a + 1]):
                columns[rows[q], a] = entries[q]
        _subtract_earlier(pattern, entries, j, columns)
        for a in range(axes):
            first, end = starts[j + a], starts[j + a + 1]
            scale = 1 / np.sqrt(max(columns[j + a, a], 1e-12 * entries[first]))
            for q in range(first, end):
                entries[q] = columns[rows[q], a] * scale
            for b in range(a + 1, axes):
                factor = entries[first + b - a]
                for q in range(first, end):
                    columns[rows[q], b] -= factor * entries[q]


@kernel
def _subtract_earlier(pattern: Pattern, entries: Floats, j: int, columns: Floats) -> None:
    """A vertex's columns have the same rows, so one look-up serves four or nine products."""
    axes, one, two = columns.shape[1], np.uint32(1), np.uint32(2)
    for p in range(pattern.row_starts[j], pattern.row_starts[j + 1], axes):
        x, y = pattern.row_entries[p], pattern.row_entries[p + 1]
        x0, x1, y0, y1 = entries[x], entries[x + one], entries[y], entries[y + one]
        if axes == 2:
            for i in range(pattern.row_ends[p] - x):
                row, e, f = pattern.rows[x + i], entries[x + i], entries[y + i]
                columns[row, 0] -= x0 * e + y0 * f
                columns[row, 1] -= x1 * e + y1 * f
            continue
        z = pattern.row_entries[p + 2]
        x2, y2 = entries[x + two], entries[y + two]
        z0, z1, z2 = entries[z], entries[z + one], entries[z + two]
        for i in range(pattern.row_ends[p] - x):
            row, e, f, g = pattern.rows[x + i], entries[x + i], entries[y + i], entries[z + i]
            columns[row, 0] -= x0 * e + y0 * f + z0 * g
            columns[row, 1] -= x1 * e + y1 * f + z1 * g
            columns[row, 2] -= x2 * e + y2 * f + z2 * g


@kernel
def solve(pattern: Pattern, factor: Floats, columns: Floats) -> Floats:
    """Solve (L Lᵀ - Z Zᵀ) x = g by Woodbury's identity, where `columns` is [Z, g] and is spent."""
    starts, rows = pattern.starts, pattern.rows
    size, width = columns.shape
    pivot = np.empty(width)
    for j in range(size):
        for k in range(width):
            pivot[k] = columns[j, k] / factor[starts[j]]
            columns[j, k] = pivot[k]
        for q in range(starts[j] + np.uint32(1), starts[j + 1]):
            row, entry = rows[q], factor[q]
            for k in range(width):
                columns[row, k] -= entry * pivot[k]
    mix = _solve_complement(columns.T @ columns)
    solution = columns @ mix
    for j in range(size - 1, -1, -1):
        total = solution[j]
        for q in range(starts[j] + np.uint32(1), starts[j + 1]):
            total -= factor[q] * solution[rows[q]]
        solution[j] = total / factor[starts[j]]
    return solution


@kernel
def _solve_complement(gram: Floats) -> Floats:
    """For gram = [[G, b], [bᵀ, c]], the vector [(I - G)⁻¹ b, 1], by elimination."""
    count = len(gram) - 1
    for i in range(count):
        gram[i, i] -= 1
    for i in range(count):
        for j in range(i + 1, count):
            ratio = gram[i, j] / gram[i, i]
            for k in range(count + 1):
                gram[j, k] -= ratio * gram[i, k]
    mix = np.ones(count + 1)
    for i in range(count - 1, -1, -1):
        total = 0.0
        for k in range(i + 1, count + 1):
            total += gram[i, k] * mix[k]
        mix[i] = -total / gram[i, i]
    return mix
