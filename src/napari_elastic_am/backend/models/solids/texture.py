"""Reading a volume's local contrast through a mesh, and how much it is like the training mean."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy

from ...geometry.procrustes import Affine
from ...geometry.simplices import interpolate
from ...types import Floats, Indices
from ..channels import View, bounds
from ..likeness import USUAL_CORRELATION, against_mean, unit
from ..texture import Samples
from .block import Block

SURROUNDINGS, MARGIN = 9, 3


class SolidProbe(NamedTuple):
    """Points of the mesh at which to read, with the object `zoom` voxels across."""

    zoom: float
    samples: Samples

    def view(self, block: Block, pose: Affine, vertices: Floats) -> View:
        """Local contrast and its three derivatives, around vertices in the reference frame."""
        low, high = bounds(vertices, MARGIN / self.zoom)
        window = block.window(pose, low, high, self.zoom)
        detail = scipy.ndimage.gaussian_filter(window, 0.7, mode="nearest") - _level(window)
        squares = detail * detail
        contrast = detail / np.sqrt(squares + 2 * _level(squares).clip(0) + squares.mean() + 1e-12)
        return View(np.stack([contrast, *np.gradient(contrast * self.zoom)]), low, self.zoom)

    def read(self, view: View, vertices: Floats, tetrahedra: Indices, channels: int = 1) -> Floats:
        """The view's first channels at the samples."""
        voxels = (interpolate(vertices, tetrahedra, *self.samples) - view.corner).T * view.zoom
        return np.array(
            [
                scipy.ndimage.map_coordinates(channel, voxels, order=1, mode="nearest")
                for channel in view.channels[:channels]
            ]
        )

    def values(self, block: Block, pose: Affine, vertices: Floats, tetrahedra: Indices) -> Floats:
        """(1, n): the contrast at the samples."""
        return self.read(self.view(block, pose, vertices), vertices, tetrahedra)


class SolidLikeness(NamedTuple):
    """The training mean of a probe's values, and a usual volume's correlation with it."""

    probe: SolidProbe
    mean: Floats
    usual: float

    def __call__(self, values: Floats) -> float:
        """About 1 where the mesh lies on the object."""
        return float(np.vdot(unit(values), self.mean)) / self.usual


def learn_solid_likeness(probe: SolidProbe, values: Floats) -> SolidLikeness:
    count, total = len(values), np.sum([unit(own) for own in values], axis=0)
    pairwise = (np.vdot(total, total) - count + 2 * USUAL_CORRELATION) / (count**2 - count + 2)
    return SolidLikeness(probe, unit(total), against_mean(max(float(pairwise), 0.05), count))


def _level(values: Floats) -> Floats:
    return scipy.ndimage.uniform_filter(values, SURROUNDINGS, mode="nearest")
