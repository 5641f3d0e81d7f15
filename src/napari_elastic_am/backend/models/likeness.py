"""How much the image under a mesh looks like the training images."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..types import Floats
from .texture import Samples

ZOOM = 48
USUAL_CORRELATION = 0.7
"""Stands in for one more training image, since a single image can't be compared with others."""


class Likeness(NamedTuple):
    """The mean of the edge channels at the samples, (c, n), and how well a new image matches it."""

    samples: Samples
    mean: Floats
    usual: float

    def __call__(self, values: Floats) -> float:
        """The correlation of (c, n) values with the mean, over that of a usual image."""
        return _correlation(values, self.mean) / self.usual


def learn_likeness(samples: Samples, values: Floats) -> Likeness:
    """Learn from (images, c, n) values. Each image is compared with the mean of the others."""
    total = values.sum(axis=0)
    held_out = [_correlation(own, total - own) for own in values] if len(values) > 1 else []
    usual = max(float(np.median([*held_out, USUAL_CORRELATION])), 0.2)
    return Likeness(samples, total / len(values), usual)


def _correlation(first: Floats, second: Floats) -> float:
    first, second = (values - values.mean(axis=1, keepdims=True) for values in (first, second))
    spread = np.sqrt(np.vdot(first, first) * np.vdot(second, second))
    return float(np.vdot(first, second) / spread) if spread > 1e-3 else 0.0
