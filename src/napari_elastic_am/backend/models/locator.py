"""The learned channel: from the patch around each landmark, where it belongs and how surely."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.mesh import Mesh
from ..geometry.procrustes import Affine, as_matrices
from ..geometry.raster import rasterise
from ..types import Array, Floats
from .augmentation import NOISE_TABLE, disturb, draw_disturbances
from .channels import View
from .filters import f32
from .network import Network, Trainer
from .patches import FEATURES, OFFSETS, cut_patches, features, levelled, patch_view
from .picture import Picture

NEIGHBOURHOOD = 0.03
"""The reach, in units of the object's diameter, of the landmarks that turn a patch."""
TAILS = 4.0
"""The degrees of freedom of the loss's Student law. Few make wrong annotations harmless."""
BATCH, DRAWN_AT_ONCE = 288, 50


class Locator(NamedTuple):
    """A network that sees the object at `zoom` pixels across.

    `steering` is the (p, p) complex matrix that takes landmarks to their patches' directions.
    """

    network: Network
    steering: Array
    zoom: float

    def view(self, picture: Picture, pose: Affine, vertices: Floats) -> View:
        view, landmarks = (
            patch_view(picture, pose, vertices, self.zoom),
            vertices[: len(self.steering)],
        )
        return levelled(view, cut_patches(view, landmarks, _frames(self.steering, landmarks)))

    def locate(self, view: View, landmarks: Floats) -> tuple[Floats, Floats]:
        """Better (p, 2) positions, and their (p, 2, 2) precisions."""
        frames = _frames(self.steering, landmarks)
        outputs = self.network(features(cut_patches(view, landmarks, frames))[:, None])[:, 0]
        root = np.zeros((len(outputs), 4))
        root[:, ::3], root[:, 1] = _diagonal(outputs), outputs[:, 4]
        whitening = root.reshape(-1, 2, 2) @ frames.swapaxes(1, 2) * self.zoom
        offsets = (frames @ outputs[:, :2, None])[..., 0] / self.zoom
        return landmarks + offsets, whitening.swapaxes(1, 2) @ whitening


def learn_locator(
    mesh: Mesh,
    views: Sequence[View],
    landmarks: Floats,
    known: Array,
    spread: float,
    report: Callable[[float], object],
) -> Locator:
    """Train on disturbed patches around the (n, p, 2) landmarks that are `known`."""
    rng = np.random.default_rng(0)
    count, zoom = mesh.template.count, views[0].zoom
    steering = _steering(mesh.landmarks, views, landmarks)
    upright = _frames(steering, landmarks)
    views = [levelled(seen[0], cut_patches(*seen)) for seen in zip(views, landmarks, upright)]
    outward = _outward(mesh) * np.exp(-1j * np.angle(steering @ mesh.landmarks @ [1, 1j]))
    trainer = Trainer(count, (FEATURES, *(96, 48), 5), rng)
    noise = rng.standard_normal(NOISE_TABLE, f32)
    batch = max(2, round(BATCH / count))
    steps = min(max(round(90 * len(views) ** 0.65), 500), 6000)
    clutter = 0.3 * min(1, 60 / len(views))
    order = rng.permuted(np.resize(np.arange(len(views)), steps * batch)).reshape(steps, batch)
    for step, chosen in enumerate(order):
        if step % DRAWN_AT_ONCE == 0:
            report(step / steps)
            drawn = draw_disturbances(
                (DRAWN_AT_ONCE, count, batch), spread, clutter, outward[:, None], rng
            )
        warps, offsets, ridges, tones = (part[step % DRAWN_AT_ONCE] for part in drawn)
        patches = np.empty((count, batch, OFFSETS.shape[1]), f32)
        for k, image in enumerate(chosen):
            frames = upright[image] @ warps[:, k]
            centres = landmarks[image] - (frames @ offsets[:, k, :, None])[..., 0] / zoom
            patches[:, k] = cut_patches(views[image], centres, frames)
        flat = patches.reshape(count * batch, -1)
        disturb(flat, ridges.reshape(len(flat), -1), tones.reshape(len(flat), -1), noise)
        inputs = features(flat).reshape(count, batch, -1)
        first, second, outputs = trainer.network.activations(inputs)
        slope = loss_slope(outputs, offsets) * known[chosen].T[..., None]
        trainer.step(trainer.network.gradient(inputs, first, second, slope), (step + 0.5) / steps)
    return Locator(trainer.network, steering, zoom)


def loss_slope(outputs: Floats, offsets: Floats) -> Floats:
    """The gradient of the negative log-likelihood of the true `offsets`, under Student's law.

    The outputs are its centre (2), and its root precision's log-diagonal (2) and corner (1).
    """
    first, second = outputs[..., 0] - offsets[..., 0], outputs[..., 1] - offsets[..., 1]
    diagonal = _diagonal(outputs)
    a, b, c = diagonal[..., 0], diagonal[..., 1], outputs[..., 4]
    u, v = a * first + c * second, b * second
    weight = (TAILS + 2) / (TAILS + u * u + v * v)
    u, v = u * weight, v * weight
    return np.stack([u * a, u * c + v * b, u * a * first - 1, v * b * second - 1, u * second], -1)


def _diagonal(outputs: Floats) -> Floats:
    return np.exp(np.minimum(outputs[..., 2:4], 2))


def _steering(mean: Floats, views: Sequence[View], landmarks: Floats) -> Array:
    """Turn each patch with the landmarks near it, and so that its mean gradient points down.

    All patches on an outline then look alike, whichever way the outline runs.
    """
    points = mean @ [1, 1j]
    distances = np.abs(points[:, None] - points)
    reach = np.maximum(NEIGHBOURHOOD, np.sort(distances, axis=1)[:, 2:3])
    weights = np.exp(-0.5 * (distances / reach) ** 2)
    weights[weights < 1e-6] = 0  # Denormal numbers are slow.
    steering = weights * np.conj(points - (weights @ points / weights.sum(axis=1))[:, None])
    steering /= (steering @ points)[:, None]
    seen = zip(views, landmarks, _frames(steering, landmarks))
    patches = np.sum([cut_patches(*each) for each in seen], axis=0)
    slopes = patches @ ([1, 1j] @ OFFSETS * np.exp(-np.square(OFFSETS).sum(axis=0) / 18))
    return steering * np.exp(1j * np.angle(slopes))[:, None]


def _frames(steering: Array, landmarks: Floats) -> Floats:
    directions = (landmarks[..., 0] + 1j * landmarks[..., 1]) @ steering.T
    return as_matrices(directions / (np.abs(directions) + 1e-12))


def _outward(mesh: Mesh) -> Array:
    """The complex normal toward the background at each landmark that has it on one side, or 0."""
    points, size = mesh.landmarks @ [1, 1j], 400
    before, after = mesh.neighbours
    normals = 1j * np.sign(points[after] - points[before])
    background = rasterise(mesh.template, size * (mesh.landmarks + 1.1), (3 * size,) * 2) == 0
    sides = size * (points + 1.1 + 1.1j) + np.array([[2.5], [-2.5]]) * normals
    ahead, behind = background[sides.real.round().astype(int), sides.imag.round().astype(int)]
    return normals * (ahead.astype(int) - behind)
