"""Estimates of missing landmarks."""

import numpy as np

from ..errors import InputError
from ..types import Floats
from .procrustes import procrustes_mean, shape_size, similarity
from .splines import thin_plate_weights


def complete(shape: Floats, mean: Floats) -> Floats:
    """Fill a shape's NaN landmarks by bending `mean`, of about unit size, onto the others."""
    known = np.isfinite(shape[:, 0])
    if known.all():
        return shape
    aligned = similarity(mean[known], shape[known])(mean)
    bend = thin_plate_weights(mean[known], mean, smoothing=1e-4) @ (shape - aligned)[known]
    return np.where(known[:, None], shape, aligned + bend)


def complete_all(shapes: Floats) -> Floats:
    """Fill the NaN landmarks of (n, p, d) shapes. Each landmark must be known in one of them."""
    known = np.isfinite(shapes[..., 0])
    if known.all():
        return shapes
    order = np.argsort(-known.sum(axis=1), kind="stable")
    mean = shapes[order[0]].copy()
    for other in order[1:]:
        have = np.isfinite(mean[:, 0])
        shared, new = have & known[other], ~have & known[other]
        if new.any() and shared.sum() >= 2:
            mean[new] = similarity(shapes[other, shared], mean[shared])(shapes[other, new])
    if np.isnan(mean).any():
        raise InputError("The annotations share too few landmarks to be aligned.")
    mean = (mean - mean.mean(axis=0)) / shape_size(mean)
    for _ in range(3):
        filled = np.array([complete(shape, mean) for shape in shapes])
        mean = procrustes_mean(filled)
    return filled
