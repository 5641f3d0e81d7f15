"""Generalisation and specificity (Davies, 2002) of a linear model, for 1 to `most` components."""

from collections.abc import Sequence

import numpy as np

from ..models.pca import principal_components
from ..types import Floats, Indices


def generalisation(vectors: Floats, folds: Sequence[tuple[Indices, Indices]], most: int) -> Floats:
    """The mean distance of (n, m) vectors from their reconstruction by a model of other folds."""
    distances = []
    for learned, held_out in folds:
        model = principal_components(vectors[learned], most)
        scores = np.pad(model.project(vectors[held_out]), [(0, 0), (0, most - len(model.axes))])
        whole = np.square(vectors[held_out] - model.mean).sum(axis=1, keepdims=True)
        distances.append(np.sqrt(np.maximum(whole - np.square(scores).cumsum(axis=1), 0)))
    return np.vstack(distances).mean(axis=0)


def specificity(vectors: Floats, most: int, draws: int, seed: int) -> Floats:
    """The mean distance of a model's random vectors from the nearest of those that it learned."""
    model = principal_components(vectors, most)
    drawn = np.random.default_rng(seed).standard_normal((len(model.axes), draws, 1))
    squares = np.tile(np.square(vectors - model.mean).sum(axis=1), (draws, 1))
    distances = []
    for own, scores in zip(drawn * model.deviations[:, None, None], model.project(vectors).T):
        squares += own * (own - 2 * scores)
        distances.append(np.sqrt(np.maximum(squares.min(axis=1), 0)).mean())
    return np.pad(distances, (0, most - len(distances)), mode="edge")
