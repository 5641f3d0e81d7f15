"""Which way a volume's slices are shown, whichever way they are stored.

Directions are DICOM's: x to the patient's left, y to the back and z to the head.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..backend.errors import InputError
from ..backend.types import Floats

MID_SAGITTAL = "mid-sagittal"

# Where each view's rows and columns run, as a radiologist sees it. Its slices go into the screen.
ANATOMICAL = {
    "axial": ((0, 1, 0), (1, 0, 0)),
    "coronal": ((0, 0, -1), (1, 0, 0)),
    "sagittal": ((0, 0, -1), (0, 1, 0)),
}
# The heart's usual planes lie midway between those, where the nearest would vary by subject.
CARDIAC = {
    "short axis": ((-0.32, 0.32, -0.89), (0.71, 0.71, 0)),
    "vertical long axis": ((0, 0, -1), (-0.71, 0.71, 0)),
}
VIEWS = {
    name: np.array([np.cross(right, down), down, right])
    for name, (down, right) in (ANATOMICAL | CARDIAC).items()
}
THICK = 1.5
"""Slices this many times farther apart than their pixels were acquired as slices."""
OBLIQUE = np.cos(np.radians(15))


@dataclass(frozen=True)
class Turn:
    """For each of (slice, row, column) as shown: the stored axis, and 1 or -1 to step along it."""

    axes: tuple[int, ...] = (0, 1, 2)
    steps: tuple[int, ...] = (1, 1, 1)

    @classmethod
    def nearest(cls, matrix: Floats) -> "Turn":
        """The turn closest to a matrix that takes shown indices to stored ones."""
        axes = np.abs(matrix[:3, :3]).argmax(axis=0)
        return cls(tuple(axes.tolist()), tuple(1 if x > 0 else -1 for x in matrix[axes, range(3)]))

    @property
    def inverse(self) -> "Turn":
        axes = np.argsort(self.axes).tolist()
        return Turn(tuple(axes), tuple(self.steps[axis] for axis in axes))

    def apply(self, volume: Any, first_axis: int = 0) -> Any:
        """A view of an array, lazy or not, whose three spatial axes start at `first_axis`."""
        order = list(range(volume.ndim))
        order[first_axis : first_axis + 3] = (first_axis + axis for axis in self.axes)
        steps = (1,) * first_axis + self.steps
        return volume.transpose(order)[tuple(slice(None, None, step) for step in steps)]

    def matrix(self, stored_shape: tuple[int, ...]) -> Floats:
        """The homogeneous matrix from shown indices to stored ones."""
        matrix = np.diag([0.0, 0, 0, 1])
        for shown, (axis, step) in enumerate(zip(self.axes, self.steps)):
            matrix[axis, [shown, 3]] = step, 0 if step > 0 else stored_shape[axis] - 1
        return matrix


def voxel_size(affine: Floats) -> Floats:
    return np.linalg.norm(affine[:3, :3], axis=0)


def directions(affine: Floats) -> Floats:
    """A unit vector, as a row, for each of the array's axes."""
    return (affine[:3, :3] / voxel_size(affine)).T


def acquired_axis(affine: Floats, shape: tuple[int, ...]) -> int | None:
    """The axis across a single slice or thick ones. None where any axis would serve."""
    if 1 in shape:
        return shape.index(1)
    sizes = voxel_size(affine)
    return int(sizes.argmax()) if sizes.max() >= THICK * np.median(sizes) else None


def slice_axis(affine: Floats, shape: tuple[int, ...], plane: str | None) -> int:
    """The stored axis along which a model of this plane steps."""
    if plane is not None and plane not in ANATOMICAL:
        raise InputError(f"A plane is {', '.join(ANATOMICAL)} or {MID_SAGITTAL}, not {plane}.")
    own = acquired_axis(affine, shape)
    if own is not None and (not plane or 1 in shape or not plane_across(affine, shape, own)):
        return own
    return int(np.abs(directions(affine) @ VIEWS[plane or "axial"][0]).round(4).argmax())


def plane_across(affine: Floats, shape: tuple[int, ...], axis: int) -> str | None:
    """The anatomical plane of the slices across an axis. None if they were acquired obliquely."""
    normal = _normal(affine, axis)
    name = max(ANATOMICAL, key=lambda name: abs(VIEWS[name][0] @ normal))
    is_oblique = abs(VIEWS[name][0] @ normal) < OBLIQUE
    return None if is_oblique and axis == acquired_axis(affine, shape) else name


def upright(affine: Floats, axis: int) -> Turn:
    """The turn that shows the slices across `axis` most nearly as the closest view does."""
    normal, along = _normal(affine, axis), directions(affine)
    _, down, right = max(VIEWS.values(), key=lambda view: abs(view[0] @ normal))
    others = [other for other in range(3) if other != axis]
    row, column = max(
        others, others[::-1], key=lambda to: abs(along[to[0]] @ down) + abs(along[to[1]] @ right)
    )
    row_step, column_step = (-1 if x < 0 else 1 for x in (along[row] @ down, along[column] @ right))
    inwards = np.cross(column_step * along[column], row_step * along[row])
    return Turn(
        (axis, row, column), (-1 if along[axis] @ inwards < 0 else 1, row_step, column_step)
    )


def _normal(affine: Floats, axis: int) -> Floats:
    normal = np.cross(*np.delete(directions(affine), axis, axis=0))
    return normal / np.linalg.norm(normal)
