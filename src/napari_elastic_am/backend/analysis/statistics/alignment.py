"""From landmarks to the coordinates that statistics are done on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...geometry.procrustes import centred, centroid_sizes, consensus, turned
from ...types import Floats, Indices
from .semilandmarks import Criterion, slide

Part = Literal["whole", "symmetric", "asymmetric"]


@dataclass(frozen=True, eq=False)
class Procrustes:
    """What alignment removes.

    Attributes
    ----------
    sliders
        (s, 3): before, sliding and after landmarks. They slide for `rounds` by `criterion`.
    partners
        (p,): each landmark's mirror partner, which on the midline is itself.
    part
        With partners, which part of the variation is kept.
    """

    scale: bool = True
    rotate: bool = True
    translate: bool = True
    reflect: bool = False
    sliders: Indices | None = None
    criterion: Criterion = "bending"
    rounds: int = 5
    partners: Indices | None = None
    part: Part = "whole"

    def normalised(self, shapes: Floats) -> Floats:
        centres = shapes - (offsets := centred(shapes))
        if self.scale:
            offsets /= centroid_sizes(shapes)[:, None, None]
        return offsets if self.translate else offsets + centres

    def onto(self, shapes: Floats, mean: Floats) -> Floats:
        shapes = self.normalised(shapes)
        if not self.rotate:
            return shapes
        offsets = centred(shapes)
        return shapes - offsets + turned(offsets, centred(mean), self.reflect)

    def mean(self, shapes: Floats) -> Floats:
        if self.is_full:
            return consensus(self.normalised(shapes), reflect=self.reflect)
        target = consensus(centred(self.normalised(shapes)), reflect=self.reflect)
        return np.asarray(self.onto(shapes, target).mean(axis=0))

    @property
    def is_full(self) -> bool:
        """Whether shape alone remains, which lies on a sphere and so has a tangent space."""
        return self.scale and self.rotate and self.translate

    def freedom(self, points: int, dimensions: int) -> int:
        """The number of dimensions that aligned shapes can vary in."""
        turns = dimensions * (dimensions - 1) // 2
        whole = (points - self.translate) * dimensions - self.rotate * turns - self.scale
        if self.partners is None or self.part == "whole":
            return whole
        midline = int((self.partners == np.arange(points)).sum())
        sideways = (points - midline) // 2 * dimensions + midline
        asymmetric = sideways - self.translate - self.rotate * (dimensions - 1)
        return asymmetric if self.part == "asymmetric" else whole - asymmetric


@dataclass(frozen=True, eq=False)
class Alignment:
    """A sample's frame. `stages` are the means that its semilandmarks slid towards."""

    method: Procrustes
    mean: Floats
    stages: tuple[Floats, ...] = ()

    def aligned(self, shapes: Floats) -> Floats:
        """(n, p, d) shapes, slid and laid on the mean, whether in the sample or not."""
        for stage in self.stages:
            shapes = _slid(self.method, shapes, stage)
        return self.method.onto(shapes, self.mean)

    def coordinates(self, aligned: Floats) -> Floats:
        """The (n, p * d) deviations from the mean, in the tangent space where there is one."""
        if self.method.part == "whole":
            return self._tangent(aligned)
        return self.parts(aligned)[self.method.part == "asymmetric"]

    def parts(self, aligned: Floats) -> tuple[Floats, Floats]:
        """The symmetric and the asymmetric part of the coordinates, which add up to them."""
        assert self.method.partners is not None
        images = self.method.onto(mirrored(aligned, self.method.partners), self.mean)
        own, other = self._tangent(aligned), self._tangent(images)
        return (own + other) / 2, (own - other) / 2

    def _tangent(self, aligned: Floats) -> Floats:
        flat, mean = aligned.reshape(len(aligned), -1), self.mean.ravel()
        return np.asarray(flat - (np.outer(flat @ mean, mean) if self.method.is_full else mean))


def superimpose(shapes: Floats, method: Procrustes) -> tuple[Alignment, Floats]:
    """The frame of (n, p, d) shapes, and the shapes in it."""

    def mean_of(shapes: Floats) -> Floats:
        if method.partners is None:
            return method.mean(shapes)
        images = method.onto(mirrored(shapes, method.partners), method.mean(shapes))
        return method.mean(np.concatenate([shapes, images]))

    stages = []
    for _ in range(0 if method.sliders is None else method.rounds):
        stages.append(mean_of(shapes))
        shapes = _slid(method, shapes, stages[-1])
    mean = mean_of(shapes)
    return Alignment(method, mean, tuple(stages)), method.onto(shapes, mean)


def mirrored(shapes: Floats, partners: Indices | None = None) -> Floats:
    """Mirror images, with each landmark taking its partner's number."""
    images = shapes.copy() if partners is None else shapes[..., partners, :]
    images[..., -1] *= -1
    return images


def fit_better_mirrored(shapes: Floats, mean: Floats) -> Indices:
    """The shapes whose mirror images lie less than half as far from the mean as they do."""
    target = centred(mean) / centroid_sizes(mean)
    products = target.T @ centred(shapes) / centroid_sizes(shapes)[:, None, None]
    suspects = np.flatnonzero(np.linalg.det(products) < 0)
    stretches = np.linalg.svd(products[suspects], compute_uv=False)
    as_image = 1 - stretches.sum(axis=1)  # Half the squared distance.
    return suspects[as_image + 2 * stretches[:, -1] > 4 * as_image + 1e-9]


def _slid(method: Procrustes, shapes: Floats, mean: Floats) -> Floats:
    assert method.sliders is not None
    return slide(method.onto(shapes, mean), mean, method.sliders, method.criterion)
