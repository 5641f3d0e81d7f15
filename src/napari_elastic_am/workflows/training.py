"""Training a model from masks or landmarks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, overload

from ..backend.errors import InputError
from ..backend.fitting.learning import learn
from ..backend.geometry.template import Template
from ..backend.settings import METHODS, Settings
from ..backend.types import Progress
from .blanks import Blanks, read_blanks
from .inputs import Spacing
from .model import Model
from .specimens import Arrays, gather
from .threads import serial_blas
from .volumes.model import VolumeModel


@overload
def train(images: Arrays, *, volume: Literal[True], **options: Any) -> VolumeModel: ...


@overload
def train(images: Arrays, *, volume: Literal[False] = False, **options: Any) -> Model: ...


def train(  # type: ignore[misc]  # The overloads only say which kind of model comes back.
    images: Arrays,
    *,
    masks: Arrays | None = None,
    landmarks: Arrays | None = None,
    template: Template | None = None,
    spacing: Spacing | Sequence[Spacing] = None,
    volume: bool = False,
    method: str = "eam",
    settings: Settings | None = None,
    stacks: Sequence[int] | None = None,
    blanks: Blanks = "auto",
    plane: str | None = None,
    names: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> Model | VolumeModel:
    """Learn a structure from annotated images. One is enough.

    Parameters
    ----------
    images
        Grey or colour images, or a stack of them. They may differ in size, type and contrast.
    masks
        A label image for each image. A blank one counts as not annotated.
    landmarks
        In place of masks: (n, p, 2) array indices. NaN is missing, and an image whose landmarks
        are all missing counts as not annotated.
    template
        How the landmarks are joined. Without it they are free, and fits have no labels.
    spacing
        The pixel size in millimetres: a number, (row, column), or a list with one for each image.
    volume
        Whether the images and masks are volumes, to be modelled as solids with tetrahedra.
        `spacing` then has three numbers.
    method
        A name in `METHODS`.
    settings
        In place of `method`: any other choice of parts.
    stacks
        The lengths of the stacks that the images are the consecutive slices of, blank ones too.
    blanks
        What a stack's blank slices mean: the structure is "absent" there, or they are
        "unannotated". "auto" decides for each stack, and says how in the model's `notes`.
    plane
        How the slices were cut from volumes. The model only remembers it.
    names
        What messages call each image.
    progress
        Called with the steps done and their total. It stops the training by raising.
    """
    if settings is None and method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")

    def report(share: float) -> None:
        if progress:
            progress(round(100 * share), 100)

    report(0)
    if volume:
        if masks is None or landmarks is not None or (settings or METHODS[method]) != Settings():
            raise InputError("A model of volumes is trained from masks, by the default method.")
        from .volumes.training import train_on_volumes  # Nothing else needs its imports.

        return train_on_volumes(images, masks, spacing, names, report)
    with serial_blas():
        annotations, pictures = gather(images, masks, landmarks, template, spacing, names)
        runs, notes = read_blanks(annotations, len(images), stacks, blanks)
        annotations = replace(annotations, runs=runs)
        engine = learn(settings or METHODS[method], annotations, pictures, report)
    report(1)
    return Model(engine, plane, notes)
