"""What the user drew or painted on the slice on show, as a template."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer, Shapes

from ..backend.errors import InputError
from ..backend.types import Floats
from ..project import ProjectTemplate
from ..workflows.drawings import as_line
from ..workflows.editing import design
from .frames import full_resolution, to_data, to_viewer


def drawings(viewer: ViewerModel) -> list[Layer]:
    return [layer for layer in viewer.layers if isinstance(layer, Labels | Shapes)]


def add_drawing(viewer: ViewerModel, image: Image, mode: str) -> Shapes:
    """An empty layer on the image, with a drawing tool in hand."""
    place = {key: getattr(image, key)[-2:] for key in ("scale", "translate", "units")}
    width = max(image.data.shape[: image.ndim][-2:]) / 300
    layer = Shapes(name="Drawing", face_color="transparent", edge_color="cyan", **place)
    viewer.layers.append(layer)
    layer.current_edge_width, layer.mode = width, mode
    return layer


def template_maker(
    viewer: ViewerModel, layer: Layer, image: Image, count: int
) -> Callable[[], ProjectTemplate]:
    """Take what is needed from the layers now, and give a function for any thread."""
    index = np.round(to_data(viewer, layer, viewer.dims.point)[:-2]).astype(int)

    def in_image(point: Floats) -> Floats:
        position = np.array(viewer.dims.point, float)
        position[-2:] = to_viewer(viewer, layer, np.append(index, point))[-2:]
        return to_data(viewer, image, position)[-2:]

    origin, *ends = map(in_image, np.vstack([np.zeros(2), np.eye(2)]))
    if isinstance(layer, Shapes):
        lines = [
            as_line(kind, 1, np.array(corners[:, -2:], float))
            for kind, corners in zip(layer.shape_type, layer.data)
            if (corners[0, :-2].round() == index).all()
        ]
        labels = np.cumsum([line.label for line in lines]).tolist()
        lines = [line._replace(label=line.label and label) for line, label in zip(lines, labels)]
        mask = None
    else:
        data = full_resolution(layer)
        is_inside = ((index >= 0) & (index < data.shape[:-2])).all()
        if not (mask := np.array(data[tuple(index)] if is_inside else 0)).any():
            raise InputError(f"{layer.name} is empty on this slice. Go to one that is painted.")

    def make() -> ProjectTemplate:
        if mask is None:
            made = design.template_from_lines(lines, count)
        else:
            made = design.template_from_mask(mask, count)
        return design.moved(made, origin + design.positions(made) @ (np.array(ends) - origin))

    return make
