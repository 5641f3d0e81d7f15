"""A volume's voxels as they are shown, as a model of a solid sees them, and in the world."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...backend.errors import InputError
from ...backend.types import Array, Floats
from ...io.orientation import CARDIAC, VIEWS, Turn, acquired_axis, directions, upright
from ...io.scan import Scan, Spacing, transform
from ...io.views import Turned

REVERSED = np.eye(4)[[2, 1, 0, 3]]


@dataclass(frozen=True, eq=False)
class Grid:
    """The shape as shown, and where known the voxel's size and a scan's `affine`.

    A model sees the volume upright: with planes towards the head, rows towards the back and
    columns towards the patient's left, however it was stored.
    """

    shape: tuple[int, ...]
    voxel: tuple[float, ...] | None = None
    affine: Floats | None = None

    @classmethod
    def of(cls, scan: Scan, spacing: Spacing | None = None, depth: float | None = None) -> Grid:
        """`spacing` and `depth` overrule those of the file's own slices."""
        if scan.shape[0] == 1:
            raise InputError(f"{scan.path} is a single slice, and a solid needs a volume.")
        sizes = [scan.depth, *(scan.spacing or (None, None))]
        given = [depth, *(spacing or (None, None))]
        axes = scan.turn.axes if isinstance(scan, Turned) else range(3)
        voxel = tuple(given[axis] or own or 0.0 for axis, own in zip(axes, sizes))
        if any(voxel) and not all(voxel):
            missing = "pixel size. Add --spacing" if voxel[0] else "slice distance. Add --depth"
            raise InputError(f"{scan.path} states no {missing}.")
        return cls(scan.shape, voxel if all(voxel) else None, scan.affine)

    @cached_property
    def turn(self) -> Turn:
        if self.affine is None:
            return Turn()
        along, acquired = directions(self.affine), acquired_axis(self.affine, self.shape)
        # The heart's stacks lie midway between the body's axes, where the nearest would vary.
        if acquired is not None:
            nearest = max(VIEWS, key=lambda view: abs(VIEWS[view][0] @ along[acquired]))
            if nearest in CARDIAC:
                return upright(self.affine, acquired)
        cosines = VIEWS["axial"] @ along.T
        chosen = linear_sum_assignment(np.abs(cosines), maximize=True)
        return Turn(tuple(chosen[1].tolist()), tuple(1 if x > 0 else -1 for x in cosines[chosen]))

    @property
    def spacing(self) -> tuple[float, ...] | None:
        """The upright voxel's size."""
        return self.voxel and tuple(self.voxel[axis] for axis in self.turn.axes)

    @property
    def world(self) -> Floats:
        """The matrix from upright indices to x, y, z: the patient's if known, else the array's."""
        matrix = REVERSED.copy() if self.affine is None else self.affine.copy()
        matrix[:3, :3] = directions(matrix).T * (self.voxel or 1)
        return matrix @ self.turn.matrix(self.shape)

    def upright(self, volume: Array) -> Array:
        """A volume in grey. One that is lazy stays lazy."""
        turned = self.turn.apply(volume)
        return turned if turned.ndim == 3 else turned[..., :3].mean(axis=-1, dtype=np.float32)

    def shown(self, volume: Array) -> Array:
        return self.turn.inverse.apply(volume)

    def to_shown(self, points: Floats) -> Floats:
        return transform(self.turn.matrix(self.shape), points)

    def to_upright(self, points: Floats) -> Floats:
        return transform(np.linalg.inv(self.turn.matrix(self.shape)), points)
