"""Image and Labels layers, read as whole volumes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Labels

from ..backend.errors import InputError
from ..workflows.viewing import origin_of
from ..workflows.volumes.examples import Labelled
from ..workflows.volumes.grid import Grid
from ..workflows.volumes.study import Volume
from .frames import between, full_resolution, to_data

AS_SOLIDS = "elastic_am_solids"
"""In a layer's metadata, it says that Segment should begin with solids."""


def volumes_of(image: Image) -> list[Volume]:
    """The volumes that span the layer's last three axes."""
    data = full_resolution(image)
    shape = tuple(data.shape[: image.ndim])
    if image.ndim < 3:
        raise InputError(f"{image.name} is a single slice, and a solid needs a volume.")
    ends = [image.data_to_world(end) for end in np.eye(image.ndim)[-3:]]
    sizes = np.linalg.norm(np.subtract(ends, image.data_to_world(np.zeros(image.ndim))), axis=1)
    are_lengths = [unit.is_compatible_with("mm") for unit in image.units[-3:]]
    if all(are_lengths):
        unit, sizes = "mm", sizes * [(1.0 * each).m_as("mm") for each in image.units[-3:]]
    elif any(are_lengths):
        raise InputError(f"{image.name} has no distance between slices. Set its scale and units.")
    else:
        unit = "px" if np.allclose(sizes, 1) else "unit"
    origin = origin_of(image.metadata)
    affine = origin.affine if origin and origin.shape == shape[-3:] else None
    grid = Grid(shape[-3:], None if unit == "px" else tuple(sizes.tolist()), affine)
    key = image.unique_id, id(data), grid.voxel
    return [Volume(key, at, image.name, grid, unit, data) for at in np.ndindex(*shape[:-3])]


def is_volume_of(volume: Volume, image: Image) -> bool:
    return isinstance(volume.key, tuple) and volume.key[0] == image.unique_id


def volume_on_show(viewer: ViewerModel, image: Image) -> Volume | None:
    index = tuple(round(float(at)) for at in to_data(viewer, image, viewer.dims.point)[:-3])
    return next((volume for volume in volumes_of(image) if volume.index == index), None)


def labelled(viewer: ViewerModel, layers: Iterable[tuple[Image, Labels]]) -> dict[Volume, Labelled]:
    """Each volume with its labels, which are read later and on any thread."""
    found = {}
    for own, marks in layers:
        masks, volumes = full_resolution(marks), volumes_of(own)
        is_as_large = masks.shape == volumes[0].data.shape[: own.ndim]
        if not (
            is_as_large
            and np.allclose(between(viewer, marks, own), np.eye(own.ndim + 1), atol=1e-3)
        ):
            raise InputError(f"{marks.name} must have the size, scale and place of {own.name}.")
        for volume in volumes:
            mask = replace(volume, data=masks).voxels
            found[volume] = Labelled(volume.name, volume.grid, volume.voxels, mask)
    return found


def pairs(viewer: ViewerModel, image: Image, labels: Labels) -> Iterator[tuple[Image, Labels]]:
    """The chosen layers. If they go together by name, so do all others that are named like them."""
    yield image, labels
    if not labels.name.startswith(image.name):
        return
    ending = labels.name.removeprefix(image.name)
    named = {layer.name: layer for layer in viewer.layers if isinstance(layer, Labels)}
    for other in viewer.layers:
        if isinstance(other, Image) and other is not image and other.name + ending in named:
            yield other, named[other.name + ending]
