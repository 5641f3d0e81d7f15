"""Measurements as colours on the outlined regions."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Surface

from ..backend.types import Floats
from ..workflows.stack import Index, Stack
from .frames import placement

KEY = "elastic_am_measure"


def steps_of(image: Image, stack: Stack) -> list[float | None]:
    """The distance between slices along each of the stack's axes, or None if it isn't space."""
    steps: list[float | None] = []
    for axis in stack.axes:
        ends = [image.data_to_world(at * np.eye(image.ndim)[axis]) for at in (0, 1)]
        step, unit = float(np.linalg.norm(np.subtract(*ends))), image.units[axis]
        if stack.unit == "mm":
            steps.append((step * unit).m_as("mm") if unit.is_compatible_with("mm") else None)
        else:
            is_space = not unit.is_compatible_with("s") and not np.isclose(step, 1)
            steps.append(step if is_space and stack.unit != "px" else None)
    return steps


def band_surface(stack: Stack, bands: Iterable[tuple[Index, Floats, Floats]]) -> tuple[Any, ...]:
    """A Surface's data for strips, each with its slice, (2, n + 1, 2) sides and n values."""
    corners, values = [], []
    for index, sides, own in bands:
        quads = np.stack([sides[0, :-1], sides[1, :-1], sides[1, 1:], sides[0, 1:]], axis=1)
        corners.append(stack.embed(index, quads.reshape(-1, 2)))
        values.append(np.repeat(own, 4))
    positions = np.vstack(corners)
    faces = np.arange(0, len(positions), 4)[:, None] + [0, 1, 2, 0, 2, 3]
    return positions, faces.reshape(-1, 3), np.nan_to_num(np.concatenate(values))


def show_bands(viewer: ViewerModel, image: Image, name: str, data: tuple[Any, ...]) -> None:
    """In place of any that are shown. Zero lies in the middle of a scale with both signs."""
    hide_bands(viewer)
    low, high = np.percentile(data[2], [1, 99]).tolist()
    is_signed, reach = name != "Thickness", max(-low, high, 1e-3)
    layer = Surface(
        data,
        name=name,
        colormap="coolwarm" if is_signed else "viridis",
        contrast_limits=(-reach, reach) if is_signed else (low, max(high, low + 1e-3)),
        opacity=0.9,
        shading="none",
        blending="translucent_no_depth",
        metadata={KEY: True},
        **placement(image),
    )
    selected = list(viewer.layers.selection)
    viewer.layers.append(layer)
    viewer.layers.selection = selected
    layer.colorbar.visible = True


def hide_bands(viewer: ViewerModel) -> None:
    for layer in [layer for layer in viewer.layers if KEY in layer.metadata]:
        viewer.layers.remove(layer)
