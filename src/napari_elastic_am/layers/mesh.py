"""The live mesh. Its layer holds one slice's mesh, so redrawing costs the same on any stack."""

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Surface
from napari.utils import Colormap

from ..backend.types import Floats, Indices
from .frames import follow, placement

NAME = "Mesh"
CLEAR = Colormap(np.zeros((2, 4)), name="clear")
STRAIN_LIMITS = (0.0, 0.6)
WIRE_COLOURS = {"doubtful": "#ff4d4d", "corrected": "#9e9e9e"}
GOOD_COLOUR = "#ffe14d"


class Mesh:
    """Makes its layer when there is something to draw. If deleted, it stays away until `wanted`."""

    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer = viewer
        self._image: Image | None = None
        self.layer: Surface | None = None
        self.wanted = True

    def draw(
        self,
        image: Image,
        positions: Floats,
        triangles: Indices,
        status: str,
        strain: Floats | None,
    ) -> None:
        # Colour belongs to vertices, so each triangle gets its own three.
        corners = positions[triangles.ravel()]
        values = np.zeros(len(corners)) if strain is None else np.repeat(strain, 3)
        data = corners, np.arange(len(corners)).reshape(-1, 3), values
        if self.layer is not None and self.layer.ndim != image.ndim:
            self.remove()
        if self.layer is not None and _share_a_slice(self.layer.vertices, corners):
            # New data would have napari lay out its sliders and repaint its layer list too.
            self.layer.vertices[:], self.layer.vertex_values[:] = corners, values
            with self._viewer.layers.events.blocker():
                self.layer.refresh(thumbnail=False, extent=False, highlight=False)
        elif self.layer is not None:
            self.layer.data = data
        elif self.wanted:
            self.layer = self._add(data, image)
        else:
            return
        if image is not self._image:
            self.follow(image)
        self.layer.wireframe.color = WIRE_COLOURS.get(status, GOOD_COLOUR)
        if (self.layer.colormap.name == CLEAR.name) != (strain is None):
            self.layer.colormap = CLEAR if strain is None else "viridis"
            self.layer.colorbar.visible = strain is not None

    def follow(self, image: Image) -> None:
        if self.layer is not None:
            self._image = image
            follow(self.layer, image)

    def clear(self) -> None:
        if self.layer is not None and len(self.layer.faces):
            self.layer.data = np.empty((0, self.layer.ndim)), np.empty((0, 3), int), np.empty(0)

    def remove(self) -> None:
        layer, self.layer = self.layer, None
        if layer is not None:
            self._viewer.layers.remove(layer)

    def _add(self, data: object, image: Image) -> Surface:
        layer = Surface(
            data,
            name=NAME,
            colormap=CLEAR,
            contrast_limits=STRAIN_LIMITS,
            opacity=0.7,
            shading="none",
            blending="translucent_no_depth",
            wireframe={"visible": True, "width": 1.5},
            **placement(image),
        )
        self._image = image
        selected = list(self._viewer.layers.selection)
        self._viewer.layers.append(layer)
        self._viewer.layers.selection = selected
        return layer


def _share_a_slice(old: Floats, new: Floats) -> bool:
    """Whether there are as many corners as before, on the same slice."""
    if old.shape != new.shape or not len(new):
        return False
    across = np.ptp(new, axis=0) == 0
    return np.array_equal(old[:, across], new[:, across])
