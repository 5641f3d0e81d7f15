"""Random changes to training patches, so that a few images teach what many would.

Offsets and directions in a patch are complex numbers: row + i column.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.procrustes import as_matrices
from ..jit import kernel
from ..types import Array, Floats
from .filters import f32
from .patches import BLURS, OFFSETS

NOISE_TABLE = 50_000


class Disturbances(NamedTuple):
    """For each patch: its warp (2, 2), its landmark's offset from its centre (2), and the
    numbers that `disturb` takes for a ridge (6) and for the grey scale (7)."""

    warps: Floats
    offsets: Floats
    ridges: Floats
    tones: Floats


def draw_disturbances(
    shape: tuple[int, ...], spread: float, clutter: float, outward: Array, rng: np.random.Generator
) -> Disturbances:
    """Draw for an array of patches.

    Where `outward` isn't zero, it points out of the structure. A share `clutter` of those patches
    get a false neighbour there, such as a vessel, and some of these are centred on its far edge.
    """

    def normal(deviation: float | list[float], *extra: int) -> Floats:
        return rng.standard_normal((*shape, *extra), f32) * np.array(deviation, f32)

    def uniform(low: float, high: float) -> Floats:
        return low + (high - low) * rng.random(shape, f32)

    warps = as_matrices(np.exp(normal(0.15) + 1j * normal(0.2))) + normal(0.1, 2, 2)
    offsets = (normal(spread) + 1j * normal(spread)) * np.exp(normal(0.7))

    facing = outward * np.exp(1j * normal(0.25)) * (uniform(0, 1) < clutter)
    width = uniform(0.8, 2.2)
    gap = 1.1 * width + 2 * rng.standard_exponential(shape, f32)
    offsets -= (uniform(0, 1) < 0.4) * facing * (gap + 1.2 * width)
    distance = (facing.conj() * offsets).real + gap
    ridges = [facing.real, facing.imag, distance, width, uniform(-1, 2), np.abs(facing)]

    tones = normal([0.15, 0.15, 0.1, 0.008, 0.008, 0.1, 0], 7)
    tones[..., 0] += 1
    tones[..., 6] = uniform(0, NOISE_TABLE - len(BLURS) - 1)
    pairs = np.stack([offsets.real, offsets.imag], axis=-1, dtype=f32)
    return Disturbances(warps, pairs, np.stack(ridges, axis=-1, dtype=f32), tones)


def disturb(patches: Floats, ridges: Floats, tones: Floats, noise: Floats) -> None:
    """Paint the ridges on (n, m) patches, and change their grey scale as another scanner might."""
    _disturb(patches, ridges, tones, noise, OFFSETS, BLURS)


@kernel
def _disturb(
    patches: Floats, ridges: Floats, tones: Floats, noise: Floats, offsets: Floats, blurs: Floats
) -> None:
    for n in range(len(patches)):
        down, across, distance = ridges[n, 0], ridges[n, 1], ridges[n, 2]
        width, level, opacity = ridges[n, 3], ridges[n, 4], ridges[n, 5]
        for k in range(patches.shape[1] if opacity else 0):
            away = down * offsets[0, k] + across * offsets[1, k] - distance
            spread = width * width + blurs[k] * blurs[k]
            bell = max(f32(1) - away * away / (f32(6) * spread), f32(0))
            patches[n, k] += bell * bell * bell * width / np.sqrt(spread) * (level - patches[n, k])
        gain, shift, bend = tones[n, 0], tones[n, 1], tones[n, 2]
        down, across, loudness = tones[n, 3], tones[n, 4], tones[n, 5]
        grain = noise[int(tones[n, 6]) :]
        for k in range(patches.shape[1]):
            value = gain * patches[n, k] + shift
            value += bend * min(value * value, f32(3)) + loudness * grain[k]
            patches[n, k] = value + down * offsets[0, k] + across * offsets[1, k]
