"""The layers of an editor: an image, and points with their edges.

They only show what the editor holds. Whatever napari's own tools do to them is drawn over.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Layer, Points, Vectors
from psygnal import Signal

from ..backend.types import Floats, Indices
from ..workflows.stack import Index
from ..workflows.viewing import LayerData
from .frames import to_data, to_viewer
from .pinning import Handles, Looks
from .solids import cut_of

POINT_PIXELS, EDGE_PIXELS = 9, 1.5
EDGE_COLOUR = "#ffe14d"
BLACK = np.array([0, 0, 0, 1])
OFF_SLICE = 0.35
UNPLACED = {"scale": 1.0, "translate": 0.0, "units": "pixel"}


class Dots:
    """A Points layer whose points keep their size on the screen."""

    def __init__(self, viewer: ViewerModel, name: str, ndim: int = 2) -> None:
        self._viewer = viewer
        self.layer = Points(ndim=ndim, name=name, border_width=0.12)
        self.layer.bind_key("Control-V", lambda _: None, overwrite=True)

    @property
    def zoom(self) -> float:
        """The screen's pixels to one of the image's."""
        return self._viewer.scene.camera.zoom * abs(self.layer.scale[-1])

    def draw(self, points: Floats, looks: Looks, shown: Any = True) -> None:
        """Each property that is set costs a redraw, so only those that differ are."""
        layer = self.layer
        layer.mode = "pan_zoom"
        if layer.selected_data:
            layer.selected_data = set()
        # napari heeds `Points.shown` only where an axis is sliced.
        opacity = np.ones((len(points), 4), np.float32)
        opacity[:, 3] = shown
        wanted = {
            "data": np.array(points, float),
            "size": looks.sizes * POINT_PIXELS / self.zoom,
            "face_color": looks.colours.astype(np.float32) * opacity,
            "border_color": BLACK * opacity,
            "symbol": looks.symbols,
        }
        with layer.events.data.blocker():
            for name, value in wanted.items():
                if not np.array_equal(getattr(layer, name), value):
                    setattr(layer, name, value)


class EditingLayers:
    """While it has an image, the viewer's other layers are hidden.

    `disturbed` fires, from within napari's events, when the layers should be drawn again, and
    `lost` when the user has removed one. With an `ndim` of 3, the points lie in a volume, and a
    slice shows those of the others too, faintly.
    """

    disturbed = Signal()
    lost = Signal()

    def __init__(
        self, viewer: ViewerModel, name: str, keys: Mapping[str, Callable[[], object]]
    ) -> None:
        self._viewer, self._name, self._keys = viewer, name, keys
        self.image: Image | None = None
        self.points: Points | None = None
        self._dots: Dots | None = None
        self._edges: Vectors | None = None
        self._source: LayerData | None = None
        self._hidden: list[Layer] = []
        self._is_drawing = False
        self.ndim = 2

    @property
    def own(self) -> list[Layer]:
        return [layer for layer in (self.image, self._edges, self.points) if layer is not None]

    @property
    def index(self) -> Index:
        """The slice that the sliders are on."""
        assert self.image is not None
        at = to_data(self._viewer, self.image, self._viewer.dims.point)[: -self.ndim]
        last = np.array(self.image.data.shape[: len(at)]) - 1
        return tuple(np.clip(np.round(at), 0, last).astype(int).tolist())

    def handles(self, points: Floats) -> Handles | None:
        if self.image is None:
            return None
        return Handles(self.image, (*range(self.image.ndim)[-self.ndim :],), self._flat(points))

    def go_to(self, point: Floats) -> None:
        """Turn to the slice of a volume that a point lies on."""
        if self.image is not None and self.ndim == 3:
            position = to_viewer(self._viewer, self.image, np.r_[self.index, point.round()])[-3:]
            self._viewer.dims.set_point(range(self._viewer.dims.ndim)[-3:], position)

    def view(self) -> Floats:
        """The corners of the part of the image that is on the screen."""
        assert self.image is not None
        viewer = self._viewer
        half = np.array(viewer.canvas.size) / viewer.scene.camera.zoom / 2
        corners = np.tile(np.array(viewer.dims.point, float), (2, 1))
        corners[:, -2:] = viewer.scene.camera.center[-2:] + np.array([[-1], [1]]) * half
        return np.array([to_data(viewer, self.image, corner)[-2:] for corner in corners])

    def show(self, source: LayerData, index: Index) -> None:
        """Turn to a slice of an image. The zoom stays if the image is as large as the last."""
        viewer, (data, options, _), image = self._viewer, source, self.image
        ndim, before = data.ndim - options["rgb"], self._source
        kind = image is not None and self._edges and (image.ndim, image.rgb, self._edges.ndim)
        if image is None or before is None or kind != (ndim, options["rgb"], self.ndim):
            self.close()
            self._source = source
            self._open(Image(data, **options))
            self._look_at_image()
        elif source is not before:
            extent, self._source = image.extent.world, source
            image.data, image.name, image.metadata = data, options["name"], options["metadata"]
            image.reset_contrast_limits_range()
            image.reset_contrast_limits()
            if any(before[1].get(key) != options.get(key) for key in UNPLACED):
                self._place()
            if not np.allclose(extent, image.extent.world):
                self._look_at_image()
        if index and self.image is not None and index != self.index:
            hidden = viewer.dims.ndim - self.image.ndim
            position = to_viewer(viewer, self.image, np.r_[index, np.zeros(self.ndim)])
            viewer.dims.set_point(range(hidden, hidden + len(index)), position[: len(index)])

    def draw(
        self,
        points: Floats,
        looks: Looks,
        edges: Indices,
        shown: Any = True,
        labels: Sequence[str] = (),
    ) -> None:
        if self._dots is None or self._edges is None:
            return
        self._is_drawing = True
        try:
            self._disarm()
            flat = self._flat(points)
            fading = np.where(np.abs(flat - points).max(axis=1, initial=0) > 0.5, OFF_SLICE, 1)
            looks.colours[:, 3] *= fading
            points, looks = flat, looks._replace(sizes=looks.sizes * fading**0.3)
            self._dots.draw(points, looks, shown)
            if labels:
                self._dots.layer.text.string = {"array": np.array(labels), "default": ""}
            starts, ends = points[edges.T]
            self._edges.data = np.stack([starts, ends - starts], axis=1)
            if self._edges.edge_width != (width := EDGE_PIXELS / self._dots.zoom):
                self._edges.edge_width = width
        finally:
            self._is_drawing = False

    def select(self) -> None:
        """Make the points the active layer, so that the keys reach the editor."""
        if self.points is not None:
            self._viewer.layers.selection.active = self.points

    def close(self) -> None:
        layers, own = self._viewer.layers, self.own
        self.image = self.points = self._edges = self._dots = self._source = None
        if own:
            layers.events.removed.disconnect(self._on_removed)
            self._viewer.scene.camera.events.zoom.disconnect(self._on_disturbed)
        for layer in own:
            if layer in layers:
                layers.remove(layer)
        while self._hidden:
            self._hidden.pop().visible = True

    def _flat(self, points: Floats) -> Floats:
        """A volume's points, brought onto the slice on show."""
        flat = np.array(points, float)
        if self.image is not None and self.ndim == 3 and (cut := cut_of(self._viewer, self.image)):
            flat[:, cut.axis] = cut.position
        return flat

    def _open(self, image: Image) -> None:
        viewer = self._viewer
        self._hidden = [layer for layer in viewer.layers if layer.visible]
        for layer in self._hidden:
            layer.visible = False
        self.image, self._dots = image, Dots(viewer, self._name, self.ndim)
        self.points = self._dots.layer
        self.points.text = {"color": "white", "size": 9, "anchor": "lower_left"}
        self._edges = Vectors(
            ndim=self.ndim, name=f"{self._name} edges", vector_style="line", edge_color=EDGE_COLOUR
        )
        self._place()
        for layer in self.own:
            bind_keys(layer, self._keys)
            layer.events.mode.connect(self._on_disturbed)
            viewer.layers.append(layer)
        self.points.events.data.connect(self._on_disturbed)
        viewer.scene.camera.events.zoom.connect(self._on_disturbed)
        viewer.layers.events.removed.connect(self._on_removed)

    def _place(self) -> None:
        assert self.image is not None
        options, ndim = self._source[1] if self._source else {}, self.image.ndim
        for layer in self.own:
            for key, default in UNPLACED.items():
                setattr(layer, key, options.get(key, (default,) * ndim)[-layer.ndim :])

    def _disarm(self) -> None:
        """Put napari's tools down, and take back what its transform tool has done."""
        for layer in self.own:
            layer.mode = "pan_zoom"
            if not np.array_equal(layer.affine.affine_matrix, np.eye(layer.ndim + 1)):
                layer.affine = np.eye(layer.ndim + 1)

    def _look_at_image(self) -> None:
        assert self.image is not None
        viewer, last = self._viewer, np.array(self.image.data.shape[: self.image.ndim]) - 1
        low, high = (to_viewer(viewer, self.image, at)[-2:] for at in (0 * last, last))
        viewer.scene.camera.center = tuple((low + high) / 2)
        viewer.scene.camera.zoom = 0.95 * (viewer.canvas.size / (np.abs(high - low) + 1e-9)).min()

    def _on_disturbed(self, _: Any = None) -> None:
        if not self._is_drawing:
            self.disturbed.emit()

    def _on_removed(self, event: Any) -> None:
        if event.value in self.own:
            self.lost.emit()


def bind_keys(layer: Layer, keys: Mapping[str, Callable[[], object]]) -> None:
    for key, action in keys.items():
        layer.bind_key(key, lambda _, action=action: action(), overwrite=True)
