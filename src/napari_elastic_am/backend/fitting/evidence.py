"""What speaks for a fitted mesh, and for each of its regions being there."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.procrustes import Affine
from ..geometry.raster import region_areas
from ..models.elastic import hencky_residuals
from ..models.likeness import Likeness
from ..models.picture import Picture
from ..types import Floats
from .engine import Engine
from .stages import LocatorStage


@dataclass(frozen=True, eq=False)
class Evidence:
    """A mesh on a picture. Each measure is taken when first asked for."""

    engine: Engine
    picture: Picture
    vertices: Floats

    @property
    def landmarks(self) -> Floats:
        return self.vertices[: self.engine.mesh.template.count]

    @cached_property
    def pose(self) -> Affine:
        return self.engine.mesh.pose(self.vertices)

    @cached_property
    def layout(self) -> float:
        """About 1 where the whole mesh lies on what the training images showed."""
        return self._likeness(self.engine.layout)

    @cached_property
    def detail(self) -> float:
        """The same, finely and close to the landmarks."""
        return self._likeness(self.engine.detail)

    @cached_property
    def score(self) -> float:
        """Ranks rival fits of one object."""
        sureness, misfit = self._opinions.mean(axis=1)
        return float(self.layout + sureness - misfit - 0.15 * np.log(self.strain_energy + 1))

    @cached_property
    def cues(self) -> Floats:
        """(regions, 7): what tells whether each region is there. The first is its log area."""
        template = self.engine.mesh.template
        areas = region_areas(template, self._local[: template.count])
        whole = self.layout, self.detail, *self._opinions.mean(axis=1)
        return np.array(
            [
                (np.log(areas[region.label] + 1e-4), *self._opinions[:, own].mean(axis=1), *whole)
                for region, own in zip(template.regions, template.own_landmarks)
            ]
        )

    @property
    def sureness(self) -> Floats:
        """(p,): the log of one over the deviation, in its pixels, that the locator expects."""
        return self._opinions[0]

    def absent(self) -> frozenset[int]:
        """The labels of the regions that aren't there, judged from this picture alone."""
        if self.engine.presence is None:
            return frozenset()
        odds = self.engine.presence.log_odds(self.cues)
        regions = self.engine.mesh.template.regions
        return frozenset(r.label for r, own in zip(regions, odds) if own < min(0, odds.max()))

    @cached_property
    def _local(self) -> Floats:
        return self.pose.inverse(self.vertices)

    @cached_property
    def _opinions(self) -> Floats:
        """(2, p): how sure the locator is of each landmark, and how far it would yet move it."""
        stage, landmarks = self.engine.stages[-1], self._local[: len(self.landmarks)]
        if not isinstance(stage, LocatorStage):
            return np.zeros((2, len(landmarks)))
        view = stage.locator.view(self.picture, self.pose, self._local)
        positions, precisions = stage.locator.locate(view, landmarks)
        sureness = np.log(np.trace(precisions, axis1=1, axis2=2) / view.zoom**2 + 1e-9) / 2
        moves = positions - landmarks
        return np.array([sureness, np.log1p(np.einsum("pi,pij,pj->p", moves, precisions, moves))])

    @cached_property
    def strain_energy(self) -> float:
        """How unlike the training shapes it is."""
        mesh, prior = self.engine.mesh, self.engine.prior
        if not mesh.lies_flat(self._local):
            return 1e4
        residuals = hencky_residuals(prior, self._local, mesh.simplices, mesh.gradients)[0].ravel()
        return float(residuals @ residuals - np.square(residuals @ prior.modes).sum())

    def _likeness(self, likeness: Likeness) -> float:
        triangles = self.engine.mesh.simplices
        return likeness(likeness.probe.read(self.picture, self.pose, self._local, triangles))
