"""Where a layer's array lies in the world, and which of its slices is on show."""

from dataclasses import replace
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Layer

from ..backend.types import Floats
from ..workflows.stack import Stack
from ..workflows.viewing import Origin, origin_of

PLACEMENT = ("scale", "translate", "rotate", "shear", "affine", "units")


def placement(layer: Layer) -> dict[str, Any]:
    """The arguments that put a new layer exactly on this one."""
    return {name: getattr(layer, name) for name in PLACEMENT} | {
        "affine": layer.affine.affine_matrix.copy(),
        "axis_labels": layer.axis_labels,
    }


def follow(layer: Layer, image: Layer) -> None:
    if layer.ndim == image.ndim:
        for name, value in placement(image).items():
            setattr(layer, name, value)


def full_resolution(layer: Layer) -> Any:
    return layer.data[0] if layer.multiscale else layer.data


def stack_of(viewer: ViewerModel, image: Image) -> Stack:
    """The image's slices along the axes that are displayed."""
    hidden = viewer.dims.ndim - image.ndim
    rows, columns = sorted([axis - hidden for axis in viewer.dims.order if axis >= hidden][-2:])
    plane, data = (rows, columns), full_resolution(image)
    steps = _to_world(image)[:-1, plane]
    spacing, unit = None, "px"
    if all(image.units[axis].is_compatible_with("mm") for axis in plane):
        steps, unit = steps * _factors(image.units, ["mm"] * image.ndim)[:, None], "mm"
    elif not np.allclose(np.linalg.norm(steps, axis=0), 1):
        unit = "unit"
    if unit != "px":
        spacing = float(np.linalg.norm(steps[:, 0])), float(np.linalg.norm(steps[:, 1]))
    key = image.unique_id, id(data), plane
    stack = Stack(key, image.name, data, tuple(data.shape[: image.ndim]), plane, spacing, unit)
    if source := file_of(image, stack):
        origin, across = source
        view, turn = origin.view(across)
        return replace(stack, view=view, turn=turn)
    return stack


def file_of(image: Image, stack: Stack) -> tuple[Origin, int] | None:
    """Where the plugin's reader got a layer, and the spatial axis that the slices lie across."""
    origin = origin_of(image.metadata)
    others = {0, 1, 2} - {axis + 3 - image.ndim for axis in stack.plane}
    if origin and (1, *stack.shape)[-3:] == origin.shape and len(others) == 1:
        return origin, others.pop()
    return None


def depth_of(image: Image, stack: Stack) -> float | None:
    """The millimetres from slice to slice, if the layer has them."""
    if stack.axes and (unit := image.units[stack.axes[-1]]).is_compatible_with("mm"):
        return abs(image.scale[stack.axes[-1]] * unit).m_as("mm")
    return None


def is_stack_of(stack: Stack, layer: Layer) -> bool:
    return isinstance(stack.key, tuple) and stack.key[0] == layer.unique_id


def to_data(viewer: ViewerModel, layer: Layer, position: Any) -> Floats:
    """A position in the viewer as one in the layer's array."""
    return layer.world_to_data(np.asarray(position)[-layer.ndim :] / _to_viewer(viewer, layer))


def to_viewer(viewer: ViewerModel, layer: Layer, position: Floats) -> Floats:
    """A position in the layer's array as one along the viewer's last axes."""
    return np.array(layer.data_to_world(position)) * _to_viewer(viewer, layer)


def between(viewer: ViewerModel, layer: Layer, image: Layer) -> Floats:
    """The homogeneous matrix from one layer's data coordinates to another's."""
    return _matrix(lambda p: to_data(viewer, image, to_viewer(viewer, layer, p)), layer.ndim)


def _to_world(layer: Layer) -> Floats:
    return _matrix(layer.data_to_world, layer.ndim)


def _matrix(transform: Any, ndim: int) -> Floats:
    origin, *ends = (np.array(transform(p)) for p in np.vstack([np.zeros(ndim), np.eye(ndim)]))
    columns = [np.r_[end - origin, 0] for end in ends]
    return np.column_stack([*columns, np.r_[origin, 1]])


def _to_viewer(viewer: ViewerModel, layer: Layer) -> Floats:
    """napari converts between layers' units only if all of them can be converted."""
    return _factors(layer.units, (viewer.layers.units or layer.units)[-layer.ndim :])


def _factors(units: Any, targets: Any) -> Floats:
    return np.array(
        [
            (1.0 * unit).m_as(target) if unit != target and unit.is_compatible_with(target) else 1.0
            for unit, target in zip(units, targets)
        ]
    )
