"""Following tissue from one frame to the next, with a texture model made of the frames seen.

Points here are in the pictures' physical coordinates.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..geometry.mesh import Mesh
from ..geometry.procrustes import Affine
from ..geometry.strain import to_vectors
from ..models.channels import View
from ..models.elastic import ElasticPrior, hencky_residuals
from ..models.filters import f32
from ..models.logistic import logistic
from ..models.picture import Picture
from ..models.texture import Samples, Texture, choose_samples, warp
from ..types import Array, Floats
from .cholesky import find_pattern
from .energy import Targets, targets_at
from .engine import Engine
from .gauss_newton import Body
from .quality import FAILED
from .stages import SETTLED, descend
from .starting import START
from .tracking_levels import GUIDED, JUDGE, LEVELS

MOST_SAMPLES = 1500
EVIDENCE = 1000.0
"""The cost of a wholly unlike texture."""
GUIDANCE = 1e4
"""A model's weight in a wholly changed frame. It has little where the tissue can be followed."""


class Tracked(NamedTuple):
    vertices: Floats
    quality: float


@dataclass(frozen=True, eq=False)
class Tracker:
    """Carries a mesh through images. A trained `engine` also says where the outlines belong."""

    mesh: Mesh
    pixel: Floats
    engine: Engine | None = None

    def follow(self, image: Array, vertices: Floats, later: Iterable[Array]) -> Iterator[Tracked]:
        """The mesh in each of the `later` images. One that shows nothing like it is passed over."""
        picture, pose = Picture(image, self.pixel, vertices), self.mesh.pose(vertices)
        local = pose.inverse(vertices)
        views = [level.view(picture, pose, local) for level in LEVELS]
        first = last = self._read(views, local)
        rest = self._strains(local)
        offsets = self._opinion(picture, vertices) - self._landmarks(vertices)
        for image in later:
            picture, pose = Picture(image, self.pixel, vertices), self.mesh.pose(vertices)
            local, views = pose.inverse(vertices), []
            for number, (level, samples) in enumerate(zip(LEVELS, self._samples)):
                views.append(view := level.view(picture, pose, local))
                old, new = first[number], last[number]
                if (least := level.least_likeness) and self._likeness(
                    view, samples, local, old
                ) < least:
                    continue
                targets = self._no_targets
                if self.engine and number == GUIDED:
                    change = 1 - self._likeness(view, samples, local, new)
                    targets = self._guide(picture, pose, local, offsets, GUIDANCE * change**2)
                texture = _texture(samples, old + f32(level.forgetting) * (new - old))
                strains = rest + level.yielding * (self._strains(local) - rest)
                prior = self._prior(strains, level.stiffness)
                limits = level.steps, SETTLED / level.zoom
                local = descend(self._body, prior, local, targets, *limits, texture, view)[-1]
            seen = self._read(views, local)
            quality = _quality(seen[JUDGE], last[JUDGE], first[JUDGE])
            if quality >= FAILED:
                vertices, last = pose(local), seen
            yield Tracked(vertices, quality)

    def placed(self, landmarks: Floats, near: Floats | None = None) -> Floats:
        """A flat mesh at these landmarks, or as close as it gets from `near` without a fold."""
        vertices = self.mesh.with_context(landmarks)
        if self.mesh.lies_flat(vertices):
            return vertices
        pose = self.mesh.pose(landmarks if near is None else near)
        start = self.mesh.vertices if near is None else pose.inverse(near)
        targets = targets_at(pose.inverse(landmarks), START)
        prior = self._prior(self._strains(start))
        vertices = pose(descend(self._body, prior, start, targets, 30, 1e-5)[-1])
        exact = np.vstack([landmarks, vertices[len(landmarks) :]])
        return exact if self.mesh.lies_flat(exact) else vertices

    def blend(self, one: Tracked, other: Tracked, share: float) -> Tracked:
        """Two meshes of one frame, with this `share` of the other if both are as good."""
        weights = np.array([1 - share, share]) * (np.array([one.quality, other.quality]) + 1e-9)
        share = weights[1] / weights.sum()
        vertices = one.vertices + share * (other.vertices - one.vertices)
        if not self.mesh.lies_flat(vertices):
            nearer = other if share > 0.5 else one
            vertices = self.placed(self._landmarks(vertices), nearer.vertices)
        return Tracked(vertices, float(one.quality + share * (other.quality - one.quality)))

    @cached_property
    def _body(self) -> Body:
        mesh = self.mesh
        if self.engine:
            return self.engine.body
        return Body(mesh.simplices, mesh.border, mesh.gradients, find_pattern(mesh.simplices))

    @cached_property
    def _samples(self) -> list[Samples]:
        return [choose_samples(self.mesh, own.step / own.zoom, MOST_SAMPLES) for own in LEVELS]

    @cached_property
    def _no_targets(self) -> Targets:
        return targets_at(np.full(self.mesh.landmarks.shape, np.nan), 0)

    @cached_property
    def _unstrained(self) -> ElasticPrior:
        """Resizing the whole mesh costs nothing."""
        weights = np.sqrt(self.mesh.volumes)
        whitening = np.sqrt(EVIDENCE * weights / weights.sum())[:, None, None] * np.eye(3)
        dilation = (whitening @ to_vectors(np.eye(2))).reshape(-1, 1)
        dilation *= np.sqrt(1 - 1e-2) / np.linalg.norm(dilation)
        return ElasticPrior(np.zeros((len(weights), 3)), whitening, dilation)

    def _prior(self, strains: Floats, stiffness: float = 1.0) -> ElasticPrior:
        _, whitening, modes = self._unstrained
        return ElasticPrior(strains, whitening * stiffness**0.5, modes)

    def _strains(self, local: Floats) -> Floats:
        prior, mesh = self._unstrained, self.mesh
        whitened = hencky_residuals(prior, local, mesh.simplices, mesh.gradients)[0]
        return np.asarray(whitened / prior.whitening[:, :1, 0])

    def _landmarks(self, vertices: Floats) -> Floats:
        return vertices[: self.mesh.template.count]

    def _read(self, views: list[View], local: Floats) -> list[Floats]:
        pairs = zip(views, self._samples)
        return [warp(view, samples, local, self.mesh.simplices)[0] for view, samples in pairs]

    def _likeness(self, view: View, samples: Samples, local: Floats, values: Floats) -> float:
        return _correlation(warp(view, samples, local, self.mesh.simplices)[0], values)

    def _opinion(self, picture: Picture, vertices: Floats) -> Floats:
        """Where the trained model would put the landmarks."""
        if self.engine:
            vertices = self.engine.refine(picture, vertices, stages=self.engine.stages[-2:])
        return self._landmarks(vertices)

    def _guide(
        self, picture: Picture, pose: Affine, local: Floats, offsets: Floats, weight: float
    ) -> Targets:
        """The model's opinion across the outlines alone, since along them it would slide.

        Where it differed from the outlined frame by `offsets`, it is taken to differ here too.
        """
        positions = pose.inverse(self._opinion(picture, pose(local)) - offsets)
        before, after = self.mesh.neighbours
        along = positions[after] - positions[before]
        along /= np.linalg.norm(along, axis=1, keepdims=True) + 1e-12
        across = np.eye(2) - along[:, :, None] * along[:, None]
        return Targets(positions, across * weight * EVIDENCE / len(positions))


def _texture(samples: Samples, values: Floats) -> Texture:
    """Expects these values, at any gain and offset."""
    centred = (values - values.mean()).ravel()
    size = float(np.sqrt(centred @ centred)) + 1e-6
    modes = np.stack([centred / f32(size), np.full(len(centred), len(centred) ** -0.5, f32)])
    precision = np.full(values.shape, np.sqrt(EVIDENCE) / size, f32)
    return Texture(samples, values, precision, modes * f32(0.95))


def _quality(seen: Floats, last: Floats, first: Floats) -> float:
    """Low after a jump from the last frame, and lower the less is left of the outlined one."""
    likeness = (_correlation(seen, last) + _correlation(seen, first)) / 2
    return float(logistic((likeness - 0.6) / 0.07))


def _correlation(one: Floats, other: Floats) -> float:
    one, other = (values - values.mean(axis=1, keepdims=True) for values in (one, other))
    return float(np.vdot(one, other) / np.sqrt(np.vdot(one, one) * np.vdot(other, other) + 1e-12))
