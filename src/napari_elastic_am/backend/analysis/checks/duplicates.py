"""Annotations that occur more than once."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from ...types import Floats, Indices

SAME = 0.002
"""No landmark of a copy lies further from its original, in units of the usual size."""


def copies(shapes: Floats) -> Indices:
    """For each of (n, p, 2) shapes, the first that is the same in the same place: often itself."""
    reach = SAME * np.median(np.sqrt(np.nanvar(shapes, axis=1).sum(axis=1)))
    rows = np.nan_to_num(shapes).reshape(len(shapes), -1)
    tree = KDTree(rows[:, :: max(1, rows.shape[1] // 7)])
    first = np.arange(len(shapes))
    for index in range(len(shapes)):
        if first[index] == index:
            near = np.array(tree.query_ball_point(tree.data[index], reach, p=np.inf))
            same = near[np.abs(rows[near] - rows[index]).max(axis=1) <= reach]
            first[same] = np.minimum(first[same], index)
    return first
