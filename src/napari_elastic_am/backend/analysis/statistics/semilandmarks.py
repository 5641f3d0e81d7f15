"""Sliding semilandmarks along their tangents (Bookstein 1997)."""

from typing import Literal

import numpy as np

from ...geometry.splines import bending_matrix
from ...geometry.template import Template
from ...types import Floats, Indices

Criterion = Literal["bending", "distance"]
BATCH_VALUES = 2_000_000


def slide(shapes: Floats, mean: Floats, sliders: Indices, criterion: Criterion) -> Floats:
    """Aligned (n, p, d) shapes with the least bending energy, or distance, from `mean`.

    `sliders` are rows of before, sliding and after. A landmark in two rows slides in a plane.
    """
    before, moving, after = sliders.T
    metric = bending_matrix(mean) if criterion == "bending" else np.eye(len(mean))
    among = metric[np.ix_(moving, moving)]
    # Sliding all of a straight line or an ellipse costs no bending: the ridge holds those still.
    ridge = 1e-13 * (np.trace(among) + 1) * np.eye(len(moving))
    scatter = np.eye(len(mean))[:, moving]
    slid = shapes.copy()
    step = BATCH_VALUES // len(moving) ** 2 + 1
    for start in range(0, len(shapes), step):
        batch = slid[start : start + step]
        tangents = batch[:, after] - batch[:, before]
        tangents /= np.linalg.norm(tangents, axis=-1, keepdims=True) + 1e-300
        slopes = (tangents * (metric[moving] @ (batch - mean))).sum(axis=-1, keepdims=True)
        curvatures = among * (tangents @ tangents.swapaxes(1, 2)) + ridge
        batch -= scatter @ (np.linalg.solve(curvatures, slopes) * tangents)
    return slid


def bending_energies(shapes: Floats, mean: Floats) -> Floats:
    """The energy of the thin-plate spline from `mean` onto each of (n, p, d) shapes."""
    offsets = shapes - mean
    return np.asarray((offsets * (bending_matrix(mean) @ offsets)).sum(axis=(1, 2)))


def sliders_of(template: Template) -> Indices:
    """Every landmark between two others slides, but for each line's first and its junctions."""
    degrees = np.bincount(template.edges.ravel(), minlength=template.count)
    firsts = {chain[0] for chain in template.chains}
    rows = {
        row[1]: row
        for chain in template.chains
        for row in zip(chain, chain[1:], chain[2:])
        if degrees[row[1]] == 2 and row[1] not in firsts
    }
    return np.array(list(rows.values()), np.intp).reshape(-1, 3)
