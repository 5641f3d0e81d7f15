"""Patches around landmarks: sharp at the centre and blurred further out, like a retina's view."""

from __future__ import annotations

import numpy as np

from ..geometry.procrustes import Affine
from ..jit import kernel
from ..types import Floats, Indices
from .channels import View, bounds, standardised
from .filters import blur, f32
from .picture import Picture

# Each nested grid's points on a side, the pixels between them, and the blur that it sees.
GRIDS = ((7, 1.2, 0.0), (7, 3.0, 1.2), (5, 7.0, 2.8))
OFFSETS = np.hstack(
    [step * (np.indices((side, side)).reshape(2, -1) - (side - 1) / 2) for side, step, _ in GRIDS]
).astype(f32)
PLANES = np.repeat(np.arange(len(GRIDS), dtype=np.int32), [side**2 for side, _, _ in GRIDS])
CONTRAST_FLOOR = 0.1


def patch_view(picture: Picture, pose: Affine, vertices: Floats, zoom: float) -> View:
    """The planes that patches are cut from, one for each grid."""
    low, high = bounds(vertices, 0.02)
    sharp = standardised(picture.window(pose, low, high, zoom))
    planes = [blur(sharp, sigma) if sigma else sharp for _, _, sigma in GRIDS]
    return View(np.array(planes), low, zoom)


def cut_patches(view: View, centres: Floats, frames: Floats) -> Floats:
    """(n, m) standardised patches. The columns of each (2, 2) frame are its axes, in pixels."""
    return _cut(
        view.channels, (centres - view.corner) * view.zoom, frames, OFFSETS, PLANES, CONTRAST_FLOOR
    )


@kernel
def _cut(
    planes: Floats,
    centres: Floats,
    frames: Floats,
    offsets: Floats,
    plane_of: Indices,
    floor: float,
) -> Floats:
    size, (_, rows, columns) = len(plane_of), planes.shape
    patches = np.empty((len(centres), size), f32)
    index, fraction = np.empty(size, np.uint32), np.empty((2, size), f32)
    corners, pixels = np.empty((4, size), f32), planes.ravel()
    one, stride = np.uint32(1), np.uint32(columns)
    for n in range(len(centres)):
        centre_y, a, b = f32(centres[n, 0]), f32(frames[n, 0, 0]), f32(frames[n, 0, 1])
        centre_x, c, d = f32(centres[n, 1]), f32(frames[n, 1, 0]), f32(frames[n, 1, 1])
        for k in range(size):
            y = min(
                max(centre_y + a * offsets[0, k] + b * offsets[1, k], f32(0)), f32(rows - 1.001)
            )
            x = min(
                max(centre_x + c * offsets[0, k] + d * offsets[1, k], f32(0)), f32(columns - 1.001)
            )
            row, column = np.int32(y), np.int32(x)
            fraction[0, k], fraction[1, k] = y - f32(row), x - f32(column)
            index[k] = (plane_of[k] * rows + row) * columns + column
        for k in range(size):
            i = index[k]
            corners[0, k], corners[1, k] = pixels[i], pixels[i + one]
            corners[2, k], corners[3, k] = pixels[i + stride], pixels[i + stride + one]
        total = square = f32(0)
        for k in range(size):
            top = corners[0, k] + fraction[1, k] * (corners[1, k] - corners[0, k])
            bottom = corners[2, k] + fraction[1, k] * (corners[3, k] - corners[2, k])
            patches[n, k] = top + fraction[0, k] * (bottom - top)
            total += patches[n, k]
        for k in range(size):
            patches[n, k] -= total / f32(size)
            square += patches[n, k] * patches[n, k]
        gain = f32(1 / np.sqrt(square / size + floor * floor))
        for k in range(size):
            patches[n, k] *= gain
    return patches


@kernel
def vary_tone(patches: Floats, offsets: Floats, amounts: Floats, noise: Floats) -> None:
    """Change (n, m) patches in place, as another scanner might.

    Each row of `amounts` holds a gain, a bend of the grey scale, a shading down and across, a
    level of noise, and a place to start in the table of `noise`.
    """
    for n in range(len(patches)):
        gain, bend, level = amounts[n, 0], amounts[n, 1], amounts[n, 4]
        down, across, grain = amounts[n, 2], amounts[n, 3], noise[int(amounts[n, 5]) :]
        for k in range(patches.shape[1]):
            value = gain * patches[n, k]
            value += bend * (min(value * value, f32(6)) - f32(1)) + level * grain[k]
            patches[n, k] = value + down * offsets[0, k] + across * offsets[1, k]
