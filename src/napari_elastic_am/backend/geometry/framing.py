"""Moving an image, and what is marked on it, into another frame. Only the last two axes move."""

import numpy as np

from ..types import Array, Floats
from .procrustes import Affine


def between(one: Affine, other: Affine) -> Affine:
    """From where `one` puts a point to where `other` does."""
    return chained(one.inverse, other)


def chained(first: Affine, second: Affine) -> Affine:
    return Affine(second.matrix @ first.matrix, second(first.shift))


def move_points(points: Floats, motion: Affine) -> Floats:
    return np.concatenate([points[..., :-2], motion(points[..., -2:])], axis=-1)


def corners(shape: tuple[int, int]) -> Floats:
    """The outer corners of an image's pixels."""
    return np.array([[0, 0], [0, 1], [1, 1], [1, 0]]) * shape - 0.5


def resample(
    pixels: Array, motion: Affine, shape: tuple[int, int], *, is_labels: bool = False
) -> Array:
    """The moved pixels in a frame of this shape, in their own type, with 0 where there are none.

    Whole-pixel shifts, quarter turns and mirroring change no value.
    """
    from scipy import ndimage

    back = motion.inverse
    terms = np.r_[back.matrix.ravel(), back.shift]
    is_exact = np.allclose(terms, terms.round(), rtol=0, atol=1e-9)
    order = 0 if is_labels or (is_exact and np.isclose(back.scale, 1)) else 1
    blur = np.maximum(np.linalg.norm(back.matrix, axis=1) - 1, 0) / 2

    def moved(plane: Array, order: int, mode: str) -> Array:
        return ndimage.affine_transform(plane, back.matrix, back.shift, shape, None, order, mode)

    inside = moved(np.ones(pixels.shape[-2:], bool), 0, "grid-constant")
    result = np.zeros((*pixels.shape[:-2], *shape), pixels.dtype)
    for index in np.ndindex(pixels.shape[:-2]):
        plane = pixels[index]
        if order:
            plane = plane.astype(np.result_type(plane, np.float32))
            plane = ndimage.gaussian_filter(plane, blur) if blur.max() > 0.01 else plane
        plane = moved(plane, order, "nearest")
        is_rounded = order and pixels.dtype.kind != "f"
        np.copyto(result[index], plane.round() if is_rounded else plane, "unsafe", inside)
    return result
