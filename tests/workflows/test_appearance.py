import numpy as np
import pytest

from napari_elastic_am import InputError, build_appearance_model
from napari_elastic_am.workflows.sample import make_sample

SQUARE = np.array([[20.0, 20], [20, 80], [80, 80], [80, 20], [50, 50]])
ROWS, COLUMNS = np.mgrid[:100, :100].astype(float)


@pytest.fixture(scope="module")
def sample():
    return make_sample(7)


@pytest.fixture(scope="module")
def model(sample):
    return build_appearance_model(sample.images[:6], masks=sample.masks[:6], spacing=(0.9, 0.7))


def test_all_components_give_back_a_training_specimen(sample, model):
    image, landmarks, spacing = sample.images[2], model.landmarks[2], (0.9, 0.7)
    parameters = model.project(image, landmarks, spacing=spacing)
    texture = model.texture_of(image, landmarks, spacing=spacing)
    assert model.combined.synthesise(parameters)[1] == pytest.approx(texture, abs=1e-5)
    picture, found = model.reconstruct(image, landmarks, spacing=spacing)
    assert found == pytest.approx(landmarks)
    inside = np.isfinite(picture)
    assert inside[sample.masks[2] > 0].mean() > 0.98
    assert np.abs(picture - image)[inside].mean() < 0.2 * image[inside].std()


def test_each_component_brings_the_training_set_closer(sample, model):
    specimens = [
        (own * (0.9, 0.7), model.texture_of(image, own, spacing=(0.9, 0.7)))
        for image, own in zip(sample.images, model.landmarks)
    ]

    def error(count):
        combined = model.truncated(count=count).combined
        return sum(np.square(combined.reconstruct(*s)[1] - s[1]).sum() for s in specimens)

    assert (np.diff([error(count) for count in range(6)]) < 0).all()


def test_parameters_stay_within_their_bound(sample, model):
    bounded = model.project(sample.images[6], model.landmarks[0], bound=0.1)
    assert np.abs(bounded / model.combined.components.deviations).max() == pytest.approx(0.1)


def test_texture_ignores_brightness_and_contrast(sample, model):
    image, landmarks = sample.images[0].astype(float), model.landmarks[0]
    expected = model.texture_of(image, landmarks)
    assert model.texture_of(3 * image - 500, landmarks) == pytest.approx(expected, abs=1e-4)


def test_a_ramp_is_rendered_as_a_ramp_on_any_shape():
    model = build_appearance_model([COLUMNS], landmarks=[SQUARE], size=64)
    turned = SQUARE[:, ::-1] * (2, -0.5) + (0, 60)
    picture = model.render(model.texture.mean, turned, (200, 70))
    assert np.isfinite(picture).sum() == 121 * 31
    assert picture[45:156, 35] == pytest.approx(np.linspace(5, 115, 111) / 120, abs=0.02)


def test_colour_is_kept_and_synthesis_spans_the_training_set():
    images = [np.dstack([ROWS, COLUMNS, ROWS * 0 + blue]) for blue in (10, 90)]
    model = build_appearance_model(images, landmarks=[SQUARE] * 2, colour=True, size=48)
    picture, _ = model.reconstruct(images[1], SQUARE)
    assert picture[25:75, 25:75] == pytest.approx(images[1][25:75, 25:75], abs=1.5)
    for image, is_blue in zip(images, (False, True)):
        made, landmarks = model.synthesise(model.project(image, SQUARE))
        red, _, blue = made[tuple(landmarks[4].astype(int))]
        assert (blue > red) == is_blue
        assert np.linalg.norm(landmarks[0] - landmarks[2]) == pytest.approx(48)


def test_bad_input_is_named(sample, model):
    with pytest.raises(InputError, match="up to 5 numbers"):
        model.synthesise(np.zeros(6))
    with pytest.raises(InputError, match="outside the image"):
        model.project(sample.images[0], model.landmarks[0] + 1000)
    with pytest.raises(InputError, match="between 16 and 512"):
        build_appearance_model(sample.images, masks=sample.masks, size=10_000)
