"""The other orders that an annotation's landmarks may have been meant in."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...geometry.template import Chain, Template
from ...types import Array, Indices
from .findings import Reason, numbered


class Reordering(NamedTuple):
    """`points[order]` mends the fault."""

    order: Indices
    reason: Reason
    detail: str


def lines_of(template: Template, mean: Array) -> list[Chain]:
    """The template's chains; or else the runs of landmarks that follow each other closely.

    A closed one ends with its first landmark.
    """
    if template.chains:
        return list(template.chains)
    steps = np.abs(np.diff(mean))
    reach = min(2.5 * float(np.median(steps)), 0.2)
    runs = np.split(np.arange(len(mean)), np.flatnonzero(steps > reach) + 1)
    return [
        (*run.tolist(), *run[:1].tolist() * bool(abs(mean[run[0]] - mean[run[-1]]) < reach))
        for run in runs
        if len(run) > 4
    ]


def reorderings(count: int, lines: list[Chain]) -> list[Reordering]:
    """Each line, and all the landmarks together, reversed or begun elsewhere; lines exchanged."""
    found: dict[bytes, Reordering] = {}
    for one in _reorderings(count, lines):
        found.setdefault(one.order.tobytes(), one)
    return list(found.values())


def _reorderings(count: int, lines: list[Chain]) -> Iterator[Reordering]:
    def order(places: Indices, sources: Indices) -> Indices:
        result = np.arange(count)
        result[places] = sources
        return result

    members = [np.array(list(dict.fromkeys(line))) for line in (*lines, range(count))]
    for line in members:
        name = f"landmarks {numbered(line.tolist())}"
        for step in range(len(line)):
            yield Reordering(
                order(line, np.roll(line[::-1], step)), Reason.REVERSED, f"{name} run backwards"
            )
            if step:
                detail = f"{name} start {min(step, len(line) - step)} along from the usual place"
                yield Reordering(order(line, np.roll(line, step)), Reason.ROTATED, detail)
    for index, one in enumerate(members):
        for other in members[:index]:
            if len(one) == len(other) and not np.isin(one, other).any():
                detail = f"landmarks {numbered(other.tolist())} with {numbered(one.tolist())}"
                yield Reordering(
                    order(np.r_[one, other], np.r_[other, one]), Reason.SWAPPED, detail
                )


def likeliest_swap(points: Array, reference: Array) -> Reordering:
    """The exchange of two landmarks that brings the points nearest to the reference."""
    gaps = np.abs(points[:, None] - reference) ** 2
    change = gaps + gaps.T - gaps.diagonal() - gaps.diagonal()[:, None]
    np.fill_diagonal(change, np.inf)
    first, second = sorted(map(int, np.unravel_index(change.argmin(), change.shape)))
    order = np.arange(len(points))
    order[[first, second]] = second, first
    return Reordering(order, Reason.SWAPPED, f"landmarks {first + 1} and {second + 1}")
