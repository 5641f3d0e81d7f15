"""Three linear models of (c * n) textures: whole, triangle by triangle, and on wavelets.

Textures are long, so they are kept as float32 and analysed a block of columns at a time. Each
learner gives a model with its samples' scores, and keeps at most `MOST_VALUES` numbers as axes.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from ..types import Floats, Indices, Progress
from .filters import f32
from .pca import Components, principal_components

MOST_VALUES = 150_000_000
BLOCK = 4096
NOISE = 1e-10
"""A variance, per value of a standardised texture, that is float32's rounding and no more."""
MOST_PER_PATCH, MOST_SCORES = 200, 25_000_000
WAVELET, LEVELS = "sym4", 4


@dataclass(frozen=True, eq=False)
class Pixels(Components):
    """The principal components of whole textures."""

    def size(self, count: int) -> int:
        """How many numbers a model with the first `count` components needs."""
        return self.mean.size + self.axes[:count].size

    def project(self, vectors: Floats, bound: float = np.inf) -> Floats:
        limit = bound * self.deviations
        return np.clip(self.scores_of((vectors - self.mean).astype(f32)), -limit, limit)

    def synthesise(self, parameters: Floats) -> Floats:
        return self.mean + self.offsets_of(np.asarray(parameters, f32))

    def scores_of(self, offsets: Floats) -> Floats:
        return offsets @ self.axes.T

    def offsets_of(self, scores: Floats) -> Floats:
        return scores @ self.axes[: scores.shape[-1]]


@dataclass(frozen=True, eq=False)
class Patches(Pixels):
    """Each triangle has components of its own. All are numbered together, by their variance.

    Row j of `axes` holds the j-th component of every triangle, each in that triangle's samples,
    which lie between two of the `bounds`. `places` has each component's triangle and j.
    """

    bounds: Indices
    places: Indices

    def size(self, count: int) -> int:
        lengths = np.diff(self.bounds) * (self.mean.size // self.bounds[-1])
        return self.mean.size + int(lengths[self.places[:count, 0]].sum())

    def truncated(self, *, variance: float = 1.0, count: int | None = None) -> Self:
        variances = super().truncated(variance=variance, count=count).variances
        return replace(self, variances=variances, places=self.places[: len(variances)])

    def scores_of(self, offsets: Floats) -> Floats:
        scores = np.empty((*offsets.shape[:-1], len(self.places)), f32)
        planes = offsets.reshape(*offsets.shape[:-1], -1, self.bounds[-1])
        for own, axes, samples in self._patches(np.arange(len(self.places))):
            scores[..., own] = np.tensordot(planes[..., samples], axes, ([-2, -1], [1, 2]))
        return scores

    def offsets_of(self, scores: Floats) -> Floats:
        offsets = np.zeros((*scores.shape[:-1], self.mean.size), f32)
        planes = offsets.reshape(*scores.shape[:-1], -1, self.bounds[-1])
        for own, axes, samples in self._patches(np.flatnonzero(np.atleast_2d(scores).any(axis=0))):
            planes[..., samples] = np.tensordot(scores[..., own], axes, 1)
        return offsets

    def _patches(self, components: Indices) -> Iterator[tuple[Indices, Floats, slice]]:
        """For each triangle: which of the components are its own, their axes, and its samples."""
        triangles, rows = self.places[components].T
        axes = self.axes.reshape(len(self.axes), self.mean.size // self.bounds[-1], self.bounds[-1])
        for triangle in np.unique(triangles):
            is_own, samples = triangles == triangle, slice(*self.bounds[triangle : triangle + 2])
            yield components[is_own], axes[rows[is_own], :, samples], samples


@dataclass(frozen=True, eq=False)
class WaveletGrid:
    """An orthonormal wavelet transform of textures whose samples lie at (n, 2) `cells`."""

    cells: Indices
    channels: int

    def forward(self, texture: Floats) -> Floats:
        planes = np.zeros((self.channels, *self._shape), f32)
        planes[:, *self.cells.T] = texture.reshape(self.channels, -1)
        return self._transformed(planes)[0].ravel()

    def inverse(self, coefficients: Floats) -> Floats:
        import pywt

        array = coefficients.reshape(self.channels, *self._shape)
        bands = pywt.array_to_coeffs(array, self._layout, "wavedec2")
        return pywt.waverec2(bands, WAVELET, "periodization")[:, *self.cells.T].ravel()

    @property
    def length(self) -> int:
        return self.channels * int(np.prod(self._shape))

    @cached_property
    def _shape(self) -> Indices:
        """Every level halves it exactly, or the transform would not be orthonormal."""
        return (self.cells.max(axis=0) // 2**LEVELS + 1) * 2**LEVELS

    @cached_property
    def _layout(self) -> Any:
        return self._transformed(np.zeros((self.channels, *self._shape), f32))[1]

    def _transformed(self, planes: Floats) -> tuple[Floats, Any]:
        import pywt

        levels = min(LEVELS, pywt.dwtn_max_level(planes.shape[1:], WAVELET))
        bands = pywt.wavedec2(planes, WAVELET, "periodization", levels)
        return pywt.coeffs_to_array(bands, axes=(1, 2))


@dataclass(frozen=True, eq=False)
class Wavelets(Pixels):
    """`axes` are those of the `kept` wavelet coefficients of a texture's offset from the mean."""

    grid: WaveletGrid
    kept: Indices

    def size(self, count: int) -> int:
        return super().size(count) + self.kept.size

    def scores_of(self, offsets: Floats) -> Floats:
        return np.apply_along_axis(
            lambda own: self.axes @ self.grid.forward(own)[self.kept], -1, offsets
        )

    def offsets_of(self, scores: Floats) -> Floats:
        def offset(values: Floats) -> Floats:
            coefficients = np.zeros(self.grid.length, f32)
            coefficients[self.kept] = values
            return self.grid.inverse(coefficients)

        return np.apply_along_axis(offset, -1, super().offsets_of(scores))


TextureModel = Components | Pixels | Patches | Wavelets


def learn_pixels(textures: Floats, progress: Progress | None = None) -> tuple[Pixels, Floats]:
    count, length = textures.shape
    mean, starts = textures.mean(axis=0, dtype=float), range(0, length, BLOCK)

    def blocks(done: int) -> Iterator[tuple[slice, Floats]]:
        for step, start in enumerate(starts, done):
            if progress:
                progress(step, 2 * len(starts))
            columns = slice(start, start + BLOCK)
            yield columns, textures[:, columns] - mean[columns]

    gram = np.zeros((count, count))
    for _, block in blocks(0):
        gram += block @ block.T
    squares, vectors = np.linalg.eigh(gram)
    keep = np.flatnonzero(squares > NOISE * length)[::-1][: MOST_VALUES // length]
    roots, vectors = np.sqrt(squares[keep]), vectors[:, keep]
    axes, mixing = np.empty((len(keep), length), f32), (vectors / roots).T
    for columns, block in blocks(len(starts)):
        axes[:, columns] = mixing @ block
    freedom = max(count - 1, 1)
    model = Pixels(mean.astype(f32), axes, roots**2 / freedom, float(np.trace(gram)) / freedom)
    return model, vectors * roots


def learn_patches(
    textures: Floats, owner: Indices, progress: Progress | None = None
) -> tuple[Patches, Floats]:
    """`owner` has each sample's triangle, in rising order."""
    count, length = textures.shape
    bounds = np.append(np.unique(owner, return_index=True)[1], len(owner))
    planes = textures.reshape(count, -1, len(owner))
    room = min(MOST_VALUES // length, MOST_SCORES // (count * len(bounds)))
    most = min(count - 1, MOST_PER_PATCH, room)
    axes = np.zeros((most, *planes.shape[1:]), f32)
    places, variances, scores, total = [], [], [], 0.0
    for triangle, (start, end) in enumerate(pairwise(bounds)):
        if progress:
            progress(triangle, len(bounds) - 1)
        patch = planes[..., start:end]
        values = patch.reshape(count, -1).astype(float)
        own = principal_components(values, most)
        own = own.truncated(count=int((own.variances > NOISE * values.shape[1]).sum()))
        axes[: len(own.axes), :, start:end] = own.axes.reshape(-1, *patch.shape[1:])
        places += [(triangle, row) for row in range(len(own.axes))]
        variances += own.variances.tolist()
        scores.append(own.project(values).astype(f32))
        total += own.total
    order = np.argsort(variances, kind="stable")[::-1]
    model = Patches(
        textures.mean(axis=0, dtype=float).astype(f32),
        axes.reshape(most, length),
        np.array(variances)[order],
        total,
        bounds,
        np.array(places, np.intp).reshape(-1, 2)[order],
    )
    return model, np.hstack(scores)[:, order]


def learn_wavelets(
    textures: Floats, cells: Indices, share: float, progress: Progress | None = None
) -> tuple[Wavelets, Floats]:
    """Keep the coefficients that vary most: a `share` of the textures' length, or at 1 all."""
    count, length = textures.shape
    mean = textures.mean(axis=0, dtype=float).astype(f32)
    grid = WaveletGrid(cells, length // len(cells))

    def transformed(done: int) -> Iterator[Floats]:
        for step, texture in enumerate(textures, done):
            if progress:
                progress(step, 2 * count)
            yield grid.forward(texture - mean)

    squares = np.zeros(grid.length)
    for coefficients in transformed(0):
        squares += np.square(coefficients)
    most = max(round(share * length) if share < 1 else np.count_nonzero(squares), 1)
    kept = np.sort(np.argsort(-squares, kind="stable")[:most])
    values = np.empty((count, len(kept)), f32)
    for row, coefficients in zip(values, transformed(count)):
        row[:] = coefficients[kept]
    inner, scores = learn_pixels(values, progress and (lambda *_: progress(1, 1)))
    total = float(squares.sum()) / max(count - 1, 1)
    return Wavelets(mean, inner.axes, inner.variances, total, grid, kept), scores
