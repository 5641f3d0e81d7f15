"""A case on the canvas: its image, a heat map, the suggestion and the annotation."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels, Layer, Surface, Vectors
from napari.utils import Colormap
from napari.utils.color import ColorValue

from ..backend.geometry.template import Template
from ..backend.types import Array, Floats, Indices
from ..figures.report.thumbnail import LAYERS
from ..workflows.review.pictures import Heat
from ..workflows.review.showing import Dragging, Shown
from .editing import EDGE_PIXELS, EditingLayers
from .mesh import STRAIN_LIMITS
from .pinning import Looks

NAME = "Review"
HOTTEST_GAP = 0.04
"""The residual at the top of the colour bar, as a share of the annotation's extent."""
GLOW = Colormap(
    [(0.6, 0, 0.8, 0), (0.8, 0.1, 0.6, 0.6), (1, 0.2, 0, 1), (1, 1, 0.6, 1)], name="glow"
)
NOTHING = np.zeros((3, 2)), np.array([[0, 1, 2]]), np.zeros(3)
Keys = Mapping[str, Callable[[], object]]


class ReviewLayers:
    """An editor's layers, with a heat map and outlines below its points, and a mask to paint."""

    def __init__(self, viewer: ViewerModel, keys: Keys) -> None:
        self._viewer, self._keys = viewer, keys
        self.base = EditingLayers(viewer, NAME, keys)
        self.heat: Surface | None = None
        self.outlines: dict[str, Vectors] = {}
        self.painting: Labels | None = None
        self._shown: Shown | None = None

    def show(self, shown: Shown, heat: Heat | None) -> None:
        self.stop_painting()
        is_other = self._shown is None or self._shown.case is not shown.case
        if is_other:
            self._show_image(shown)
        self._shown = shown
        self._draw_heat(shown, heat)
        if is_other:
            self._look_at(shown)
        for name in self.outlines:
            self._draw_lines(name, shown.lines.get(name, []))
        self._draw_dots(shown)

    def draw_dragging(self, dragging: Dragging, template: Template) -> None:
        self._make_way()
        points = dragging.landmarks
        known = np.isfinite(points[:, 0])
        edges = (known.cumsum() - 1)[template.edges[known[template.edges].all(axis=1)]]
        looks = Looks.of(len(points), dragging.pins, None)
        self.base.draw(points[known], Looks(*(part[known] for part in looks)), edges)

    def paint(self, mask: Array) -> None:
        assert self.base.image is not None
        self._make_way()
        labels = mask.astype(np.uint8) if mask.dtype == bool else mask.copy()
        self.painting = Labels(labels, name="Mask", scale=self.base.image.scale, opacity=0.4)
        self._add(self.painting, len(self._viewer.layers), ("E", "Escape"))
        self._viewer.layers.selection.active = self.painting
        self.painting.selected_label, self.painting.brush_size = int(labels.max()) or 1, 3
        self.painting.mode = "paint"

    def stop_painting(self) -> None:
        if self.painting is not None:
            self._remove(self.painting)
            self.painting = None
            self.base.select()

    def close(self) -> None:
        self._remove(self.painting, self.heat, *self.outlines.values())
        self.painting = self.heat = self._shown = None
        self.outlines = {}
        self.base.close()

    def _show_image(self, shown: Shown) -> None:
        image = np.zeros((2, 2), np.uint8) if shown.image is None else shown.image
        if self.base.image is not None and self.base.image.rgb != (image.ndim == 3):
            self.close()
        options = {"name": shown.case.name, "rgb": image.ndim == 3, "metadata": {}}
        self.base.show((image, options | {"scale": shown.pixel}, "image"), ())
        if self.heat is None or any(own not in self._viewer.layers for own in self._overlays):
            self._add_overlays()
        for layer in self._overlays:
            layer.scale = shown.pixel

    @property
    def _overlays(self) -> list[Layer]:
        return [] if self.heat is None else [self.heat, *self.outlines.values()]

    def _add_overlays(self) -> None:
        self._remove(*self._overlays)
        flat = {"shading": "none", "blending": "translucent_no_depth", "contrast_limits": (0, 1)}
        self.heat = Surface(NOTHING, name="Heat map", colormap=GLOW, opacity=0.55, **flat)
        for name in "suggestion", "annotation":
            look = {"edge_color": LAYERS[name], "vector_style": "line", "opacity": 1}
            self.outlines[name] = Vectors(ndim=2, name=name.capitalize(), **look)
        for layer in reversed(self._overlays):
            self._add(layer, self._viewer.layers.index(self.base.image) + 1, tuple(self._keys))
        self.base.select()

    def _make_way(self) -> None:
        assert self.heat is not None
        self.heat.visible = False
        self._draw_lines("annotation", [])

    def _draw_lines(self, name: str, lines: list[Floats]) -> None:
        layer, (points, edges) = self.outlines[name], _joined(lines)
        starts, ends = points[edges.T]
        layer.data = np.stack([starts, ends - starts], axis=1)
        layer.edge_width = EDGE_PIXELS / (self._viewer.scene.camera.zoom * layer.scale[-1])

    def _draw_heat(self, shown: Shown, kind: Heat | None) -> None:
        assert self.heat is not None
        found = shown.heat(kind) if kind else None
        if found:
            corners, values = found[0].reshape(-1, 2), found[1].ravel()
            hottest = HOTTEST_GAP * np.ptp(corners, axis=0).max()
            self.heat.data = corners, np.arange(len(corners)).reshape(-1, 3), values
            self.heat.contrast_limits = STRAIN_LIMITS if kind == "strain" else (0, hottest)
        self.heat.visible = self.heat.colorbar.visible = bool(found)

    def _draw_dots(self, shown: Shown) -> None:
        """The landmarks that are on no line, and those where the fault lies."""
        dots = [
            (*line[0], *ColorValue(colour))
            for name, colour in LAYERS.items()
            for line in shown.lines.get(name, [])
            if len(line) == 1 and np.isfinite(line).all()
        ]
        points, colours = np.hsplit(np.reshape(dots, (-1, 6)), [2])
        looks = Looks.of(len(dots), (), None)._replace(colours=colours)
        self.base.draw(points, looks, np.empty((0, 2), int))

    def _look_at(self, shown: Shown) -> None:
        points = _joined([line for lines in shown.lines.values() for line in lines])[0]
        if len(points):
            low, high = points.min(axis=0) * shown.pixel, points.max(axis=0) * shown.pixel
            camera = self._viewer.scene.camera
            camera.center = tuple((low + high) / 2)
            camera.zoom = 0.7 * min(self._viewer.canvas.size) / ((high - low).max() or 1)

    def _add(self, layer: Layer, place: int, keys: tuple[str, ...]) -> None:
        for key in keys:
            layer.bind_key(key, lambda _, key=key: self._press(key), overwrite=True)
        self._viewer.layers.insert(place, layer)

    def _press(self, key: str) -> None:
        self._keys[key]()

    def _remove(self, *layers: Layer | None) -> None:
        for layer in layers:
            if layer is not None and layer in self._viewer.layers:
                self._viewer.layers.remove(layer)


def _joined(lines: list[Floats]) -> tuple[Floats, Indices]:
    """The known points of all lines, and the pairs of them that follow each other."""
    known = [line[np.isfinite(line[:, 0])] for line in lines]
    owners = np.repeat(np.arange(len(known)), [len(line) for line in known])
    firsts = np.flatnonzero(owners[1:] == owners[:-1])
    return np.vstack([np.empty((0, 2)), *known]), np.column_stack([firsts, firsts + 1])
