"""Re-solving a fit around pinned landmarks. Points are in the picture's physical coordinates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..geometry.procrustes import Affine, similarity
from ..geometry.runs import arc_lengths
from ..models.channels import View
from ..models.locator import Locator
from ..models.picture import Picture
from ..models.texture import Probe
from ..types import Array, Floats
from .energy import Targets, targets_at
from .stages import SETTLED, LocatorStage, Scene, TextureStage, descend, locator_targets
from .starting import START
from .uncertainty import variances

if TYPE_CHECKING:
    from .engine import Engine, Stage

# Precisions in the reference frame: a pin is held to a 30,000th of the object, the rest to a 50th.
PIN, STAY = 1e9, 2.5e3
FIRM = 1e6
"""Holds the rest against a pin that the image contradicts."""
WORSE = 0.07
"""The loss of likeness that shows such a contradiction."""
TEXTURE_STEPS = 3
DISTRUST, EVENNESS = 0.8, 0.9
REDUNDANCY = 3
"""Neighbouring patches overlap, so their answers count as this many times fewer."""
# Lengths in units of the object's diameter.
SHARED_ERROR = 0.1
"""How far from a pin the locator tends to make the same mistake."""
SURE_SLIDE = 0.035
"""A disagreement about a slide along a line that is so large that the image wins."""
NOTICEABLE = 0.015
IN_VIEW = 0.05
"""How far the landmarks may leave their first box before the image is looked at afresh."""
ELSEWHERE = 0.4
"""If every pin is so far from its landmark, the whole mesh was in the wrong place."""


class Pinning:
    """Solves from one flat `start`. What it sees of the picture is kept for the next solve.

    A result depends on the start and the pins alone, and not on the solves before it.
    """

    def __init__(self, engine: Engine, picture: Picture, start: Floats) -> None:
        self.engine, self.picture = engine, picture
        self._count = engine.mesh.template.count
        self._pose = engine.mesh.pose(start)
        self._local = self._pose.inverse(start)
        self._views: dict[int, View] = {}

    def solve(
        self,
        pins: Floats,
        watch: Callable[[Floats], object] | None = None,
        stages: Sequence[Stage] | None = None,
    ) -> Floats:
        """The vertices. `pins` is (p, d), and NaN for the landmarks that are free."""
        solved = self._solve(pins, watch, stages)
        if not self._has_left_the_object(solved):
            return solved
        # The image contradicts a pin. The rest stay on the object, and that pin pulls alone.
        local = self._pose.inverse(pins)
        is_odd = np.linalg.norm(local - self._unpinned[: self._count], axis=1) > SHARED_ERROR
        if not is_odd.any():
            return solved
        rest = self._pose.inverse(
            self._solve(np.where(is_odd[:, None], np.nan, pins), watch, stages)
        )
        return self._exactly(self._pull(rest, local, FIRM, 12, 1e-5), pins)

    def doubts(self, vertices: Floats, pins: Floats) -> Floats:
        """(p,): about how far off each landmark may be, in units of the object's diameter.

        It is the deviation that the energy's curvature leaves, and the locator's objection.
        """
        mesh, stage, pinned = self.engine.mesh, self.engine.stages[-1], _is_pinned(pins)
        local = self._pose.inverse(vertices)
        if not isinstance(stage, LocatorStage) or not mesh.lies_flat(local):
            return np.zeros(self._count)
        told = self._told(stage.locator, local, pinned)
        sure = Targets(told.positions, told.precisions / REDUNDANCY).joined(targets_at(pins, PIN))
        objections = np.square(told.positions - local[: self._count]).sum(axis=1)
        return np.sqrt(variances(mesh, self.engine.prior, local, sure) + objections) * ~pinned

    def _solve(
        self, pins: Floats, watch: Callable[[Floats], object] | None, stages: Sequence[Stage] | None
    ) -> Floats:
        local = self._pose.inverse(pins)
        pulled = self._pull(self._carried(local), local, STAY, 8, 1e-3)
        if _beyond(self._local[: self._count], pulled[: self._count]) > IN_VIEW:
            afresh = Pinning(self.engine, self.picture, self._pose(pulled))
            return afresh._meet(afresh._refine(afresh._local, pins, watch, stages), pins)
        return self._meet(self._slid(self._refine(pulled, pins, watch, stages), local), pins)

    def _has_left_the_object(self, vertices: Floats) -> bool:
        """Whether many landmarks have moved, to where the image looks much less like the model."""
        moves = np.linalg.norm(self._pose.inverse(vertices) - self._local, axis=1)[: self._count]
        if np.median(moves) < NOTICEABLE or moves.min() > ELSEWHERE:
            return False
        return self._likeness(vertices) < self._first_likeness - WORSE

    @cached_property
    def _first_likeness(self) -> float:
        return self._likeness(self._pose(self._local))

    @cached_property
    def _unpinned(self) -> Floats:
        return self._refine(
            self._local, np.full_like(self._local[: self._count], np.nan), None, None
        )

    def _likeness(self, vertices: Floats) -> float:
        mesh, layout = self.engine.mesh, self.engine.layout
        pose = mesh.pose(vertices)
        return layout(layout.probe.read(self.picture, pose, pose.inverse(vertices), mesh.simplices))

    def _refine(
        self,
        vertices: Floats,
        pins: Floats,
        watch: Callable[[Floats], object] | None,
        stages: Sequence[Stage] | None,
    ) -> Floats:
        held, pinned = targets_at(self._pose.inverse(pins), PIN), _is_pinned(pins)
        for stage in stages or self.engine.stages:
            path = self._run(stage, vertices, held, pinned)
            vertices = path[-1]
            if watch:
                for step in path:
                    watch(self._pose(step))
        return vertices

    def _slid(self, vertices: Floats, pins: Floats) -> Floats:
        """The landmarks, slid along their lines about as far as the pins near them were.

        People space points evenly between features, and the image says little about that.
        """
        engine, pinned = self.engine, _is_pinned(pins)
        before, after = self._local[: self._count], vertices[: self._count]
        slid = vertices.copy()
        for chain in map(np.array, engine.mesh.template.chains):
            slid[chain] = after[chain] + _slide(before[chain], after[chain], pinned[chain])
        if engine.mesh.lies_flat(slid) or not engine.mesh.lies_flat(vertices):
            return slid
        targets = targets_at(slid[: self._count], START).joined(targets_at(pins, PIN))
        return descend(engine.body, engine.prior, vertices, targets, 3, 1e-3)[-1]

    def _meet(self, vertices: Floats, pins: Floats) -> Floats:
        """The physical vertices, exactly on the pins unless that would fold the mesh."""
        local, pinned = self._pose.inverse(pins), _is_pinned(pins)
        if np.abs(vertices[: self._count] - local)[pinned].max(initial=0) > 1e-4:
            vertices = self._pull(vertices, local, STAY, 30, 1e-5)
        return self._exactly(vertices, pins)

    def _exactly(self, local: Floats, pins: Floats) -> Floats:
        vertices, pinned = self._pose(local), _is_pinned(pins)
        exact = vertices.copy()
        exact[: self._count][pinned] = pins[pinned]
        may_fold = self.engine.settings.prior == "linear"
        return exact if may_fold or self.engine.mesh.lies_flat(exact) else vertices

    def _run(self, stage: Stage, start: Floats, held: Targets, pinned: Array) -> Floats:
        mesh, body = self.engine.mesh, self.engine.body
        if isinstance(stage, TextureStage):
            view, texture = self._view(stage.probe), stage.texture
            tolerance = SETTLED / view.zoom
            return descend(body, stage.prior, start, held, TEXTURE_STEPS, tolerance, texture, view)
        if not isinstance(stage, LocatorStage):
            return stage.run(Scene(mesh, body, self.picture, self._pose, held), start)
        path, tolerance = [start], SETTLED / stage.locator.zoom
        for _ in range(2):
            targets = self._told(stage.locator, path[-1], pinned).joined(held)
            path.append(descend(body, stage.prior, path[-1], targets, 2, tolerance)[-1])
        return np.array(path)

    def _told(self, locator: Locator, vertices: Floats, pinned: Array) -> Targets:
        """A pin says that the locator erred there, so the pin's neighbours listen to it less."""
        mesh = self.engine.mesh
        targets = locator_targets(locator, self._view(locator), mesh, vertices)
        gaps = np.linalg.norm(mesh.landmarks[:, None] - mesh.landmarks[pinned], axis=2)
        nearness = np.exp(-np.square(gaps.min(axis=1, initial=np.inf) / SHARED_ERROR))
        trust = 1 - DISTRUST * nearness[:, None, None]
        return Targets(targets.positions, trust * targets.precisions)

    def _carried(self, pins: Floats) -> Floats:
        """The start, moved as a whole to the pins if it is far from them all."""
        pinned = _is_pinned(pins)
        own, wanted = self._local[: self._count][pinned], pins[pinned]
        if not pinned.any() or np.linalg.norm(wanted - own, axis=1).min() < ELSEWHERE:
            return self._local
        motion = Affine(np.eye(own.shape[1]), (wanted - own).mean(axis=0))
        if np.ptp(own, axis=0).max() > ELSEWHERE and np.ptp(wanted, axis=0).max() > SHARED_ERROR:
            motion = similarity(own, wanted)
        return motion(self._local) if motion.scale > SHARED_ERROR else self._local

    def _pull(
        self, vertices: Floats, pins: Floats, stay: float, steps: int, tolerance: float
    ) -> Floats:
        """Take the pinned landmarks to their pins, or as near as they go without a fold."""
        targets = targets_at(vertices[: self._count], stay).joined(targets_at(pins, PIN))
        return descend(self.engine.body, self.engine.prior, vertices, targets, steps, tolerance)[-1]

    def _view(self, eye: Probe | Locator) -> View:
        if id(eye) not in self._views:
            self._views[id(eye)] = eye.view(self.picture, self._pose, self._local)
        return self._views[id(eye)]


def surroundings(start: Floats, pins: Floats) -> Floats:
    """The corners of the part of an image to read. They change only in large steps of the pins."""
    low, high = start.min(axis=0), start.max(axis=0)
    extent = (high - low).max()
    margin = extent * np.ceil(_beyond(start, pins[_is_pinned(pins)]) / extent)
    return np.array([low - margin, high + margin])


def _slide(before: Floats, after: Floats, pinned: Array) -> Floats:
    """The moves along a line that bring its slide nearer to the smooth one through its pins."""
    arcs, is_closed = arc_lengths(before), (before[0] == before[-1]).all()
    gaps = np.abs(arcs[:, None] - arcs[pinned])
    tangents = np.gradient(before + after, axis=0)
    if is_closed:
        gaps = arcs[-1] / np.pi * np.sin(np.pi * gaps / arcs[-1])
        tangents[[0, -1]] = tangents[0] + tangents[-1]
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True) + 1e-12
    slides = ((after - before) * tangents).sum(axis=1)
    shared = (1 + gaps / SHARED_ERROR) * np.exp(-gaps / SHARED_ERROR)
    among = shared[pinned] + 0.05 * np.eye(pinned.sum())
    lacking = (shared @ np.linalg.solve(among, slides[pinned]) - slides) * ~pinned
    return (EVENNESS * np.exp(-np.square(lacking / SURE_SLIDE)) * lacking)[:, None] * tangents


def _beyond(inner: Floats, points: Floats) -> float:
    """How far the points reach out of the box around `inner`."""
    return float(np.maximum(inner.min(axis=0) - points, points - inner.max(axis=0)).max(initial=0))


def _is_pinned(pins: Floats) -> Array:
    return np.isfinite(pins[:, 0])
