import numpy as np
import pytest

from napari_elastic_am import Correction
from napari_elastic_am.backend.fitting.energy import targets_at
from napari_elastic_am.backend.fitting.gauss_newton import DAMPING
from napari_elastic_am.backend.fitting.uncertainty import variances
from napari_elastic_am.backend.models.elastic import hencky_residuals


@pytest.fixture(scope="module")
def case(lesson, heads):
    return lesson.model, heads.images[1], lesson.model.fit(heads.images[1])


def test_a_drag_ends_where_one_call_does_whatever_its_path(case):
    model, image, fit = case
    drag = Correction(model, image, fit)
    for offset in (2, 3), (150, -90), (-4, 1):
        pins = {3: fit.landmarks[3] + offset, 15: fit.landmarks[15]}
        expected = model.fit(image, start=fit, pinned=pins)
        np.testing.assert_array_equal(drag.vertices(pins), expected.vertices)
        assert drag.fit(pins).quality == expected.quality
    np.testing.assert_array_equal(expected.landmarks[3], pins[3])


def test_two_pins_bring_back_a_mesh_from_the_wrong_place(case):
    model, image, fit = case
    wrong = model.mean_shape + fit.landmarks.mean(axis=0) + (60, 20)
    found = model.fit(image, start=wrong, pinned={0: fit.landmarks[0], 12: fit.landmarks[12]})
    assert np.linalg.norm(found.landmarks - fit.landmarks, axis=1).mean() < 1.5


def test_no_pins_fold_the_mesh_and_those_that_are_unmet_are_named(case):
    model, image, fit = case
    drag, rng = Correction(model, image, fit), np.random.default_rng(0)
    for _ in range(10):
        pins = {int(i): rng.uniform(0, 200, 2) for i in rng.choice(24, rng.integers(1, 8), False)}
        found = drag.fit(pins)
        assert found.folds == 0
        assert {i for i in pins if (found.landmarks[i] != pins[i]).any()} == set(found.unmet_pins)


def test_variances_are_those_of_the_dense_hessian(case):
    engine = case[0].engine
    mesh, targets = engine.mesh, targets_at(engine.mesh.landmarks, 50.0)

    def residuals(flat):
        vertices = flat.reshape(-1, 2)
        return hencky_residuals(engine.prior, vertices, mesh.simplices, mesh.gradients)[0].ravel()

    at, steps = mesh.vertices.ravel(), 1e-6 * np.eye(mesh.vertices.size)
    slopes = np.array([residuals(at + step) - residuals(at - step) for step in steps]) / 2e-6
    together = slopes @ engine.prior.modes
    hessian = slopes @ slopes.T - together @ together.T
    hessian += np.diag(DAMPING + 50.0 * (np.arange(len(at)) < 48))
    expected = np.linalg.inv(hessian).diagonal()[:48].reshape(-1, 2).sum(axis=1)
    found = variances(mesh, engine.prior, mesh.vertices, targets)
    np.testing.assert_allclose(found, expected, rtol=1e-3)


def test_landmarks_on_a_blanked_part_are_doubted_and_pins_are_not(case):
    model, image, fit = case
    hidden, middle = image.copy(), int(fit.landmarks[:, 1].mean())
    hidden[:, middle:] = 400
    usual, doubts = (Correction(model, own, fit).doubts({}) for own in (image, hidden))
    covered = fit.landmarks[:, 1] > middle + 10
    assert doubts[covered].mean() > 1.3 * usual[covered].mean()
    assert Correction(model, hidden, fit).doubts({5: fit.landmarks[5]})[5] == 0


def test_a_pin_far_off_the_object_leaves_the_rest_on_it(case):
    model, image, fit = case
    pins = {0: fit.landmarks[0], 6: fit.landmarks[6] + (-25, 0)}
    found = model.fit(image, start=fit, pinned=pins)
    np.testing.assert_array_equal(found.landmarks[6], pins[6])
    assert np.median(np.linalg.norm(found.landmarks - fit.landmarks, axis=1)) < 1.5
