"""Checking label masks, and cropping them to what is labelled."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..errors import InputError
from ..types import Array

MOST_LABELS = 64
MARGIN = 2


@dataclass(frozen=True)
class Patch:
    """The labelled part of a mask, with a blank margin. `corner` is its first pixel's index."""

    name: str
    labels: Array
    corner: tuple[int, int]


def crop_masks(masks: Sequence[Array], names: Sequence[str]) -> list[Patch]:
    """A copy of each mask's labelled part, or an InputError for what is no label image."""
    return _with_common_labels([_crop(*named) for named in zip(masks, names, strict=True)])


def _crop(mask: Array, name: str) -> Patch:
    mask = np.asarray(mask)
    if mask.ndim != 2 or mask.dtype.kind not in "buif":
        raise InputError(f"{name}: a mask must be a 2D array of labels, not {mask.shape}.")
    labelled = mask != 0
    rows, columns = np.flatnonzero(labelled.any(axis=1)), np.flatnonzero(labelled.any(axis=0))
    if not len(rows):
        raise InputError(f"{name}: the mask is empty.")
    box = mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    if not (box.min() >= 0 and box.max() < 2**32) or (box.dtype.kind == "f" and (box % 1).any()):
        raise InputError(
            f"{name}: the mask has negative, fractional or NaN values. "
            "A mask has 0 for the background and one whole number for each structure."
        )
    if box.shape == mask.shape and box.min() == box.max():
        raise InputError(f"{name}: the mask covers the whole image, so it has no outline.")
    labels = np.zeros(np.add(box.shape, 2 * MARGIN), np.min_scalar_type(int(box.max())))
    labels[MARGIN:-MARGIN, MARGIN:-MARGIN] = box
    values = labels_in(labels)
    if len(values) > MOST_LABELS or (len(values) > 4 and _mostly_scattered(labels, len(values))):
        raise InputError(
            f"{name}: the mask has {len(values)} values, like a greyscale picture or a mask that "
            f"was smoothed or saved as JPEG. Use one value for each of up to {MOST_LABELS} "
            "structures."
        )
    return Patch(name, labels, (rows[0] - MARGIN, columns[0] - MARGIN))


def labels_in(labels: Array) -> list[int]:
    """The values other than 0 in a label image with a blank margin."""
    starts_of_runs = labels[:, 1:][labels[:, 1:] != labels[:, :-1]]
    return [value for value in np.unique(starts_of_runs).tolist() if value]


def _mostly_scattered(labels: Array, count: int) -> bool:
    solid = ndimage.minimum_filter(labels, 3) == ndimage.maximum_filter(labels, 3)
    return len(labels_in(labels * solid)) < count / 2


def _with_common_labels(patches: list[Patch]) -> list[Patch]:
    """Binary masks are saved with 1 or with 255, and a folder may have both."""
    values = Counter(value for patch in patches for value in labels_in(patch.labels))
    if set(values) != {1, 255} or values.total() > len(patches):
        return patches
    label = np.uint8(values.most_common(1)[0][0])
    return [Patch(patch.name, (patch.labels > 0) * label, patch.corner) for patch in patches]
