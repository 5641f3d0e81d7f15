"""Which plane a training set was annotated in."""

from collections.abc import Callable, Mapping

import numpy as np

from ..backend.errors import InputError
from ..backend.types import Array
from ..io.orientation import acquired_axis, plane_across
from ..io.scan import Scan

OBLIQUE, ANY = "oblique", "any"


def suggested_plane(image: Scan, drawn_axis: Callable[[], int | None]) -> str | None:
    """What one volume says: an anatomical plane, OBLIQUE or ANY. None if it has no say."""
    if image.affine is None or image.shape[0] == 1:
        return None
    axis = acquired_axis(image.affine, image.shape)
    if axis is not None and not plane_across(image.affine, image.shape, axis):
        return OBLIQUE
    if (drawn := drawn_axis()) is not None:
        axis = drawn
    return ANY if axis is None else plane_across(image.affine, image.shape, axis)


def common_plane(suggestions: Mapping[str, str | None]) -> str | None:
    """The plane to cut all the specimens in. None leaves each as it was acquired."""
    examples = {plane: specimen for specimen, plane in suggestions.items() if plane}
    if not examples or OBLIQUE in examples:
        return None
    examples.pop(ANY, None)
    if len(examples) > 1:
        cases = " and ".join(f"{specimen} is {plane}" for plane, specimen in examples.items())
        raise InputError(f"The slices lie in different planes: {cases}. Choose one with --plane.")
    return next(iter(examples), "axial")


def outlined_axis(labels: Array) -> int | None:
    """The axis across the slices, if a label volume holds separate or very few outlines."""
    inside = labels > 0
    if inside.ndim > 3 or not inside.any():
        return None
    used = [inside.any(axis=tuple({0, 1, 2} - {axis})).sum() for axis in range(3)]
    layers = [np.moveaxis(inside, axis, 0) for axis in range(3)]
    stacked = [np.count_nonzero(each[1:] & each[:-1]) for each in layers]
    if 5 * min(stacked) < np.median(stacked):
        return int(np.argmin(stacked))
    return int(np.argmin(used)) if 6 * min(used) < np.median(used) else None
