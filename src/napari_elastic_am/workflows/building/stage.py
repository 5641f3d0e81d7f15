"""A built model's shapes and textures, drawn in a picture that has room for its modes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ...backend.analysis.statistics.regions import inner_mesh
from ...backend.errors import InputError
from ...backend.geometry.grids import deformation_grid
from ...backend.geometry.procrustes import shape_size
from ...backend.geometry.simplices import basis_gradients, deformation_gradients
from ...backend.geometry.strain import strain
from ...backend.geometry.template import Template
from ...backend.models.appearance import as_rgba
from ...backend.types import Array, Floats, Indices
from ...figures.modes import Drawing, arrows, parts_of
from .built import BuiltModel

Change = Literal["none", "arrows", "grid", "strain", "area"]
REACH = 3
"""The standard deviations that sliders go to, and that the picture has room for."""
SIZES = (64, 4096)
USUAL_SIZES = (400, 1200)


@dataclass(frozen=True, eq=False)
class Stage:
    """`side` is the picture's longer side. By default it has a pixel for each of the texture's."""

    model: BuiltModel
    side: int | None = None

    def __post_init__(self) -> None:
        if self.side is not None and not SIZES[0] <= self.side <= SIZES[1]:
            raise InputError(f"A picture has {SIZES[0]} to {SIZES[1]} pixels, not {self.side}.")

    @cached_property
    def size(self) -> tuple[int, ...]:
        return tuple(
            np.maximum(np.rint(np.ptp(self._box, axis=0) * self._zoom), 2).astype(int).tolist()
        )

    def place(self, points: Floats) -> Floats:
        """From the model's frame to the picture's pixels."""
        return (points - self._box[0]) * self._zoom - 0.5

    def draw(self, shape: Floats, texture: Floats | None, change: Change = "none") -> Drawing:
        """A shape in the model's frame with its texture, and how it differs from the mean."""
        axes, placed = shape.shape[1], self.place(shape)
        drawing = Drawing(
            self.size,
            None if texture is None else self.picture(shape, texture),
            np.delete(placed, self._edges.ravel(), axis=0),
            placed[self._edges],
            np.empty((0, 2, axes)),
            np.empty((0, 3, axes)),
            np.empty(0),
        )
        if change == "arrows":
            return replace(drawing, lines=arrows(self.place(self.model.shape.mean), placed))
        if change == "grid":
            weights, lines = self._grid
            return replace(drawing, lines=(weights @ placed)[lines])
        if change == "none":
            return drawing
        vertices, simplices = self._mesh
        moved = vertices + shape - self.model.shape.mean
        deformations = deformation_gradients(moved, simplices, basis_gradients(vertices, simplices))
        if change == "area":
            values = np.log2(np.maximum(np.linalg.det(deformations), 1e-9))
        else:
            values = np.linalg.norm(strain(deformations), axis=(1, 2))
        return coloured(drawing, self.place(moved), simplices, values, change)

    def picture(self, shape: Floats, texture: Floats) -> Array:
        looks = self.model.appearance
        assert looks
        image = looks.frame.render(texture, self.place(shape), (self.size[0], self.size[1]))
        return as_rgba(image.reshape(*self.size, -1), *looks.levels)

    @cached_property
    def _box(self) -> Floats:
        mean, modes = self.model.shape.mean, self.model.shape.components
        moves = np.abs(modes.axes * modes.deviations[:, None]).max(axis=0, initial=0)
        room = REACH * moves.reshape(mean.shape) + 0.06 * np.ptp(mean, axis=0).max()
        return np.array([(mean - room).min(axis=0), (mean + room).max(axis=0)])

    @cached_property
    def _zoom(self) -> float:
        extent, natural = np.ptp(self._box, axis=0).max(), 0.0
        if looks := self.model.appearance:
            natural = looks.frame.zoom * shape_size(looks.frame.mesh.landmarks)
            natural *= extent / shape_size(self.model.shape.reference)
        return float((self.side or np.clip(natural, *USUAL_SIZES)) / extent)

    @cached_property
    def _edges(self) -> Indices:
        return self.model.template.edges

    @cached_property
    def _grid(self) -> tuple[Floats, Indices]:
        return deformation_grid(self.model.shape.mean)

    @cached_property
    def _mesh(self) -> tuple[Floats, Indices]:
        """Within the outlines if all landmarks lie on them, and else within the convex hull."""
        template = self.model.template
        if len({index for loop in template.loops for index in loop}) < template.count:
            template = Template(template.count, template.chains)
        return inner_mesh(self.model.shape.mean, self.model.aligned, template)


def coloured(
    drawing: Drawing, vertices: Floats, simplices: Indices, values: Floats, scale: str
) -> Drawing:
    faces = parts_of(simplices, 3)
    corners = vertices[faces.reshape(-1, 3)]
    return replace(drawing, faces=corners, values=values.repeat(faces.shape[1]), scale=scale)
