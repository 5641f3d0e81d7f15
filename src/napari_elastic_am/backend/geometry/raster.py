"""From landmarks back to label images and areas."""

from __future__ import annotations

import math

import numpy as np

from ..jit import kernel
from ..types import Array, Floats
from .template import Region, Template


def rasterise(template: Template, landmarks: Floats, shape: tuple[int, ...]) -> Array:
    """The label image of the template's regions, in the smallest type that holds their labels.

    A pixel belongs to the region that holds its centre. A centre exactly on a border goes to the
    region below or to the right of it, so neighbours leave no gap and never overlap. A region with
    a missing landmark has no pixels.
    """
    image = np.zeros(shape[:2], label_type(template))
    for region in template.regions:
        if loops := _loops(region, landmarks):
            ends = np.concatenate([part for loop in loops for part in (loop[1:], loop[:1])])
            _fill(image, np.concatenate(loops), ends, image.dtype.type(region.label))
    return image


def label_type(template: Template) -> np.dtype[np.integer]:
    labels = [region.label for region in template.regions]
    return np.result_type(*map(np.min_scalar_type, [0, *labels]))


def region_areas(template: Template, landmarks: Floats) -> dict[int, float]:
    """Each label's exact area, less its holes. It is 0 for a region with a missing landmark."""
    areas = dict.fromkeys((region.label for region in template.regions), 0.0)
    for region in template.regions:
        loops = _loops(region, landmarks)
        for loop in loops:
            depth = sum(_encloses(other, loop) for other in loops if other is not loop)
            rows, columns = (loop - loop[0]).T
            area = abs(rows[:-1] @ columns[1:] - rows[1:] @ columns[:-1]) / 2
            areas[region.label] += float(-area if depth % 2 else area)
    return areas


def _loops(region: Region, landmarks: Floats) -> list[Floats]:
    points = np.asarray(landmarks, dtype=np.float64)
    loops: list[Floats] = [points.take(loop, axis=0) for loop in region.loops]
    return loops if all(np.isfinite(loop).all() for loop in loops) else []


def _encloses(outer: Floats, inner: Floats) -> bool:
    """Decided by a vote of the middles of `inner`'s edges, since the two loops may touch."""
    middles = (inner + np.roll(inner, 1, axis=0)) / 2
    rays = (outer - middles[:, None]) @ np.array([1, 1j])
    windings = np.angle(rays * np.roll(rays, 1, axis=1).conj()).sum(axis=1)
    return bool(np.mean(np.abs(windings) > np.pi) > 0.5)


@kernel
def _fill(image: Array, starts: Floats, ends: Floats, label: int) -> None:
    """Mark the pixel at which each edge crosses each row, then paint between the marks."""
    height, width = image.shape
    top, bottom, left, right = height, 0, width, 0
    for edge in range(len(starts)):
        row = math.ceil(min(max(starts[edge, 0], 0.0), height))
        column = math.ceil(min(max(starts[edge, 1], 0.0), width))
        top, bottom = min(top, row), max(bottom, row)
        left, right = min(left, column), max(right, column)
    marks = np.zeros((bottom - top, right - left + 1), np.uint8)
    for edge in range(len(starts)):
        # Always downward, so that both regions along a border round in the same way.
        upper, lower = starts[edge], ends[edge]
        if upper[0] > lower[0]:
            upper, lower = lower, upper
        first = math.ceil(min(max(upper[0], top), bottom))
        last = math.ceil(min(max(lower[0], top), bottom))
        for row in range(first, last):
            crossing = upper[1] + (row - upper[0]) * (lower[1] - upper[1]) / (lower[0] - upper[0])
            marks[row - top, math.ceil(min(max(crossing, left), right)) - left] ^= 1
    for row in range(top, bottom):
        inside = 0
        for column in range(left, right):
            inside ^= marks[row - top, column - left]
            if inside:
                image[row, column] = label
