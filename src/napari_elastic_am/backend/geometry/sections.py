"""Where a plane cuts the surfaces of a solid."""

import numpy as np

from ..types import Floats, Indices


def section(points: Floats, triangles: Indices, axis: int, position: float) -> Floats:
    """The (s, 2, 3) ends of the segments in which triangles cross a plane across one axis."""
    corners = points[triangles]
    ahead = np.roll(corners, -1, axis=1)
    crosses = (corners[..., axis] > position) != (ahead[..., axis] > position)
    starts, steps = corners[crosses], (ahead - corners)[crosses]
    shares = (position - starts[:, axis]) / steps[:, axis]
    return (starts + shares[:, None] * steps).reshape(-1, 2, 3)
