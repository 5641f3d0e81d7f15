"""Where a model that never saw an image puts its landmarks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...fitting.engine import Engine
from ...fitting.evidence import Evidence
from ...fitting.placement import Search, place
from ...fitting.quality import FAILED, quality
from ...models.picture import Picture
from ...types import Floats

CLOSE = 0.025
"""The mean distance, in diameters, within which a fit bears its start out."""


class Opinion(NamedTuple):
    """(p, 2) physical landmarks, and the log of how sure the model is of each.

    `score` ranks rival opinions, `layout` is the fit's likeness, and `move` is how far it went from
    its start, in diameters.
    """

    landmarks: Floats
    sureness: Floats
    score: float
    layout: float
    move: float = 0.0


def from_annotation(engine: Engine, picture: Picture, start: Floats) -> Opinion:
    fit = Evidence(engine, picture, engine.refine(picture, engine.mesh_through(start)))
    move = float(np.linalg.norm(fit.landmarks - start, axis=1).mean() / fit.pose.scale)
    return Opinion(fit.landmarks, fit.sureness, fit.score, fit.layout, move)


def from_search(
    engine: Engine, picture: Picture, search: Search, spacing: Floats | None
) -> Opinion | None:
    """None if nothing is found."""
    start = place(engine, picture, search.diameters(engine, spacing), search.degrees)
    fit = Evidence(engine, picture, engine.refine(picture, start))
    if quality(fit, mirror=False) < FAILED:
        return None
    return Opinion(fit.landmarks, fit.sureness, fit.score, fit.layout)


def unsettled(opinions: Sequence[Opinion]) -> list[int]:
    """Those that went unusually far, or look unusually poor, so that a search may do better."""
    moves, layouts = np.transpose([(one.move, one.layout) for one in opinions])
    is_far = moves > max(CLOSE, 2.5 * np.median(moves))
    is_poor = layouts < min(0.88 * np.median(layouts), np.quantile(layouts, 0.12))
    return np.flatnonzero(is_far | is_poor).tolist()
