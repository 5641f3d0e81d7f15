"""How far a result lies from an annotation. Lengths are in the units of `spacing`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_erosion, find_objects
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree

from ..geometry.mesh import distance_to_drawing
from ..types import Array, Floats, Indices

PixelSize = float | Sequence[float] | Floats


class RegionScores(NamedTuple):
    dice: float
    jaccard: float
    overlap: float
    surface_mean: float
    surface_95: float


def dice(found: Array, truth: Array) -> float:
    """Twice the intersection of two masks over the sum of their areas. 1 if both are empty."""
    shared, areas = _areas(found, truth)
    return 2 * shared / sum(areas) if any(areas) else 1.0


def jaccard(found: Array, truth: Array) -> float:
    """The intersection over the union. 1 if both are empty."""
    shared, areas = _areas(found, truth)
    return shared / (sum(areas) - shared) if any(areas) else 1.0


def overlap(found: Array, truth: Array) -> float:
    """The intersection over the smaller area. 1 if both are empty, and 0 if one is."""
    shared, areas = _areas(found, truth)
    return shared / max(min(areas), 1) if any(areas) else 1.0


def surface_distances(found: Array, truth: Array, spacing: PixelSize = 1.0) -> tuple[float, float]:
    """The mean and 95th percentile of the distances from both masks' border pixels to the other's.

    They are infinite if just one mask is empty.
    """
    if not (found.any() and truth.any()):
        return (np.inf, np.inf) if found.any() or truth.any() else (0.0, 0.0)
    one, other = (np.argwhere(_border(mask != 0)) * np.asarray(spacing) for mask in (found, truth))
    distances = np.concatenate([KDTree(other).query(one)[0], KDTree(one).query(other)[0]])
    return float(distances.mean()), float(np.percentile(distances, 95))


def label_scores(found: Array, truth: Array, spacing: PixelSize = 1.0) -> dict[int, RegionScores]:
    """The scores of each label that is in either of two label images."""
    boxes = find_objects(((found != 0) | (truth != 0)).view(np.uint8))
    if not boxes:
        return {}
    found, truth = found[boxes[0]], truth[boxes[0]]
    scores = {}
    for label in np.setdiff1d(np.union1d(found, truth), 0):
        pair = found == label, truth == label
        scores[int(label)] = RegionScores(
            dice(*pair), jaccard(*pair), overlap(*pair), *surface_distances(*pair, spacing)
        )
    return scores


def point_error(points: Floats, truth: Floats, spacing: PixelSize = 1.0) -> float:
    """The mean distance between corresponding (p, d) points, over those known in `truth`.

    It is infinite if one of these is missing from `points`.
    """
    known = np.isfinite(truth).all(axis=1)
    return _mean(np.linalg.norm((points - truth)[known] * np.asarray(spacing), axis=1))


def curve_error(points: Floats, truth: Floats, edges: Indices, spacing: PixelSize = 1.0) -> float:
    """The mean distance of (p, 2) points from the true line that each belongs to.

    A point on none of the `edges` is measured to its own true position. Missing points count as in
    `point_error`.
    """
    points, truth = points * np.asarray(spacing), truth * np.asarray(spacing)
    known = np.isfinite(truth).all(axis=1)
    joined = coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(len(truth),) * 2)
    lines = csgraph.connected_components(joined, directed=False)[1]
    distances = np.full(len(truth), np.nan)
    for line in np.unique(lines[known]):
        own = known & (lines == line)
        own_edges = (own.cumsum() - 1)[edges[own[edges].all(axis=1)]]
        distances[own] = distance_to_drawing(points[own], truth[own], own_edges)
    return _mean(distances[known])


def _areas(found: Array, truth: Array) -> tuple[int, tuple[int, int]]:
    shared = int(np.count_nonzero(np.logical_and(found, truth)))
    return shared, (int(np.count_nonzero(found)), int(np.count_nonzero(truth)))


def _border(mask: Array) -> Array:
    return mask & ~binary_erosion(mask)


def _mean(distances: Floats) -> float:
    return float(np.where(np.isnan(distances), np.inf, distances).mean())
