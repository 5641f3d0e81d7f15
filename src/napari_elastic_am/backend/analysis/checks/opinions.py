"""Where a model that never saw an image puts its landmarks."""

from __future__ import annotations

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
    """(p, 2) physical landmarks, and the log of how sure the model is of each."""

    landmarks: Floats
    sureness: Floats


def second_opinion(
    engine: Engine, picture: Picture, start: Floats | None, search: Search, spacing: Floats | None
) -> Opinion:
    """Fit from the annotation, and search the whole image unless that bears the annotation out.

    With no annotation to start from, the landmarks are NaN if nothing is found.
    """
    fits, is_settled = [], False
    if start is not None:
        fit = Evidence(engine, picture, engine.refine(picture, engine.mesh_through(start)))
        move = np.linalg.norm(fit.landmarks - start, axis=1).mean() / fit.pose.scale
        fits, is_settled = [fit], move < CLOSE and engine.layout.lenient(fit.layout) > 0.85
    if not is_settled:
        found = place(engine, picture, search.diameters(engine, spacing), search.degrees)
        fits.append(Evidence(engine, picture, engine.refine(picture, found)))
    best = fits[0] if is_settled else max(fits, key=lambda fit: fit.score)
    is_lost = start is None and quality(best, mirror=False) < FAILED
    return Opinion(best.landmarks * (np.nan if is_lost else 1), best.sureness)
