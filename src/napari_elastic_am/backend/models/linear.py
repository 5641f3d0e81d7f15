"""The linear shape and combined models (equations 1 and 3). The texture model is `Components`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..geometry.procrustes import Affine, best_rotations, procrustes_mean, shape_size, similarity
from ..types import Floats, Indices
from .pca import Components, principal_components
from .textures import TextureModel


class Removed(NamedTuple):
    """What alignment takes out of shapes. Without `scale`, a model is allometric."""

    scale: bool = True
    rotation: bool = True
    translation: bool = True

    def alignment(self, shape: Floats, reference: Floats) -> Affine:
        if all(self):
            return similarity(shape, reference)
        centre, target = shape.mean(axis=0), reference.mean(axis=0)
        matrix: Floats = np.eye(len(centre))
        if self.rotation:
            matrix = best_rotations((reference - target).T @ (shape - centre))
        if self.scale:
            matrix = matrix * shape_size(reference) / shape_size(shape)
        return Affine(matrix, (target if self.translation else centre) - matrix @ centre)


POSE = Removed()


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """The principal components of shapes, once each is aligned to the (p, d) `reference`."""

    reference: Floats
    components: Components
    removed: Removed = POSE

    @property
    def mean(self) -> Floats:
        return self.components.mean.reshape(self.reference.shape)

    def truncated(self, *, variance: float = 1.0, count: int | None = None) -> ShapeModel:
        return replace(self, components=self.components.truncated(variance=variance, count=count))

    def pose(self, shape: Floats) -> Affine:
        """The similarity transform from the model's frame to the shape's."""
        return self.removed.alignment(shape, self.reference).inverse

    def aligned(self, shape: Floats) -> Floats:
        """The shape in the model's frame."""
        return self.removed.alignment(shape, self.reference)(shape)

    def project(self, shape: Floats, bound: float = np.inf) -> Floats:
        """A shape's parameters, within `bound` standard deviations."""
        return self.components.project(self.aligned(shape).ravel(), bound)

    def synthesise(self, parameters: Floats) -> Floats:
        """The (p, d) shape with these parameters, in the model's frame."""
        return self.components.synthesise(parameters).reshape(self.reference.shape)

    def reconstruct(self, shape: Floats, bound: float = np.inf) -> Floats:
        """The model's nearest shape, in the given one's pose."""
        return self.pose(shape)(self.synthesise(self.project(shape, bound)))


def learn_shape_model(
    shapes: Floats,
    reference: Floats | None = None,
    removed: Removed = POSE,
    varying: Indices | None = None,
) -> ShapeModel:
    """Learn from (n, p, d) shapes. The reference is their Procrustes mean unless it is given.

    Given the landmarks that are `varying`, the others are held at their mean.
    """
    reference = procrustes_mean(shapes) if reference is None else reference
    aligned = np.array([removed.alignment(shape, reference)(shape) for shape in shapes])
    if varying is None:
        return ShapeModel(
            reference, principal_components(aligned.reshape(len(shapes), -1)), removed
        )
    own = principal_components(aligned[:, varying].reshape(len(shapes), -1))
    axes = np.zeros((len(own.axes), *reference.shape))
    axes[:, varying] = own.axes.reshape(len(axes), len(varying), reference.shape[1])
    whole = replace(own, mean=aligned.mean(axis=0).ravel(), axes=axes.reshape(-1, reference.size))
    return ShapeModel(reference, whole, removed)


@dataclass(frozen=True, eq=False)
class CombinedModel:
    """The principal components of shape parameters, times `weight`, beside texture parameters."""

    shape: ShapeModel
    texture: TextureModel
    weight: float
    components: Components

    def truncated(self, *, variance: float = 1.0, count: int | None = None) -> CombinedModel:
        components = self.components.truncated(variance=variance, count=count)
        return CombinedModel(self.shape, self.texture, self.weight, components)

    def project(self, shape: Floats, texture: Floats, bound: float = np.inf) -> Floats:
        """A specimen's parameters, within `bound` standard deviations."""
        joined = _joined(self.shape, self.texture, self.weight, shape, texture)
        return self.components.project(joined, bound)

    def synthesise(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The shape, in the model's frame, and the texture with these parameters."""
        joined = self.components.synthesise(parameters)
        shape, texture = np.split(joined, [len(self.shape.components.axes)])
        return self.shape.synthesise(shape / self.weight), self.texture.synthesise(texture)

    def reconstruct(
        self, shape: Floats, texture: Floats, bound: float = np.inf
    ) -> tuple[Floats, Floats]:
        """The model's nearest shape, in the given one's pose, and texture."""
        nearest_shape, nearest_texture = self.synthesise(self.project(shape, texture, bound))
        return self.shape.pose(shape)(nearest_shape), nearest_texture


def learn_combined_model(
    shape: ShapeModel,
    texture: Components,
    shapes: Floats,
    textures: Floats,
    weight: float | None = None,
) -> CombinedModel:
    """Join two models over their specimens. By default, both get the same total variance."""
    scores = np.array([texture.project(each) for each in textures])
    return combine(shape, texture, shapes, scores, weight)


def combine(
    shape: ShapeModel,
    texture: Components,
    shapes: Floats,
    texture_scores: Floats,
    weight: float | None = None,
) -> CombinedModel:
    """`learn_combined_model` for textures that are already projected."""
    if weight is None:
        variances = texture.variances.sum(), shape.components.variances.sum()
        weight = float(np.sqrt(variances[0] / variances[1])) if all(variances) else 1.0
    joined = np.hstack([[weight * shape.project(each) for each in shapes], texture_scores])
    return CombinedModel(shape, texture, weight, principal_components(joined))


def _joined(
    shapes: ShapeModel, textures: Components, weight: float, shape: Floats, texture: Floats
) -> Floats:
    return np.concatenate([weight * shapes.project(shape), textures.project(texture)])
