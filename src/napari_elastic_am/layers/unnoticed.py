"""Adding and removing layers that only illustrate."""

from collections.abc import Iterator
from contextlib import contextmanager

from .scene import Scene


@contextmanager
def unnoticed(scene: Scene) -> Iterator[None]:
    """Keep new layers from becoming the selected ones or those to segment, and keep the view."""
    layers, camera = scene.viewer.layers, scene.viewer.scene.camera
    selected, image, annotations = list(layers.selection), scene.image, scene.annotations
    view = camera.center, camera.zoom  # napari zooms to the first layer of an empty viewer.
    yield
    camera.center, camera.zoom = view
    layers.selection = [layer for layer in selected if layer in layers]
    scene.choose_image(image if image in list(layers) else None)
    scene.choose_annotations(annotations if annotations in list(layers) else None)
