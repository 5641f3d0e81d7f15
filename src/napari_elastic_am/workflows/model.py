"""A trained model: it fits images, and is saved and loaded."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from ..backend.errors import InputError
from ..backend.fitting.engine import Engine
from ..backend.fitting.placement import Search
from ..backend.settings import Settings
from ..backend.types import Array, Floats, Progress
from ..io.model_file import read_model
from .fit import Fit
from .image_fitting import ImageFitting
from .inputs import Spacing, as_click, as_image, as_pins, as_spacing
from .stack_fitting import fit_stack
from .threads import serial_blas
from .trained import USUAL_SEARCH, Trained
from .volumes.model import VolumeModel


@dataclass(frozen=True, eq=False, repr=False)
class Model(Trained):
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
    def settings(self) -> Settings:
        return self.engine.settings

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
        image, pixel = as_image(image), as_spacing(spacing)
        if pixel is None and isinstance(start, Fit) and start.shape == image.shape[:2]:
            pixel = as_spacing(start.spacing)
        pins = as_pins(pinned, self.template.count) if pinned else None
        fitting = ImageFitting(self.engine, image, pixel, pins, on_step)
        with serial_blas():
            if start is not None:
                return fitting.from_start(start)
            return fitting.from_search(search, None if near is None else as_click(near, image))

    def fit_stack(
        self,
        stack: Array | Sequence[Array],
        *,
        spacing: Spacing = None,
        search: Search = USUAL_SEARCH,
        progress: Progress | None = None,
    ) -> list[Fit]:
        """Fit every slice. One that is absent or failed has NaN landmarks and no labels.

        A model that learned from whole stacks follows the object from slice to slice. Any other
        fits the slices apart, on all cores, and gives a poor fit a second start from its neighbour.

        `spacing` may begin with the distance between slices. `progress` is called with the slices
        done and their total, and stops the job by raising.
        """
        in_plane = np.asarray(spacing)[1:] if np.asarray(spacing).shape == (3,) else spacing

        with serial_blas():
            return fit_stack(self.engine, stack, as_spacing(in_plane), search, progress)


def load_model(path: str | PathLike[str]) -> Model | VolumeModel:
    """Read a model that `save` wrote."""
    return read_model(Path(path), Model | VolumeModel)


def load_slice_model(path: str | PathLike[str]) -> Model:
    """For jobs that need a model of images or slices."""
    if isinstance(model := load_model(path), VolumeModel):
        raise InputError(f"{path} is a model of whole volumes, and this needs one of slices.")
    return model
