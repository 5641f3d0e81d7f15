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
from ..models.elastic import ElasticPrior
from ..models.finder import Finder
from ..models.likeness import Likeness
from ..models.picture import Picture
from ..models.presence import Presence
from ..models.spotter import Spotter
from ..settings import Settings
from ..types import Floats
from .energy import Targets, targets_at
from .gauss_newton import Body, body_of
from .paper import AppearanceStage, ElasticStage
from .pinning import PIN, Pinning
from .stages import LocatorStage, Scene, TextureStage
from .starting import mesh_through

Stage = TextureStage | LocatorStage | ElasticStage | AppearanceStage
Watcher = Callable[[Floats], object]


class Stacking(NamedTuple):
    """How the object runs through stacks.

    Attributes
    ----------
    spotter
        Finds it in each slice.
    presence
        Judges the regions of each slice beside its neighbours.
    """

    spotter: Spotter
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
        return body_of(self.mesh)

    def mesh_through(self, landmarks: Floats) -> Floats:
        return mesh_through(self.mesh, self.body, self.prior, landmarks)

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
