"""Two-block partial least squares (Rohlf and Corti 2000), and regression on size."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ...models.pca import principal_components
from ...types import Floats
from .permutations import Permutations


@dataclass(frozen=True, eq=False)
class Covariation:
    """Pairs of axes along which two blocks covary most.

    Attributes
    ----------
    axes, scores
        For each block, (k, m) and (n, k).
    rv
        Escoufier's coefficient: as observed, then for each permutation.
    """

    covariances: Floats
    axes: tuple[Floats, Floats]
    scores: tuple[Floats, Floats]
    rv: Floats

    @property
    def correlations(self) -> Floats:
        first, second = (block / np.linalg.norm(block, axis=0) for block in self.scores)
        return np.asarray((first * second).sum(axis=0))


def partial_least_squares(first: Floats, second: Floats, permutations: Permutations) -> Covariation:
    """Relate two blocks of variables on the same n independent units."""
    count = len(first)
    if count < 3:
        raise InputError(f"Partial least squares needs at least 3 subjects, not {count}.")
    a, b = principal_components(first), principal_components(second)
    if not (len(a.axes) and len(b.axes)):
        raise InputError("One of the two blocks does not vary.")
    x, y = a.project(first), b.project(second)
    left, covariances, right = np.linalg.svd(x.T @ y / (count - 1), full_matrices=False)
    squares = [
        np.square(x.T @ y[orders] / (count - 1)).sum(axis=(1, 2))
        for orders in permutations.orders(np.zeros(count, np.intp), y.size)
    ]
    rv = np.concatenate(squares) / np.linalg.norm(a.variances) / np.linalg.norm(b.variances)
    return Covariation(covariances, (left.T @ a.axes, right @ b.axes), (x @ left, y @ right.T), rv)


def slopes(values: Floats, predictor: Floats) -> Floats:
    """The change in each of (n, m) values for a unit of the predictor, by least squares."""
    offsets = predictor - predictor.mean()
    return np.asarray(offsets @ values / (offsets @ offsets))
