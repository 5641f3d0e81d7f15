"""Where a model that never saw an image puts its landmarks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...fitting.engine import Engine
from ...fitting.evidence import Evidence
from ...fitting.placement import Search, place
from ...fitting.quality import DOUBTFUL, FAILED, quality
from ...models.picture import Picture
from ...types import Floats

CLOSE = 0.025
"""The mean distance, in diameters, within which a fit bears its start out."""


class Opinion(NamedTuple):
    """(p, 2) physical landmarks, and the log of how sure the model is of each.

    `score` ranks rival opinions, and `move` is how far the fit went from its start, in diameters.
    """

    landmarks: Floats
    sureness: Floats
    score: float
    quality: float
    move: float

    def beats(self, other: Opinion) -> bool:
        """A doubtful fit elsewhere in the image says nothing against an annotation."""
        return self.quality >= DOUBTFUL and self.score > other.score


def from_start(engine: Engine, picture: Picture, start: Floats) -> Opinion:
    """`start` is a flat mesh."""
    fit = Evidence(engine, picture, engine.refine(picture, start))
    moves = np.linalg.norm(fit.landmarks - start[: len(fit.landmarks)], axis=1)
    move, rating = float(moves.mean() / fit.pose.scale), quality(fit, mirror=False)
    return Opinion(fit.landmarks, fit.sureness, fit.score, rating, move)


def from_search(
    engine: Engine, picture: Picture, search: Search, spacing: Floats | None
) -> Opinion | None:
    """None if nothing is found."""
    start = place(engine, picture, search.diameters(engine, spacing), search.degrees)
    found = from_start(engine, picture, start)
    return found if found.quality >= FAILED else None


def unsettled(opinions: Sequence[Opinion]) -> list[int]:
    """Those that went unusually far, or look unusually poor, so that a search may do better."""
    moves, qualities = np.transpose([(one.move, one.quality) for one in opinions])
    is_far = moves > max(CLOSE, 2.5 * np.median(moves))
    is_poor = (qualities < DOUBTFUL) & (np.quantile(qualities, 0.25) >= DOUBTFUL)
    return np.flatnonzero((is_far & (qualities < np.median(qualities))) | is_poor).tolist()
