"""Scoring sets of 3D landmarks by their shapes alone."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from ...geometry.missing import complete_all
from ...geometry.procrustes import Affine, procrustes_mean, shape_size, similarity
from ...types import Floats
from .diagnosis import IN_A_MIRROR
from .findings import FLAGGED, Finding, Reason, numbered
from .judging import size_oddness
from .spread import lowest

LEAST, BEYOND_QUARTILE = 4.0, 1.7
"""How many times further off than usual a landmark may lie: at least, and as a factor on the upper
quartile of each shape's worst."""
FLOOR = 0.01
"""The least usual distance, as a share of the shape's radius."""


def judge_in_space(shapes: Floats, report: Callable[[float], object]) -> list[Finding]:
    """Score (n, p, 3) physical shapes by the landmark that lies furthest from its usual place."""
    whole = complete_all(shapes)
    mean = procrustes_mean(whole)
    for _ in range(2):
        aligned = np.array([_pose(mean, shape).inverse(shape) for shape in whole])
        mean = np.median(aligned, axis=0)
        mean /= shape_size(mean)
    distances = np.linalg.norm(aligned - mean, axis=2)
    # With few shapes a landmark's own median is unsure, so it counts only where it is large.
    usual = np.maximum(np.median(distances, axis=0), max(float(np.median(distances)), FLOOR))
    limit = max(LEAST, BEYOND_QUARTILE * np.quantile((distances / usual).max(axis=1), 0.75))
    sizes, oddness = size_oddness(np.array([shape_size(shape) for shape in whole]))
    findings = []
    for shape, size, odd in zip(shapes, sizes, oddness):
        finding = _finding(shape, mean, limit * usual)
        if odd > FLAGGED > finding.score:
            finding = Finding(float(odd), Reason.SCALED, f"{size:.3g} times the usual size")
        findings.append(finding)
        report(len(findings) / len(shapes))
    return findings


def _pose(mean: Floats, shape: Floats) -> Affine:
    """From the mean to the shape, by the landmarks that fit best."""
    known = kept = np.flatnonzero(np.isfinite(shape[:, 0]))
    for _ in range(4):
        pose = similarity(mean[kept], shape[kept])
        if len(known) > 4:
            kept = known[lowest(np.linalg.norm(pose(mean) - shape, axis=1)[known], 0.75)]
    return pose


def _finding(shape: Floats, mean: Floats, limits: Floats) -> Finding:
    def excess(points: Floats) -> Floats:
        offsets = _pose(mean, points).inverse(points) - mean
        return np.nan_to_num(np.linalg.norm(offsets, axis=1)) / limits

    own, expected = excess(shape), _pose(mean, shape)(mean)
    if (score := float(own.max())) < FLAGGED:
        return Finding(score)
    if excess(shape * [1, 1, -1]).max() < FLAGGED:
        return Finding(score, Reason.MIRRORED, IN_A_MIRROR)
    worst, swapped = int(own.argmax()), shape.copy()
    other = int(cdist(shape[[worst]], expected).argmin())
    swapped[[worst, other]] = shape[[other, worst]]
    if other != worst and excess(swapped).max() < FLAGGED:
        pair = min(worst, other), max(worst, other)
        detail = f"landmarks {pair[0] + 1} and {pair[1] + 1}"
        return Finding(score, Reason.SWAPPED, detail, pair, swapped)
    strays = tuple(np.flatnonzero(own >= FLAGGED).tolist())
    if len(strays) > len(shape) / 4:
        return Finding(score, Reason.UNUSUAL, "no single fault explains it")
    share = np.linalg.norm(shape[worst] - expected[worst]) / (2 * shape_size(expected))
    detail = f"{numbered(strays)}: up to {share:.0%} of its size from the usual place"
    mended = np.where((own >= FLAGGED)[:, None], expected, shape)
    return Finding(score, Reason.MISPLACED, f"landmark {detail}", strays, mended)
