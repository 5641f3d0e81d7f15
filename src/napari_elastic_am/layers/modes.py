"""A model's drawing as layers, above the user's own."""

from __future__ import annotations

from typing import Any

import numpy as np
from napari.layers import Image, Layer, Points, Surface, Vectors
from napari.utils import Colormap

from ..backend.types import Array, Floats
from ..figures.modes import LINES, OUTLINE, SCALES, Drawing
from .scene import Scene
from .unnoticed import unnoticed


class Board:
    """Named layers in a box above the origin. Segment takes none of them for the user's."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self.viewer = scene, scene.viewer
        self._layers: dict[str, Layer] = {}
        self.size: tuple[float, ...] = ()

    def get(self, name: str) -> Any:
        """None once the user has deleted it."""
        layer = self._layers.get(name)
        return layer if any(layer is each for each in self.viewer.layers) else None

    def open(self, size: tuple[float, ...]) -> None:
        """Start again with an empty box."""
        self.clear()
        self.size = size

    def add(self, name: str, kind: type[Layer], data: Any, **look: Any) -> Any:
        layer = self._layers[name] = kind(data, name=name, translate=self._corner, **look)
        with unnoticed(self._scene):
            self.viewer.layers.append(layer)
        return layer

    def remove(self, name: str) -> None:
        if (layer := self.get(name)) is not None:
            with unnoticed(self._scene):
                self.viewer.layers.remove(layer)
        self._layers.pop(name, None)

    def clear(self) -> None:
        for name in list(self._layers):
            self.remove(name)
        self.size = ()

    def look(self) -> None:
        self.viewer.dims.ndisplay = len(self.size)
        camera = self.viewer.scene.camera
        camera.center = tuple(self._corner + np.divide(self.size, 2))
        camera.zoom = float(np.min(np.divide(self.viewer.canvas.size, self.size[-2:]))) / 1.1

    @property
    def _corner(self) -> Floats:
        corner = np.zeros(len(self.size))
        corner[-2] = -1.3 * self.size[-2]
        return corner


class DrawingLayers(Board):
    """Only the layers whose data has changed are redrawn."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._kind: object = None

    def show(self, drawing: Drawing) -> None:
        kind = drawing.size, drawing.picture is None
        if is_new := kind != self._kind or not self.size:
            self._kind = kind
            self.open(drawing.size)
        if drawing.picture is not None:
            self._show_picture(drawing.picture)
        self._show_faces(drawing)
        width = max(drawing.size) / 450
        strokes = {"vector_style": "line", "opacity": 1}
        folds = drawing.faces if drawing.scale == "folds" else drawing.faces[:0]
        rims = folds[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2, len(drawing.size))
        red = SCALES["folds"].colours[0]
        for name, lines, look in [
            ("Model change", drawing.lines, {"edge_color": LINES, "edge_width": width}),
            ("Model shape", drawing.outline, {"edge_color": OUTLINE, "edge_width": 1.3 * width}),
            ("Model fold edges", rims, {"edge_color": red, "edge_width": 1.5 * width}),
        ]:
            self._show(name, Vectors, as_vectors(lines), **strokes, **look)
        dots = {"size": 6 * width, "face_color": OUTLINE, "border_width": 0}
        self._show("Model points", Points, drawing.dots, **dots)
        if is_new:
            self.look()

    def _show_picture(self, picture: Array) -> None:
        if (layer := self.get(name := "Model appearance")) is not None:
            _replace(layer, picture)
        else:
            self.open(self.size)  # It has to come first, to lie below the rest.
            self.add(name, Image, picture.copy(), rgb=True, interpolation2d="linear")

    def _show_faces(self, drawing: Drawing) -> None:
        for scale in SCALES:
            if scale != drawing.scale or not len(drawing.faces):
                self.remove(f"Model {scale}")
        if not len(drawing.faces):
            return
        corners = drawing.faces.reshape(-1, len(drawing.size))
        data = corners, np.arange(len(corners)).reshape(-1, 3), drawing.values.repeat(3)
        if (layer := self.get(name := f"Model {drawing.scale}")) is not None:
            layer.data = data
            return
        title, colours, limits = SCALES[drawing.scale]
        layer = self.add(
            name,
            Surface,
            data,
            colormap=Colormap(list(colours), name=f"Elastic AM {drawing.scale}"),
            contrast_limits=limits,
            opacity=0.7 if len(drawing.size) == 2 else 0.3,
            shading="none",
            blending="translucent_no_depth",
        )
        layer.colorbar.visible = bool(title)

    def _show(self, name: str, kind: type[Layer], data: Floats, **look: Any) -> None:
        if not len(data):
            self.remove(name)
        elif (layer := self.get(name)) is None:
            self.add(name, kind, data.copy(), **look)
        elif not np.array_equal(data, layer.data):
            _replace(layer, data)


def _replace(layer: Layer, data: Array) -> None:
    """In place if possible: a new thumbnail and extent would take most of a redraw's time."""
    if layer.data.shape != data.shape:
        layer.data = data.copy()
        return
    layer.data[...] = data
    layer.refresh(thumbnail=False, extent=False, highlight=False)


def as_vectors(lines: Floats) -> Floats:
    """(m, 2, d) ends, as starts and directions."""
    return np.stack([lines[:, 0], lines[:, 1] - lines[:, 0]], axis=1)
