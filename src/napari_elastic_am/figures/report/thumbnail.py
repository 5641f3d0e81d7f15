"""The part of an image around an annotation, with the lines to draw on it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from PIL import Image

from ...backend.types import Array, Floats
from ..overlay import _eight_bit

LAYERS = {"suggestion": "#35d0ff", "annotation": "#ffd500", "fault": "#ff4d4d"}
"""What is drawn, from the bottom up, and its colour."""
MARGIN = 0.12


@dataclass(frozen=True)
class Thumbnail:
    """`lines` holds each layer's (n, 2) x and y in the picture. A line of one point is a dot."""

    size: tuple[int, int]
    picture: Image.Image | None
    lines: dict[str, list[Floats]]


def thumbnail(
    image: Array | None,
    lines: dict[str, list[Floats]],
    spacing: tuple[float, float] | None,
    side: int,
) -> Thumbnail:
    """`lines` are array indices, with NaN for what is missing. The longer `side` is in pixels."""
    lines = {name: [line[np.isfinite(line[:, 0])] for line in own] for name, own in lines.items()}
    points = np.vstack([np.empty((0, 2)), *(line for own in lines.values() for line in own)]) + 0.5
    pixel = np.array(spacing or (1.0, 1.0))
    low, high = np.zeros(2), np.array((1, 1) if image is None else image.shape[:2], float)
    if len(points):
        least, most = points.min(axis=0), points.max(axis=0)
        reach = ((most - least) * pixel).max() or pixel.max()
        half = np.maximum((most - least) * pixel / 2 + MARGIN * reach, 0.45 * reach) / pixel
        around = (least + most) / 2 - half, (least + most) / 2 + half
        if image is None:
            low, high = around
        elif (np.minimum(around[1], high) - np.maximum(around[0], low) > 1).all():
            low, high = np.floor(np.maximum(around[0], low)), np.ceil(np.minimum(around[1], high))
    extent = (high - low) * pixel
    height, width = np.maximum(side * extent / extent.max(), 1).round().astype(int).tolist()
    picture = None
    if image is not None:
        step = max(int((high - low).max() / (3 * side)), 1)
        part = image[int(low[0]) : int(high[0]) : step, int(low[1]) : int(high[1]) : step]
        if np.isfinite(part).any():
            picture = Image.fromarray(_eight_bit(part)).resize((width, height))
    zoom = np.array([height, width]) / (high - low)
    placed = {
        name: [((line + 0.5 - low) * zoom)[:, ::-1] for line in own if len(line)]
        for name, own in lines.items()
    }
    return Thumbnail((width, height), picture, placed)
