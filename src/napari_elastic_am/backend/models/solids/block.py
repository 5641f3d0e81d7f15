"""A volume, seen through boxes of any position, angle and resolution."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from ...geometry.procrustes import Affine
from ...types import Array, Floats
from ..picture import tamed


@dataclass(frozen=True, eq=False)
class Block:
    """A volume, addressed in physical coordinates. Only what a window shows is ever read."""

    voxels: Array
    spacing: Floats

    @property
    def extent(self) -> Floats:
        return (np.array(self.voxels.shape) - 1) * self.spacing

    def share_in_view(self, points: Floats) -> float:
        """The share of the points that lie in the volume, or within two voxels of it."""
        voxels = points / self.spacing
        return float(((voxels > -2.5) & (voxels < np.add(self.voxels.shape, 1.5))).all(1).mean())

    def window(self, pose: Affine, low: Floats, high: Floats, zoom: float) -> Floats:
        """The box from `low` to `high` in a pose's frame, at `zoom` voxels to the unit."""
        shape = ((high - low) * zoom).astype(int) + 2
        matrix, shift = pose.matrix / (zoom * self.spacing[:, None]), pose(low) / self.spacing
        reach, limit = matrix * shape, np.array(self.voxels.shape)
        first = np.clip(shift + reach.clip(None, 0).sum(axis=1) - 1, 0, limit - 1).astype(int)
        last = np.clip(shift + reach.clip(0, None).sum(axis=1) + 2, first + 1, limit).astype(int)
        part = tamed(np.asarray(self.voxels[*map(slice, first, last)]))
        # Whole groups of voxels are averaged where the window is coarser than the volume.
        groups = np.clip((np.linalg.norm(matrix, axis=1) + 0.3).astype(int), 1, part.shape)
        for axis, size in enumerate(groups.tolist()):
            if size > 1:
                kept = np.moveaxis(part, axis, 0)[: part.shape[axis] // size * size]
                part = np.moveaxis(kept.reshape(-1, size, *kept.shape[1:]).mean(axis=1), 0, axis)
        offset = (shift - first - (groups - 1) / 2) / groups
        return scipy.ndimage.affine_transform(
            part, matrix / groups[:, None], offset, tuple(shape), order=1, mode="nearest"
        )
