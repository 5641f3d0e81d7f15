"""Whole stacks of a generated heart: a ring around a cavity, with a neighbour that ends early."""

import numpy as np
import pytest
from scipy import ndimage

from napari_elastic_am import train

SLICES = 10
NEIGHBOUR, WALL, CAVITY = 1, 2, 3


def heart(seed):
    rng = np.random.default_rng(seed)
    rows, columns = np.indices((96, 96)) - rng.uniform(42, 54, (2, 1, 1))
    labels = np.zeros((SLICES, 96, 96), np.uint8)
    for plane, radius in enumerate(rng.uniform(13, 16) * np.sqrt(np.linspace(1, 0.3, 7)), 1):
        if plane < 6:
            labels[plane][np.hypot(rows / 1.2, columns + 1.2 * radius) < radius] = NEIGHBOUR
        labels[plane][np.hypot(rows, columns) < radius + 4] = WALL
        labels[plane][np.hypot(rows, columns) < radius - 1] = CAVITY
    body = ndimage.gaussian_filter(rng.normal(0, 1.2, (96, 96)), 6) + 0.5
    image = np.where(labels, np.array([0, 0.85, 0.2, 1])[labels], body)
    return ndimage.gaussian_filter(image, (0, 0.7, 0.7)) + rng.normal(0, 0.02, image.shape), labels


@pytest.fixture(scope="module")
def model():
    images, masks = map(np.concatenate, zip(*map(heart, range(4))))
    return train(images, masks=masks, stacks=[SLICES] * 4)


def test_a_new_stack_has_its_regions_where_they_are_and_nowhere_else(model):
    image, truth = heart(9)
    fits = model.fit_stack(image)
    labels = np.array([fit.labels for fit in fits])
    for label in NEIGHBOUR, WALL, CAVITY:
        found, true = labels == label, truth == label
        assert 2 * (found & true).sum() / (found.sum() + true.sum()) > 0.93
        assert found.any(axis=(1, 2)).tolist() == true.any(axis=(1, 2)).tolist()
    assert np.isnan(fits[0].landmarks).all()
    assert 0 < np.isnan(fits[7].landmarks).mean() < 1


def test_regions_share_their_borders(model):
    labels = model.fit_stack(heart(9)[0])[3].labels
    assert (ndimage.binary_fill_holes(labels) == (labels > 0)).all()


def test_training_says_what_it_took_blank_slices_for(model):
    image, masks = heart(0)
    sparse = masks * np.isin(range(SLICES), [1, 4])[:, None, None]
    few = train(image, masks=sparse, stacks=[SLICES])
    assert model.notes == ("Blank slices taken to lack the structure: 12.",)
    assert few.notes == ("Blank slices taken as not annotated: 8.",)
    assert all(fit.labels.any() for fit in few.fit_stack(image)[1:6])
