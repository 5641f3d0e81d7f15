"""A square grid over a shape, to be bent along with it."""

import numpy as np

from ..types import Floats, Indices
from .splines import thin_plate_weights

CELLS = {2: 12, 3: 4}
PIECES = 3
"""Each side of a cell is drawn as this many straight pieces."""


def deformation_grid(shape: Floats) -> tuple[Floats, Indices]:
    """The (m, p) weights that take moved landmarks to the grid's nodes, and its (e, 2) lines."""
    extent = np.ptp(shape, axis=0)
    cell = extent.max() / CELLS[shape.shape[1]]
    counts = PIECES * np.ceil(extent / cell + 0.01).astype(int) + 1
    nodes = np.indices(counts).reshape(len(counts), -1).T
    is_between = nodes % PIECES > 0
    lines = []
    for axis, count in enumerate(counts):
        is_on_line = ~np.delete(is_between, axis, axis=1).any(axis=1)
        starts = np.flatnonzero(is_on_line & (nodes[:, axis] < count - 1))
        lines.append(np.column_stack([starts, starts + counts[axis + 1 :].prod()]))
    knots = (shape - shape.min(axis=0) - extent / 2) / cell
    return thin_plate_weights(knots, (nodes - (counts - 1) / 2) / PIECES, 1e-9), np.vstack(lines)
