"""A trained model at work: from a picture, and perhaps a start and pins, to a fitted mesh.

Points here are in the picture's physical coordinates.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.mesh import Mesh
from ..geometry.procrustes import Affine, shape_size
from ..models.elastic import ElasticPrior
from ..models.likeness import Likeness
from ..models.picture import Picture
from ..settings import Settings
from ..types import Floats
from .cholesky import find_pattern
from .energy import Targets, targets_at
from .gauss_newton import Body
from .paper import AppearanceStage, ElasticStage
from .placement import Finder, Search
from .stages import LocatorStage, Scene, TextureStage, descend

Stage = TextureStage | LocatorStage | ElasticStage | AppearanceStage
Watcher = Callable[[Floats], object]

# Precisions in the reference frame: a pin is held to a 30,000th of the object, a start to a 500th.
PIN, START = 1e9, 2.5e5
SMALLEST = 10
"""The fewest pixels across at which an object is looked for."""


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

    @cached_property
    def body(self) -> Body:
        mesh = self.mesh
        return Body(mesh.simplices, mesh.border, mesh.gradients, find_pattern(mesh.simplices))

    def size_range(self, search: Search, spacing: Floats | None) -> tuple[float, float]:
        """The diameters to look for in an image with this spacing."""
        pixel = 1.0 if spacing is None else float(np.sqrt(spacing.prod()))
        low, high = np.multiply(self.pixel_sizes, pixel)
        if self.sizes is not None and spacing is not None:
            low, high = self.sizes
        low = max(low * search.sizes[0], min(SMALLEST * pixel, low))
        return low, max(high * search.sizes[1], low)

    def place(
        self, picture: Picture, sizes: tuple[float, float], degrees: float, near: Floats | None
    ) -> Floats:
        """The likeliest of a few places, judged after each has had the first stage."""
        candidates = self.finder.candidates(picture, sizes, degrees, near)
        starts: list[Floats] = []
        for score, pose in candidates:
            start = pose(self.mesh.vertices)
            if starts and (len(starts) == 4 or score < 0.7 * candidates[0][0]):
                break
            gaps = (np.linalg.norm(start - other, axis=1).mean() for other in starts)
            if all(gap > 0.1 * pose.scale for gap in gaps):
                starts.append(start)
        if len(starts) == 1:
            return starts[0]
        refined = [self.refine(picture, start, stages=self.stages[:1]) for start in starts]
        return max(refined, key=lambda vertices: self.likeness(self.layout, picture, vertices))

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
            vertices = self._meet(vertices, pins)
        for stage in stages or self.stages:
            pose = self.mesh.pose(vertices)
            back = pose.inverse
            held = self._no_pins if pins is None else targets_at(back(pins), PIN)
            path = stage.run(Scene(self.mesh, self.body, picture, pose, held), back(vertices))
            vertices = pose(path[-1])
            if watch:
                for step in path:
                    watch(pose(step))
        return vertices if pins is None else self._meet(vertices, pins)

    def likeness(self, judge: Likeness, picture: Picture, vertices: Floats) -> float:
        """About 1 where the image under the mesh is as like the model as a new one should be."""
        pose = self.mesh.pose(vertices)
        return judge(judge.probe.read(picture, pose, pose.inverse(vertices), self.mesh.simplices))

    def quality(self, picture: Picture, vertices: Floats) -> float:
        """From 0 to 1.

        Wrong detail, or an object half out of view, takes it to 0. A wrong layout alone, as of a
        mirrored object or of one in other surroundings, only takes it low.
        """
        layout = self.likeness(self.layout, picture, vertices)
        detail = self.likeness(self.detail, picture, vertices)
        in_view = picture.share_in_view(vertices[: self.mesh.template.count])
        return (
            (0.15 + 0.85 * _step(layout, 0.9, 0.025))
            * _step(detail, 0.76, 0.06)
            * _step(in_view, 0.7, 0.05)
        )

    @cached_property
    def _no_pins(self) -> Targets:
        return targets_at(np.full(self.mesh.landmarks.shape, np.nan), PIN)

    def _pull(self, pose: Affine, start: Floats, targets: Targets) -> Floats:
        return pose(descend(self.body, self.prior, start, targets, 30, 1e-5)[-1])

    def _meet(self, vertices: Floats, pins: Floats) -> Floats:
        """Put the pinned landmarks on their pins, or as near as they go without a fold."""
        pose, count = self.mesh.pose(vertices), len(pins)
        pinned = np.flatnonzero(np.isfinite(pins[:, 0]))
        if np.abs(vertices[pinned] - pins[pinned]).max() > 1e-4 * pose.scale:
            local = pose.inverse(vertices)
            stay = targets_at(local[:count], START / 100)
            vertices = self._pull(pose, local, stay.joined(targets_at(pose.inverse(pins), PIN)))
        exact = vertices.copy()
        exact[pinned] = pins[pinned]
        return exact if self.settings.prior == "linear" or self.mesh.lies_flat(exact) else vertices


def _step(value: float, middle: float, width: float) -> float:
    return float(1 / (1 + np.exp((middle - value) / width)))
