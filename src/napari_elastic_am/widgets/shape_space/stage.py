"""The shape at the pointer, and the chosen specimen, as layers beside the user's own."""

from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Layer, Points, Vectors

from ...backend.geometry.template import Template
from ...backend.types import Array, Floats
from ...workflows.shapes.specimens import Photo

SIZE = 192
"""The side of each of the two squares, which lie left of the origin."""
PLACES = {"Pointer": -2.1 * SIZE, "Specimen": -1.05 * SIZE}
COLOURS = {"Pointer": "#56b4e9", "Specimen": "#e69f00"}


class Stage:
    """Finds its layers by name, and makes them again if they were deleted."""

    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer = viewer

    def show_pointer(self, shape: Floats, template: Template, picture: Floats | None) -> None:
        """`shape` and `picture` are in a square of `SIZE`."""
        pixels = None if picture is None else (255 * np.nan_to_num(picture)).astype(np.uint8)
        self._show_image("Pointer", pixels, np.ones(shape.shape[1]), contrast_limits=(0, 255))
        self._show_shape("Pointer", shape, template)

    def show_specimen(self, shown: Photo | Floats, template: Template) -> None:
        """An image with its landmarks, or else a shape in a square of `SIZE`."""
        self._remove("Specimen image")
        if not isinstance(shown, Photo):
            self._show_shape("Specimen", shown, template)
            return
        pixels, landmarks, spacing = shown
        scale = np.ones(landmarks.shape[1]) if spacing is None else spacing
        scale = scale * SIZE / (scale * pixels.shape[: len(scale)]).max()
        self._show_image("Specimen", pixels, scale)
        self._show_shape("Specimen", landmarks * scale, template)

    def reset(self, dimensions: int) -> None:
        for side in PLACES:
            for part in ("image", "lines", "landmarks"):
                self._remove(f"{side} {part}")
        self._viewer.dims.ndisplay = dimensions

    def look(self) -> None:
        camera, (height, width) = self._viewer.scene.camera, self._viewer.canvas.size
        camera.center = SIZE / 2, SIZE / 2, PLACES["Specimen"]
        camera.zoom = min(height / 1.1, width / 2.2) / SIZE

    def _show_image(self, side: str, pixels: Array | None, scale: Floats, **more: Any) -> None:
        name, layers = f"{side} image", self._viewer.layers
        if pixels is None:
            self._remove(name)
        elif name in layers and layers[name].data.shape == pixels.shape:
            layers[name].data = pixels
        else:
            self._remove(name)
            rgb = pixels.ndim > len(scale)
            layer = Image(pixels, name=name, rgb=rgb, scale=scale, **_at(side, len(scale)), **more)
            lines = f"{side} lines"
            self._add(layer, layers.index(lines) if lines in layers else len(layers))

    def _show_shape(self, side: str, shape: Floats, template: Template) -> None:
        starts, ends = shape[template.edges.T]
        lines, colour = np.stack([starts, ends - starts], axis=1), COLOURS[side]
        dots = {"size": 1.5 if len(lines) else 3, "face_color": colour, "border_width": 0}
        strokes = {"edge_color": colour, "edge_width": 0.6, "vector_style": "line"}
        parts: Any = [("lines", Vectors, lines, strokes), ("landmarks", Points, shape.copy(), dots)]
        for part, kind, data, look in parts:
            if (name := f"{side} {part}") not in self._viewer.layers:
                layer = kind(data, name=name, **look, **_at(side, shape.shape[1]))
                self._add(layer, len(self._viewer.layers))
            elif len(data):
                self._viewer.layers[name].data = data

    def _add(self, layer: Layer, index: int) -> None:
        layers = self._viewer.layers
        selected = list(layers.selection)
        layers.insert(index, layer)
        layers.selection = selected

    def _remove(self, name: str) -> None:
        if name in self._viewer.layers:
            self._viewer.layers.remove(name)


def _at(side: str, dimensions: int) -> dict[str, Any]:
    return {"translate": (*[0] * (dimensions - 1), PLACES[side])}
