import numpy as np
import pytest

from napari_elastic_am import InputError
from napari_elastic_am.backend.geometry.procrustes import rotation
from napari_elastic_am.backend.models.linear import learn_combined_model, learn_shape_model
from napari_elastic_am.backend.models.pca import principal_components

# Along the three axes, the variances over n - 1 are 6.4, 1.6 and 0.4: 76%, 19% and 5%.
CROSS = np.vstack([np.diag([4.0, 2, 1]), -np.diag([4.0, 2, 1])]) + 7


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def shapes(random):
    forms = random.normal(0, 10, (12, 2)) + random.normal(0, 1, (9, 12, 2))
    return np.array([s @ rotation(20 * i).T * (1 + i) + 5 * i for i, s in enumerate(forms)])


@pytest.mark.parametrize("size", [(6, 40), (40, 6), (7, 7)])
def test_components_are_those_of_the_singular_value_decomposition(random, size):
    samples = random.normal(size=size)
    model, rank = principal_components(samples), min(size[0] - 1, size[1])
    _, singular, axes = np.linalg.svd(samples - samples.mean(axis=0))
    assert model.variances == pytest.approx(singular[:rank] ** 2 / (size[0] - 1))
    assert np.abs(model.axes @ axes[:rank].T) == pytest.approx(np.eye(rank), abs=1e-8)
    assert model.total == pytest.approx(samples.var(axis=0, ddof=1).sum())
    assert model.reconstruct(samples) == pytest.approx(samples)


@pytest.mark.parametrize("count", [1, 5])
def test_equal_samples_have_no_components(count):
    model = principal_components(np.tile([0.1, 0.7, 3.3], (count, 1)))
    assert model.axes.shape == (0, 3)
    assert model.reconstruct(np.zeros(3)) == pytest.approx([0.1, 0.7, 3.3])


def test_truncation_keeps_the_fewest_that_hold_the_share():
    model = principal_components(CROSS)
    kept = [len(model.truncated(variance=share).axes) for share in (0.76, 0.77, 0.95, 0.96, 1)]
    assert kept == [1, 2, 2, 3, 3]
    assert model.truncated(count=2).variances == pytest.approx([6.4, 1.6])
    assert len(model.truncated(count=2).truncated(variance=0.78).axes) == 2
    with pytest.raises(InputError):
        model.truncated(variance=95)


def test_bounds_are_in_standard_deviations():
    bounded = principal_components(CROSS).reconstruct(np.array([107, 8, -93]), bound=2)
    assert bounded == pytest.approx([7 + 2 * 6.4**0.5, 8, 7 - 2 * 0.4**0.5])


def test_discounts_give_the_mahalanobis_distance(random):
    samples, residual = random.normal(size=(5, 9)), random.normal(size=9)
    explained = principal_components(samples).discounts(0.3) @ residual
    distance = residual @ np.linalg.solve(np.cov(samples.T) + 0.3 * np.eye(9), residual)
    assert residual @ residual - explained @ explained == pytest.approx(0.3 * distance)


def test_shape_parameters_ignore_pose(shapes):
    model, moved = learn_shape_model(shapes), 3 * shapes[2] @ rotation(140).T - 50
    assert model.project(moved) == pytest.approx(model.project(shapes[2]))
    assert model.reconstruct(moved) == pytest.approx(moved)


def test_the_combined_model_weighs_both_parts_alike_and_loses_nothing(shapes, random):
    textures = random.normal(0, 50, (9, 30))
    shape, texture = learn_shape_model(shapes), principal_components(textures)
    model = learn_combined_model(shape, texture, shapes, textures)
    assert model.components.total == pytest.approx(2 * textures.var(axis=0, ddof=1).sum())
    found_shape, found_texture = model.reconstruct(shapes[4], textures[4])
    assert found_shape == pytest.approx(shapes[4])
    assert found_texture == pytest.approx(textures[4])
