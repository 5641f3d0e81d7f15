"""Image features that stay the same under another scanner's contrast and shading."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.procrustes import Affine
from ..jit import kernel
from ..types import Floats
from .filters import blur, f32, gradient, wide_blur
from .picture import Picture

PADDING = 0.06
"""The room that a view leaves for the mesh to move, in units of the object's diameter."""


class View(NamedTuple):
    """(c, rows, columns) channels, in which the point p lies at pixel `(p - corner) * zoom`."""

    channels: Floats
    corner: Floats
    zoom: float


def view_of(picture: Picture, pose: Affine, vertices: Floats, zoom: float, kind: str) -> View:
    """A kind of channels around `vertices`, which lie in the reference frame that `pose` places."""
    low, high = bounds(vertices, PADDING)
    if kind == "edges":
        channels = edge_channels(picture.window(pose, low, high, zoom), 1.2)
    elif kind == "colour":
        channels = standardised(picture.colour_window(pose, low, high, zoom))
    else:
        channels = standardised(picture.window(pose, low, high, zoom)[None])
    return View(channels, low, float(zoom))


def bounds(vertices: Floats, padding: float) -> tuple[Floats, Floats]:
    """A box around vertices in the reference frame, which a stray one can't make huge."""
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    return np.maximum(low, -2) - padding, np.minimum(high, 2) + padding


def standardised(values: Floats) -> Floats:
    centred = values - values.mean()
    return centred / f32(np.sqrt(np.vdot(centred, centred) / centred.size) + 1e-12)


@kernel
def unit_gradients(plane: Floats) -> tuple[Floats, Floats, Floats]:
    """The gradient over a blend of its own size and its neighbourhood's, and the latter."""
    down, across = gradient(plane)
    size, total = np.empty(plane.shape, f32), f32(0)
    for row in range(plane.shape[0]):
        for i in range(plane.shape[1]):
            size[row, i] = np.sqrt(down[row, i] ** 2 + across[row, i] ** 2)
            total += size[row, i]
    contrast = wide_blur(size)
    least = f32(total / plane.size + 1e-6)
    for row in range(plane.shape[0]):
        for i in range(plane.shape[1]):
            contrast[row, i] += least
            factor = f32(1) / (contrast[row, i] + size[row, i])
            down[row, i] *= factor
            across[row, i] *= factor
    return down, across, contrast


@kernel
def edge_channels(plane: Floats, sigma: float) -> Floats:
    """(5, rows, columns): local contrast, and the strength of edges facing each of four ways."""
    down, across, contrast = unit_gradients(plane)
    level = wide_blur(plane)
    channels = np.empty((5, *plane.shape), f32)
    for row in range(plane.shape[0]):
        for i in range(plane.shape[1]):
            detail = plane[row, i] - level[row, i]
            channels[0, row, i] = detail / (f32(3) * contrast[row, i] + abs(detail))
            channels[1, row, i] = max(down[row, i], f32(0))
            channels[2, row, i] = max(-down[row, i], f32(0))
            channels[3, row, i] = max(across[row, i], f32(0))
            channels[4, row, i] = max(-across[row, i], f32(0))
    for channel in channels:
        smooth = blur(channel, sigma)
        for row in range(plane.shape[0]):
            for i in range(plane.shape[1]):
                channel[row, i] = smooth[row, i]
    return channels
