"""A network that looks at every place of a slice, and says whether the object lies around it.

It learns from all that isn't the object too, which a mean image cannot. So it tells an object
whose looks vary from its look-alikes.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.procrustes import Affine, as_matrices
from ..types import Array, Floats
from .augmentation import NOISE_TABLE, disturb, draw_disturbances
from .channels import View, standardised
from .filters import f32
from .finder import IDENTITY
from .logistic import logistic
from .network import Network, Trainer
from .patches import FEATURES, blurred_view, cut_patches, features
from .picture import Picture

ZOOM, STRIDE = 26.0, 2.0
NEAR = 2.5
"""How many pixels from the object's centre a patch still counts as on it."""
SLICES_PER_STEP, PATCHES_PER_SLICE, ON_OBJECT = 8, 32, 8


class Spots(NamedTuple):
    """For each place of a grid: the chance that it is on the object, and the object's pose.

    A pose is two complex numbers, row + i column: the centre, and the factor that turns and sizes.
    """

    chances: Floats
    centres: Array
    factors: Array


class Spotter(NamedTuple):
    """An object of a `share` of the greatest training size is `ZOOM` pixels across to it."""

    network: Network
    share: float

    def spots(self, picture: Picture, greatest: float, turn: complex = 1) -> Spots:
        """`turn` says how much more the object is turned and resized than in training."""
        view = spotter_view(picture, self.share * greatest * abs(turn))
        grid = np.indices([math.ceil(length / STRIDE) for length in view.channels.shape[1:]])
        pixels = STRIDE * (grid[0] + 1j * grid[1]).ravel()
        turns = np.full(len(pixels), turn / abs(turn))
        outputs = self.network(features(_patches(view, pixels, as_matrices(turns)))[None])[0]
        centres = (pixels + turns * (outputs[:, 1:3] @ [1, 1j])) / view.zoom + view.corner @ [1, 1j]
        factors = turns * (outputs[:, 3:] @ [1, 1j]) * ZOOM / view.zoom
        parts = logistic(outputs[:, 0]), centres, factors
        return Spots(*(part.reshape(grid.shape[1:]) for part in parts))


def spotter_view(picture: Picture, size: float) -> View:
    low, high = picture.box
    window = picture.window(IDENTITY, low, high, ZOOM / size)
    # A root keeps a few bright pixels from flattening the rest.
    return blurred_view(standardised(np.sqrt(window - window.min())), low, ZOOM / size)


def learn_spotter(
    views: Sequence[View], poses: Sequence[Affine], share: float, report: Callable[[float], object]
) -> Spotter:
    """Train on patches on the object and anywhere else, turned by up to 35° and resized."""
    rng = np.random.default_rng(0)
    centres = np.array([(p.shift - v.corner) @ [1, 1j] * v.zoom for p, v in zip(poses, views)])
    factors = np.array([p.matrix[:, 0] @ [1, 1j] * v.zoom / ZOOM for p, v in zip(poses, views)])
    extents = np.array([view.channels.shape[1:] for view in views])
    trainer, noise = Trainer(1, (FEATURES, 96, 48, 5), rng), rng.standard_normal(NOISE_TABLE, f32)
    shape, steps = (SLICES_PER_STEP, PATCHES_PER_SLICE), int(np.clip(12 * len(views), 600, 4000))
    for step in range(steps):
        if step % 50 == 0:
            report(step / steps)
            drawn = draw_disturbances((math.prod(shape),), 0, 0, np.zeros(1), rng)
        chosen = rng.integers(len(views), size=SLICES_PER_STEP)
        pixels = (rng.random((*shape, 2)) * extents[chosen, None]) @ [1, 1j]
        scatter = rng.normal(0, 1, (SLICES_PER_STEP, ON_OBJECT, 2)) @ [0.8 * NEAR, 0.8j * NEAR]
        pixels[:, :ON_OBJECT] = centres[chosen, None] + scatter
        turns = np.exp(rng.uniform(-1, 1, (*shape, 2)) @ [0.3, 0.6 * 1j])
        frames = as_matrices(turns) + rng.normal(0, 0.06, (*shape, 2, 2))
        patches = np.vstack([_patches(views[i], *own) for i, *own in zip(chosen, pixels, frames)])
        disturb(patches, drawn.ridges, drawn.tones, noise)
        inputs = features(patches)[None]
        first, second, outputs = trainer.network.activations(inputs)
        offsets, sized = (centres[chosen, None] - pixels) / turns, factors[chosen, None] / turns
        slope = loss_slope(outputs[0], offsets.ravel(), sized.ravel())[None].astype(f32)
        trainer.step(trainer.network.gradient(inputs, first, second, slope), (step + 0.5) / steps)
    return Spotter(trainer.network, share)


def loss_slope(outputs: Floats, offsets: Array, factors: Array) -> Floats:
    """The gradient of the cross-entropy of being on the object, and there of the pose's error."""
    on = np.abs(offsets) < 1.5 * NEAR
    truths = np.column_stack([offsets.real, offsets.imag, factors.real, factors.imag])
    errors = (outputs[:, 1:] - truths) * on[:, None] * [0.1, 0.1, 3, 3]
    return np.column_stack([logistic(outputs[:, 0]) - on, errors])


def _patches(view: View, pixels: Array, frames: Floats) -> Floats:
    centres = np.column_stack([pixels.real, pixels.imag]) / view.zoom + view.corner
    return cut_patches(view, centres, frames)
