"""Sliding points along curves until they correspond. Points are complex: row + i column."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..types import Array, Floats

FINE = 4
"""A curve has this many samples for each step between its sliding points."""

ROUNDS = 2
REACH = 0.12  # How far a point may slide, as a share of its curve.
# From one point to the next, the slide changes by one of these numbers of half steps.
MOVES = np.array([0, -1, 1, 2])
# Costs, in units of the squared difference between two unit tangents.
STRETCH_COST = 0.1
DISTANCE_COST = 5.0
SMOOTHNESS = 3.0  # In steps.


def sample(curves: Array, positions: Floats) -> Array:
    """Interpolate each row of `curves` at its own row of fractional indices."""
    below = np.clip(positions.astype(np.intp), 0, curves.shape[1] - 2)
    rows = np.arange(len(curves))[:, None]
    start = curves[rows, below]
    return np.asarray(start + (positions - below) * (curves[rows, below + 1] - start))


def slide(curves: list[Array], closed: list[bool], reference: int) -> list[Floats]:
    """Where corresponding points lie along each arc, as (n, steps + 1) rising sample indices.

    Each of `curves` is one arc in all n masks, (n, FINE * steps + 1), evenly sampled, and NaN in
    a mask that lacks it. On a closed arc the indices may run past either end.
    """
    positions: list[Floats] = [
        np.tile(np.arange(0.0, arc.shape[1], FINE), (len(arc), 1)) for arc in curves
    ]
    for _ in range(ROUNDS if len(curves[0]) > 1 else 0):
        points = [
            sample(arc, at % (arc.shape[1] - 1) if loop else at)
            for arc, at, loop in zip(curves, positions, closed, strict=True)
        ]
        factors, shifts = _alignments(np.hstack(points), reference)
        for k, arc in enumerate(curves):
            has = np.isfinite(arc[:, 0])
            mean = np.mean((points[k] * factors + shifts)[has], axis=0)
            positions[k][has] = _warp((arc * factors + shifts)[has], mean, closed[k])
    return positions


def _alignments(shapes: Array, reference: int) -> tuple[Array, Array]:
    """The factors and shifts that align shapes, which may lack points, to their mean of size 1."""
    known = np.isfinite(shapes)
    centres = np.nanmean(shapes, axis=1, keepdims=True)
    centred = np.where(known, shapes - centres, 0)
    mean = centred[reference]
    for _ in range(3):
        mean = (mean - mean.mean()) / mean.std()
        factors = (centred.conj() @ mean)[:, None]
        targets = np.where(known, mean, np.nan)
        factors *= (
            np.nanstd(targets, axis=1, keepdims=True)
            / np.nanstd(shapes, axis=1, keepdims=True)
            / np.abs(factors)
        )
        middles = np.nanmean(targets, axis=1, keepdims=True)
        mean = np.mean(centred * factors + middles, axis=0, where=known)
    return factors, middles - centres * factors


def _tangents(curves: Array, reach: int, closed: bool) -> Array:
    last = curves.shape[-1] - 1
    ends = np.arange(last + 1) + np.array([[-reach], [reach]])
    behind, ahead = ends % last if closed else ends.clip(0, last)
    return np.asarray(np.exp(1j * np.angle(curves[..., ahead] - curves[..., behind])))


def _warp(curves: Array, mean: Array, closed: bool) -> Floats:
    """Match each curve to the mean in place and direction, by dynamic programming."""
    count, steps = len(curves), len(mean) - 1
    halves = curves[:, :: FINE // 2]
    weight = np.sqrt(DISTANCE_COST)

    def features(points: Array, reach: int) -> Floats:
        both = np.stack([weight * points, _tangents(points, reach, closed)])
        return np.moveaxis(np.concatenate([both.real, both.imag]), -1, 0).astype(np.float32, "C")

    have, want = features(halves, 2), features(mean, 1)
    half_squares = np.square(have).sum(axis=1) / 2

    # A closed curve gets a run-up at both ends, so that its seam is like any other place.
    run_up = steps // 8 if closed else 0
    reach = max(2, round(2 * REACH * steps))
    slides = np.arange(-reach, reach + 1)
    stretch = (STRETCH_COST / 2 * np.log2(1 + MOVES / 2) ** 2).astype(np.float32)
    nodes = np.arange(-run_up, steps + run_up + 1)
    totals = np.full((len(nodes), len(slides) + 3, count), np.inf, np.float32)
    for k, node in enumerate(nodes):
        at = (2 * node + slides) % (2 * steps) if closed else (2 * node + slides).clip(0, 2 * steps)
        best = half_squares[at] - want[node % steps if closed else node] @ have[at]
        if k:
            options = [
                totals[k - 1, 2 - move :][: len(slides)] + cost
                for move, cost in zip(MOVES, stretch, strict=True)
            ]
            best += np.minimum(np.minimum(*options[:2]), np.minimum(*options[2:]))
        elif not closed:
            best[slides != 0] = np.inf
        totals[k, 2:-1] = best

    path = np.empty((len(nodes), count), np.intp)
    path[-1] = totals[-1].argmin(axis=0) if closed else reach + 2
    masks = np.arange(count)
    for k in range(len(nodes) - 1, 0, -1):
        options = totals[k - 1, path[k] - MOVES[:, None], masks] + stretch[:, None]
        path[k - 1] = path[k] - MOVES[options.argmin(axis=0)]
    rough = (2 * nodes[:, None] + path - reach - 2)[run_up : run_up + steps + 1].T * (FINE / 2)

    strides = gaussian_filter1d(np.diff(rough), SMOOTHNESS, mode="wrap" if closed else "reflect")
    positions = np.pad(strides.cumsum(axis=1), ((0, 0), (1, 0)))
    positions *= FINE * steps / positions[:, -1:]
    return positions + np.mean(rough - positions, axis=1, keepdims=True) if closed else positions
