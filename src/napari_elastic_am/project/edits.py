"""Steps of image processing, for `Project.process`. Points are in the present image's pixels."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ..backend.errors import InputError
from ..backend.geometry.framing import chained, corners
from ..backend.geometry.procrustes import Affine, rotation
from ..backend.types import Floats
from .records import Step, as_affine

Edit = Callable[[Step], Step]
MOST_PIXELS = 2**28


def resize(factor: float) -> Edit:
    """Change the resolution: 0.5 halves the width and the height."""
    _check_positive("The factor", factor)

    def edit(step: Step) -> Step:
        motion = Affine(np.eye(2) * factor, np.full(2, (factor - 1) / 2))
        moved = _moved(step, f"resize by {factor:g}", motion, _shape(step) * factor)
        return moved.replace(spacing=step.spacing and [size / factor for size in step.spacing])

    return edit


def crop(shape: tuple[int, int], centre: ArrayLike | None = None) -> Edit:
    """Crop or pad to so many rows and columns, around a point or else the image's middle."""
    _check_positive("The size", *shape)

    def edit(step: Step) -> Step:
        middle = (_shape(step) - 1) / 2 if centre is None else _points(centre)[0]
        corner = np.floor(middle - (np.array(shape) - 1) / 2 + 0.5)
        if (corner >= _shape(step)).any() or (corner + shape <= 0).any():
            raise InputError("The crop lies outside the image.")
        title = f"crop to {shape[1]} × {shape[0]}"
        moved = _moved(step, title, Affine(np.eye(2), -corner), np.array(shape))
        return keep(corners(shape))(moved).replace(title=title)

    return edit


def keep(polygon: ArrayLike) -> Edit:
    """Blank all that lies outside a polygon."""
    points = _points(polygon)
    if len(points) < 3 or np.linalg.matrix_rank(points - points[0]) < 2:
        raise InputError("A region needs at least 3 corners that are not on one line.")

    def edit(step: Step) -> Step:
        _shape(step)
        kept = as_affine(step.matrix).inverse(points).tolist()
        return step.replace(title="keep a region", kept=(*step.kept, kept))

    return edit


def rotate(degrees: float) -> Edit:
    """Turn anticlockwise. The image grows so that nothing is cut off."""
    if not math.isfinite(degrees):
        raise InputError("The angle must be a number of degrees.")

    def edit(step: Step) -> Step:
        spacing = step.spacing[::-1] if step.spacing and degrees % 180 == 90 else step.spacing
        turn = rotation(degrees).round(15) * (step.spacing or 1) / np.c_[[*(spacing or (1, 1))]]
        old = _shape(step)
        new = np.ceil(np.abs(turn) @ old - 1e-6)
        motion = Affine(turn, (new - 1) / 2 - turn @ (old - 1) / 2)
        return _moved(step, f"rotate by {degrees:.4g}°", motion, new).replace(spacing=spacing)

    return edit


def upright(base: ArrayLike, tip: ArrayLike) -> Edit:
    """Turn so that `tip` lies straight above `base`."""
    line = _line(base, tip)

    def edit(step: Step) -> Step:
        down, right = line * (step.spacing or 1)
        return rotate(math.degrees(math.atan2(right, -down)))(step)

    return edit


def mirror() -> Edit:
    """Swap left and right, and with them each template's paired landmarks."""

    def edit(step: Step) -> Step:
        shape = _shape(step)
        return _moved(step, "mirror", Affine(np.diag([1.0, -1]), (shape - 1) * (0, 1)), shape)

    return edit


def pixel_size(millimetres: float | tuple[float, float]) -> Edit:
    """Set the size of a pixel: one number, or from row to row and from column to column."""
    spacing = np.broadcast_to(millimetres, 2).tolist()
    _check_positive("The pixel size", *spacing)
    return lambda step: step.replace(title="set the pixel size", spacing=spacing, unit="mm")


def ruler(one: ArrayLike, other: ArrayLike, millimetres: float) -> Edit:
    """Set the size of square pixels from two points that are so far apart."""
    return pixel_size(millimetres / float(np.linalg.norm(_line(one, other))))


def _moved(step: Step, title: str, motion: Affine, shape: Floats) -> Step:
    if not shape.prod() <= MOST_PIXELS:
        raise InputError(f"The image would be over the limit of {MOST_PIXELS >> 20} megapixels.")
    if shape.round().min() < 1:
        raise InputError("The image would be smaller than one pixel.")
    whole = chained(as_affine(step.matrix), motion)
    matrix = np.column_stack([whole.matrix, whole.shift]).tolist()
    return step.replace(title=title, matrix=matrix, shape=shape.round().astype(int).tolist())


def _shape(step: Step) -> Floats:
    if step.shape is None:
        raise InputError("There is no image to process.")
    return np.array(step.shape, float)


def _points(points: ArrayLike) -> Floats:
    array = np.atleast_2d(np.asarray(points, float))
    if array.shape[1:] != (2,) or not np.isfinite(array).all():
        raise InputError("A point is two numbers: its row and its column.")
    return array


def _line(start: ArrayLike, end: ArrayLike) -> Floats:
    line = (_points(end) - _points(start))[0]
    if not line.any():
        raise InputError("The two points are in the same place.")
    return line


def _check_positive(what: str, *values: float) -> None:
    if not all(0 < value < math.inf for value in values):
        raise InputError(f"{what} must be above 0.")
