"""From a caller's images and annotations to what the backend learns from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..backend.errors import InputError
from ..backend.fitting.annotations import Annotations
from ..backend.geometry.missing import complete_all
from ..backend.geometry.template import Template
from ..backend.models.picture import Picture
from ..backend.types import Array, Floats
from .inputs import MOST_LANDMARKS, Spacing, as_image, as_landmarks, as_spacings

Arrays = Sequence[Array] | Array


def gather(
    images: Arrays,
    masks: Arrays | None,
    landmarks: Arrays | None,
    template: Template | None,
    spacing: Spacing | Sequence[Spacing],
    names: Sequence[str] | None,
) -> tuple[Annotations, TrainingPictures]:
    """The annotated specimens' shapes, and their pictures."""
    given = landmarks if masks is None else masks
    if given is None or (masks is not None and landmarks is not None):
        raise InputError("Give either masks or landmarks to train on.")
    if masks is not None and template is not None:
        raise InputError("A template goes with landmarks. Masks give their own.")
    if len(given) != len(images):
        raise InputError(f"There are {len(images)} images, but {len(given)} annotations.")
    called = list(names if names is not None else (f"Image {i}" for i in range(len(images))))
    known_spacings = as_spacings(spacing, len(images))
    spacings = np.array([np.ones(2) if own is None else own for own in known_spacings])

    mask_sizes: dict[int, tuple[int, ...]] = {}
    if masks is None:
        chosen, template, points = _from_landmarks(given, template, called)
    else:
        mask_sizes, template, points = _from_masks(masks, spacings, called)
        chosen = list(mask_sizes)
    known = np.isfinite(points[..., 0])
    if not known.any(axis=0).all():
        raise InputError(f"Landmark {known.any(axis=0).argmin() + 1} is missing from every image.")
    shapes = complete_all(points * spacings[chosen, None])

    calibrated = all(known_spacings[index] is not None for index in chosen)
    annotations = Annotations(template, chosen, shapes, known, spacings[chosen], calibrated)
    return annotations, TrainingPictures(images, annotations, spacings, called, mask_sizes)


@dataclass(frozen=True, eq=False)
class TrainingPictures:
    """Reads and checks an image when called with its index. Iterating gives the annotated ones."""

    images: Arrays
    annotations: Annotations
    spacings: Floats
    names: Sequence[str]
    mask_sizes: dict[int, tuple[int, ...]]

    def __call__(self, index: int) -> Picture:
        name = self.names[index]
        image = as_image(self.images[index], name)
        if index not in self.annotations.rows:
            return Picture(image, self.spacings[index])
        if (size := image.shape[:2]) != self.mask_sizes.get(index, size):
            raise InputError(f"{name} has size {size}, but its mask has {self.mask_sizes[index]}.")
        shape = self.annotations.shapes[self.annotations.rows[index]]
        picture = Picture(image, self.spacings[index], shape)
        if picture.share_in_view(shape) < 0.5:
            raise InputError(f"{name} has most of its landmarks outside the image.")
        if picture.is_blank:
            raise InputError(f"{name} is constant or NaN all around its annotation.")
        return picture

    def __iter__(self) -> Iterator[Picture]:
        return map(self, self.annotations.indices)


def _from_masks(
    masks: Arrays, spacings: Floats, names: Sequence[str]
) -> tuple[dict[int, tuple[int, ...]], Template, Floats]:
    """The size of each mask that isn't blank, by index, their template, and their landmarks."""
    from ..backend.geometry.correspondence import outline_masks  # Fitting never needs its imports.

    drawn = {}
    for index in range(len(masks)):
        mask = np.asarray(masks[index])
        if mask.ndim != 2:
            raise InputError(f"{names[index]} has a mask of the shape {mask.shape}, not a 2D one.")
        if mask.any():
            drawn[index] = mask
    if not drawn:
        raise InputError("Every mask is empty. Outline the structure in at least one image.")
    traced = outline_masks([*drawn.values()], spacings[[*drawn]], [names[i] for i in drawn])
    return {index: mask.shape for index, mask in drawn.items()}, *traced


def _from_landmarks(
    landmarks: Arrays, template: Template | None, names: Sequence[str]
) -> tuple[list[int], Template, Floats]:
    """Which images are annotated, the template, and their landmarks."""
    chosen = [i for i, own in enumerate(landmarks) if not np.isnan(np.array(own, float)).all()]
    if not chosen:
        raise InputError("No image has landmarks. Annotate at least one.")
    if template is None:
        template = Template(Counter(len(landmarks[index]) for index in chosen).most_common(1)[0][0])
    if template.count > MOST_LANDMARKS:
        raise InputError(f"There are {template.count} landmarks. The limit is {MOST_LANDMARKS}.")
    points = [as_landmarks(landmarks[index], template.count, names[index]) for index in chosen]
    return chosen, template, np.array(points)
