"""Training and fitting as a caller sees them, on the generated heads."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import ndimage

from napari_elastic_am import Cancelled, InputError, Search, Template, train
from napari_elastic_am.workflows.sample import make_sample


@pytest.fixture(scope="module")
def heads():
    return make_sample(14, seed=3)


@pytest.fixture(scope="module")
def model(heads):
    return train(heads.images[:6], masks=heads.masks[:6])


@pytest.fixture(scope="module")
def fit(model, heads):
    return model.fit(heads.images[6])


def dice(first, second):
    return 2 * np.sum((first > 0) & (second > 0)) / (np.sum(first > 0) + np.sum(second > 0))


def assert_unfolded(fit):
    corners = fit.vertices[fit.simplices]
    assert (np.linalg.det(corners[:, 1:] - corners[:, :1]) > 0).all()
    begin, end = (fit.vertices @ [1, 1j])[fit.template.edges.T]
    sides = [((z - begin[:, None]) * (end - begin)[:, None].conj()).imag for z in (begin, end)]
    straddles = sides[0] * sides[1] < -1e-12
    assert not (straddles & straddles.T).any()


def test_new_images_are_found_and_segmented(model, heads):
    fits = model.fit_stack(heads.images[6:])
    scores = [dice(fit.labels, mask) for fit, mask in zip(fits, heads.masks[6:])]
    assert np.mean(scores) > 0.94
    assert min(scores) > 0.9
    assert {fit.status for fit in fits} == {"ok"}


def test_one_image_is_enough_and_blank_masks_are_not_annotations(heads):
    masks = heads.masks[:3] * np.array([0, 7, 0], np.uint8)[:, None, None]
    model = train(heads.images[:3], masks=masks)
    labels = [model.fit(image).labels for image in heads.images[6:]]
    assert model.training_count == 1
    assert np.unique(labels).tolist() == [0, 7]
    assert np.median(list(map(dice, labels, heads.masks[6:]))) > 0.88


@pytest.mark.parametrize(("degrees", "size"), [(28, 0.8), (-28, 1.3), (120, 1)])
def test_the_object_is_found_turned_resized_and_moved(model, heads, fit, degrees, size):
    factor = np.exp(1j * np.radians(degrees)) / size
    back = np.array([[factor.real, -factor.imag], [factor.imag, factor.real]])
    offset = fit.landmarks.mean(axis=0) - back @ [210, 120]
    moved = ndimage.affine_transform(heads.images[6].astype(float), back, offset, (330, 300))
    found = model.fit(moved, search=Search(degrees=180 if degrees > 30 else 30))
    assert np.linalg.norm(found.landmarks @ back.T + offset - fit.landmarks, axis=1).mean() < 1


def test_oblong_pixels_give_the_same_anatomy(heads):
    model = train(heads.images[:4], masks=heads.masks[:4], spacing=0.9)
    square = model.fit(heads.images[7], spacing=0.9)
    oblong = model.fit(np.repeat(heads.images[7], 3, axis=0), spacing=(0.3, 0.9))
    assert oblong.areas[1] == pytest.approx(square.areas[1], rel=0.02)
    assert square.areas[1] == pytest.approx(heads.masks[7].sum() * 0.81, rel=0.07)


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image * 1e-20,
        lambda image: (image / image.max() * 60000).astype(np.uint16),
        lambda image: np.dstack([image] * 3 + [np.ones(image.shape)]),
        lambda image: np.where(np.indices(image.shape).sum(axis=0) % 97, image, np.nan),
    ],
)
def test_type_contrast_and_nan_pixels_change_nothing(model, heads, fit, change):
    found = model.fit(change(heads.images[6].astype(float)))
    assert np.abs(found.landmarks - fit.landmarks).mean() < 0.2


def test_a_click_or_a_start_chooses_between_two(model, heads, fit):
    pair, shift = np.hstack([heads.images[6]] * 2), np.array([0, heads.images.shape[2]])
    for expected in fit.landmarks, fit.landmarks + shift:
        for found in model.fit(pair, near=expected[0]), model.fit(pair, start=expected + 3):
            assert np.abs(found.landmarks - expected).mean() < 1


def test_quality_is_low_where_the_object_is_not_to_be_seen(model, heads, fit):
    image, middle = heads.images[6], round(fit.landmarks[:, 1].mean())
    noise = np.random.default_rng(0).random(image.shape)
    wrong = [np.zeros(image.shape), noise, image[:, ::-1], image[:, middle + 15 :], image[115:]]
    assert fit.status == "ok"
    assert "ok" not in [model.fit(other).status for other in wrong]


@pytest.mark.parametrize("seed", range(12))
def test_no_image_start_or_pin_folds_the_mesh(model, heads, fit, seed):
    rng = np.random.default_rng(seed)
    noise = rng.random(fit.shape)
    image = [noise, ndimage.gaussian_filter(noise, 3), noise * 0, heads.images[6]][seed % 4]
    tangled = [rng.permutation(fit.landmarks), fit.landmarks[::-1], rng.normal(fit.landmarks, 5)]
    pins = dict(enumerate(rng.uniform(40, 150, (4, 2))))
    assert_unfolded(model.fit(image))
    assert_unfolded(model.fit(image, start=tangled[seed % 3]))
    assert_unfolded(model.fit(image, start=fit, pinned=pins))


def test_a_pin_is_met_exactly_or_named(model, heads, fit):
    target = fit.landmarks[3] + [2, -1]
    pinned = model.fit(heads.images[6], start=fit, pinned={3: target})
    np.testing.assert_allclose(pinned.landmarks[3], target)
    assert pinned.unmet_pins == ()
    mirrored = dict(enumerate(fit.landmarks * [1, -1] + [0, 220]))
    assert model.fit(heads.images[6], start=fit, pinned=mirrored).unmet_pins


def test_coincident_and_missing_landmarks_train(model, heads):
    shapes = np.array([own.landmarks for own in model.fit_stack(heads.images[:6])])
    shapes[:, 5] = shapes[:, 4]
    shapes[0, 10:20] = np.nan
    other = train(heads.images[:6], landmarks=shapes, template=Template.outline(shapes.shape[1]))
    found = other.fit(heads.images[6])
    assert_unfolded(found)
    assert dice(found.labels, heads.masks[6]) > 0.9


def test_fitting_is_repeatable_from_many_threads(model, heads, fit):
    with ThreadPoolExecutor(4) as pool:
        for other in pool.map(model.fit, [heads.images[6]] * 8):
            np.testing.assert_array_equal(other.vertices, fit.vertices)


def test_training_reports_and_stops(heads):
    seen = []

    def progress(done, total):
        seen.append(done / total)
        if done > total / 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        train(heads.images[:2], masks=heads.masks[:2], progress=progress)
    assert seen == sorted(seen)
    assert len(seen) > 3
    assert seen[-1] < 0.8


def test_faulty_training_input_is_named(heads):
    images, masks, names = heads.images[:2], heads.masks[:2], ["a.png", "b.png"]
    square = np.array([[50, 50], [50, 90], [90, 90], [90, 50]])
    faults = {
        "Every mask is empty": {"masks": masks * 0},
        "b.png has size": {"masks": [masks[0], masks[1][:-1]]},
        "b.png has 3 landmarks": {"landmarks": [square, square[:3]]},
        "b.png has most of its landmarks outside": {"landmarks": [square, square + 900]},
        "2 images, but 1 annotations": {"masks": masks[:1]},
    }
    for message, annotations in faults.items():
        with pytest.raises(InputError, match=message):
            train(images, names=names, **annotations)
    with pytest.raises(InputError, match=r"b\.png is constant"):
        train([images[0], images[1] * 0], masks=masks, names=names)
