"""Label images from masks as drawing programs save them."""

import numpy as np
from scipy import ndimage

from ..backend.errors import InputError
from ..backend.types import Array
from .scan import Scan

WHITE = 255
LARGEST_LABEL = 2**16 - 1
LUMA = np.array([299, 587, 114])
MOST_DRAWN_LABELS = 8
JPEG_NOISE = 16


def read_labels(mask: Scan, index: int = 0) -> Array:
    """One slice as whole numbers, with 0 for the background."""
    pixels = mask.read(index)
    try:
        if pixels.ndim == 3:
            pixels = _from_colours(pixels, mask.is_lossy)
        labels = _whole_numbers(pixels)
        if labels.any():
            labels = _sharpened(labels, mask.is_lossy)
            _check_background(labels)
    except InputError as error:
        raise InputError(f"{mask.path} cannot be used as a mask: {error}") from None
    return labels


def _from_colours(pixels: Array, is_lossy: bool) -> Array:
    """A colour's label is its brightness, so that it is the same in every file."""
    colours = pixels[..., :3]
    if pixels.shape[-1] == 4 and pixels[..., 3].min() < pixels[..., 3].max():
        is_painted = pixels[..., 3] > pixels[..., 3].max() / 2
        colours = colours * is_painted[..., None]
        if not colours.any():
            return is_painted * WHITE
    if (colours[..., :2] == colours[..., 1:]).all():
        return colours[..., 0]
    labels = np.ceil(colours @ LUMA / LUMA.sum())
    if not is_lossy:
        painted = np.unique(colours[labels > 0], axis=0)
        if len(np.unique(labels[labels > 0])) < len(painted) <= MOST_DRAWN_LABELS:
            raise InputError("two of its colours are equally bright. Save it as a label image.")
    return labels


def _whole_numbers(pixels: Array) -> Array:
    if pixels.dtype.kind == "b":
        return pixels.astype(np.uint8) * np.uint8(WHITE)
    if pixels.dtype.kind == "f":
        values = np.nan_to_num(pixels)
        pixels = values.round()
        if np.abs(values - pixels).max() > 0.01:
            raise InputError("its values are not whole numbers. Threshold it first.")
    if pixels.min() < 0 or pixels.max() > LARGEST_LABEL:
        raise InputError(f"its labels must lie between 0 and {LARGEST_LABEL}.")
    return pixels.astype(np.min_scalar_type(int(pixels.max())), copy=False)


def _sharpened(labels: Array, is_lossy: bool) -> Array:
    """Threshold one structure whose edge compression or smoothing has spread over many values."""
    is_smooth = labels.max() == WHITE and len(np.unique(labels[labels > 0])) > MOST_DRAWN_LABELS
    if not is_lossy and not is_smooth:
        return labels
    if is_lossy and labels.max() < JPEG_NOISE:
        raise InputError("its labels are lost in JPEG's noise. Save it as PNG.")
    level = np.median(labels[labels > labels.max() / 2])
    is_between = (np.abs(labels - level) > level / 6) & (labels > level / 6)
    if not ndimage.binary_erosion(is_between, np.ones((5, 5))).any():
        return (labels > level / 2).astype(np.uint8) * np.uint8(WHITE)
    if is_lossy:
        raise InputError("JPEG blurs its several labels into each other. Save it as PNG.")
    return labels


def _check_background(labels: Array) -> None:
    if labels[[0, -1]].all() and labels[:, [0, -1]].all():
        raise InputError("its whole border is labelled. The background must be 0 (black).")
