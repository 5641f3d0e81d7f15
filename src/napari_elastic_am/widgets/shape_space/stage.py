"""The shape at the pointer, and the chosen specimen, as layers beside the user's own."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from napari.layers import Image, Layer, Points, Vectors

from ...backend.geometry.template import Template
from ...backend.types import Array, Floats
from ...layers.scene import Scene
from ...workflows.shapes.specimens import Photo

SIZE = 192
"""The side of each of the two squares, which lie left of the origin."""
PLACES = {"Pointer": -2.1 * SIZE, "Specimen": -1.05 * SIZE}
COLOURS = {"Pointer": "#56b4e9", "Specimen": "#e69f00"}


class Stage:
    """Finds its layers by name, and makes them again if they were deleted."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._viewer = scene, scene.viewer

    def show_pointer(
        self, shape: Floats, mean: Floats, template: Template, picture: Floats | None
    ) -> None:
        """All are in a square of `SIZE`. Landmarks that nothing joins are tied to the mean's."""
        pixels = None if picture is None else (255 * np.nan_to_num(picture)).astype(np.uint8)
        self._show_image("Pointer", pixels, np.ones(shape.shape[1]), contrast_limits=(0, 255))
        self._show_shape(
            "Pointer", shape, shape[template.edges.T] if template.chains else (mean, shape)
        )

    def show_specimen(self, shown: Photo | Floats, template: Template) -> None:
        """An image with its landmarks, or else a shape in a square of `SIZE`."""
        self._remove("Specimen image")
        if not isinstance(shown, Photo):
            self._show_shape("Specimen", shown, shown[template.edges.T])
            return
        pixels, landmarks, spacing = shown
        scale = np.ones(landmarks.shape[1]) if spacing is None else spacing
        scale = scale * SIZE / (scale * pixels.shape[: len(scale)]).max()
        self._show_image("Specimen", pixels, scale)
        self._show_shape("Specimen", landmarks * scale, scale * landmarks[template.edges.T])

    def reset(self, dimensions: int) -> None:
        for side in PLACES:
            self._clear(side)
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
            self._clear(side)  # The image has to come first, to lie below the rest.
            rgb = pixels.ndim > len(scale)
            layer = Image(pixels, name=name, rgb=rgb, scale=scale, **_at(side, len(scale)), **more)
            self._add(layer)

    def _show_shape(self, side: str, shape: Floats, segments: Iterable[Floats]) -> None:
        starts, ends = segments
        lines, colour = np.stack([starts, ends - starts], axis=1), COLOURS[side]
        dots = {"size": 1.5 if len(shape) > 30 else 3, "face_color": colour, "border_width": 0}
        strokes = {"edge_color": colour, "edge_width": 0.6, "vector_style": "line"}
        parts: Any = [("lines", Vectors, lines, strokes), ("landmarks", Points, shape.copy(), dots)]
        for part, kind, data, look in parts:
            if (name := f"{side} {part}") not in self._viewer.layers:
                layer = kind(data, name=name, **look, **_at(side, shape.shape[1]))
                self._add(layer)
            elif len(data):
                self._viewer.layers[name].data = data

    def _add(self, layer: Layer) -> None:
        with self._unnoticed():
            self._viewer.layers.append(layer)

    def _clear(self, side: str) -> None:
        for part in ("image", "lines", "landmarks"):
            self._remove(f"{side} {part}")

    def _remove(self, name: str) -> None:
        if name in self._viewer.layers:
            with self._unnoticed():
                self._viewer.layers.remove(name)

    @contextmanager
    def _unnoticed(self) -> Iterator[None]:
        """Keep the stage's layers from becoming the selected ones, or those to segment."""
        scene, layers = self._scene, self._viewer.layers
        selected, image, annotations = list(layers.selection), scene.image, scene.annotations
        camera = self._viewer.scene.camera
        view = camera.center, camera.zoom  # napari zooms to the first layer of an empty viewer.
        yield
        camera.center, camera.zoom = view
        layers.selection = [layer for layer in selected if layer in layers]
        scene.choose_image(image if image in list(layers) else None)
        scene.choose_annotations(annotations if annotations in list(layers) else None)


def _at(side: str, dimensions: int) -> dict[str, Any]:
    return {"translate": (*[0] * (dimensions - 1), PLACES[side])}
