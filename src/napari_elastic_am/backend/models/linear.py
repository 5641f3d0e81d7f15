"""The linear shape and combined models (equations 1 and 3). The texture model is `Components`."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..geometry.procrustes import Affine, align, procrustes_mean, similarity
from ..types import Floats
from .pca import Components, principal_components


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """The principal components of shapes, once each is aligned to the (p, d) `reference`."""

    reference: Floats
    components: Components

    def truncated(self, *, variance: float = 1.0, count: int | None = None) -> ShapeModel:
        return ShapeModel(self.reference, self.components.truncated(variance=variance, count=count))

    def pose(self, shape: Floats) -> Affine:
        """The similarity transform from the model's frame to the shape's."""
        return similarity(shape, self.reference).inverse

    def project(self, shape: Floats, bound: float = np.inf) -> Floats:
        """A shape's parameters, within `bound` standard deviations."""
        return self.components.project(align(shape, self.reference).ravel(), bound)

    def synthesise(self, parameters: Floats) -> Floats:
        """The (p, d) shape with these parameters, in the model's frame."""
        return self.components.synthesise(parameters).reshape(self.reference.shape)

    def reconstruct(self, shape: Floats, bound: float = np.inf) -> Floats:
        """The model's nearest shape, in the given one's pose."""
        return self.pose(shape)(self.synthesise(self.project(shape, bound)))


def learn_shape_model(shapes: Floats, reference: Floats | None = None) -> ShapeModel:
    """Learn from (n, p, d) shapes. The reference is their Procrustes mean unless it is given."""
    reference = procrustes_mean(shapes) if reference is None else reference
    aligned = np.array([align(shape, reference).ravel() for shape in shapes])
    return ShapeModel(reference, principal_components(aligned))


@dataclass(frozen=True, eq=False)
class CombinedModel:
    """The principal components of shape parameters, times `weight`, beside texture parameters."""

    shape: ShapeModel
    texture: Components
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
    if weight is None:
        variances = texture.variances.sum(), shape.components.variances.sum()
        weight = float(np.sqrt(variances[0] / variances[1])) if all(variances) else 1.0
    joined = [_joined(shape, texture, weight, *specimen) for specimen in zip(shapes, textures)]
    return CombinedModel(shape, texture, weight, principal_components(np.array(joined)))


def _joined(
    shapes: ShapeModel, textures: Components, weight: float, shape: Floats, texture: Floats
) -> Floats:
    return np.concatenate([weight * shapes.project(shape), textures.project(texture)])
