"""How far a fit can be trusted."""

import numpy as np

from .evidence import Evidence
from .placement import place

DOUBTFUL, FAILED = 0.5, 0.05
"""The qualities below which a fit has these statuses."""


def quality(fit: Evidence, *, mirror: bool) -> float:
    """From 0 to 1.

    Wrong detail, or an object half out of view, takes it to 0. A wrong layout alone, as in other
    surroundings, only takes it low; so does a picture that fits far better in a `mirror`.
    """
    if fit.picture.is_blank:
        return 0.0
    layout, detail = fit.engine.layout.lenient(fit.layout), fit.engine.detail.lenient(fit.detail)
    placed = _step(layout, 0.8, 0.04)
    if mirror and fit.layout < 0.97 and placed > 0.2 and len(fit.engine.finder.looks) == 1:
        placed *= _step(fit.layout - _mirrored(fit).layout, -0.06, 0.02)
    in_view = fit.picture.share_in_view(fit.landmarks)
    return (0.15 + 0.85 * placed) * _step(detail, 0.74, 0.05) * _step(in_view, 0.7, 0.05)


def _mirrored(fit: Evidence) -> Evidence:
    engine, picture = fit.engine, fit.picture.mirrored(fit.landmarks)
    start = place(engine, picture, (0.87 * fit.pose.scale, 1.15 * fit.pose.scale), 30)
    return Evidence(engine, picture, engine.refine(picture, start, stages=engine.stages[:2]))


def _step(value: float, middle: float, width: float) -> float:
    return float(1 + np.tanh((value - middle) / (2 * width))) / 2
