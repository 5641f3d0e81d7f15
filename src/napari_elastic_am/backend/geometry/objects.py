"""Finding the separate objects on a plain background, such as leaves on a scanner."""

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu
from skimage.measure import approximate_polygon, find_contours
from skimage.segmentation import expand_labels

from ..types import Floats

SMALLEST = 0.02  # of the largest object's area; less is dust
MARGIN = 0.1  # of the usual object's width


def object_regions(contrast: Floats) -> list[Floats]:
    """A polygon round each object, in reading order, from the difference to the background."""
    contrast = ndimage.gaussian_filter(contrast, 1)
    if not np.ptp(contrast):
        return []
    # The root keeps a pale object from being counted with the background beside a dark one.
    levels = np.sqrt(contrast)
    labels, _ = ndimage.label(ndimage.binary_fill_holes(levels > threshold_otsu(levels)))
    areas = np.bincount(labels.ravel())[1:]
    is_object = areas >= SMALLEST * areas.max()
    labels = np.r_[0, np.cumsum(is_object) * is_object][labels]
    boxes = ndimage.find_objects(labels)
    grown = expand_labels(labels, max(2, MARGIN * np.sqrt(np.median(areas[is_object]))))

    lines: list[list[int]] = []
    for number in sorted(range(len(boxes)), key=lambda each: boxes[each][0].start):
        rows = boxes[number][0]
        if not lines or (rows.start + rows.stop) / 2 > max(boxes[n][0].stop for n in lines[-1]):
            lines.append([])
        lines[-1].append(number)
    order = [n for line in lines for n in sorted(line, key=lambda each: boxes[each][1].start)]
    outlines = (max(find_contours(np.pad(grown == n + 1, 1), 0.5), key=len) for n in order)
    return [approximate_polygon(outline, 0.5)[:-1] - 1 for outline in outlines]
