"""A project's specimen on the canvas, and the clicks and regions that say how to process it."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np
from napari.layers import Image, Layer, Points, Shapes

from ..backend.types import Floats
from ..project import Annotation, Project, Specimen
from ..workflows.drawings import as_line
from ..workflows.viewing import LayerData, image_layer
from .frames import placement
from .scene import Scene

Asked = Literal["point", "two points", "regions"]
MARKER = 0.015  # of the image's longer side


class Shown(NamedTuple):
    """All that showing a specimen needs from its files."""

    record: Specimen
    image: LayerData | None
    marks: LayerData | None

    @classmethod
    def read(cls, project: Project, specimen: str, template: str | None) -> Shown:
        """For any thread."""
        record, image = project.records[specimen], None
        if record.original:
            source = project.calibrated(record)
            image = image_layer(specimen, source, project.scan(record), record.plane)
        marks = _marks(project.annotation(specimen, template)) if template else None
        return cls(record, image, marks)


class SpecimenLayers:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.record: Specimen | None = None
        self.image: Image | None = None
        self.marks: Layer | None = None
        self.drawing: Points | Shapes | None = None
        self._asked: Asked | None = None

    def show(self, shown: Shown | None) -> None:
        """An image that has not changed stays, with its zoom and what was clicked on it."""
        viewer = self._scene.viewer
        is_same = shown and shown.record == self.record and self._is_present(self.image)
        self._remove(self.marks)
        self.marks = None
        if not is_same:
            self._remove(self.drawing, self.image)
            self.record, self.image, self.drawing = shown and shown.record, None, None
        if shown is None:
            return
        if shown.image and not is_same:
            self.image = Image(shown.image[0], **shown.image[1])
            viewer.layers.append(self.image)
            self._scene.choose_image(self.image)
        if shown.marks:
            data, options, kind = shown.marks
            place = placement(self.image) if self.image is not None else {}
            self.marks = Layer.create(data, options | place, kind)
            viewer.layers.append(self.marks)
            self.marks.editable = False
        if not is_same:
            viewer.reset_view()
            self.ask(self._asked)
        elif self._is_present(self.drawing):
            viewer.layers.selection.active = self.drawing

    def ask(self, asked: Asked | None) -> None:
        """Give the user an empty layer to click or draw in."""
        self._remove(self.drawing)
        self._asked, self.drawing = asked, None
        if asked is None or self.image is None or not self._is_present(self.image):
            return
        # Two axes only, as a step applies to every slice.
        place = {key: getattr(self.image, key)[-2:] for key in ("scale", "translate", "units")}
        size = MARKER * max(self.image.level_shapes[0][: self.image.ndim][-2:])
        if asked == "regions":
            layer = Shapes(name="Regions", face_color="transparent", edge_color="cyan", **place)
            layer.current_edge_width = size / 3
        else:
            layer = Points(name="Clicks", size=2 * size, face_color="cyan", symbol="cross", **place)
            layer.events.data.connect(self._keep_latest)
        self._scene.viewer.layers.append(layer)
        self.drawing, layer.mode = layer, "add_polygon" if asked == "regions" else "add"

    @property
    def clicks(self) -> Floats:
        layer = self.drawing
        is_there = isinstance(layer, Points) and self._is_present(layer)
        return np.array(layer.data if layer and is_there else [], float).reshape(-1, 2)

    @property
    def regions(self) -> list[Floats]:
        layer = self.drawing
        if not (isinstance(layer, Shapes) and self._is_present(layer)):
            return []
        shapes = zip(layer.shape_type, layer.data)
        return [as_line(kind, 1, np.array(points, float)).points for kind, points in shapes]

    def _keep_latest(self, event: Any) -> None:
        layer, count = event.source, 1 if self._asked == "point" else 2
        if event.action == "added" and len(layer.data) > count:
            layer.data = layer.data[count:]

    def _is_present(self, layer: Layer | None) -> bool:
        return layer is not None and layer in self._scene.viewer.layers

    def _remove(self, *layers: Layer | None) -> None:
        for layer in filter(self._is_present, layers):
            self._scene.viewer.layers.remove(layer)


def _marks(annotation: Annotation) -> LayerData | None:
    record, marks = annotation.specimen, dict(annotation)
    shown = {index: mark for index, mark in marks.items() if mark.status != "rejected"}
    options: dict[str, Any] = {"name": annotation.template.name}
    if masks := {index: mark.mask for index, mark in shown.items() if mark.mask is not None}:
        assert record.state.shape
        labels = np.zeros(
            (*record.stack_shape, *record.state.shape), np.result_type(*masks.values())
        )
        for index, mask in masks.items():
            labels[index] = mask
        return labels, options | {"opacity": 0.4}, "labels"
    rows = [
        (*index, *point)
        for index, mark in shown.items()
        if mark.landmarks is not None
        for point in mark.landmarks[np.isfinite(mark.landmarks).all(axis=1)]
    ]
    if not rows:
        return None
    extent = max(record.state.shape or np.ptp(rows, axis=0)[-2:]) or 1
    look = {"size": MARKER * extent, "face_color": "yellow", "border_width": 0}
    return np.array(rows, float), options | look, "points"
