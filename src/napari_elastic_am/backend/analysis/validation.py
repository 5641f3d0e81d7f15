"""The statistics of cross-validation: folds, percentiles, and whether an error has fallen."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..types import Floats, Indices

RESAMPLES = 2000


def deal_folds(subjects: int, folds: int, seed: int) -> list[tuple[Indices, Indices]]:
    """Each fold's training subjects, in a random order, and its held-out subjects."""
    dealt = np.random.default_rng(seed).permutation(subjects)
    held_out = [dealt[fold::folds] for fold in range(min(folds, subjects))]
    return [
        (np.random.default_rng([seed, fold]).permutation(np.setdiff1d(dealt, own)), own)
        for fold, own in enumerate(held_out)
    ]


def percentiles(values: Floats, levels: Sequence[float]) -> Floats:
    """Interpolated percentiles of values that may be infinitely large."""
    lower, higher = (np.percentile(values, levels, method=side) for side in ("lower", "higher"))
    capped = np.minimum(values, values[np.isfinite(values)].max(initial=0))
    return np.where(np.isinf(lower + higher), np.inf, np.percentile(capped, levels))


def error_reduction(before: Floats, after: Floats, subjects: Indices) -> tuple[float, float, float]:
    """The share by which the mean of paired errors fell, and the ends of its 90% interval.

    The bootstrap draws whole subjects, since one subject's images are not independent.
    """
    totals = np.array([np.bincount(subjects, errors) for errors in (before, after)])
    totals = totals[:, np.unique(subjects)] + 1e-12
    count = totals.shape[1]
    drawn = totals @ np.random.default_rng(0).multinomial(count, [1 / count] * count, RESAMPLES).T
    low, high = np.percentile(1 - drawn[1] / drawn[0], [5, 95])
    return float(1 - totals[1].sum() / totals[0].sum()), float(low), float(high)
