"""A trained model at work: from a picture, a start and perhaps pins, to a fitted mesh.

Points here are in the picture's physical coordinates.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..geometry.mesh import Mesh
from ..geometry.procrustes import Affine, shape_size
from ..models.elastic import ElasticPrior
from ..models.finder import Finder
from ..models.likeness import Likeness
from ..models.picture import Picture
from ..models.presence import Presence
from ..settings import Settings
from ..types import Floats
from .cholesky import find_pattern
from .energy import Targets, targets_at
from .gauss_newton import Body
from .paper import AppearanceStage, ElasticStage
from .pinning import PIN, Pinning
from .stages import LocatorStage, Scene, TextureStage, descend

Stage = TextureStage | LocatorStage | ElasticStage | AppearanceStage
Watcher = Callable[[Floats], object]

START = 2.5e5
"""The precision that holds a start to a 500th of the object."""


class Stacking(NamedTuple):
    """How the object runs through stacks.

    Attributes
    ----------
    centre, spread
        Where it lay in the training slices, as shares of their height and width.
    girth
        The least size, over the greatest in training, of the slices that a search starts from.
    presence
        Judges the regions of each slice beside its neighbours.
    """

    centre: Floats
    spread: float
    girth: float
    presence: Presence | None


@dataclass(frozen=True, eq=False)
class Engine:
    """All that training learns.

    Attributes
    ----------
    prior
        Shapes the mesh where only points guide it: around a start, or between pins.
    layout, detail
        Judge a fit: coarsely over the whole mesh, and finely along the landmarks.
    sizes, pixel_sizes
        The least and greatest training diameter in millimetres, where known, and in pixels.
    presence
        Judges the regions of a single image, if some were absent in training.
    stacking
        Is there if training saw whole stacks, through which the object changes or ends.
    """

    settings: Settings
    mesh: Mesh
    prior: ElasticPrior
    stages: tuple[Stage, ...]
    finder: Finder
    layout: Likeness
    detail: Likeness
    sizes: tuple[float, float] | None
    pixel_sizes: tuple[float, float]
    training_count: int
    presence: Presence | None = None
    stacking: Stacking | None = None

    @cached_property
    def body(self) -> Body:
        mesh = self.mesh
        return Body(mesh.simplices, mesh.border, mesh.gradients, find_pattern(mesh.simplices))

    def mesh_through(self, landmarks: Floats) -> Floats:
        """A flat mesh whose landmarks lie at these, or as near as they can without a fold."""
        vertices = self.mesh.with_context(landmarks)
        if self.mesh.lies_flat(vertices):
            return vertices
        # A least-squares fit shrinks to nothing on a tangled shape, so only its angle is taken.
        pose = self.mesh.pose(landmarks)
        turn = pose.matrix / pose.scale if pose.scale > 0 else np.eye(2)
        pose = Affine(turn * shape_size(landmarks) / shape_size(self.mesh.landmarks), pose.shift)
        return self._pull(pose, self.mesh.vertices, targets_at(pose.inverse(landmarks), START))

    def refine(
        self,
        picture: Picture,
        vertices: Floats,
        pins: Floats | None = None,
        watch: Watcher | None = None,
        stages: Sequence[Stage] | None = None,
    ) -> Floats:
        """Run the stages. `pins` is (p, 2), and NaN for the landmarks that are free."""
        if pins is not None:
            return Pinning(self, picture, vertices).solve(pins, watch, stages)
        for stage in stages or self.stages:
            pose = self.mesh.pose(vertices)
            scene = Scene(self.mesh, self.body, picture, pose, self._no_pins)
            path = stage.run(scene, pose.inverse(vertices))
            vertices = pose(path[-1])
            if watch:
                for step in path:
                    watch(pose(step))
        return vertices

    @cached_property
    def _no_pins(self) -> Targets:
        return targets_at(np.full(self.mesh.landmarks.shape, np.nan), PIN)

    def _pull(self, pose: Affine, start: Floats, targets: Targets) -> Floats:
        return pose(descend(self.body, self.prior, start, targets, 30, 1e-5)[-1])
