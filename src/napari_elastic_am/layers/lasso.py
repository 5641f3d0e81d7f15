"""A specimen's landmarks on the canvas, to pick by lasso. 3D ones are seen from three sides."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from napari.layers import Image, Points, Vectors
from psygnal import Signal
from skimage.measure import points_in_poly

from ..backend.types import Floats, Indices
from ..figures.modes import LINES, OUTLINE
from ..figures.shapes import VIEWS
from ..workflows.shapes.specimens import Photo
from .modes import Board, as_vectors
from .scene import Scene

POINTS, LASSO = "Point set", "Lasso"
CLICK = 10
"""How near a click must be to a point, and how far a drag must go, in screen pixels."""


class Lasso(Board):
    """A drag adds the points within it, and with Alt takes them out. A click toggles one."""

    changed = Signal()

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.picked: frozenset[int] = frozenset()
        self._points: Floats = np.empty((0, 2))
        self._owners: Indices = np.empty(0, np.intp)

    def show(self, shape: Floats, edges: Indices, photo: Photo | None) -> None:
        """A physical shape, on its image if there is one."""
        extent = float(np.nanmax(np.nanmax(shape, axis=0) - np.nanmin(shape, axis=0))) or 1
        if photo:
            views, scale = shape[None], np.ones(2) if photo.spacing is None else photo.spacing
            self.open(tuple(scale * photo.pixels.shape[:2]))
            self.add("Example", Image, photo.pixels, rgb=photo.pixels.ndim == 3, scale=scale)
        else:
            offsets = shape - np.nanmin(shape, axis=0) + 0.1 * extent
            views = np.array([offsets[:, view] for view in VIEWS[shape.shape[1]].values()])
            views[..., 1] += 1.2 * extent * np.arange(len(views))[:, None]
            self.open(tuple(np.nanmax(views, axis=(0, 1)) + 0.1 * extent))
        lines = views[:, edges].reshape(-1, 2, 2)
        between = [[(0, 1.2 * extent * at), (self.size[0], 1.2 * extent * at)] for at in (1, 2)]
        lines = np.concatenate([lines, np.array(between)[: len(views) - 1]])
        lines = as_vectors(lines[np.isfinite(lines).all(axis=(1, 2))])
        strokes = {"vector_style": "line", "edge_width": max(self.size) / 450, "ndim": 2}
        self.add("Example edges", Vectors, lines, edge_color=OUTLINE, **strokes)
        self.add(LASSO, Vectors, lines[:0], edge_color=LINES, **strokes)
        is_known = np.isfinite(views).all(axis=2)
        self._points, self._owners = views[is_known], np.nonzero(is_known)[1]
        layer = self.add(
            POINTS, Points, self._points.copy(), size=len(views) * extent / 45, border_width=0
        )
        layer.editable, layer.mouse_pan = False, False
        layer.mouse_drag_callbacks.append(self._drag)
        self.viewer.layers.selection.active = layer
        self._colour()
        self.look()

    def pick(self, indices: Iterable[int]) -> None:
        self.picked = frozenset(indices)
        self._colour()
        self.changed.emit()

    def _colour(self) -> None:
        if (layer := self.get(POINTS)) is not None:
            layer.face_color = [LINES if at in self.picked else OUTLINE for at in self._owners]

    def _drag(self, layer: Points, event: Any) -> Iterator[None]:
        path, is_removal = [layer.world_to_data(event.position)], "Alt" in event.modifiers
        yield
        while event.type == "mouse_move":
            path.append(layer.world_to_data(event.position))
            self._trace(np.array(path))
            yield
        path.append(layer.world_to_data(event.position))
        self._trace(np.empty((0, 2)))
        reach = CLICK / self.viewer.scene.camera.zoom
        if np.ptp(path, axis=0).max() > reach:
            within = set(self._owners[points_in_poly(self._points, np.array(path))].tolist())
            self.pick(self.picked - within if is_removal else self.picked | within)
        elif (distances := np.linalg.norm(self._points - path[0], axis=1)).min() < reach:
            self.pick(self.picked ^ {int(self._owners[distances.argmin()])})

    def _trace(self, path: Floats) -> None:
        if (layer := self.get(LASSO)) is not None:
            layer.data = np.stack([path, np.roll(path, -1, axis=0) - path], axis=1)
