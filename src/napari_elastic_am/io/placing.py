"""Putting annotations from files on their images and slices."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from ..backend.errors import InputError
from ..backend.types import Floats
from .scan import Position, Scan


def pair(
    annotations: Iterable[str], find_image: Callable[[str], str | None], source: Path
) -> tuple[dict[str, str], list[str]]:
    """The annotation of each image that has one, and the annotations left over."""
    pairs: dict[str, str] = {}
    unmatched = []
    for name in annotations:
        if (image := find_image(name)) is None:
            unmatched.append(name)
        elif (other := pairs.setdefault(image, name)) != name:
            raise InputError(f"{other} and {name} in {source} both belong to {image}. Keep one.")
    return pairs, unmatched


def table_voxels(
    image: Scan, position: Position, points: Floats, table: object
) -> tuple[int, Floats]:
    """The frame of a table's shape, and its points as the image's slices, rows and columns."""
    frames, slices = (1, 1, *image.stored.stack_shape)[-2:]
    slice_, frame = position
    axes = [("frame", frame, frames), ("slice", slice_, slices)]
    for axis, at, size in axes if points.shape[1] == 2 else axes[:1]:
        if at is None and size > 1:
            raise InputError(f"{image.path} has {size} {axis}s, so {table} needs a {axis} column.")
        if at is not None and at >= size:
            raise InputError(f"{table} names {axis} {at}, but {image.path} has 0 to {size - 1}.")
    voxels = np.insert(points, 0, slice_ or 0, axis=1) if points.shape[1] == 2 else points
    return frame or 0, image.from_stored(voxels)


def on_slice(image: Scan, position: Position, points: Floats, table: object) -> tuple[int, Floats]:
    frame, voxels = table_voxels(image, position, points, table)
    stack, slices = image.stacks[frame], np.unique(voxels[~np.isnan(voxels[:, 0]), 0].round())
    if len(slices) != 1 or not 0 <= slices[0] < len(stack):
        raise InputError(
            f"{table} has landmarks that do not lie in one slice of {image.path}. "
            "Choose their plane with --plane."
        )
    return stack[int(slices[0])], voxels[:, 1:]
