"""From the patch around each point of a surface, where it belongs and how surely."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.mesh import Mesh
from ...geometry.surfaces import facets
from ...types import Array, Floats
from ..augmentation import NOISE_TABLE
from ..channels import View
from ..filters import f32
from ..locator import TAILS
from ..network import Network, Trainer
from .patches import OFFSETS, cut_patches

NEIGHBOURHOOD = 0.08
"""The reach, in units of the object's diameter, of the landmarks that turn a patch."""
SPREAD = 0.9
"""How many voxels from its landmark a training patch usually lies."""
VOLUMES_PER_STEP, DRAWS = 4, 2**15


class SurfaceLocator(NamedTuple):
    """A network that sees the object at `zoom` voxels across.

    `steering` is the (2, p, p) matrices that take the landmarks to two tangents at each.
    """

    network: Network
    steering: Floats
    zoom: float

    def locate(self, view: View, landmarks: Floats) -> tuple[Floats, Floats]:
        """Better (p, 3) positions, and their (p, 3, 3) precisions."""
        frames = _frames(self.steering, landmarks)
        outputs = self.network(cut_patches(view, landmarks, frames)[:, None])[:, 0]
        roots = frames * _sharpness(outputs)[:, None] * self.zoom
        offsets = (frames @ outputs[:, :3, None])[..., 0] / self.zoom
        return landmarks + offsets, roots @ roots.swapaxes(1, 2)


def steering_of(mesh: Mesh) -> Floats:
    """Least-squares tangents, from the nearby landmarks on the same side of the surface."""
    triangles, points = facets(mesh.template), mesh.landmarks
    # Where an inner border meets the outer one, the outer one decides.
    weighted = triangles.normals(points) * np.where(triangles.sides[:, 1:], 0.05, 1)
    normals = _unit(triangles.gathered(weighted, len(points)))
    offsets = points - points[:, None]
    weights = np.exp(-0.5 * np.square(offsets / NEIGHBOURHOOD).sum(axis=2))
    weights = weights * (normals @ normals.T).clip(0.02, 1) ** 2 + 1e-9
    normals = _unit(weights @ normals)
    first = _unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)]))
    along = offsets @ np.stack([first, np.cross(normals, first)], axis=2)
    design = np.concatenate([along, np.ones((*weights.shape, 1))], axis=2)
    weighted = (design * weights[..., None]).swapaxes(1, 2)
    return np.linalg.solve(weighted @ design, weighted)[:, :2].swapaxes(0, 1).astype(f32, order="C")


def learn_surface_locator(
    steering: Floats,
    views: Sequence[View],
    landmarks: Floats,
    known: Array,
    steps: int,
    report: Callable[[float], object],
) -> SurfaceLocator:
    """Train on disturbed patches around the (n, p, 3) landmarks that are `known`."""
    rng = np.random.default_rng(0)
    count, zoom, size = landmarks.shape[1], views[0].zoom, OFFSETS.shape[1]
    upright = np.array([_frames(steering, own) for own in landmarks])
    trainer = Trainer(count, (size, *(96, 48), 6), rng)
    warps, offsets, tones = _disturbances(rng)
    noise = rng.standard_normal(NOISE_TABLE + count * size, f32) * f32(0.15)
    shading = np.vstack([np.ones(size, f32), OFFSETS])
    patches = np.empty((count, size), f32)
    for step in range(steps):
        if step % 50 == 0:
            report(step / steps)
        drawn = slice(start := rng.integers(DRAWS - count), start + count)
        chosen = rng.integers(len(views), size=VOLUMES_PER_STEP)
        volume = np.resize(chosen, count)
        frames = upright[volume, range(count)] @ warps[drawn]
        centres = (
            landmarks[volume, range(count)] - (frames @ offsets[drawn, :, None])[..., 0] / zoom
        )
        for k, index in enumerate(chosen):
            own = slice(k, None, VOLUMES_PER_STEP)
            patches[own] = cut_patches(views[index], centres[own].copy(), frames[own].copy())
        grain = noise[rng.integers(NOISE_TABLE) :][: patches.size].reshape(patches.shape)
        inputs = (patches * tones[drawn, :1] + tones[drawn, 1:] @ shading + grain)[:, None]
        first, second, outputs = trainer.network.activations(inputs)
        slope = loss_slope(outputs, offsets[drawn, None]) * known[volume, range(count), None, None]
        trainer.step(trainer.network.gradient(inputs, first, second, slope), (step + 0.5) / steps)
    return SurfaceLocator(trainer.network, steering, zoom)


def loss_slope(outputs: Floats, offsets: Floats) -> Floats:
    """The gradient of the negative log-likelihood of `offsets`, under Student's law on each axis.

    The outputs are its centres (3) and the logarithms of its root precisions (3).
    """
    sharpness = _sharpness(outputs)
    errors = sharpness * (outputs[..., :3] - offsets)
    pulls = errors * (TAILS + 1) / (TAILS + errors * errors)
    return np.concatenate([pulls * sharpness, pulls * errors - 1], axis=-1)


def _sharpness(outputs: Floats) -> Floats:
    return np.exp(np.minimum(outputs[..., 3:], 2))


def _disturbances(rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """Warps (3, 3); landmarks' offsets from the patches' centres (3); gain, shift and tilt (5)."""
    jitter = rng.standard_normal((DRAWS, 3, 3), f32)
    turns = (jitter - jitter.swapaxes(1, 2)) * 0.12
    sizes = np.exp(0.1 * rng.standard_normal((DRAWS, 1, 1), f32))
    warps = sizes * (np.eye(3, dtype=f32) + turns + 0.08 * rng.standard_normal((DRAWS, 3, 3), f32))
    offsets = SPREAD * rng.standard_normal((DRAWS, 3), f32)
    offsets *= np.exp(0.5 * rng.standard_normal((DRAWS, 1), f32))
    tones = rng.standard_normal((DRAWS, 5), f32) * np.array([0.15, 0.15, 0.01, 0.01, 0.01], f32)
    tones[:, 0] += 1
    return warps, offsets, tones


def _frames(steering: Floats, landmarks: Floats) -> Floats:
    first, second = steering @ landmarks.astype(f32)
    normals, first = _unit(np.cross(first, second)), _unit(first)
    return np.stack([normals, first, np.cross(normals, first)], axis=2)


def _unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)
