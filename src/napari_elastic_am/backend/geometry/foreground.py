"""Simple ways to tell one object from its background. Each takes a grey or colour image."""

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from ..types import Array, Floats


def on_plain_background(image: Array) -> Array:
    """What differs from the colour of the image's border."""
    planes = _planes(image)
    border = np.concatenate([planes[0], planes[-1], planes[:, 0], planes[:, -1]])
    return _largest(np.linalg.norm(planes - np.median(border, axis=0), axis=2))


def bright(image: Array) -> Array:
    return _largest(_planes(image).mean(axis=2))


def dark(image: Array) -> Array:
    return _largest(-_planes(image).mean(axis=2))


def _planes(image: Array) -> Floats:
    return np.nan_to_num(np.atleast_3d(image)[..., :3].astype(np.float32))


def _largest(levels: Floats) -> Array:
    """The largest piece above Otsu's threshold, with its holes filled."""
    levels = ndimage.gaussian_filter(levels, 0.7)
    labels, count = ndimage.label(levels > threshold_otsu(levels), np.ones((3, 3)))
    if not count:
        return labels > 0
    return ndimage.binary_fill_holes(labels == np.bincount(labels.ravel())[1:].argmax() + 1)
