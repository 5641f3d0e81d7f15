"""The layers of one subject of a study. Those of the others are put away, and nothing is lost."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, NamedTuple
from zlib import crc32

import numpy as np
from napari.layers import Image, Labels, Layer, Shapes

from ..backend.errors import InputError
from ..backend.types import Array
from ..workflows.cohort.subjects import Cut, Subject
from ..workflows.stack import Stack
from ..workflows.viewing import LayerData, image_layer
from .annotations import reader
from .frames import full_resolution, placement

if TYPE_CHECKING:
    from .scene import Scene

TOOLS = ("mode", "brush_size", "selected_label", "opacity", "contour", "visible")


class Opened(NamedTuple):
    """All that showing a subject needs from its files. `problem` says why a mask is left out."""

    stack: Stack
    image: LayerData
    outlines: Array
    keep: Callable[[Array], None]
    problem: str = ""

    @classmethod
    def read(cls, cut: Cut) -> Opened:
        """For any thread."""
        subject, stack = cut.subject, cut.stack()
        image = image_layer(subject.name.rpartition("/")[2], subject.source, cut.scan, cut.plane)
        try:
            return cls(stack, image, cut.outlines(), cut.keeper())
        except InputError as error:
            return cls(stack, image, np.zeros(stack.shape, np.uint8), cut.keeper(), str(error))


class SubjectLayers:
    """`current` is the subject that was last turned to, even if it could not be read."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.current: Subject | None = None
        self.image: Image | None = None
        self.outlines: Labels | None = None
        self._opened: Opened | None = None
        self._digest = self._drawn = 0
        self._own: dict[Hashable, list[Layer]] = {}
        """The layers that the user annotated each stack in, beside its outlines."""

    def stack_on(self, image: Image) -> Stack | None:
        """A subject keeps the study's plane, however the viewer's axes are rolled."""
        return self._opened.stack if self._opened and image is self.image else None

    def keep(self) -> None:
        """Hand what the user has drawn to the subject."""
        scene, subject = self._scene, self.current
        if self._opened is None or subject is None:
            return
        stack, layer = self._opened.stack, scene.annotations
        if self.outlines is not None:
            labels = np.asarray(self.outlines.data)
            if labels.shape == stack.shape and (digest := _state(self.outlines)) != self._digest:
                self._digest = digest
                self._opened.keep(labels)
        if scene.image is not self.image or self.image is None:
            return
        if layer is None or layer.ndim < self.image.ndim or layer is self.outlines:
            subject.drawn.pop(stack.key, None)
            return
        points_are = scene.workspace.points_are
        subject.drawn[stack.key] = reader(scene.viewer, layer, self.image, stack, points_are)
        if (state := _state(layer)) != self._drawn:
            self._drawn = state
            subject.edits += 1
        others = [other for other in self._own.get(stack.key, ()) if other is not layer]
        self._own[stack.key] = [*others, layer]

    def show(self, subject: Subject | None, opened: Opened | None = None) -> None:
        scene, before = self._scene, self._opened
        viewer, camera = scene.viewer, scene.viewer.scene.camera
        tools = {name: getattr(self.outlines, name) for name in TOOLS if self.outlines is not None}
        kinds, view, index = (
            [*scene.current_views],
            (camera.center, camera.zoom),
            scene.workspace.index,
        )
        self._put_away()
        self.current = subject
        if subject is None or opened is None:
            return
        for layer in (*scene.images, *scene.annotation_layers, *(v.layer for v in scene.views)):
            layer.visible = False
        self._add(subject, opened, tools)
        stack = opened.stack
        if before and before.stack.shape == stack.shape and index is not None:
            camera.center, camera.zoom = view
        else:
            viewer.reset_view()
            index = tuple(
                stack.shape[axis] // 2 if axis == stack.axes[-1] else 0 for axis in stack.axes
            )
        scene.go_to(index)
        scene.locate()
        if (segmentation := scene.workspace.segmentation) and segmentation.results:
            for kind in kinds:
                if kind in scene.possible_views:
                    scene.add_view(kind)
            scene.want_results()

    def forget(self) -> None:
        self.show(None)
        self._own.clear()

    def on_removed(self, layer: Layer) -> None:
        """Deleting the outlines' layer loses nothing: choosing the subject brings it back."""
        if layer is self.outlines or layer is self.image:
            self.keep()
            self.outlines = None if layer is self.outlines else self.outlines
            self.image = None if layer is self.image else self.image
        elif self._opened and layer in (own := self._own.get(self._opened.stack.key, [])):
            own.remove(layer)

    def _put_away(self) -> None:
        if self._opened is None:
            return
        scene = self._scene
        self.keep()
        key = self._opened.stack.key
        results = [view.layer for view in scene.views if view.stack.key == key]
        layers = [*results, *self._own.get(key, ()), self.outlines, self.image]
        self._opened = self.image = self.outlines = None
        scene.mesh.remove()
        for layer in layers:
            if layer is not None and layer in scene.viewer.layers:
                scene.viewer.layers.remove(layer)

    def _add(self, subject: Subject, opened: Opened, tools: dict[str, Any]) -> None:
        scene, (data, options, _) = self._scene, opened.image
        self.image = image = Image(data, **options)
        self.outlines = Labels(opened.outlines, name="Outlines", opacity=0.5, **placement(image))
        self._opened, self._digest = opened, _state(self.outlines)
        own = self._own.get(opened.stack.key, [])
        scene.viewer.layers.extend([image, self.outlines, *own])
        scene.viewer.dims.order = tuple(range(scene.viewer.dims.ndim))
        if tools.get("selected_label", 0) > np.iinfo(opened.outlines.dtype).max:
            del tools["selected_label"]
        for name, value in tools.items():
            setattr(self.outlines, name, value)
        scene.choose_image(image)
        is_drawn = own and opened.stack.key in subject.drawn
        scene.choose_annotations(own[-1] if is_drawn else self.outlines)
        self._drawn = _state(own[-1]) if is_drawn else 0
        scene.locate()


def _state(layer: Layer) -> int:
    """A checksum of what is drawn in a layer."""
    parts = layer.data if isinstance(layer, Shapes) else [full_resolution(layer)]
    return hash(tuple(crc32(np.asarray(part).tobytes()) for part in parts))
