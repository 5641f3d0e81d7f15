"""How the landmarks of a set usually vary. Points are complex: row + i column."""

from __future__ import annotations

import numpy as np

from ...geometry.procrustes import procrustes_mean
from ...types import Array, Floats, Indices

FOLDS = 5
FLOOR = 0.003
"""The least deviation of a coordinate, in diameters."""
TRUSTED = 0.8
"""The share of a set that a robust estimate rests on."""
REACHES = (0.04, 0.12, 0.4)
"""The distances, in diameters, over which landmarks are expected to vary together."""
ROUGHNESS = 0.2
"""The share of its variance that each landmark is expected to have by itself."""
SHRINK = 0.15
"""The least weight of that expectation, beside what the samples show."""


def as_complex(points: Floats) -> Array:
    return points[..., 0] + 1j * points[..., 1]


def as_points(values: Array) -> Floats:
    return np.stack([values.real, values.imag], axis=-1)


def flat(values: Array) -> Floats:
    """(..., p) complex points as (..., 2p) coordinates."""
    return np.ascontiguousarray(values, complex).view(float)


def poses(shapes: Array, mean: Array) -> Array:
    """The complex factor that turns and resizes `mean` to each (..., p) shape.

    It matches sizes, since a least-squares fit shrinks to nothing on a tangled shape.
    """
    sizes = np.maximum(shapes.std(axis=-1), 1e-9) / mean.std()
    return sizes * np.exp(1j * np.angle(shapes @ mean.conj()))


def aligned(shapes: Array, mean: Array) -> Array:
    return (shapes - shapes.mean(axis=-1, keepdims=True)) / poses(shapes, mean)[..., None]


def robust_mean(shapes: Array) -> Array:
    """The mean of the most typical shapes: centred, and 1 across."""
    kept = np.ones(len(shapes), bool)
    for _ in range(3):
        mean = as_complex(procrustes_mean(as_points(shapes[kept])))
        kept = lowest(np.abs(aligned(shapes, mean) - mean).mean(axis=1))
    return mean / np.abs(mean[:, None] - mean).max()


def lowest(values: Floats, share: float = TRUSTED) -> Array:
    return values <= np.quantile(values, share)


def folds_of(groups: Indices, count: int) -> Indices:
    """Each row's fold. A group's rows stay together."""
    return np.unique(groups, return_inverse=True)[1] % count


class Spread:
    """A normal law of (p,) displacements, which few examples or wrong ones don't upset.

    `loose` is a covariance that is added, for changes that mean nothing.
    """

    def __init__(self, samples: Array, mean: Array, loose: Floats, shrink: float = SHRINK) -> None:
        self.centre = samples.mean(axis=0)
        offsets = samples - self.centre
        self.typical = max(float(np.median(np.abs(offsets))), FLOOR)
        count, points = offsets.shape
        scatter = flat(offsets).T @ flat(offsets) / max(count - 1, 1)
        own = scatter.reshape(points, 2, points, 2)[np.arange(points), :, np.arange(points)]
        typical = np.trace(own.mean(axis=0)) / 2 * np.eye(2)
        values, axes = np.linalg.eigh(own + (0.05 + 5 / count) * typical)
        roots = axes * np.sqrt(values.clip(0))[:, None] @ axes.swapaxes(1, 2)
        distances = np.abs(mean[:, None] - mean)
        nearness = np.mean([np.exp(-0.5 * (distances / reach) ** 2) for reach in REACHES], axis=0)
        nearness = (1 - ROUGHNESS) * nearness + ROUGHNESS * np.eye(points)
        roots = roots.reshape(-1, 2)
        smooth = roots @ roots.T * np.kron(nearness, np.ones((2, 2)))
        share = max(shrink, 20 / (20 + count))
        covariance = (1 - share) * scatter + share * smooth + FLOOR**2 * np.eye(2 * points)
        self.precision: Floats = np.linalg.inv(covariance + loose)

    def energy(self, values: Array) -> Floats:
        """The squared Mahalanobis distance of (..., p) displacements."""
        offsets = flat(values - self.centre)
        return ((offsets @ self.precision) * offsets).sum(axis=-1)

    def completed(self, values: Array, known: Array) -> Array:
        """(p,) displacements, with the likeliest ones where they are not known."""
        if known.all():
            return values
        offsets, have = flat(values - self.centre).copy(), np.repeat(known, 2)
        pull = self.precision[~have][:, have] @ offsets[have]
        offsets[~have] = -np.linalg.solve(self.precision[~have][:, ~have], pull)
        return offsets.view(complex) + self.centre


def held_out(samples: Array, folds: Indices, mean: Array, loose: Floats) -> list[Spread]:
    """For each fold, the spread of the other folds' samples, less the least likely of all."""
    # A fault that many share would pass for usual. So the first round expects only smooth changes,
    # and measures each landmark's departure from its neighbours by the median one.
    kept = lowest(np.abs(samples).mean(axis=1))
    smooth = Spread(samples[kept], mean, loose, shrink=1)
    pulls = np.abs((flat(samples - smooth.centre) @ smooth.precision).view(complex))
    kept &= lowest((pulls / (np.median(pulls, axis=0) + 1e-9)).max(axis=1))
    for _ in range(2):
        spreads, energies = [], np.empty(len(samples))
        for fold in range(folds.max() + 1):
            others = kept & (folds != fold)
            spreads.append(Spread(samples[others if others.any() else folds != fold], mean, loose))
            energies[folds == fold] = spreads[-1].energy(samples[folds == fold])
        kept = lowest(energies, 0.88)
    return spreads
