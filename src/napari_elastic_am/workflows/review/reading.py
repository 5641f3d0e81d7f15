"""Annotations that come without images."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ...io.formats import LandmarkSet
from ...io.images import find_images
from ...io.masks import read_labels
from ...io.views import open_mask, open_scan
from .cases import Entry


def bare_landmarks(found: LandmarkSet) -> tuple[list[Entry], str]:
    """The shapes in lengths where they have a scale, and the unit."""
    shapes, unit = found.physical()
    rows = zip(found.names, shapes, found.positions)
    entries = [
        Entry(n, points, position=at) for n, points, at in rows if not np.isnan(points).all()
    ]
    return entries, unit or "units"


def bare_masks(folder: Path, plane: str | None = None) -> list[Entry]:
    """Each slice that isn't blank of each mask in a folder."""
    entries = []
    for name, source in find_images(folder).items():
        scan = open_scan(source, plane)
        masks = open_mask(source, scan)
        for index in range(len(masks)):
            if (labels := read_labels(masks, index)).any():
                entries.append(Entry(name, labels, None, scan.spacing, scan.position(index)))
    return entries
