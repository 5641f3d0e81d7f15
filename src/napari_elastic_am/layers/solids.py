"""A fitted solid: its surface in the 3D view, and its outline and pins on the slice on show."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Layer, Points, Surface, Vectors

from ..backend.geometry.sections import section
from ..backend.geometry.surfaces import facets
from ..backend.types import Floats
from ..workflows.volumes.study import SolidResult
from .frames import follow, placement, to_data
from .mesh import GOOD_COLOUR, STRAIN_LIMITS, WIRE_COLOURS

SURFACE, OUTLINE, PINS = "Solid", "Solid's outline", "Solid's pins"
KINDS = {SURFACE: Surface, OUTLINE: Vectors, PINS: Points}


class Cut(NamedTuple):
    """The slice on show: which of a volume's three axes it lies across, and where."""

    axis: int
    position: int

    @property
    def plane(self) -> list[int]:
        return [axis for axis in range(3) if axis != self.axis]

    def embed(self, point: Floats) -> Floats:
        return np.insert(point, self.axis, self.position)


def cut_of(viewer: ViewerModel, image: Image) -> Cut | None:
    """None unless two of the last three axes are displayed."""
    across = {0, 1, 2} - {axis + 3 - viewer.dims.ndim for axis in viewer.dims.displayed}
    if len(across) != 1 or viewer.dims.ndisplay == 3:
        return None
    (axis,) = across
    return Cut(axis, round(float(to_data(viewer, image, viewer.dims.point)[axis - 3])))


class SolidLayers:
    """The layers hold one volume's result. One that is deleted stays away until `bring_back`."""

    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer = viewer
        self.layers: dict[str, Layer] = {}
        self.outline: Floats = np.empty((0, 2, 3))
        """The segments that are on show, in the volume's indices."""
        self._drawn: object = None
        self._is_solid_shown = False

    def bring_back(self) -> None:
        self.layers = {n: layer for n, layer in self.layers.items() if layer in self._viewer.layers}
        self._drawn = None

    def draw(
        self,
        image: Image,
        result: SolidResult,
        vertices: Floats | None = None,
        pins: Mapping[int, Floats] | None = None,
    ) -> None:
        """`vertices` and `pins` stand in for those of a result that is still on its way."""
        cut, is_settled = cut_of(self._viewer, image), vertices is None and pins is None
        state = result, cut, self._viewer.dims.ndisplay, repr(placement(image))
        if is_settled and state == self._drawn:
            return
        self._drawn = state if is_settled else None
        fit, grid, index = result.fit, result.volume.grid, result.volume.index
        fit = fit if vertices is None else replace(fit, vertices=vertices)
        points = grid.to_shown(fit.landmarks)
        pinned = grid.to_shown(np.reshape(list((pins or result.pins).values()), (-1, 3)))
        triangles = facets(fit.template).corners
        self.outline = section(points, triangles, *cut) if cut else self.outline[:0]

        def embed(own: Floats) -> Floats:
            return np.column_stack([np.tile(index, (len(own), 1)), own])

        starts, ends = embed(self.outline[:, 0]), embed(self.outline[:, 1])
        size = float(np.ptp(points, axis=0).max())
        strain = fit.surface_strain
        look: dict[str, Any] = {"colormap": "viridis", "shading": "smooth", "blending": "opaque"}
        solid = self._set(SURFACE, image, (embed(points), triangles, strain), **look)
        if solid.contrast_limits != list(STRAIN_LIMITS):
            solid.contrast_limits_range = solid.contrast_limits = STRAIN_LIMITS
        self._show_solid(solid, self._viewer.dims.ndisplay == 3)
        look = {"vector_style": "line", "edge_width": size / 130, "opacity": 1}
        outline = self._set(OUTLINE, image, np.stack([starts, ends - starts], axis=1), **look)
        outline.edge_color = WIRE_COLOURS.get(result.status, GOOD_COLOUR)
        if len(pinned) or PINS in self.layers:
            look = {"symbol": "square", "size": size / 30, "border_width": 0}
            self._set(PINS, image, embed(pinned), **look).selected_data = set()

    def clear(self) -> None:
        self._drawn, self.outline = None, self.outline[:0]
        for name, layer in self.layers.items():
            if name == SURFACE and len(layer.faces):
                layer.data = layer.vertices[:0], layer.faces[:0], np.empty(0)
            elif name != SURFACE and len(layer.data):
                layer.data = layer.data[:0]

    def _show_solid(self, solid: Surface, is_shown: bool) -> None:
        """On a slice, napari would draw the few triangles that happen to lie in it."""
        if is_shown != self._is_solid_shown or not is_shown:
            self._is_solid_shown = solid.visible = solid.colorbar.visible = is_shown

    def _set(self, name: str, image: Image, data: Any, **look: Any) -> Any:
        layers, layer = self._viewer.layers, self.layers.get(name)
        if layer is not None and layer.ndim == image.ndim:
            layer.data = data
            if repr(placement(layer)) != repr(placement(image)):
                follow(layer, image)
            return layer
        if layer is not None and layer in layers:
            layers.remove(layer)
        selected, self._is_solid_shown = list(layers.selection), False
        layer = self.layers[name] = KINDS[name](data, name=name, **look, **placement(image))
        layers.append(layer)
        layer.editable, layers.selection = False, selected
        return layer
