"""Principal component analysis, for few samples of many values."""

from __future__ import annotations

import numpy as np

from ..types import Floats


def principal_axes(centred: Floats, most: int | None = None) -> tuple[Floats, Floats]:
    """Orthonormal (k, m) axes of (n, m) centred samples and their variances, largest first."""
    count, length = centred.shape
    gram = centred @ centred.T if count <= length else centred.T @ centred
    squares, vectors = np.linalg.eigh(gram.astype(np.float64))
    significant = squares > np.finfo(centred.dtype).eps * count * max(squares[-1], 1e-20)
    keep = np.flatnonzero(significant)[::-1][: count - 1][:most]
    axes = vectors[:, keep].T.astype(centred.dtype)
    if count <= length:
        axes = axes @ centred
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    return np.ascontiguousarray(axes), squares[keep] / max(count - 1, 1)


def discounts(axes: Floats, variances: Floats) -> Floats:
    """Modes M such that |r|² - |M r|² is r's squared Mahalanobis distance.

    The covariance is the identity plus `variances` along the `axes`, as in probabilistic PCA.
    This is the distance that remains once the best parameters along the axes are chosen.
    """
    return (axes * np.sqrt(variances / (1 + variances))[:, None]).astype(axes.dtype)
