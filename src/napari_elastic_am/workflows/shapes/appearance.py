"""The appearance of a shape space's specimens."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...backend.errors import InputError
from ...backend.geometry.missing import complete
from ...backend.geometry.procrustes import shape_size
from ...backend.types import Floats, Progress
from ...io.scan import Slices
from ..appearance import AppearanceModel, build_appearance_model
from .space import Space
from .specimens import Photo

MOST_IMAGES = 300
"""A model is learned from an even spread of this many specimens. All are then projected."""


@dataclass(frozen=True, eq=False)
class Appearance:
    """Each specimen's (n, k) scores on the model's texture components.

    `slopes` takes shape scores to the texture scores that the leading ones predict.
    """

    model: AppearanceModel
    scores: Floats
    slopes: Floats

    @classmethod
    def of(cls, space: Space, model: AppearanceModel, scores: Floats) -> Appearance:
        base = np.flatnonzero(space.is_base)
        shapes = space.scores[base] * (np.arange(space.scores.shape[1]) <= len(base) // 4)
        return cls(model, scores, np.linalg.pinv(shapes) @ scores[base])

    @property
    def percents(self) -> Floats:
        return 100 * self.model.texture.variances / self.model.texture.total

    def picture(self, scores: Floats, landmarks: Floats, size: int) -> Floats:
        """The texture with these scores on landmarks in a square picture."""
        return self.model.render(self.model.texture.synthesise(scores), landmarks, (size, size))


def photo_of(space: Space, row: int) -> Photo:
    """A specimen's image, with estimates for the landmarks that it lacks."""
    if (opener := space.specimens.rows[row].photo) is None:
        raise InputError(f"{space.names[row]} has no image. Give the folder of images.")
    photo, mean = opener(), space.mean
    return photo._replace(landmarks=complete(photo.landmarks, mean / shape_size(mean)))


def appearance(
    space: Space, model: AppearanceModel | None = None, progress: Progress | None = None
) -> Appearance:
    """Score every specimen's texture, on `model` or else on one that is built from the base."""
    if space.mean.shape[1] != 2:
        raise InputError("Appearance is modelled for 2D shapes only.")
    if model and model.template.count != space.template.count:
        raise InputError(
            f"The appearance model has another template's landmarks: {model.template.count}, "
            f"where the specimens have {space.template.count}."
        )
    base = np.flatnonzero(space.is_base)
    learned = [] if model else base[:: (len(base) - 1) // MOST_IMAGES + 1].tolist()
    done, total = 0, 2 * len(learned) + len(space)

    @lru_cache(maxsize=1)
    def photo(row: int) -> Photo:
        nonlocal done
        if progress:
            progress(min(done := done + 1, total), total)
        return photo_of(space, row)

    if model is None:
        facts = [(p.landmarks, p.spacing, p.pixels.ndim == 3) for p in map(photo, learned)]
        landmarks, spacings, colours = zip(*facts)
        model = build_appearance_model(
            Slices(lambda at: photo(learned[at]).pixels, range(len(learned))),
            landmarks=landmarks,
            template=space.template,
            colour=all(colours),
            spacing=list(spacings),
            names=[space.names[row] for row in learned],
        )
    scores = np.empty((len(space), len(model.texture.variances)))
    for row in range(len(space)):
        pixels, points, spacing = photo(row)
        scores[row] = model.texture.project(model.texture_of(pixels, points, spacing=spacing))
    return Appearance.of(space, model, scores)


def staged(space: Space, shape: Floats, size: int) -> Floats:
    """An aligned shape in a picture of `size` pixels, with room around the mean."""
    low, high = space.mean.min(axis=0), space.mean.max(axis=0)
    return np.asarray((shape - (low + high) / 2) * size / 1.5 / (high - low).max() + size / 2)
