"""Rows of coordinates that do not say whether they are 2D or 3D."""

import numpy as np

from ...backend.types import Floats
from .text import File, from_xy

MISSING_CODE = 9999
CENTRED = 1e-3
CLEARLY = 4


def as_points(file: File, rows: Floats, dimensions: int | None = None) -> Floats:
    """(n, p, 2 or 3) points from rows of x y x y, or of x y z x y z."""
    count, stated = rows.shape[1], dimensions or file.dimensions
    fitting = [each for each in ([stated] if stated else [2, 3]) if count and not count % each]
    if not fitting or fitting[0] not in (2, 3):
        raise file.error(f"{count} columns are not {stated or '2 or 3'} for each landmark.")
    chosen = fitting[0]
    if len(fitting) > 1:
        chosen = 3 if _looks_solid(rows) else 2
        file.note(
            f"its {count} columns could be 2D or 3D, and are read as {chosen}D. "
            f"If that is wrong, convert it with --dimensions {5 - chosen}."
        )
    return from_xy(rows.reshape(len(rows), -1, chosen))


def without_codes(points: Floats) -> Floats:
    """The points, with those missing whose every coordinate is 9999 or -9999."""
    is_code = (np.abs(points) == MISSING_CODE).all(axis=-1, keepdims=True)
    return np.where(is_code, np.nan, points)


def _looks_solid(rows: Floats) -> bool:
    """Aligned shapes are centred on each true axis, and others lie elsewhere on each."""
    rows = rows[(np.abs(rows) < MISSING_CODE).all(axis=1)]
    if not rows.size or not rows.std():
        return False
    offsets, contrasts = {}, {}
    for axes in (2, 3):
        points = rows.reshape(len(rows), -1, axes)
        offsets[axes] = np.abs(points.mean(axis=1)).max() / rows.std()
        between = points.mean(axis=1).var(axis=1, ddof=1).mean() * points.shape[1]
        contrasts[axes] = between / (points.var(axis=1, ddof=1).mean() or 1)
    if min(offsets.values()) < CENTRED:
        return bool(offsets[3] < offsets[2])
    return bool(contrasts[3] > CLEARLY * max(contrasts[2], 1))
