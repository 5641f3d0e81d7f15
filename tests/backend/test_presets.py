import numpy as np
import pytest

from napari_elastic_am import METHODS, Settings, load_model, train
from napari_elastic_am.backend.analysis.scores import dice
from napari_elastic_am.backend.analysis.starts import Disturbance, onto_landmarks
from napari_elastic_am.backend.geometry.correspondence import outline_masks
from napari_elastic_am.workflows.sample import make_sample

TRAINING, HELD_OUT = slice(9), range(9, 12)
VARIANTS = {
    "green strain": ("paper-eam", {"strain_order": 1.0}),
    "unfiltered": ("paper-eam", {"scale_filter": False}),
    "free from the start": ("paper-eam", {"similarity_first": False}),
    "colour": ("paper-eam", {"channels": "colour", "scales": (32, 48)}),
    "parameter prior": ("paper-aam", {"parameter_weight": 1e-3, "context": True}),
}
CHOICES = METHODS | {
    name: Settings(**METHODS[method].model_dump() | changes)
    for name, (method, changes) in VARIANTS.items()
}


@pytest.fixture(scope="module")
def heads():
    sample = make_sample(12)
    template, landmarks = outline_masks(sample.masks, np.ones((12, 2)), list("abcdefghijkl"))
    tinted = sample.images[..., None] * np.array([1, 0.8, 0.5])
    return tinted, sample.masks, template, landmarks


@pytest.mark.parametrize("name", CHOICES)
def test_settings_fit_unseen_images_and_survive_saving(name, heads, tmp_path):
    (images, masks, template, landmarks), settings = heads, CHOICES[name]
    model = train(
        images[TRAINING], landmarks=landmarks[TRAINING], template=template, settings=settings
    )
    random, before, after = np.random.default_rng(0), [], []
    for index in HELD_OUT:
        aligned = onto_landmarks(model.mean_shape, landmarks[index])
        start, path = Disturbance().apply(aligned, random), []
        fit = model.fit(images[index], start, on_step=path.append)
        before.append(np.linalg.norm(start - landmarks[index], axis=1).mean())
        after.append(np.linalg.norm(fit.landmarks - landmarks[index], axis=1).mean())
        assert dice(fit.labels, masks[index]) > (0.9 if name == "eam" else 0.75)
        assert settings.prior == "linear" or all(map(fit.mesh.lies_flat, path))
    assert np.mean(after) < 0.6 * np.mean(before)

    model.save(tmp_path / "model.eam")
    loaded = load_model(tmp_path / "model.eam")
    assert loaded.settings == settings
    np.testing.assert_array_equal(loaded.fit(images[index], start).vertices, fit.vertices)


def test_settings_are_described_by_the_nearest_preset():
    assert [settings.description for settings in METHODS.values()] == list(METHODS)
    assert CHOICES["colour"].description == "paper-eam with channels=colour, scales=(32, 48)"


@pytest.mark.parametrize("method", ["paper-eam", "paper-aam", "cootes-aam"])
def test_the_papers_methods_take_one_example_and_a_blank_image(method, heads):
    images, masks, template, landmarks = heads
    model = train(images[:1], landmarks=landmarks[:1], template=template, method=method)
    assert dice(model.fit(images[0]).labels, masks[0]) > 0.9
    blank = model.fit(np.zeros(masks[0].shape), landmarks[0])
    assert blank.status == "failed"
    assert np.isfinite(blank.vertices).all()
