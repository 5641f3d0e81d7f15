"""The stages of a fit. Each takes a mesh in the reference frame and returns its path from there."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry.mesh import Mesh
from ..geometry.procrustes import Affine
from ..models.channels import View
from ..models.elastic import ElasticPrior
from ..models.locator import Locator
from ..models.picture import Picture
from ..models.texture import NO_TEXTURE, NO_VIEW, Probe, Texture
from ..types import Floats
from . import linear
from .energy import Targets
from .gauss_newton import Body, minimise
from .linear import LinearPrior

SETTLED = 0.03
"""A step of fewer pixels than this ends a stage."""


class Scene(NamedTuple):
    """What a stage works on. `pose` takes the reference frame, and the pins in it, to the image."""

    mesh: Mesh
    body: Body
    picture: Picture
    pose: Affine
    pins: Targets


def descend(
    body: Body,
    prior: ElasticPrior | LinearPrior,
    start: Floats,
    targets: Targets,
    steps: int,
    tolerance: float,
    texture: Texture = NO_TEXTURE,
    view: View = NO_VIEW,
) -> Floats:
    """The path of Gauss-Newton steps from `start`."""
    if isinstance(prior, LinearPrior):
        return linear.minimise(body, prior, texture, view, targets, start, steps, tolerance)
    return minimise(body, prior, texture, view, targets, start, steps, tolerance)


@dataclass(frozen=True, eq=False)
class TextureStage:
    """Gauss-Newton on the texture at one scale."""

    probe: Probe
    texture: Texture
    prior: ElasticPrior | LinearPrior
    steps: int

    def run(self, scene: Scene, start: Floats) -> Floats:
        view = self.probe.view(scene.picture, scene.pose, start)
        tolerance = SETTLED / view.zoom
        return descend(
            scene.body, self.prior, start, scene.pins, self.steps, tolerance, self.texture, view
        )


@dataclass(frozen=True, eq=False)
class LocatorStage:
    """Ask the locator where the landmarks belong, let the prior weigh its answers, and repeat."""

    locator: Locator
    prior: ElasticPrior | LinearPrior

    def run(self, scene: Scene, start: Floats) -> Floats:
        zoom = self.locator.zoom
        view = self.locator.view(scene.picture, scene.pose, start)
        path = [start]
        for _ in range(2):
            targets = locator_targets(self.locator, view, scene.mesh, path[-1]).joined(scene.pins)
            path.append(descend(scene.body, self.prior, path[-1], targets, 2, SETTLED / zoom)[-1])
        return np.array(path)


def locator_targets(locator: Locator, view: View, mesh: Mesh, vertices: Floats) -> Targets:
    """Where the locator would have the landmarks, and how much that counts."""
    count = mesh.template.count
    positions, precisions = locator.locate(view, vertices[:count])
    precisions = _doubt_along_outlines(mesh, vertices, precisions)
    return Targets(positions, precisions * min(1, 72 / count))


def _doubt_along_outlines(mesh: Mesh, vertices: Floats, precisions: Floats) -> Floats:
    """Leave it to the prior where along a smooth outline a landmark lies.

    The locator learns that from the texture of the training images, which doesn't carry over.
    """
    before, after = mesh.neighbours
    along = vertices[after] - vertices[before]
    along *= 0.05 / (np.linalg.norm(along, axis=1, keepdims=True) + 1e-12)
    pull = precisions @ along[..., None]
    return precisions - pull * pull.swapaxes(1, 2) / (1 + along[:, None] @ pull)
