"""The linear models of shape, texture and both, for exploring how specimens vary."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..backend.errors import InputError
from ..backend.geometry.mesh import build_mesh
from ..backend.geometry.missing import complete
from ..backend.geometry.procrustes import similarity
from ..backend.geometry.template import Template
from ..backend.models.appearance import TextureFrame
from ..backend.models.linear import (
    CombinedModel,
    ShapeModel,
    combine,
    learn_shape_model,
)
from ..backend.models.pca import Components
from ..backend.models.picture import LUMINANCE, Picture
from ..backend.models.textures import Pixels, learn_patches, learn_pixels, learn_wavelets
from ..backend.types import Array, Floats, Progress
from .inputs import Spacing, as_image, as_landmarks, as_spacing
from .specimens import Arrays, TrainingPictures, gather

Kind = Literal["pixels", "patches", "wavelets"]
SIZES = (16, 512)
MOST_VALUES = 10**9
MOST_RANKED = 10**6
MARGIN = 1.25
"""How much larger than the mean shape the picture of a synthesised specimen is."""


@dataclass(frozen=True, eq=False, repr=False)
class AppearanceModel:
    """What `build_appearance_model` returns.

    Attributes
    ----------
    combined
        The principal components of shape and texture parameters together.
    landmarks
        (n, p, 2): those of the annotated images, as traced from masks or with gaps filled in.
    levels
        The texture values that pictures show as 0 and 1.
    scores
        (n, k): the annotated images' texture parameters.
    """

    combined: CombinedModel
    landmarks: Floats
    frame: TextureFrame
    levels: tuple[float, float]
    scores: Floats

    @property
    def shape(self) -> ShapeModel:
        return self.combined.shape

    @property
    def texture(self) -> Components:
        return self.combined.texture

    @property
    def template(self) -> Template:
        return self.frame.mesh.template

    def truncated(self, *, variance: float = 1.0, count: int | None = None) -> AppearanceModel:
        """With the fewest combined components that hold a share of `variance`, up to `count`."""
        return replace(self, combined=self.combined.truncated(variance=variance, count=count))

    def texture_of(self, image: Array, landmarks: Floats, *, spacing: Spacing = None) -> Floats:
        """The image warped onto the mean shape, as a vector with mean 0 and variance 1."""
        return self._specimen(image, landmarks, _pixel(spacing))[1]

    def project(
        self, image: Array, landmarks: Floats, *, spacing: Spacing = None, bound: float = np.inf
    ) -> Floats:
        """A specimen's combined parameters, within `bound` standard deviations."""
        return self.combined.project(*self._specimen(image, landmarks, _pixel(spacing)), bound)

    def reconstruct(
        self, image: Array, landmarks: Floats, *, spacing: Spacing = None, bound: float = np.inf
    ) -> tuple[Floats, Floats]:
        """The model's nearest specimen, as a picture and landmarks that lie over the given ones.

        The picture has the image's size, brightness and contrast, and NaN around the shape.
        """
        image, pixel = as_image(image), _pixel(spacing)
        shape, texture = self.combined.reconstruct(*self._specimen(image, landmarks, pixel), bound)
        picture = self.frame.render(texture, shape / pixel, (image.shape[0], image.shape[1]))
        colours = np.atleast_3d(image)[..., :3] * np.ones(3)
        original = colours if picture.ndim == 3 else colours @ LUMINANCE
        covered = np.isfinite(picture + original)
        if not covered.any():
            raise InputError("The image has no values under these landmarks.")
        made, seen = picture[covered], original[covered]
        gain = seen.std() / (made.std() or 1)
        return (picture - made.mean()) * gain + seen.mean(), shape / pixel

    def synthesise(self, parameters: Sequence[float] | Floats = ()) -> tuple[Floats, Floats]:
        """The picture and landmarks of combined parameters. Those left off are 0, the mean."""
        values, most = np.asarray(parameters, float), len(self.combined.components.axes)
        if values.ndim != 1 or len(values) > most or not np.isfinite(values).all():
            raise InputError(f"The parameters must be a list of up to {most} numbers.")
        shape, texture = self.combined.synthesise(values)
        zoom, mean = self.frame.zoom, self.frame.mesh.landmarks
        shape = similarity(self.shape.reference, mean)(shape)
        size = np.ceil((np.ptp(mean, axis=0) + MARGIN - 1) * zoom)
        landmarks = (shape - (mean.min(axis=0) + mean.max(axis=0)) / 2) * zoom + (size - 1) / 2
        return self.render(texture, landmarks, (int(size[0]), int(size[1]))), landmarks

    def render(self, texture: Floats, landmarks: Floats, size: tuple[int, int]) -> Floats:
        """A texture on any shape, in a picture of `size`: from 0 to 1, and NaN around the shape."""
        if np.shape(texture) != self.texture.mean.shape:
            raise InputError(f"A texture of this model has {len(self.texture.mean)} values.")
        shape = self._shape(landmarks, np.ones(2))
        if np.ptp(shape, axis=0).max() > 4 * max(size):
            raise InputError(f"The shape is far larger than a picture of the size {size}.")
        low, high = self.levels
        return np.clip((self.frame.render(texture, shape, size) - low) / (high - low), 0, 1)

    def _shape(self, landmarks: Floats, pixel: Floats) -> Floats:
        given = as_landmarks(landmarks, self.template.count, "The shape")
        return complete(given * pixel, self.frame.mesh.landmarks)

    def _specimen(self, image: Array, landmarks: Floats, pixel: Floats) -> tuple[Floats, Floats]:
        shape = self._shape(landmarks, pixel)
        picture = Picture(as_image(image), pixel, shape)
        if picture.share_in_view(shape) < 0.5:
            raise InputError("Most of the landmarks lie outside the image.")
        return shape, self.frame.read(picture, shape)

    def __repr__(self) -> str:
        count = len(self.combined.components.axes)
        return f"AppearanceModel({count} components, from {len(self.landmarks)} images)"


def build_appearance_model(
    images: Arrays,
    *,
    landmarks: Arrays | None = None,
    masks: Arrays | None = None,
    template: Template | None = None,
    colour: bool = False,
    size: int = 128,
    spacing: Spacing | Sequence[Spacing] = None,
    names: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> AppearanceModel:
    """Learn every principal component of shape, of texture, and of both together.

    The other arguments are those of `train`.

    Parameters
    ----------
    colour
        Whether textures keep red, green and blue.
    size
        How many pixels across the mean shape is, which sets the textures' resolution.
    """
    if not SIZES[0] <= size <= SIZES[1]:
        raise InputError(f"The size lies between {SIZES[0]} and {SIZES[1]} pixels, not at {size}.")
    annotations, pictures = gather(images, masks, landmarks, template, spacing, names)
    mesh = build_mesh(annotations.template, annotations.shapes, context=False)
    shape = learn_shape_model(annotations.shapes, mesh.landmarks)
    frame = TextureFrame(mesh, float(size), colour)
    return learn_appearance(pictures, shape, frame, progress=progress)


def learn_appearance(
    pictures: TrainingPictures,
    shape: ShapeModel,
    frame: TextureFrame,
    kind: Kind = "pixels",
    coefficients: float = 1.0,
    progress: Progress | None = None,
) -> AppearanceModel:
    """Add texture and combined models to a model of the pictures' shapes."""
    shapes = pictures.annotations.shapes
    if len(shapes) * frame.length > MOST_VALUES:
        raise InputError(
            f"{len(shapes)} textures of {frame.length} values need over 4 GB. "
            "Choose fewer pixels, grey, or fewer images."
        )
    textures = np.empty((len(shapes), frame.length), np.float32)
    reading = stage(progress, 0, 0.7)
    for index, specimen in enumerate(zip(pictures, shapes)):
        textures[index] = frame.read(*specimen)
        reading(index + 1, len(shapes))
    texture, scores = learn_texture_model(
        textures, frame, kind, coefficients, stage(progress, 0.7, 1)
    )
    some = textures[:, :: textures.size // MOST_RANKED + 1]
    low, high = np.percentile(some, [0.1, 99.9]).tolist()
    return AppearanceModel(
        combine(shape, texture, shapes, scores),
        shapes / pictures.annotations.spacings[:, None],
        frame,
        (low, high if high > low else low + 1),
        scores,
    )


def learn_texture_model(
    textures: Floats, frame: TextureFrame, kind: Kind, coefficients: float, progress: Progress
) -> tuple[Pixels, Floats]:
    """A model of one kind, and the textures' scores."""
    if kind == "patches":
        return learn_patches(textures, frame.samples.owner, progress)
    if kind == "wavelets":
        return learn_wavelets(textures, frame.cells, coefficients, progress)
    return learn_pixels(textures, progress)


def stage(progress: Progress | None, start: float, end: float) -> Progress:
    """The progress of the part of a job that lies between these shares of it."""

    def report(done: int, total: int) -> None:
        if progress:
            progress(round(1000 * (start + (end - start) * done / max(total, 1))), 1000)

    return report


def _pixel(spacing: Spacing) -> Floats:
    known = as_spacing(spacing)
    return np.ones(2) if known is None else known
