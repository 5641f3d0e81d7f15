"""Training a model from masks or landmarks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from ..backend.errors import InputError
from ..backend.fitting.learning import learn
from ..backend.geometry.correspondence import outline_masks
from ..backend.geometry.missing import complete_all
from ..backend.geometry.template import Template
from ..backend.models.picture import Picture
from ..backend.settings import METHODS, Settings
from ..backend.types import Array, Floats, Progress
from .inputs import MOST_LANDMARKS, Spacing, as_image, as_landmarks, as_spacings
from .model import Model
from .threads import serial_blas

Arrays = Sequence[Array] | Array


def train(
    images: Arrays,
    *,
    masks: Arrays | None = None,
    landmarks: Arrays | None = None,
    template: Template | None = None,
    spacing: Spacing | Sequence[Spacing] = None,
    method: str = "eam",
    settings: Settings | None = None,
    names: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> Model:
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
    method
        A name in `METHODS`.
    settings
        In place of `method`: any other choice of parts.
    names
        What messages call each image.
    progress
        Called with the steps done and their total. It stops the training by raising.
    """
    if settings is None and method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    annotations = landmarks if masks is None else masks
    if annotations is None or (masks is not None and landmarks is not None):
        raise InputError("Give either masks or landmarks to train on.")
    if masks is not None and template is not None:
        raise InputError("A template goes with landmarks. Masks give their own.")
    if len(annotations) != len(images):
        raise InputError(f"There are {len(images)} images, but {len(annotations)} annotations.")
    names = names or [f"Image {index}" for index in range(len(images))]
    known_spacings = as_spacings(spacing, len(images))
    spacings = np.array([np.ones(2) if own is None else own for own in known_spacings])

    def report(share: float) -> None:
        if progress:
            progress(round(100 * share), 100)

    report(0)
    if masks is None:
        mask_shapes = None
        chosen, template, points = _from_landmarks(annotations, template, names)
    else:
        mask_shapes = _annotated_masks(masks, names)
        chosen = list(mask_shapes)
        template, points = outline_masks(
            _Chosen(masks, chosen), spacings[chosen], [names[index] for index in chosen]
        )
    shapes = complete_all(points * spacings[chosen, None])
    if (
        len(
            never := np.flatnonzero(
                np.isnan(shapes).any(axis=(0, 2)) & np.isnan(points[..., 0]).all(axis=0)
            )
        )
        or np.isnan(shapes).any()
    ):
        raise InputError(
            f"Landmark {never[0] + 1} is missing from every image."
            if len(never)
            else "The annotations share too few landmarks to be aligned."
        )

    def pictures() -> Iterator[Picture]:
        for index, shape in zip(chosen, shapes):
            name, image = names[index], as_image(images[index], names[index])
            if mask_shapes and mask_shapes[index] != image.shape[:2]:
                raise InputError(
                    f"{name} is {image.shape[:2]} pixels, but its mask is {mask_shapes[index]}."
                )
            picture = Picture(image, spacings[index], shape)
            if picture.share_in_view(shape) < 0.5:
                raise InputError(f"{name} has most of its landmarks outside the image.")
            if picture.is_blank:
                raise InputError(f"{name} is constant or NaN all around its annotation.")
            yield picture

    with serial_blas():
        engine = learn(
            settings or METHODS[method],
            template,
            shapes,
            np.isfinite(points[..., 0]),
            spacings[chosen],
            all(known_spacings[index] is not None for index in chosen),
            pictures(),
            report,
        )
    report(1)
    return Model(engine)


def _Chosen(masks: Arrays, chosen: list[int]) -> list[Array]:
    return [np.asarray(masks[index]) for index in chosen]


def _annotated_masks(masks: Arrays, names: Sequence[str]) -> dict[int, tuple[int, ...]]:
    """The sizes of the masks that aren't blank, by index."""
    shapes = {}
    for index in range(len(masks)):
        mask = np.asarray(masks[index])
        if mask.ndim != 2:
            raise InputError(f"{names[index]} has a mask of the shape {mask.shape}, not a 2D one.")
        if mask.any():
            shapes[index] = mask.shape
    if not shapes:
        raise InputError("Every mask is empty. Outline the structure in at least one image.")
    return shapes


def _from_landmarks(
    landmarks: Arrays, template: Template | None, names: Sequence[str]
) -> tuple[list[int], Template, Floats]:
    """Which images are annotated, the template, and their landmarks."""
    chosen = [
        i for i, points in enumerate(landmarks) if not np.isnan(np.array(points, float)).all()
    ]
    if not chosen:
        raise InputError("No image has landmarks. Annotate at least one.")
    if template is None:
        template = Template(Counter(len(landmarks[index]) for index in chosen).most_common(1)[0][0])
    if template.count > MOST_LANDMARKS:
        raise InputError(f"There are {template.count} landmarks. The limit is {MOST_LANDMARKS}.")
    points = [as_landmarks(landmarks[index], template.count, names[index]) for index in chosen]
    return chosen, template, np.array(points)
