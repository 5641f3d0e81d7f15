"""Fitting a whole stack: find the object where slices agree on it, then follow it both ways."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.procrustes import Affine, rotation
from ..models.channels import standardised
from ..models.finder import IDENTITY
from ..models.picture import Picture
from ..types import Array, Floats
from .engine import Engine, Stage
from .evidence import Evidence
from .quality import quality
from .spotting import Pictures, Place

TURNS = (0, -40, 40, -80, 80)
"""The spotter is less sure of a round object's angle than of its place."""
CONVINCING = 0.45
"""A look-alike in one slice scores less than this together with its neighbours."""
STEADINESS = 3.0
"""The score that a fit loses by lying an object's diameter from its neighbour's."""


class Slice(NamedTuple):
    """What is kept of a slice's fit. `move` is its distance from its neighbour's, in diameters."""

    vertices: Floats
    quality: float
    cues: Floats
    size: float
    move: float


def is_volume(pictures: Pictures, count: int) -> bool:
    """Whether neighbouring slices look alike, as a mere collection of images' don't."""
    if count < 3:
        return False
    agreements = []
    for index in np.unique(np.linspace(1, count - 1, 5).astype(int)).tolist():
        pair = pictures(index - 1), pictures(index)
        if (pair[0].shape != pair[1].shape).any():
            return False
        zoom = 32 / pair[0].extent.max()
        first, second = (standardised(p.window(IDENTITY, *p.box, zoom)) for p in pair)
        agreements.append((first * second).mean() if first.any() and second.any() else 1)
    return bool(np.median(agreements) > 0.6)


def find_anchor(
    engine: Engine, places: Sequence[Place], pictures: Pictures, count: int
) -> tuple[int, Evidence, bool]:
    """The slice to start from, its fit, and whether the slices beside it bear that fit out."""
    tried = []
    for support, poses in places:
        turns = [
            {i: _turned(engine, pictures(i), pose, angle) for i, pose in poses.items()}
            for angle in TURNS
        ]
        for index, fit in max(turns, key=lambda own: sum(f.score for f in own.values())).items():
            beside = [pictures(i) for i in (index - 1, index + 1) if 0 <= i < count]
            followed = [_refined(engine, picture, fit.vertices) for picture in beside]
            merit = float(np.mean([_merit(other, fit) for other in (fit, *followed)]))
            tried.append((merit + support, index, fit, merit > CONVINCING))
    return max(tried, key=lambda one: one[0])[1:]


def follow(
    engine: Engine, pictures: Pictures, count: int, anchor: int, first: Evidence
) -> Iterator[tuple[int, Slice]]:
    """Fit outward from the anchor, each slice from a few starts that its neighbour suggests."""
    yield anchor, _kept(first, first)
    for indices in (range(anchor + 1, count), range(anchor - 1, -1, -1)):
        last = first
        for index in indices:
            picture, centre = pictures(index), last.pose.shift
            found = engine.finder.beside(picture, last.pose, (0.69, 0.8, 0.93, 1.08), (0.0,))
            smaller = centre + 0.85 * (last.pose(engine.mesh.vertices) - centre)
            # The coarsest stage would undo what is unusual in the neighbour, such as a thick wall.
            fits = [_refined(engine, picture, last.vertices, engine.stages[1:])]
            fits += [_refined(engine, picture, start) for start in (found, smaller)]
            best = fits[int(np.argmax([_merit(fit, last) for fit in fits]))]
            best = _refined(engine, picture, best.vertices, engine.stages[-1:] * 2)
            yield index, _kept(best, last)
            last = last if picture.is_blank else best


def stack_cues(slices: list[Slice], anchor: int) -> Floats:
    """(slices, regions, cues): each slice's own cues, and how it compares with the others."""
    own = np.array([one.cues for one in slices])
    sizes = np.log([one.size for one in slices])[:, None]
    areas = own[..., 0] + 2 * sizes
    inward = np.arange(len(slices)) - np.sign(np.arange(len(slices)) - anchor)
    from_end = np.minimum(np.arange(len(slices)), np.arange(len(slices))[::-1])[:, None]
    taper = sizes - sizes[anchor]
    compared = [
        areas - areas[anchor],
        areas - areas[inward],
        np.abs(areas - areas[inward]),
        taper,
        np.abs(taper),
        np.array([[one.move] for one in slices]),
        1 / (1 + from_end),
    ]
    together = np.stack(np.broadcast_arrays(*compared), axis=-1)
    return np.concatenate([own, (own - own[anchor])[..., 1:], together], axis=-1)


def likeliest_runs(log_odds: Floats, anchor: int) -> Array:
    """(slices, regions): where each region is present, given that it has no gaps.

    Its run is the likeliest one among the slices that reach the anchor through any region.
    """
    present = np.zeros(log_odds.shape, bool)
    reached = _likeliest_run(log_odds.max(axis=1) + 1e3 * (np.arange(len(log_odds)) == anchor))
    for odds, column in zip(log_odds.T, present.T):
        column[reached][_likeliest_run(odds[reached])] = True
    return present


def _likeliest_run(log_odds: Floats) -> slice:
    totals = np.concatenate([[0], log_odds.cumsum()])
    end = int(np.argmax(totals - np.minimum.accumulate(totals)))
    return slice(int(totals[: end + 1].argmin()), end)


def _refined(
    engine: Engine, picture: Picture, start: Floats, stages: Sequence[Stage] = ()
) -> Evidence:
    return Evidence(engine, picture, engine.refine(picture, start, stages=stages))


def _turned(engine: Engine, picture: Picture, pose: Affine, degrees: float) -> Evidence:
    return _refined(engine, picture, pose(engine.mesh.vertices @ rotation(degrees).T))


def _move(fit: Evidence, last: Evidence) -> float:
    return float(np.linalg.norm(fit.landmarks - last.landmarks, axis=1).mean() / last.pose.scale)


def _merit(fit: Evidence, last: Evidence) -> float:
    return fit.score - STEADINESS * _move(fit, last)


def _kept(fit: Evidence, last: Evidence) -> Slice:
    return Slice(
        fit.vertices, quality(fit, mirror=False), fit.cues, fit.pose.scale, _move(fit, last)
    )
