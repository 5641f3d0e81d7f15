"""The shape at the pointer, and the chosen specimen, as layers beside the user's own."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from napari.layers import Image, Layer, Points, Vectors

from ...backend.geometry.template import Template
from ...backend.types import Array, Floats
from ...layers.scene import Scene
from ...layers.unnoticed import unnoticed
from ...workflows.shapes.specimens import Photo

SIZE = 192
"""The side of each of the two squares, which lie left of the origin."""
PLACES = {"Pointer": -2.1 * SIZE, "Specimen": -1.05 * SIZE}
COLOURS = {"Pointer": "#56b4e9", "Specimen": "#e69f00"}
PARTS = ("image", "lines", "landmarks")


class Stage:
    """Finds its layers by name. They are hidden and reused, since napari is slow to remove one."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._viewer = scene, scene.viewer

    def show_pointer(
        self, shape: Floats, mean: Floats, template: Template, picture: Floats | None
    ) -> None:
        """All are in a square of `SIZE`. Landmarks that nothing joins are tied to the mean's."""
        if picture is None:
            self._hide("Pointer image")
        else:
            self._show_image("Pointer", (255 * np.nan_to_num(picture)).astype(np.uint8), np.ones(2))
        segments = shape[template.edges.T] if template.chains else (mean, shape)
        self._show_shape("Pointer", shape, segments)

    def show_specimen(self, shown: Photo | Floats, template: Template) -> None:
        """An image with its landmarks, or else a shape in a square of `SIZE`."""
        if isinstance(shown, Photo):
            pixels, landmarks, spacing = shown
            scale = np.ones(landmarks.shape[1]) if spacing is None else spacing
            scale = scale * SIZE / (scale * pixels.shape[: len(scale)]).max()
            self._show_image("Specimen", pixels, scale).reset_contrast_limits()
            shown = landmarks * scale
        else:
            self._hide("Specimen image")
        self._show_shape("Specimen", shown, shown[template.edges.T])

    def reset(self, dimensions: int) -> None:
        for name in (f"{side} {part}" for side in PLACES for part in PARTS):
            self._hide(name)
            if name in self._viewer.layers and self._viewer.layers[name].ndim != dimensions:
                self._remove(name)
        self._viewer.dims.ndisplay = dimensions

    def look(self) -> None:
        camera, (height, width) = self._viewer.scene.camera, self._viewer.canvas.size
        camera.center = SIZE / 2, SIZE / 2, PLACES["Specimen"]
        camera.zoom = min(height / 1.1, width / 2.2) / SIZE

    def _show_image(self, side: str, pixels: Array, scale: Floats) -> Any:
        name, layers, rgb = f"{side} image", self._viewer.layers, pixels.ndim > len(scale)
        if name in layers and layers[name].rgb != rgb:
            self._remove(name)
        if name not in layers:
            self._add(Image(pixels, name=name, rgb=rgb, scale=scale, **_at(side, len(scale))))
            if (lines := f"{side} lines") in layers:
                layers.move(layers.index(name), layers.index(lines))
        elif not np.array_equal(layers[name].scale, scale):
            layers[name].scale = scale
        return self._update(name, pixels)

    def _show_shape(self, side: str, shape: Floats, segments: Iterable[Floats]) -> None:
        starts, ends = segments
        lines, colour = np.stack([starts, ends - starts], axis=1), COLOURS[side]
        dots = {"size": 1.5 if len(shape) > 30 else 3, "face_color": colour, "border_width": 0}
        strokes = {"edge_color": colour, "edge_width": 0.6, "vector_style": "line"}
        parts: Any = [("lines", Vectors, lines, strokes), ("landmarks", Points, shape.copy(), dots)]
        for part, kind, data, look in parts:
            if (name := f"{side} {part}") in self._viewer.layers and len(data):
                self._update(name, data)
            elif len(data):
                self._add(kind(data, name=name, **look, **_at(side, shape.shape[1])))

    def _update(self, name: str, data: Array) -> Layer:
        layer = self._viewer.layers[name]
        layer.data = data
        if layer.metadata.pop("is_put_away", False):  # What the user has hidden stays hidden.
            layer.visible = True
        return layer

    def _hide(self, name: str) -> None:
        if name in self._viewer.layers and (layer := self._viewer.layers[name]).visible:
            layer.visible, layer.metadata["is_put_away"] = False, True

    def _add(self, layer: Layer) -> None:
        with unnoticed(self._scene):
            self._viewer.layers.append(layer)

    def _remove(self, name: str) -> None:
        with unnoticed(self._scene):
            self._viewer.layers.remove(name)


def _at(side: str, dimensions: int) -> dict[str, Any]:
    return {"translate": (*[0] * (dimensions - 1), PLACES[side])}
