"""Patches around the points of a surface: sharp at the centre and blurred further out."""

from __future__ import annotations

import numpy as np
import scipy

from ...geometry.procrustes import Affine
from ...jit import kernel
from ...types import Floats, Indices
from ..channels import View
from ..filters import clamp, f32
from .block import Block

# Each nested grid's points across the surface and along it, the voxels between them, and its blur.
GRIDS = ((7, 3, 1.1, 1.5, 0.0), (5, 3, 2.6, 3.2, 1.0), (3, 3, 7.0, 7.0, 2.2))
OFFSETS = np.vstack(
    [
        (np.argwhere(np.ones((a, b, b))) - np.array([a, b, b]) // 2) * [deep, wide, wide]
        for a, b, deep, wide, _ in GRIDS
    ]
).T.astype(f32, order="C")
PLANES = np.repeat(np.arange(len(GRIDS), dtype=np.int32), [a * b * b for a, b, *_ in GRIDS])
BESIDE = 2 * np.vstack([np.eye(3, dtype=int), -np.eye(3, dtype=int)])
MARGIN = 9
"""The voxels that a view keeps around the landmarks."""


def patch_view(block: Block, pose: Affine, landmarks: Floats, zoom: float) -> View:
    """The volumes that patches are cut from, in grey levels set by what lies on the surface."""
    low, high = landmarks.min(axis=0) - MARGIN / zoom, landmarks.max(axis=0) + MARGIN / zoom
    sharp = block.window(pose, low, high, zoom)
    voxels = ((landmarks - low) * zoom).round().astype(int)
    around = sharp[*(voxels[:, None] + BESIDE).T]
    dark, middle, bright = np.percentile(around, [10, 50, 90]).astype(f32)
    sharp = np.clip((sharp - middle) * f32(2.5 / max(bright - dark, 1e-6)), -4, 4)
    planes = [
        scipy.ndimage.gaussian_filter(sharp, grid[-1], truncate=2, mode="nearest") for grid in GRIDS
    ]
    return View(np.array(planes), low, zoom)


def cut_patches(view: View, centres: Floats, frames: Floats) -> Floats:
    """(n, m) patches. The columns of each (3, 3) frame are its axes, the normal first."""
    return _cut(view.channels, (centres - view.corner) * view.zoom, frames, OFFSETS, PLANES)


@kernel
def _cut(
    planes: Floats, centres: Floats, frames: Floats, offsets: Floats, plane_of: Indices
) -> Floats:
    size, (_, depth, rows, columns) = len(plane_of), planes.shape
    patches = np.empty((len(centres), size), f32)
    index, fraction = np.empty(size, np.uint32), np.empty((3, size), f32)
    voxels, one = planes.ravel(), np.uint32(1)
    row, slab = np.uint32(columns), np.uint32(rows * columns)
    for n in range(len(centres)):
        for k in range(size):
            index[k] = plane_of[k]
        for axis in range(3):
            length = (depth, rows, columns)[axis]
            centre, a = f32(centres[n, axis]), f32(frames[n, axis, 0])
            b, c = f32(frames[n, axis, 1]), f32(frames[n, axis, 2])
            for k in range(size):
                at = centre + a * offsets[0, k] + b * offsets[1, k] + c * offsets[2, k]
                at = clamp(at, length)
                fraction[axis, k] = at - f32(np.int32(at))
                index[k] = index[k] * np.uint32(length) + np.uint32(np.int32(at))
        for k in range(size):
            i, down, across = index[k], fraction[1, k], fraction[2, k]
            j = i + slab
            near = _mix(voxels[i], voxels[i + one], across)
            near = _mix(near, _mix(voxels[i + row], voxels[i + row + one], across), down)
            far = _mix(voxels[j], voxels[j + one], across)
            far = _mix(far, _mix(voxels[j + row], voxels[j + row + one], across), down)
            patches[n, k] = _mix(near, far, fraction[0, k])
    return patches


@kernel
def _mix(first: np.float32, second: np.float32, share: np.float32) -> np.float32:
    return f32(first + share * (second - first))
