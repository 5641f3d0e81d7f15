"""Summaries of a cloud of scores, for drawing."""

import numpy as np
from scipy import ndimage, special

from ...types import Floats


def ellipsoid(points: Floats, share: float = 0.95) -> tuple[Floats, Floats]:
    """The centre and semi-axes (rows) that hold a `share` of a normal distribution like theirs."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(points.T)))
    reach = special.chdtri(points.shape[1], 1 - share)
    return points.mean(axis=0), (axes * np.sqrt(reach * np.maximum(variances, 0))).T


def density(points: Floats, cells: int, share: float) -> tuple[list[Floats], Floats, float]:
    """A kernel density on a grid: its axes, its values, and the level around a `share` of it."""
    count, dimensions = points.shape
    widths = np.maximum(points.std(axis=0), 1e-9) * count ** (-1 / (dimensions + 4))  # Scott's
    edges = np.linspace(points.min(axis=0) - 4 * widths, points.max(axis=0) + 4 * widths, cells + 1)
    counts = np.histogramdd(points, list(edges.T))[0]
    values = ndimage.gaussian_filter(counts, widths / (edges[1] - edges[0]), mode="constant")
    falling = np.sort(values, axis=None)[::-1]
    level = falling[np.searchsorted(falling.cumsum(), share * falling.sum())]
    return list((edges[1:] + edges[:-1]).T / 2), values, float(min(level, 0.999 * falling[0]))
