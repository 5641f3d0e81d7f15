"""Scoring every annotation of a set by the others."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.template import Template
from ...types import Floats, Indices
from .diagnosis import Diagnosis, in_other_orders
from .findings import FLAGGED, Finding, Reason
from .opinions import Opinion
from .spread import as_points
from .standard import Subject, subjects

FEWEST = 5
"""With fewer annotations, nothing can be called usual."""


class Symptoms(NamedTuple):
    """An annotation's whole energy, and how much of it each kind of mend would save.

    `remoteness` is squared, as energies are.
    """

    whole: float
    order: float
    stray: float
    shift: float = 0.0
    scale: float = 0.0
    remoteness: float = 0.0


LEAST = Symptoms(whole=60, order=30, stray=35, shift=40, scale=45, remoteness=3)
"""No limit is lower, however alike the annotations are."""
BEYOND_QUARTILE = Symptoms(whole=4, order=0, stray=4.2, shift=12, scale=9, remoteness=4)
"""The limits, as factors on the set's upper quartile, which a tenth of faults hardly moves."""
UNSEEN = 1.25
"""The factor on the limits where no image can tell a rare shape from a wrong one."""
ODD_SIZE = 5.0
"""The limit on a size without an image, in robust deviations of its logarithm."""


def judge(
    template: Template,
    shapes: Floats,
    groups: Indices,
    *,
    traced: bool = False,
    opinions: Sequence[Opinion] | None = None,
    pixels: Floats | None = None,
    report: Callable[[float], object] = lambda share: None,
) -> list[Finding]:
    """Score (n, p, 2) physical shapes, and explain those that are flagged.

    No shape is judged by others of its own group. `pixels` are the (n, 2) pixel sizes.
    """
    judged, rows = list(subjects(template, shapes, groups, opinions, traced)), []
    for subject in judged:
        rows.append(_symptoms(subject))
        report(len(rows) / len(judged))
    found = np.array(rows)
    usual = float(np.median(found[:, 0]))
    # Where all of an annotation is a little off, as on a blurred image, one stretch means less.
    found[:, 2] /= np.clip((found[:, 0] - found[:, 2]) / (usual + 1), 0.6, 3) ** 0.7
    limits = np.maximum(LEAST, np.quantile(found, 0.75, axis=0) * BEYOND_QUARTILE)
    limits *= 1 if opinions else UNSEEN
    scores = np.sqrt((found / limits).max(axis=1))
    sizes, oddness = size_oddness(np.array([abs(subject.pose) for subject in judged]))

    def finding(row: int) -> Finding:
        subject, score = judged[row], float(scores[row])
        if opinions is None and oddness[row] > max(score, FLAGGED):
            detail = f"{sizes[row]:.3g} times the usual size"
            return Finding(float(oddness[row]), Reason.SCALED, detail)
        if score < FLAGGED:
            return Finding(score)
        why = Diagnosis(subject, usual, None if pixels is None else pixels[row]).explain()
        mend = None if why.mended is None else _without_missing(subject, why.mended)
        return Finding(score, why.reason, why.detail, why.landmarks, mend)

    return [finding(row) for row in range(len(judged))]


def size_oddness(sizes: Floats) -> tuple[Floats, Floats]:
    """Each size over the usual one, and its score."""
    logs = np.log(sizes) - np.median(np.log(sizes))
    return np.exp(logs), np.abs(logs) / (ODD_SIZE * max(1.48 * np.median(np.abs(logs)), 0.04))


def _symptoms(subject: Subject) -> Symptoms:
    whole = float(subject.energy(subject.points))
    orders = np.array([subject.points, *(one.mended for one in in_other_orders(subject))])
    found = whole, whole - float(subject.energy(orders).min()), float(subject.strays.gains.max())
    if subject.seen is None:
        return Symptoms(*found)
    shift, scale = (subject.displacement(resized)[0] for resized in (False, True))
    return Symptoms(*found, shift, scale, subject.remoteness(subject.points) ** 2)


def _without_missing(subject: Subject, mended: Floats) -> Floats:
    """A missing landmark stays missing, wherever a reordering has taken its estimate."""
    is_estimate = np.isin(mended, subject.points[~subject.known])
    missing = is_estimate if is_estimate.sum() == (~subject.known).sum() else ~subject.known
    return np.where(missing[:, None], np.nan, as_points(mended))
