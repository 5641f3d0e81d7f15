import numpy as np
import pytest

from napari_elastic_am.backend.models import locator as planar
from napari_elastic_am.backend.models import spotter
from napari_elastic_am.backend.models.solids import locator as solid


def test_the_locators_losses_match_finite_differences(differences):
    outputs, offsets = np.array([0.3, -1, 0.5, 0.2, -0.4, 0.7]), np.array([1, 0.5, -2])

    def in_plane(o):
        errors = np.array([[np.exp(o[2]), o[4]], [0, np.exp(o[3])]]) @ (o[:2] - offsets[:2])
        return (planar.TAILS + 2) / 2 * np.log1p(errors @ errors / planar.TAILS) - o[2] - o[3]

    def in_space(o):
        errors = np.exp(o[3:]) * (o[:3] - offsets)
        return ((planar.TAILS + 1) / 2 * np.log1p(errors**2 / planar.TAILS) - o[3:]).sum()

    found = planar.loss_slope(outputs[:5], offsets[:2]), solid.loss_slope(outputs, offsets)
    np.testing.assert_allclose(found[0], differences(in_plane, outputs[:5]), atol=1e-6)
    np.testing.assert_allclose(found[1], differences(in_space, outputs), atol=1e-6)


@pytest.mark.parametrize("offset", [1 - 1j, 9j])
def test_the_spotters_loss_matches_finite_differences(offset, differences):
    outputs, on = np.array([0.3, -1, 0.5, 0.2, -0.4]), abs(offset) < 3

    def loss(o):
        pose = 0.1 * abs(o[1:3] @ [1, 1j] - offset) ** 2 + 3 * abs(o[3:] @ [1, 1j] - 0.8j) ** 2
        return np.log1p(np.exp(o[0])) - on * o[0] + on * pose / 2

    found = spotter.loss_slope(outputs[None], np.array([offset]), np.array([0.8j]))[0]
    np.testing.assert_allclose(found, differences(loss, outputs), atol=1e-6)
