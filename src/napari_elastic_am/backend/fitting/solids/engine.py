"""A trained model of a solid at work. Points are in the volume's physical coordinates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.mesh import Mesh
from ...models.elastic import ElasticPrior
from ...models.logistic import logistic
from ...models.solids.block import Block
from ...models.solids.finder import SolidFinder
from ...models.solids.texture import SolidLikeness
from ...types import Floats
from ..energy import targets_at
from ..gauss_newton import Body, body_of
from ..pinning import PIN, STAY
from ..stages import descend
from .stages import SurfaceStage, VoxelStage

RIVALS = 3
ODD_SIZE = 0.3
"""The likeness that a start loses at either end of the sizes searched."""


@dataclass(frozen=True, eq=False)
class SolidEngine:
    """All that training learns.

    `sizes` and `pixel_sizes` are the least and greatest training diameter in millimetres, where
    known, and in voxels.
    """

    mesh: Mesh
    prior: ElasticPrior
    stages: tuple[VoxelStage | SurfaceStage, ...]
    finder: SolidFinder
    likeness: SolidLikeness
    sizes: tuple[float, float] | None
    pixel_sizes: tuple[float, float]
    training_count: int

    @cached_property
    def body(self) -> Body:
        return body_of(self.mesh)

    def place(
        self, block: Block, sizes: tuple[float, float], degrees: float, near: Floats | None
    ) -> Floats:
        """A start: the best of the likeliest few, after a short look at each."""
        usual = np.sqrt(np.prod(sizes))

        def merit(vertices: Floats) -> float:
            oddness = np.log(self.mesh.pose(vertices).scale / usual) / max(
                np.log(sizes[1] / usual), 0.1
            )
            return self._likeness(block, vertices) - ODD_SIZE * float(oddness) ** 2

        poses = self.finder.anywhere(block, sizes, degrees, near)[: 2 * RIVALS]
        starts = sorted((pose(self.mesh.vertices) for pose in poses), key=merit, reverse=True)
        glance = [self.stages[0]._replace(rounds=2)]
        return max((self.refine(block, one, stages=glance) for one in starts[:RIVALS]), key=merit)

    def refine(
        self,
        block: Block,
        vertices: Floats,
        pins: Floats | None = None,
        watch: Callable[[Floats], object] | None = None,
        stages: Sequence[VoxelStage | SurfaceStage] = (),
    ) -> Floats:
        """Run the stages. `pins` is (p, 3), and NaN for the landmarks that are free."""
        count = self.mesh.template.count
        pins = np.full((count, 3), np.nan) if pins is None else pins
        vertices = self._meet(vertices, pins)
        all_pins = np.pad(pins, ((0, len(vertices) - count), (0, 0)), constant_values=np.nan)
        for stage in stages or self.stages:
            pose = self.mesh.pose(vertices)
            local, held = pose.inverse(vertices), pose.inverse(all_pins)
            view = stage.view(self.mesh, block, pose, local)
            for _ in range(stage.rounds):
                targets = stage.targets(self.mesh, view, local)
                targets = targets.joined(targets_at(held[: len(targets.positions)], PIN))
                local = descend(self.body, self.prior, local, targets, 1, 0.0)[-1]
                if watch:
                    watch(pose(local))
            vertices = pose(local)
        return self._meet(vertices, pins)

    def quality(self, block: Block, vertices: Floats) -> float:
        """From 0 to 1. It is low where the volume doesn't look like the object, or ends in it."""
        likeness = self._likeness(block, vertices)
        in_view = block.share_in_view(vertices[: self.mesh.template.count])
        return float(logistic((likeness - 0.65) / 0.075) * logistic((in_view - 0.7) / 0.05))

    def _likeness(self, block: Block, vertices: Floats) -> float:
        pose, probe = self.mesh.pose(vertices), self.likeness.probe
        return self.likeness(probe.values(block, pose, pose.inverse(vertices), self.mesh.simplices))

    def _meet(self, vertices: Floats, pins: Floats) -> Floats:
        """Put the pinned landmarks on their pins, or as near as they go without a fold."""
        pinned, pose = np.flatnonzero(np.isfinite(pins[:, 0])), self.mesh.pose(vertices)
        if np.abs(vertices[pinned] - pins[pinned]).max(initial=0) > 1e-3 * pose.scale:
            local, held = pose.inverse(vertices), targets_at(pose.inverse(pins), PIN)
            targets = targets_at(local[: len(pins)], STAY / 10).joined(held)
            vertices = pose(descend(self.body, self.prior, local, targets, 10, 1e-4)[-1])
        exact = vertices.copy()
        exact[pinned] = pins[pinned]
        return exact if self.mesh.lies_flat(exact) else vertices
