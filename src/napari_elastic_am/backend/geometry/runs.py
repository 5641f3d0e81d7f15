"""Runs of secondary landmarks, which lie on a line between two primary ones."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import pairwise

import numpy as np

from ..errors import InputError
from ..types import Floats
from .template import Chain, Region, Template

CORNER = np.cos(np.radians(60))
SAMPLES = 20
"""How many straight pieces stand in for a spline between two landmarks."""


def arc_lengths(points: Floats) -> Floats:
    """How far along a line each of its points is."""
    return np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())


def along(points: Floats, shares: Floats) -> Floats:
    """The places at these shares of a line's length."""
    arcs = arc_lengths(points)
    return np.column_stack([np.interp(shares * arcs[-1], arcs, axis) for axis in points.T])


def runs(chain: Chain, stops: Collection[int]) -> Iterator[Chain]:
    """The pieces of a chain from each stop to the next. A closed one's last joins its first."""
    places = [at for at, index in enumerate(chain) if index in stops]
    if chain[0] == chain[-1] and places and places[0]:
        yield from runs(chain[places[0] : -1] + chain[: places[0] + 1], stops)
    else:
        yield from (chain[first : last + 1] for first, last in pairwise(places))


def loose(template: Template, primaries: Collection[int]) -> list[int]:
    """The secondaries that are not on one run with a primary at both its ends."""
    held = {i for chain in template.chains for run in runs(chain, primaries) for i in run}
    held -= junctions(template)
    return [i for i in range(template.count) if i not in primaries and i not in held]


def junctions(template: Template) -> set[int]:
    """The landmarks at which a line ends, or three meet."""
    degrees = np.bincount(template.edges.ravel(), minlength=template.count)
    return set(np.flatnonzero(degrees != 2).tolist())


def spaced_evenly(template: Template, primaries: Collection[int], points: Floats) -> Floats:
    """Each run's secondaries at equal steps along the cubic spline through the run."""
    from scipy.interpolate import CubicSpline  # Slow to import.

    spaced, stops = points.copy(), {*primaries, *junctions(template)}
    for run in (list(run) for chain in template.chains for run in runs(chain, stops)):
        arcs, distinct = np.unique(arc_lengths(points[run]), return_index=True)
        if len(arcs) > 1:
            spline = CubicSpline(arcs, points[run][distinct], bc_type="natural")
            curve = spline(np.linspace(0, arcs[-1], SAMPLES * len(run)))
            spaced[run[1:-1]] = along(curve, np.linspace(0, 1, len(run))[1:-1])
    return spaced


def resampled(drawn: Template, points: Floats, count: int) -> tuple[Template, Floats, list[int]]:
    """A drawing's lines through `count` landmarks, the landmarks, and the primary ones.

    Those are the ends, the junctions and any few sharp corners. A loop has at least two.
    """
    stops = junctions(drawn)
    if len(corners := _corners(drawn, points)) <= count / 4 or len(points) == count:
        stops |= corners
    for loop in map(list, drawn.loops):
        while len(own := [index for index in loop if index in stops]) < 2:
            origin = points[own[0]] if own else points[loop].mean(axis=0)
            stops.add(loop[np.linalg.norm(points[loop] - origin, axis=1).argmax()])
    if len(points) == count:
        return drawn, points, sorted(stops)

    pieces = [[*runs(chain, stops)] for chain in drawn.chains]
    unique = sorted({min(run, run[::-1]) for own in pieces for run in own})
    in_loops = {min(r, r[::-1]) for own in pieces[len(drawn.paths) :] if len(own) < 3 for r in own}
    inner = np.array([int(run in in_loops) for run in unique])
    if (least := len(stops) + inner.sum()) > count:
        raise InputError(f"This drawing needs at least {least} points.")
    lengths = np.array([arc_lengths(points[list(run)])[-1] for run in unique])
    for _ in range(count - least):
        inner[np.argmax(lengths / (inner + 1))] += 1
    steps = dict(zip(unique, inner + 1))

    numbers: dict[tuple[Chain, int], int] = {}
    placed: list[Floats] = []

    def through(own: list[Chain]) -> Iterator[int]:
        for run in own:
            key = min(run, run[::-1])
            line = along(points[list(key)], np.linspace(0, 1, steps[key] + 1))
            for step in range(len(line))[:: 1 if key == run else -1]:
                name = {0: (key[:1], 0), len(line) - 1: (key[-1:], 0)}.get(step, (key, step))
                if name not in numbers:
                    numbers[name] = len(placed)
                    placed.append(line[step])
                yield numbers[name]

    chains = iter([tuple(dict.fromkeys(through(own))) for own in pieces])
    paths = tuple(next(chains) for _ in drawn.paths)
    regions = tuple(Region(r.label, tuple(next(chains) for _ in r.loops)) for r in drawn.regions)
    primaries = sorted(numbers[(stop,), 0] for stop in stops)
    return Template(count, paths, regions), np.array(placed), primaries


def _corners(template: Template, points: Floats) -> set[int]:
    found = set()
    for chain in template.chains:
        indices = [chain[-2], *chain] if chain[0] == chain[-1] else list(chain)
        steps = np.diff(points[indices], axis=0)
        steps /= np.linalg.norm(steps, axis=1, keepdims=True) + 1e-12
        found.update(np.array(indices[1:-1])[(steps[:-1] * steps[1:]).sum(1) < CORNER].tolist())
    return found
