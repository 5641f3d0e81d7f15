"""Patches around landmarks: sharp at the centre and blurred further out, like a retina's view."""

from __future__ import annotations

import numpy as np

from ..geometry.procrustes import Affine
from ..jit import kernel
from ..types import Floats, Indices
from .channels import View, bounds, standardised
from .filters import blur, clamp, f32
from .picture import Picture

# Each nested grid's points on a side, the pixels between them, and the blur that it sees.
GRIDS = ((7, 1.2, 0.0), (7, 3.0, 1.2), (5, 7.0, 2.8))
OFFSETS = np.hstack(
    [step * (np.indices((side, side)).reshape(2, -1) - (side - 1) / 2) for side, step, _ in GRIDS]
).astype(f32)
PLANES = np.repeat(np.arange(len(GRIDS), dtype=np.int32), [side**2 for side, _, _ in GRIDS])
BLURS = np.array([sigma for _, _, sigma in GRIDS], f32)[PLANES]
PROFILE = np.flatnonzero(OFFSETS[1] == 0).astype(np.int32)
"""The points on the line through the centre that crosses an outline."""
FEATURES = len(PLANES) + len(PROFILE)


def patch_view(picture: Picture, pose: Affine, vertices: Floats, zoom: float) -> View:
    low, high = bounds(vertices, 0.02)
    return blurred_view(standardised(picture.window(pose, low, high, zoom)), low, zoom)


def blurred_view(sharp: Floats, corner: Floats, zoom: float) -> View:
    """The planes that patches are cut from, one for each grid."""
    planes = [blur(sharp, sigma) if sigma else sharp for _, _, sigma in GRIDS]
    return View(np.array(planes), corner, zoom)


def cut_patches(view: View, centres: Floats, frames: Floats) -> Floats:
    """(n, m) patches. The columns of each (2, 2) frame are its axes, in pixels."""
    return _cut(view.channels, (centres - view.corner) * view.zoom, frames, OFFSETS, PLANES)


def levelled(view: View, patches: Floats) -> View:
    """The view in grey levels set by its own patches: 0 on their bright side, -1 on the dark.

    A neighbour that is brighter than the structure then differs from one that is as bright.
    """
    middle = PROFILE[PLANES[PROFILE] == 1]
    sides = np.sort(patches[:, middle[[len(middle) // 2 - 1, len(middle) // 2 + 1]]], axis=0)
    dark, bright = sides[len(sides) // 2]
    return view._replace(channels=(view.channels - bright) / f32(np.hypot(bright - dark, 0.5)))


def features(patches: Floats) -> Floats:
    """(n, FEATURES): each patch against its own mean and contrast, and its profile as it is."""
    return _features(patches, PROFILE, 0.3)


@kernel
def _cut(
    planes: Floats, centres: Floats, frames: Floats, offsets: Floats, plane_of: Indices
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
            y = clamp(centre_y + a * offsets[0, k] + b * offsets[1, k], rows)
            x = clamp(centre_x + c * offsets[0, k] + d * offsets[1, k], columns)
            row, column = np.int32(y), np.int32(x)
            fraction[0, k], fraction[1, k] = y - f32(row), x - f32(column)
            index[k] = (plane_of[k] * rows + row) * columns + column
        for k in range(size):
            i = index[k]
            corners[0, k], corners[1, k] = pixels[i], pixels[i + one]
            corners[2, k], corners[3, k] = pixels[i + stride], pixels[i + stride + one]
        for k in range(size):
            top = corners[0, k] + fraction[1, k] * (corners[1, k] - corners[0, k])
            bottom = corners[2, k] + fraction[1, k] * (corners[3, k] - corners[2, k])
            patches[n, k] = top + fraction[0, k] * (bottom - top)
    return patches


@kernel
def _features(patches: Floats, profile: Indices, floor: float) -> Floats:
    count, size = patches.shape
    result = np.empty((count, size + len(profile)), f32)
    for n in range(count):
        mean = variance = f32(0)
        for k in range(size):
            mean += patches[n, k] / f32(size)
        for k in range(size):
            variance += (patches[n, k] - mean) ** 2 / f32(size)
        gain = f32(1 / np.sqrt(variance + floor * floor))
        for k in range(size):
            result[n, k] = gain * (patches[n, k] - mean)
        for k in range(len(profile)):
            result[n, size + k] = f32(2) * min(max(patches[n, profile[k]], f32(-1.5)), f32(1.5))
    return result
