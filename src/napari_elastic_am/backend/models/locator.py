"""The learned channel: from the patch around each landmark, where it belongs and how surely.

Offsets and directions in the plane are complex numbers here: row + i column.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.mesh import Mesh
from ..types import Array, Floats
from .channels import View
from .filters import f32
from .network import Network, Trainer
from .patches import OFFSETS, cut_patches, vary_tone

NEIGHBOURHOOD = 0.03
"""The reach, in units of the object's diameter, of the landmarks that turn a patch."""
TAILS = 4.0
"""The degrees of freedom of the loss's Student law. Few make wrong annotations harmless."""


class Locator(NamedTuple):
    """A network, the resolution at which it sees, and the (p, p) complex matrix that takes the
    landmarks to the directions of their patches."""

    network: Network
    steering: Array
    zoom: float

    def locate(self, view: View, landmarks: Floats) -> tuple[Floats, Floats]:
        """Better (p, 2) positions, and their (p, 2, 2) precisions."""
        frames = _matrices(_directions(self.steering, landmarks))
        outputs = self.network(cut_patches(view, landmarks, frames)[:, None])[:, 0]
        root = _root_precision(outputs) @ frames.swapaxes(1, 2) * self.zoom
        offsets = (frames @ outputs[:, :2, None])[..., 0] / self.zoom
        return landmarks + offsets, root.swapaxes(1, 2) @ root


def learn_locator(
    mesh: Mesh,
    views: Sequence[View],
    landmarks: Floats,
    known: Array,
    report: Callable[[float], object],
) -> Locator:
    """Train on disturbed patches around the (n, p, 2) landmarks that are `known` in the views."""
    rng = np.random.default_rng(0)
    count, zoom = mesh.template.count, views[0].zoom
    steering = _steering(mesh.landmarks, views, landmarks)
    directions = _directions(steering, landmarks)
    trainer = Trainer(count, (OFFSETS.shape[1], *(96, 48), 5), rng)
    noise = rng.standard_normal(50_000, f32)
    batch = max(2, round(288 / count))
    steps = 700
    order = rng.permuted(np.resize(np.arange(len(views)), steps * batch)).reshape(steps, batch)
    for step, chosen in enumerate(order):
        if step % 50 == 0:
            report(step / steps)
            changes = _disturbances((50, batch, count), len(noise), rng)
        warps, offsets, tones = (change[step % 50] for change in changes)
        frames = _matrices(directions[chosen]) @ warps
        centres = landmarks[chosen] - (frames @ offsets[..., None])[..., 0] / zoom
        patches = np.empty((count, batch, OFFSETS.shape[1]), f32)
        for k, image in enumerate(chosen):
            patches[:, k] = cut_patches(views[image], centres[k], frames[k])
        vary_tone(patches.reshape(count * batch, -1), OFFSETS, tones.reshape(-1, 6), noise)
        first, second, outputs = trainer.network.activations(patches)
        slope = loss_slope(outputs, offsets.swapaxes(0, 1)) * known[chosen].T[..., None]
        trainer.step(trainer.network.gradient(patches, first, second, slope), (step + 0.5) / steps)
    return Locator(trainer.network, steering, zoom)


def loss_slope(outputs: Floats, offsets: Floats) -> Floats:
    """The gradient of the negative log-likelihood of the true `offsets`, under Student's law.

    The outputs are its centre (2), and its root precision's log-diagonal (2) and corner (1).
    """
    first, second = np.moveaxis(outputs[..., :2] - offsets, -1, 0)
    a, b = np.moveaxis(np.exp(np.clip(outputs[..., 2:4], -4, 2)), -1, 0)
    c = outputs[..., 4]
    u, v = a * first + c * second, b * second
    weight = (TAILS + 2) / (TAILS + u * u + v * v)
    u, v = u * weight, v * weight
    return np.stack([u * a, u * c + v * b, u * a * first - 1, v * b * second - 1, u * second], -1)


def _root_precision(outputs: Floats) -> Floats:
    root = np.zeros((len(outputs), 4))
    root[:, ::3], root[:, 1] = np.exp(np.clip(outputs[:, 2:4], -4, 2)), outputs[:, 4]
    return root.reshape(-1, 2, 2)


def _disturbances(
    shape: tuple[int, ...], noises: int, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Random warps of a patch, offsets of its landmark from its centre, and `vary_tone` amounts."""

    def normal(deviation: float | list[float], *extra: int) -> Floats:
        return rng.standard_normal((*shape, *extra), f32) * np.array(deviation, f32)

    turns = _matrices(np.exp(normal(0.15) + 1j * normal(0.2)))
    offsets = normal(2.0, 2) * (0.2 + 1.4 * rng.random((*shape, 1), f32))
    tones = normal([0.15, 0.1, 0.015, 0.015, 0.2, 0], 6)
    tones[..., 0] += 1
    tones[..., 5] = rng.integers(noises - OFFSETS.shape[1], size=shape)
    return turns + normal(0.1, 2, 2), offsets, tones


def _steering(mean: Floats, views: Sequence[View], landmarks: Floats) -> Array:
    """Turn each patch with the landmarks near it, and so that its mean gradient points down.

    All patches on an outline then look alike, whichever way the outline runs.
    """
    points = mean @ [1, 1j]
    distances = np.abs(points[:, None] - points)
    reach = np.maximum(NEIGHBOURHOOD, np.sort(distances, axis=1)[:, 2:3])
    weights = np.exp(-0.5 * (distances / reach) ** 2)
    steering = weights * np.conj(points - (weights @ points / weights.sum(axis=1))[:, None])
    steering /= (steering @ points)[:, None]
    frames = _matrices(_directions(steering, landmarks))
    patches = sum(cut_patches(*each) for each in zip(views, landmarks, frames))
    slopes = patches @ ([1, 1j] @ OFFSETS * np.exp(-np.square(OFFSETS).sum(axis=0) / 18))
    return steering * np.exp(1j * np.angle(slopes))[:, None]


def _directions(steering: Array, landmarks: Floats) -> Array:
    directions = (landmarks[..., 0] + 1j * landmarks[..., 1]) @ steering.T
    return directions / (np.abs(directions) + 1e-12)


def _matrices(factors: Array) -> Floats:
    """The (..., 2, 2) matrices that multiply by complex `factors`."""
    pairs = np.ascontiguousarray(factors, complex).view(float).reshape(*factors.shape, 2)
    return (pairs @ [[1, 0, 0, 1], [0, -1, 1, 0]]).reshape(*factors.shape, 2, 2)
