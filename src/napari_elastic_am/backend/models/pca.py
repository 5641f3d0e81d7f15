"""Principal component analysis, for few samples of many values."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..types import Floats


@dataclass(frozen=True, eq=False)
class Components:
    """A linear model of vectors: `mean + parameters @ axes`.

    Attributes
    ----------
    mean
        (m,)
    axes
        (k, m), orthonormal.
    variances
        (k,), along the axes and largest first.
    total
        The samples' whole variance, with that of any axes that were dropped.
    """

    mean: Floats
    axes: Floats
    variances: Floats
    total: float

    @property
    def deviations(self) -> Floats:
        return np.sqrt(self.variances)

    def truncated(self, *, variance: float = 1.0, count: int | None = None) -> Components:
        """The fewest axes that hold a share of the `variance`, and no more than `count`."""
        if not 0 < variance <= 1 or (count is not None and count < 0):
            raise InputError("Keep a share of variance within 0 to 1, or a count of 0 or more.")
        enough = np.count_nonzero(self.variances.cumsum() < variance * self.total) + 1
        keep = slice(enough if count is None else min(enough, count))
        return replace(self, axes=self.axes[keep], variances=self.variances[keep])

    def project(self, vectors: Floats, bound: float = np.inf) -> Floats:
        """The (..., k) parameters of (..., m) vectors, within `bound` standard deviations."""
        limit = bound * self.deviations
        return np.clip((vectors - self.mean) @ self.axes.T, -limit, limit)

    def synthesise(self, parameters: Floats) -> Floats:
        """The vectors with these parameters. Those left off at the end are zero."""
        return self.mean + parameters @ self.axes[: np.shape(parameters)[-1]]

    def reconstruct(self, vectors: Floats, bound: float = np.inf) -> Floats:
        """The nearest vectors that the model can make."""
        return self.synthesise(self.project(vectors, bound))

    def discounts(self, noise: float = 1.0) -> Floats:
        """Modes M such that |r|² - |M r|² is `noise` times r's squared Mahalanobis distance.

        The covariance is that of probabilistic PCA: the variances along the axes, plus `noise` in
        every direction. It is the distance that remains once the best parameters are chosen.
        """
        shares = self.variances / (noise + self.variances)
        return self.axes * np.sqrt(shares, dtype=self.axes.dtype)[:, None]


def principal_components(samples: Floats, most: int | None = None) -> Components:
    """Analyse (n, m) samples, with the covariance over n - 1."""
    count, length = samples.shape
    mean = samples.mean(axis=0)
    centred = samples - mean
    gram = centred @ centred.T if count <= length else centred.T @ centred
    squares, vectors = np.linalg.eigh(gram.astype(np.float64))
    epsilon = np.finfo(samples.dtype).eps
    rounding = count * epsilon * (squares.max(initial=0) + 100 * epsilon * float(mean @ mean))
    keep = np.flatnonzero(squares > rounding)[::-1][: count - 1][:most]
    axes = vectors[:, keep].T.astype(samples.dtype)
    if count <= length:
        axes = axes @ centred
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    freedom = max(count - 1, 1)
    total = float(squares.sum() / freedom)
    return Components(mean, np.ascontiguousarray(axes), squares[keep] / freedom, total)
