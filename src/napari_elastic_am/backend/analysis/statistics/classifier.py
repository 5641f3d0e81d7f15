"""Linear discriminant analysis on leading principal components, with equal priors."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from ...errors import InputError
from ...models.pca import Components, principal_components
from ...types import Array, Floats, Indices, Progress
from .comparisons import whitening
from .design import codes, means

MOST_LEFT_OUT = 200
"""Up to this many subjects are left out one at a time. More are dealt into `FOLDS`."""
FOLDS = 10
MOST_COMPONENTS = 60


@dataclass(frozen=True, eq=False)
class Discriminant:
    """Canonical variates: axes with unit variance within groups, the best separating first.

    Attributes
    ----------
    weights
        (k, k): from component scores to variates. The first groups - 1 separate the groups.
    eigenvalues
        Those of W⁻¹B, for the separating variates.
    centres
        (groups, k): the groups' means on the variates.
    """

    components: Components
    weights: Floats
    eigenvalues: Floats
    centres: Floats

    def variates(self, values: Floats) -> Floats:
        return self.components.project(values) @ self.weights

    def squared_distances(self, values: Floats) -> Floats:
        """(n, groups) squared Mahalanobis distances."""
        variates = self.variates(values)
        return np.column_stack([np.square(variates - at).sum(axis=1) for at in self.centres])


def posteriors(squared_distances: Floats) -> Floats:
    return np.asarray(special.softmax(-squared_distances / 2, axis=1))


def leading_components(values: Floats, count: int | None, spare: int) -> Components:
    """`count` components. By default, a quarter of `spare`: the subjects less the groups."""
    components = principal_components(values)
    if not len(components.axes):
        raise InputError("The specimens all have the same shape.")
    if count is None:
        return components.truncated(variance=0.999, count=min(max(spare // 4, 1), MOST_COMPONENTS))
    if not 1 <= count <= len(components.axes):
        raise InputError(
            f"These {len(values)} specimens vary along 1 to {len(components.axes)} components, "
            f"and on {count} their covariance is singular."
        )
    return components.truncated(count=count)


def discriminant(
    values: Floats, groups: Indices, subjects: Indices, count: int | None = None
) -> Discriminant:
    """Learn from (n, m) values, whose `groups` are numbers from 0."""
    sizes = np.bincount(groups)
    components = leading_components(values, count, len(np.unique(subjects)) - len(sizes))
    scores, df = components.project(values), len(values) - len(sizes)
    centres = means(scores, groups)
    white = whitening(scores - centres[groups], max(df, 1))
    spread = centres @ white
    squares, axes = np.linalg.eigh((spread.T * sizes) @ spread / df)
    weights = white @ axes[:, ::-1]
    weights *= np.where(centres[0] @ weights > 0, -1, 1)  # The first group lies to the left.
    eigenvalues = np.maximum(squares[::-1][: len(sizes) - 1], 0)
    return Discriminant(components, weights, eigenvalues, centres @ weights)


def deal(groups: Indices, subjects: Indices, seed: int) -> Indices:
    """Each row's fold. A subject stays together, and each group is spread over the folds."""
    subjects = codes(subjects)
    firsts = np.unique(subjects, return_index=True)[1]
    if len(firsts) <= MOST_LEFT_OUT:
        return subjects
    order = np.lexsort([np.random.default_rng(seed).random(len(firsts)), groups[firsts]])
    return np.asarray(np.argsort(order)[subjects] % FOLDS)


def fold_models(
    values: Floats, groups: Indices, subjects: Indices, folds: Indices, count: int | None
) -> Iterator[tuple[Array, Discriminant]]:
    """Each fold's held-out rows, and a model whose PCA and LDA never saw them."""
    for fold in range(folds.max() + 1):
        kept = folds != fold
        if len(np.unique(groups[kept])) <= groups.max():
            raise InputError("A group has too few subjects of its own to be cross-validated.")
        yield ~kept, discriminant(values[kept], groups[kept], subjects[kept], count)


def cross_validate(
    values: Floats,
    groups: Indices,
    subjects: Indices,
    folds: Indices,
    count: int | None = None,
    progress: Progress | None = None,
) -> Floats:
    """The (n, groups) squared distances that each row gets while it is held out."""
    distances = np.empty((len(values), groups.max() + 1))
    for done, (rows, model) in enumerate(fold_models(values, groups, subjects, folds, count), 1):
        distances[rows] = model.squared_distances(values[rows])
        if progress:
            progress(done, int(folds.max()) + 1)
    return distances


def confusion(groups: Indices, predicted: Indices) -> Indices:
    """Counts, with true groups as rows and predicted ones as columns."""
    count = groups.max() + 1
    return np.bincount(groups * count + predicted, minlength=count**2).reshape(count, count)
