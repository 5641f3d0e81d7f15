"""Where the other landmarks go when a few are pinned, with no appearance model.

`pins` is (p, d), and NaN for the landmarks that are free.
"""

from __future__ import annotations

from itertools import combinations

import numpy as np
from skimage.measure import find_contours

from ..types import Array, Floats
from .missing import complete
from .procrustes import align, procrustes_mean, shape_size, similarity
from .runs import along, arc_lengths, runs
from .template import Chain, Template

UNSEEN = 0.15
"""The deviation, in units of a shape's size, of the smooth bending that no example has shown."""


def by_spline(shape: Floats, pins: Floats) -> Floats:
    """`shape`, bent through the pins by a thin-plate spline. Too few to turn it shift it."""
    pinned = np.isfinite(pins[:, 0])
    if not pinned.any():
        return shape
    spread = min(shape_size(shape[pinned]), shape_size(pins[pinned]))
    if pinned.sum() < shape.shape[1] or spread <= 1e-6 * shape_size(shape):
        return np.where(pinned[:, None], pins, shape + (pins - shape)[pinned].mean(axis=0))
    return complete(pins, (shape - shape.mean(axis=0)) / shape_size(shape))


class ShapeOdds:
    """A Gaussian on the (n, p, d) examples' shapes, in any pose."""

    def __init__(self, examples: Floats) -> None:
        self.mean = mean = procrustes_mean(examples)
        count, ndim = len(examples), mean.shape[1]
        turns = [np.outer(a, b) - np.outer(b, a) for a, b in combinations(np.eye(ndim), 2)]
        poses = [mean, *(mean @ turn for turn in turns), *(10 * np.eye(ndim)[:, None] + 0 * mean)]
        seen = [(align(shape, mean) - mean) / np.sqrt(count) for shape in examples]
        self._modes = np.array([*poses, *seen])
        self._unseen = UNSEEN**2 / count

    def likeliest(self, shape: Floats, pins: Floats) -> Floats:
        """The most probable shape through the pins. `shape` gives the pose that they leave open."""
        mean, pinned = self.mean, np.isfinite(pins[:, 0])
        pose, ndim = similarity(mean, by_spline(shape, pins)), mean.shape[1]
        gaps = np.linalg.norm(mean[:, None] - mean[pinned], axis=2)
        modes = self._modes.reshape(len(self._modes), -1)
        rows = np.repeat(pinned, ndim)
        covariance = modes.T @ modes[:, rows]
        covariance += self._unseen * np.kron((1 + gaps) * np.exp(-gaps), np.eye(ndim))
        among = covariance[rows] + 1e-3 * self._unseen * np.eye(rows.sum())
        offsets = (pose.inverse(pins) - mean)[pinned].ravel()
        moved = mean + (covariance @ np.linalg.solve(among, offsets)).reshape(mean.shape)
        return np.where(pinned[:, None], pins, pose(moved))


class Outlines:
    """The outlines of a label image, on which a template's lines can be laid."""

    def __init__(self, template: Template, shape: Floats, mask: Array) -> None:
        """The landmarks keep the shares of a line's length that they have in `shape`.

        Open paths are laid only if there is no region, since they may then lie inside one.
        """
        self._shape = shape
        chains = [(r.label, (*loop, loop[0])) for r in template.regions for loop in r.loops]
        traced: dict[int, list[Floats]] = {}
        self._lines = []
        for label, chain in chains or [(0, path) for path in template.paths]:
            label = label if len(template.regions) > 1 and (mask == label).any() else 0
            if label not in traced:
                inside = np.pad(mask == label if label else mask > 0, 1)
                traced[label] = [contour - 1 for contour in find_contours(inside, 0.5)]
            self._lines.append((chain, traced[label]))

    def through(self, pins: Floats) -> Floats:
        """The landmarks between pins on the outline, and the rest carried by a spline."""
        laid, guess = pins.copy(), by_spline(self._shape, pins)
        for chain, contours in self._lines:
            stops = [index for index in set(chain) if np.isfinite(pins[index, 0])]
            if contours and (pieces := [*runs(chain, stops)]):
                contour = min(contours, key=lambda own: _gaps(pins[stops], own).min(axis=1).sum())
                for run, points in zip(pieces, self._lay(chain, pieces, contour, pins, guess)):
                    laid[list(run[1:-1])] = points[1:-1]
        return by_spline(self._shape, laid)

    def _lay(
        self, chain: Chain, pieces: list[Chain], contour: Floats, pins: Floats, guess: Floats
    ) -> list[Floats]:
        arcs = arc_lengths(contour)
        own = [arc_lengths(self._shape[list(run)]) + 1e-9 for run in pieces]
        expected = np.array([lengths[-1] for lengths in own])
        if chain[0] == chain[-1]:
            expected /= expected.sum()
        else:
            expected *= similarity(self._shape, guess).scale / arcs[-1]
        ends = pins[[(run[0], run[-1]) for run in pieces]]
        first, last = (
            arcs[_gaps(end, contour).argmin(axis=1)] / arcs[-1] for end in ends.swapaxes(0, 1)
        )
        # It takes three pins on a loop to show that it runs the other way, as in a mirror.
        usual = 1 if _area(self._shape[list(chain)]) * _area(contour) > 0 else -1
        excess = {way: (way * (last - first) - expected + 0.5) % 1 - 0.5 for way in (usual, -usual)}
        penalty = 2 if len(pieces) < 3 and chain[0] == chain[-1] else 0
        way = min(excess, key=lambda way: np.abs(excess[way]).sum() + penalty * (way != usual))
        spans = way * (expected + excess[way])
        return [
            along(contour, (start + span * lengths / lengths[-1]) % 1)
            for start, span, lengths in zip(first, spans, own)
        ]


def separated(points: Floats, shape: Floats, gap: float) -> Floats:
    """Points that lie within `gap` of each other, moved apart as they lie in `shape`."""
    from scipy.sparse.csgraph import connected_components  # Slow to import.

    groups = connected_components(_gaps(points, points) < gap)[1]
    apart = points.copy()
    for group in np.flatnonzero(np.bincount(groups) > 1):
        own = groups == group
        offsets = shape[own] - shape[own].mean(axis=0)
        closest = _gaps(offsets, offsets)[np.triu_indices(len(offsets), 1)].min()
        if closest < 1e-3 * shape_size(shape):
            offsets = np.outer(
                np.arange(own.sum()) - (own.sum() - 1) / 2, np.eye(shape.shape[1])[-1]
            )
            closest = 1
        apart[own] = points[own].mean(axis=0) + offsets * 2 * gap / closest
    return apart


def _gaps(points: Floats, others: Floats) -> Floats:
    return np.linalg.norm(points[:, None] - others, axis=2)


def _area(line: Floats) -> float:
    rows, columns = (line - line[0]).T
    return float(rows[:-1] @ columns[1:] - rows[1:] @ columns[:-1])
