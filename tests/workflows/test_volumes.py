"""Solids, on generated eggs of two touching regions, in voxels that aren't cubes."""

import numpy as np
import pytest
from scipy import ndimage

from napari_elastic_am import InputError, load_model, train

SPACING = (1.5, 1.0, 1.0)


@pytest.fixture(scope="module")
def model(egg_model):
    return egg_model


@pytest.fixture(scope="module")
def fit(egg, model):
    return model.fit(egg(7)[0], spacing=SPACING)


def assert_none_inverted(fit):
    corners = fit.vertices[fit.simplices]
    assert (np.linalg.det(corners[:, 1:] - corners[:, :1]) > 0).all()


def test_a_new_volume_is_segmented_and_measured(egg, fit):
    _, truth, half = egg(7)
    labels = fit.labels
    for label in 2, 5:
        found, true = labels == label, truth == label
        assert 2 * (found & true).sum() / (found.sum() + true.sum()) > 0.93
        assert fit.volumes[label] == pytest.approx(half, rel=0.06)
        assert found.sum() * np.prod(SPACING) == pytest.approx(fit.volumes[label], rel=0.04)
    assert (ndimage.binary_fill_holes(labels) == (labels > 0)).all()
    assert fit.status == "ok"
    assert_none_inverted(fit)


def test_it_is_found_in_a_larger_volume(egg, model, fit):
    larger = np.pad(egg(7)[0], ((30, 2), (0, 40), (25, 25)), mode="edge")
    found = model.fit(larger, spacing=SPACING)
    assert np.abs(found.landmarks - [30, 0, 25] - fit.landmarks).mean() < 0.7


def test_noise_and_tangled_starts_invert_nothing(model, fit):
    rng = np.random.default_rng(0)
    on_noise = model.fit(rng.random(fit.shape), start=fit)
    assert on_noise.status != "ok"
    assert_none_inverted(on_noise)
    assert_none_inverted(model.fit(np.zeros(fit.shape), start=rng.permutation(fit.landmarks)))


def test_a_pin_is_met(egg, model, fit):
    target = fit.landmarks[9] + [1, 1, -1]
    pinned = model.fit(egg(7)[0], start=fit, pinned={9: target})
    np.testing.assert_allclose(pinned.landmarks[9], target)
    assert_none_inverted(pinned)


def test_a_saved_model_fits_alike(egg, model, fit, tmp_path):
    model.save(tmp_path / "egg.eam")
    again = load_model(tmp_path / "egg.eam").fit(egg(7)[0], spacing=SPACING)
    np.testing.assert_array_equal(again.vertices, fit.vertices)


def test_faulty_input_is_named(egg):
    volume, mask, _ = egg(0)
    faults = {
        "Every mask is empty": (volume, mask * 0),
        "Volume 0 has size": (volume[1:], mask),
        "Volume 0 is constant": (volume * 0, mask),
        "positive whole numbers": (volume, mask / 3),
        "a volume is": (volume[12], mask[12]),
    }
    for message, (volume, mask) in faults.items():
        with pytest.raises(InputError, match=message):
            train([volume], masks=[mask], volume=True)
