"""Reading a user's Labels, Shapes or Points layer."""

from collections.abc import Callable
from functools import partial

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer, Points, Shapes

from ..backend.errors import InputError
from ..backend.types import Floats, Progress
from ..workflows.drawings import Annotations, PointsAre, read_labels, read_points, read_shapes
from ..workflows.stack import Stack
from .frames import between, full_resolution

ANNOTATION_TYPES = (Labels, Shapes, Points)


def reader(
    viewer: ViewerModel, layer: Layer, image: Image, stack: Stack, points_are: PointsAre
) -> Callable[[Progress], Annotations]:
    """Take what is needed from the layer now, and give a function that any thread may call."""
    name = layer.name
    if layer.ndim < image.ndim:
        raise InputError(
            f"{name} has {layer.ndim} axes and {image.name} has {image.ndim}, so it does not say "
            f"which slice it marks. Select {image.name} and make a new layer."
        )
    matrix = between(viewer, layer, image)
    if isinstance(layer, Labels):
        return partial(read_labels, stack, full_resolution(layer), matrix, name)
    if isinstance(layer, Shapes):
        shapes = shapes_in(layer)
        return lambda _: read_shapes(stack, shapes, matrix, name)
    points = np.array(layer.data, float)
    return lambda _: read_points(stack, points, points_are, matrix, name)


def shapes_in(layer: Shapes) -> list[tuple[str, int, Floats]]:
    """Each shape's kind, label and vertices. Whole numbers in the feature `label` are labels."""
    labels = layer.features.get("label")
    if labels is None or labels.dtype.kind not in "iu":
        labels = [1] * layer.nshapes
    return [
        (kind, max(int(label), 1), np.array(vertices, float))
        for kind, label, vertices in zip(layer.shape_type, labels, layer.data)
    ]
