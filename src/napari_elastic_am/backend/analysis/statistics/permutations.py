"""Seeded permutations, the p-values that they give, and corrections for many tests."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError
from ...types import Floats, Indices, Progress

MOST = 1_000_000
BATCH_VALUES = 500_000


@dataclass(frozen=True)
class Permutations:
    count: int = 999
    seed: int = 0
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if not 19 <= self.count <= MOST or self.seed < 0:
            raise InputError(f"Use 19 to {MOST:,} permutations, and a seed of 0 or more.")

    def orders(self, blocks: Indices, cost: int) -> Iterator[Indices]:
        """Batches of row orders that keep each row in its block. The first order is the true one.

        `cost` is the number of values that the caller holds for each order.
        """
        rng, rows = np.random.default_rng(self.seed), np.arange(len(blocks))
        yield rows[None]
        grouped, step = np.argsort(blocks, kind="stable"), BATCH_VALUES // cost + 1
        for done in range(0, self.count, step):
            size = min(step, self.count - done)
            orders = np.empty((size, len(rows)), np.intp)
            orders[:, grouped] = np.argsort(blocks + rng.random(orders.shape), axis=1)
            yield orders
            if self.progress:
                self.progress(done + size, self.count)

    def part(self, index: int, parts: int) -> Permutations:
        """The same permutations, reporting their progress as one of several parts."""
        if not (report := self.progress):
            return self
        return replace(self, progress=lambda done, all_: report(index * all_ + done, parts * all_))


def p_value(statistics: Floats, observed: Floats | None = None) -> Floats:
    """The share of statistics, along axis 0, that reach the first or the `observed` ones."""
    level = statistics[0] if observed is None else observed
    return np.asarray((statistics >= level * (1 - 1e-9)).mean(axis=0))


def family_p_values(statistics: Floats) -> Floats:
    """Westfall and Young's step-down maximum over the columns: family-wise error control."""
    rising = np.argsort(statistics[0])
    maxima = np.maximum.accumulate(statistics[:, rising], axis=1)
    corrected = np.empty(len(rising))
    corrected[rising[::-1]] = np.maximum.accumulate(p_value(maxima)[::-1])
    return corrected


def effect_size(statistics: Floats) -> float:
    """Z: by how many standard deviations the first log statistic exceeds the mean of them all."""
    logs = np.log(np.maximum(statistics, 1e-12))
    return float((logs[0] - logs.mean()) / max(logs.std(), 1e-9))


def holm(p: Floats) -> Floats:
    """Holm's correction, which bounds the chance of any false finding."""
    rising, corrected = np.argsort(p), np.empty(len(p))
    corrected[rising] = np.maximum.accumulate(p[rising] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1)


def false_discovery_rates(p: Floats) -> Floats:
    """Benjamini and Hochberg's correction, which bounds the share of false findings."""
    falling, corrected = np.argsort(p)[::-1], np.empty(len(p))
    corrected[falling] = np.minimum.accumulate(p[falling] * len(p) / np.arange(len(p), 0, -1))
    return corrected
