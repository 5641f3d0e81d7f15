"""How well repeated measurements of the same specimens agree."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...geometry.procrustes import align, procrustes_mean
from ...types import Floats

NORMAL_95 = 1.96


class Limits(NamedTuple):
    """Bland and Altman's mean difference, and the range that holds 95% of differences."""

    bias: float
    low: float
    high: float


def limits_of_agreement(differences: Floats) -> Limits:
    bias = float(differences.mean())
    reach = NORMAL_95 * float(differences.std(ddof=1)) if len(differences) > 1 else np.nan
    return Limits(bias, bias - reach, bias + reach)


def repeatability_coefficient(values: Floats) -> float:
    """What the difference between two of a specimen's (n, k) values stays within, 95% of times."""
    return float(NORMAL_95 * np.sqrt(2 * values.var(axis=1, ddof=1).mean()))


def intraclass_correlation(values: Floats) -> float:
    """Shrout and Fleiss's ICC(2,1) of (n, k) values: absolute agreement of single raters."""
    n, k = values.shape
    if n < 2 or not np.ptp(values):
        return np.nan
    specimens, raters = k * values.mean(axis=1).var(ddof=1), n * values.mean(axis=0).var(ddof=1)
    rest = (values.var() * n * k - specimens * (n - 1) - raters * (k - 1)) / ((n - 1) * (k - 1))
    return float((specimens - rest) / (specimens + (k - 1) * rest + k * (raters - rest) / n))


def shape_repeatability(shapes: Floats) -> float:
    """The share of the variance of (n, k, p, d) shapes that lies between specimens.

    It comes from a one-way Procrustes ANOVA.
    """
    n, k = shapes.shape[:2]
    if n < 2:
        return np.nan
    every = shapes.reshape(n * k, *shapes.shape[2:])
    mean = procrustes_mean(every)
    values = np.array([align(shape, mean) for shape in every]).reshape(n, k, -1)
    within = values.var(axis=1, ddof=1).mean(axis=0).sum()
    between = values.mean(axis=1).var(axis=0, ddof=1).sum() - within / k
    return float(between / (between + within))
