"""What the tests of the library, the commands and the widgets share."""

import gc

import numpy as np
import pytest
from scipy import ndimage

from napari_elastic_am import train

SPACING = (1.5, 1.0, 1.0)


@pytest.fixture(autouse=True)
def quick_garbage_collection():
    """napari collects whenever a layer is removed, which would scan all that numba has built."""
    gc.collect()
    gc.freeze()


def make_egg(seed):
    """The volume, its labels, and the exact volume of each half."""
    rng = np.random.default_rng(seed)
    radii = np.array([8, 16, 10]) * rng.uniform(0.88, 1.12, 3)
    points = np.moveaxis(np.indices((24, 52, 40)), 0, -1) * SPACING
    points -= rng.normal([17, 26, 20], 1.5)
    labels = np.where(points[..., 1] > 0, 2, 5) * (np.linalg.norm(points / radii, axis=-1) < 1)
    clutter = ndimage.gaussian_filter(rng.normal(0, 1, labels.shape), 2)
    image = ndimage.gaussian_filter(np.select([labels == 2, labels == 5], [1, 0.6], clutter), 0.6)
    return image + rng.normal(0, 0.03, labels.shape), labels, 2 / 3 * np.pi * radii.prod()


@pytest.fixture(scope="session")
def egg():
    return make_egg


@pytest.fixture(scope="session")
def egg_model():
    volumes, masks, _ = zip(*map(make_egg, range(3)))
    return train(volumes, masks=masks, volume=True, spacing=SPACING)
