"""A trained model: it fits images, and is saved and loaded."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..backend.errors import InputError
from ..backend.fitting.engine import Engine
from ..backend.fitting.placement import Search
from ..backend.geometry.missing import complete
from ..backend.geometry.template import Template
from ..backend.models.picture import Picture
from ..backend.settings import Settings
from ..backend.types import Array, Floats, Indices, Progress
from ..io.model_file import read_model, write_model
from .fit import DOUBTFUL, Fit
from .inputs import Spacing, as_image, as_landmarks, as_pins, as_point, as_spacing
from .threads import in_parallel, serial_blas

USUAL_SEARCH = Search()
ANY_RESOLUTION = (0.4, 2.5)
"""The sizes tried when the usual ones find nothing, and no pixel size rules them out."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `train` and `load_model` return. It never changes, and many threads may fit at once.

    Attributes
    ----------
    plane
        How its training slices were cut from volumes, so that new volumes are cut alike.
    notes
        What training assumed, for the user to read.
    """

    engine: Engine
    plane: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def template(self) -> Template:
        return self.engine.mesh.template

    @property
    def settings(self) -> Settings:
        return self.engine.settings

    @property
    def training_count(self) -> int:
        """How many annotated images it learned from."""
        return self.engine.training_count

    @property
    def mean_shape(self) -> Floats:
        """The (p, 2) mean landmarks around the origin, in the training images' pixels."""
        return self.engine.mesh.landmarks * np.mean(self.engine.pixel_sizes)

    @property
    def simplices(self) -> Indices:
        """The (t, 3) triangles, as indices of a fit's vertices."""
        return self.engine.mesh.simplices.copy()

    def save(self, path: str | PathLike[str]) -> None:
        """Write one `.eam` file, in place of any that is there."""
        write_model(Path(path), self)

    def fit(
        self,
        image: Array,
        start: Fit | Floats | None = None,
        *,
        near: Sequence[float] | Floats | None = None,
        pinned: Mapping[int, Sequence[float] | Floats] | None = None,
        spacing: Spacing = None,
        search: Search = USUAL_SEARCH,
        on_step: Callable[[Floats], object] | None = None,
    ) -> Fit:
        """Fit the mesh to one image.

        Parameters
        ----------
        image
            (rows, columns), or (rows, columns, 3 or 4), of any numeric type.
        start
            An earlier fit, or (p, 2) landmarks, which may be tangled or partly NaN. Without it,
            the object is searched for.
        near
            A point on the object, which chooses among several.
        pinned
            Positions that landmarks must take, by their index from 0.
        spacing
            A pixel's size in millimetres: one number, or (row, column).
        search
            The angles and sizes to try.
        on_step
            Called with the vertices of each mesh that the optimiser passes through.
        """
        engine, image, known_spacing = self.engine, as_image(image), as_spacing(spacing)
        if known_spacing is None and isinstance(start, Fit) and start.shape == image.shape[:2]:
            known_spacing = as_spacing(start.spacing)
        pixel = np.ones(2) if known_spacing is None else known_spacing
        pins = as_pins(pinned, self.template.count) * pixel if pinned else None
        watch = (lambda vertices: on_step(vertices / pixel)) if on_step else None

        def finish(picture: Picture, vertices: Floats) -> Fit:
            vertices = engine.refine(picture, vertices, pins, watch)
            missed = [] if pins is None else np.abs(vertices[: len(pins)] - pins).max(axis=1) > 0
            return Fit(
                vertices / pixel,
                0.0 if picture.is_blank else engine.quality(picture, vertices),
                (image.shape[0], image.shape[1]),
                None if known_spacing is None else (float(pixel[0]), float(pixel[1])),
                engine.mesh,
                tuple(np.flatnonzero(missed).tolist()),
            )

        def find(search: Search) -> Fit:
            sizes = engine.size_range(search, known_spacing)
            point = _click(near, image, pixel)
            around = None if point is None else point + 0.7 * sizes[1] * np.array([[-1], [1]])
            picture = Picture(image, pixel, around)
            return finish(picture, engine.place(picture, sizes, search.degrees, point))

        with serial_blas():
            if start is not None:
                vertices = self._starting_mesh(start, pixel)
                return finish(Picture(image, pixel, vertices), vertices)
            fit = find(search)
            size_is_known = engine.sizes is not None and known_spacing is not None
            if fit.quality < DOUBTFUL and not size_is_known and search.sizes == USUAL_SEARCH.sizes:
                wider = find(replace(search, sizes=ANY_RESOLUTION))
                return wider if wider.quality >= DOUBTFUL else fit
            return fit

    def fit_stack(
        self,
        stack: Array | Sequence[Array],
        *,
        spacing: Spacing = None,
        search: Search = USUAL_SEARCH,
        progress: Progress | None = None,
    ) -> list[Fit]:
        """Fit every slice, on all cores. One where the fit fails has NaN points and no labels.

        `spacing` may begin with the distance between slices. `progress` is called with the slices
        done and their total, and stops the job by raising.
        """
        in_plane = np.asarray(spacing)[1:] if np.asarray(spacing).shape == (3,) else spacing

        def fit_slice(index: int) -> Fit:
            image = as_image(np.asarray(stack[index]), f"Slice {index} of the stack")
            fit = self.fit(image, spacing=in_plane, search=search)
            return replace(fit, vertices=fit.vertices * np.nan) if fit.status == "failed" else fit

        fits = []
        for fit in in_parallel(fit_slice, range(len(stack))):
            fits.append(fit)
            if progress:
                progress(len(fits), len(stack))
        return fits

    def _starting_mesh(self, start: Fit | Floats, pixel: Floats) -> Floats:
        mesh = self.engine.mesh
        if isinstance(start, Fit):
            if start.mesh is mesh and mesh.lies_flat(start.vertices):
                return start.vertices * pixel
            start = start.landmarks
        landmarks = as_landmarks(start, self.template.count, "The start") * pixel
        return self.engine.mesh_through(complete(landmarks, mesh.landmarks))

    def __repr__(self) -> str:
        return f"Model({self.template.count} landmarks, from {self.training_count} images)"


def load_model(path: str | PathLike[str]) -> Model:
    """Read a model that `Model.save` wrote."""
    return read_model(Path(path), Model)


def _click(near: Any, image: Array, pixel: Floats) -> Floats | None:
    """A physical point that the object must cover, if the caller gave one."""
    if near is None:
        return None
    point = as_point(near, "near")
    if ((point < -0.5) | (point > np.subtract(image.shape[:2], 0.5))).any():
        raise InputError(f"The point {point.tolist()} lies outside the image.")
    return point * pixel
