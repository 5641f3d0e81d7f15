"""How much the image under a mesh looks like the training images."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..types import Floats
from .texture import Probe

USUAL_CORRELATION = 0.6
"""Between two images. It counts as one more pair, since a single image forms none."""
USUAL_SPREAD = 0.08
FLATTERY = 0.15
"""A fit bends toward the mean's chance features, and a mean of few images has more of them."""


class Likeness(NamedTuple):
    """The training mean of a probe's values, and how well and evenly images match it."""

    probe: Probe
    mean: Floats
    usual: float
    spread: float

    def __call__(self, values: Floats) -> float:
        """The correlation of (c, n) values with the mean, over that of a usual image."""
        return float(np.vdot(unit(values), self.mean)) / self.usual

    def lenient(self, likeness: float) -> float:
        """A likeness brought nearer to 1, if the training images differed more than most do."""
        return 1 + (likeness - 1) / max(self.spread / USUAL_SPREAD, 1)


def learn_likeness(probe: Probe, values: Floats) -> Likeness:
    """Learn from (images, c, n) values."""
    count = len(values)
    units = np.array([unit(own) for own in values])
    total = units.sum(axis=0)
    with_others = (np.tensordot(units, total) - 1) / max(count - 1, 1)
    pairs = count * (count - 1) / 2
    pairwise = max((pairs * np.median(with_others) + USUAL_CORRELATION) / (pairs + 1), 0.05)
    usual = against_mean(pairwise, count)
    return Likeness(
        probe, unit(total), float(usual), float(with_others.std() / pairwise) if count > 2 else 0.0
    )


def against_mean(pairwise: float, count: int) -> float:
    """A fitted image's correlation with the mean of `count` others, by Spearman and Brown."""
    return float(pairwise / np.sqrt(pairwise + (1 - pairwise) / count) * (1 + FLATTERY / count))


def unit(values: Floats) -> Floats:
    centred = values - values.mean(axis=1, keepdims=True)
    return centred / (np.linalg.norm(centred) + np.float32(1e-3))
