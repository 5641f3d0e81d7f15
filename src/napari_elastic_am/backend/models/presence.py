"""Whether each region is there: logistic regression on cues from a fit."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..types import Array, Floats
from .logistic import logistic

PENALTY = 3.0


class Presence(NamedTuple):
    """(regions, cues) weights, and (regions,) biases."""

    weights: Floats
    biases: Floats

    def log_odds(self, cues: Floats) -> Floats:
        """From (..., regions, cues) to (..., regions)."""
        return (cues * self.weights).sum(axis=-1) + self.biases


def learn_presence(cues: Floats, present: Array) -> Presence:
    """Learn from (n, regions, cues) cues and (n, regions) truths.

    A region that training never showed absent is never judged so.
    """
    weights, biases = np.zeros(cues.shape[1:]), np.full(cues.shape[1], 10.0)
    for region in np.flatnonzero(present.sum(axis=0) < len(present)):
        centre, spread = cues[:, region].mean(axis=0), cues[:, region].std(axis=0) + 1e-3
        design = np.column_stack([(cues[:, region] - centre) / spread, np.ones(len(cues))])
        penalties = np.array([PENALTY] * len(centre) + [0.01])
        fitted = np.zeros(len(penalties))
        for _ in range(15):
            chance = logistic(design @ fitted)
            curvature = design.T * (chance * (1 - chance)) @ design + np.diag(penalties)
            slope = (chance - present[:, region]) @ design + penalties * fitted
            fitted -= np.linalg.solve(curvature, slope)
        weights[region] = fitted[:-1] / spread
        biases[region] = fitted[-1] - weights[region] @ centre
    return Presence(weights, biases)
