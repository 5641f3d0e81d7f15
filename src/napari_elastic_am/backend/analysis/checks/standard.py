"""What is usual in a set, and each annotation as it compares with that. Points are complex."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...geometry.missing import complete_all
from ...geometry.template import Chain, Template
from ...types import Array, Floats, Indices
from .opinions import Opinion
from .orders import Reordering, lines_of, reorderings
from .spread import (
    FOLDS,
    Spread,
    aligned,
    as_complex,
    flat,
    folds_of,
    held_out,
    poses,
    robust_mean,
)

STRETCHES = (0.04, 0.08)
"""The lengths, in diameters, over which a stretch of outline that has strayed falls off."""
MOST_STRETCHES = 80
SLIDE = 0.02
"""How far traced landmarks may lie along their outline from where the model puts them."""


@dataclass(frozen=True, eq=False)
class Anatomy:
    """The mean shape, and how its landmarks are joined. Those `traced` from masks have no names."""

    mean: Array
    lines: list[Chain]
    traced: bool

    @cached_property
    def reorderings(self) -> tuple[list[Reordering], Indices]:
        found = reorderings(len(self.mean), self.lines)
        return found, np.array([one.order for one in found])

    @cached_property
    def windows(self) -> Floats:
        """(w, p) weights: each landmark alone, and stretches of the lines."""
        count = len(self.mean)
        windows = [] if self.traced else list(np.eye(count))
        for line in map(np.array, self.lines):
            arcs = np.append(0, np.abs(np.diff(self.mean[line])).cumsum())
            apart = np.abs(arcs[:: -(-count // MOST_STRETCHES), None] - arcs)
            if line[0] == line[-1]:
                apart = np.minimum(apart, arcs[-1] - apart)
            for reach in STRETCHES:
                weights = np.zeros((len(apart), count))
                weights[:, line] = np.exp(-0.5 * (apart / reach) ** 2)
                windows += list(weights * (weights > 0.02))
        return np.unique(windows, axis=0)

    @cached_property
    def along(self) -> Array:
        """The direction in which each traced landmark may slide, which means nothing; or 0."""
        along = np.zeros(len(self.mean), complex)
        for line in map(np.array, self.lines if self.traced else ()):
            along[line] = np.sign(np.gradient(self.mean[line]))
        return along

    @cached_property
    def sliding(self) -> Floats:
        """The covariance of that slide."""
        distances = np.abs(self.mean[:, None] - self.mean)
        nearness = np.kron(np.exp(-0.5 * (distances / 0.1) ** 2), np.ones((2, 2)))
        return SLIDE**2 * np.outer(flat(self.along), flat(self.along)) * nearness

    @cached_property
    def posing(self) -> Floats:
        """A covariance that leaves position, angle and size free."""
        ones = np.ones_like(self.mean)
        moves = flat(np.array([ones, 1j * ones, self.mean, 1j * self.mean]))
        return moves.T @ moves


class Standard(NamedTuple):
    """How other annotations depart from the mean shape, and from the model's opinion."""

    anatomy: Anatomy
    shape: Spread
    gap: Spread | None


class Strays(NamedTuple):
    """For each window: the energy that moving it saves, and how far it has strayed."""

    gains: Floats
    moves: Array


@dataclass(frozen=True, eq=False)
class Subject:
    """One annotation. `seen` is the model's opinion, and `trust` weighs each of its landmarks."""

    standard: Standard
    points: Array
    known: Array
    seen: Array | None
    trust: Floats

    @cached_property
    def pose(self) -> complex:
        shape = self.points if self.seen is None else self.seen
        return complex(poses(shape, self.standard.anatomy.mean))

    def shape_energy(self, points: Array) -> Floats:
        mean = self.standard.anatomy.mean
        return self.standard.shape.energy(aligned(points, mean) - mean)

    def energy(self, points: Array) -> Floats:
        """How unusual (..., p) points would be as this image's annotation."""
        if self.standard.gap is None:
            return self.shape_energy(points)
        return self.shape_energy(points) + self.standard.gap.energy(self.gaps(points))

    def gaps(self, points: Array) -> Array:
        return self.trust * (points - self.seen) / self.pose

    def remoteness(self, points: Array) -> float:
        """How many times further than usual most points lie from the opinion."""
        anatomy, _, gap = self.standard
        assert gap is not None
        gaps = self.gaps(points) - gap.centre
        across = gaps - anatomy.along * (gaps * anatomy.along.conj()).real
        return float(np.median(np.abs(across[self.known]))) / gap.typical

    @property
    def strays(self) -> Strays:
        anatomy, shape, gap = self.standard
        turn = np.sign(poses(self.points, anatomy.mean) / self.pose)
        moves = np.stack([anatomy.windows, 1j * anatomy.windows], axis=1) * self.known
        offsets = aligned(self.points, anatomy.mean) - anatomy.mean
        pull, stiffness = _response(shape, offsets, moves / turn)
        if gap is not None:
            more = _response(gap, self.gaps(self.points), moves * self.trust)
            pull, stiffness = pull + more[0], stiffness + more[1]
        amounts = np.linalg.solve(stiffness + 1e-6 * np.eye(2), pull[..., None])[..., 0]
        return Strays((amounts * pull).sum(axis=1), as_complex(amounts) * self.pose)

    def displacement(self, resized: bool) -> tuple[float, complex, float]:
        """The energy saved by undoing a shift, the shift, and the factor on the size if allowed."""
        assert self.standard.gap is not None and self.seen is not None
        ones, outward = np.ones_like(self.seen), (self.seen - self.seen.mean()) / self.pose
        moves = np.array([ones, 1j * ones, outward][: 2 + resized]) * self.trust
        pull, stiffness = _response(self.standard.gap, self.gaps(self.points), moves)
        amounts = np.linalg.solve(stiffness, pull)
        return float(amounts @ pull), complex(*amounts[:2]) * self.pose, 1 + amounts[2:].sum()


def _response(spread: Spread, values: Array, moves: Array) -> tuple[Floats, Floats]:
    """The normal equations for the amounts of (..., k, p) moves that best explain the values."""
    directions = flat(moves)
    resisted = (directions.reshape(-1, directions.shape[-1]) @ spread.precision).reshape(
        directions.shape
    )
    return resisted @ flat(values - spread.centre), resisted @ directions.swapaxes(-1, -2)


def _trust(opinions: Sequence[Opinion], sizes: Floats) -> Floats:
    """(n, p): less where the model is unsure, where its fit is poor, and on a small specimen."""
    sureness = np.array([opinion.sureness for opinion in opinions])
    qualities = np.array([opinion.quality for opinion in opinions]) + 1e-9
    whole = np.clip(qualities / np.median(qualities), 0.7, 1)
    whole *= np.clip(1.15 * sizes / np.median(sizes), 0.6, 1)
    return whole[:, None] * np.exp((sureness - np.median(sureness, axis=0)) / 2).clip(0.3, 1.5)


def subjects(
    template: Template,
    shapes: Floats,
    groups: Indices,
    opinions: Sequence[Opinion] | None,
    traced: bool,
) -> Iterator[Subject]:
    """Each of (n, p, 2) shapes, with a standard that was learned without its group."""
    known, points = np.isfinite(shapes[..., 0]), as_complex(complete_all(shapes))
    mean, folds = robust_mean(points), folds_of(groups, FOLDS)
    anatomy = Anatomy(mean, lines_of(template, mean), traced)
    loose = anatomy.posing + anatomy.sliding
    offsets = aligned(points, mean) - mean
    by_shape = held_out(offsets, folds, mean, loose)
    for row in np.flatnonzero(~known.all(axis=1)).tolist():
        filled = by_shape[folds[row]].completed(offsets[row], known[row])
        points[row] += (filled - offsets[row]) * poses(points[row], mean)
    if opinions is None:
        for own, have, fold in zip(points, known, folds):
            yield Subject(Standard(anatomy, by_shape[fold], None), own, have, None, have * 1.0)
        return

    seen = as_complex(np.array([opinion.landmarks for opinion in opinions]))
    trust = _trust(opinions, np.abs(poses(seen, mean)))
    gaps = trust * (points - seen) / poses(seen, mean)[:, None]
    by_gap = held_out(gaps * known, folds, mean, anatomy.sliding)
    for row, fold in enumerate(folds):
        filled = by_gap[fold].completed(gaps[row], known[row])
        opinion = seen[row] - (filled - gaps[row]) / trust[row] * poses(seen[row], mean)
        standard = Standard(anatomy, by_shape[fold], by_gap[fold])
        yield Subject(standard, points[row], known[row], opinion, trust[row])
