"""Checks on what callers hand to training and fitting. The code behind them trusts its arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..backend.errors import InputError
from ..backend.types import Array, Floats

Spacing = float | Sequence[float] | Floats | None
MOST_LANDMARKS = 2000
FARTHEST = 1e7
AXES = {2: "(row, column)", 3: "(plane, row, column)"}


def as_image(image: Any, name: str = "The image") -> Array:
    """A grey or colour image. A lazy array stays lazy."""
    image = image if hasattr(image, "shape") else np.asarray(image)
    if image.ndim != 2 and image.shape[2:] not in ((3,), (4,)):
        raise InputError(
            f"{name} has the shape {image.shape}, but an image is (rows, columns) or "
            "(rows, columns, 3 or 4). Give a stack's slices one by one, or use fit_stack."
        )
    if np.dtype(image.dtype).kind not in "biuf":
        raise InputError(f"{name} holds {image.dtype} values, not real numbers.")
    if min(image.shape[:2]) < 4:
        raise InputError(f"{name} is too small, at {image.shape[0]} by {image.shape[1]} pixels.")
    return image


def as_volume(volume: Any, name: str = "The volume") -> Array:
    """A grey volume. A lazy array stays lazy."""
    volume = volume if hasattr(volume, "shape") else np.asarray(volume)
    if volume.ndim != 3 or min(volume.shape) < 4:
        raise InputError(
            f"{name} has the shape {volume.shape}, but a volume is (planes, rows, columns), "
            "with at least 4 of each."
        )
    if np.dtype(volume.dtype).kind not in "biuf":
        raise InputError(f"{name} holds {volume.dtype} values, not real numbers.")
    return volume


def as_spacing(spacing: Spacing, axes: int = 2) -> Floats | None:
    """A pixel's or voxel's size along each axis, if it is known."""
    if spacing is None:
        return None
    sizes = np.array(spacing, dtype=float)
    if sizes.shape not in ((), (axes,)) or not (np.isfinite(sizes) & (sizes > 0)).all():
        raise InputError(f"A spacing is a positive number or {AXES[axes]}, not {spacing}.")
    return sizes * np.ones(axes)


def as_spacings(
    spacing: Spacing | Sequence[Spacing], count: int, axes: int = 2
) -> list[Floats | None]:
    """A spacing for each image, from one for all or a list. A number for each axis is one."""
    shared: Any = spacing
    single = spacing is None or np.isscalar(spacing)
    if single or (len(shared) == axes and all(map(np.isscalar, shared))):
        return [as_spacing(shared, axes)] * count
    if len(shared) != count:
        raise InputError(f"There are {count} images, but {len(shared)} spacings.")
    return [as_spacing(own, axes) for own in shared]


def as_landmarks(points: Any, count: int, name: str, axes: int = 2) -> Floats:
    """(count, axes) points, of which at least two distinct ones are known. The rest are NaN."""
    landmarks = np.array(points, dtype=float)
    if landmarks.ndim != 2 or landmarks.shape[1] != axes:
        raise InputError(f"{name} needs {AXES[axes]} points, not the shape {landmarks.shape}.")
    if len(landmarks) != count:
        raise InputError(f"{name} has {len(landmarks)} landmarks, where {count} are expected.")
    landmarks[np.isnan(landmarks).any(axis=1)] = np.nan
    known = landmarks[~np.isnan(landmarks[:, 0])]
    if len(known) < 2:
        raise InputError(f"{name} has fewer than two landmarks that aren't missing.")
    if np.abs(known).max() > FARTHEST:
        raise InputError(f"{name} has a landmark that lies far outside any image.")
    if np.ptp(known, axis=0).max() < 2:
        raise InputError(f"{name} has all its landmarks in one place. They must be in pixels.")
    return landmarks


def as_point(point: Any, name: str, axes: int = 2) -> Floats:
    position = np.array(point, dtype=float)
    if position.shape != (axes,) or not (np.abs(position) < FARTHEST).all():
        raise InputError(f"{name} must be a {AXES[axes]} position, not {point}.")
    return position


def as_pins(pinned: Mapping[int, Any], count: int, axes: int = 2) -> Floats:
    """(count, axes) positions, NaN where a landmark is free."""
    pins = np.full((count, axes), np.nan)
    for index, position in pinned.items():
        if index not in range(count):
            raise InputError(f"Landmark {index} is pinned, but they count from 0 to {count - 1}.")
        pins[index] = as_point(position, f"The pin of landmark {index}", axes)
    return pins


def as_click(point: Any, image: Array, axes: int = 2) -> Floats:
    position = as_point(point, "near", axes)
    if ((position < -0.5) | (position > np.subtract(image.shape[:axes], 0.5))).any():
        raise InputError(f"The point {position.tolist()} lies outside the image.")
    return position
