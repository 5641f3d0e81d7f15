import numpy as np
import pytest
from scipy import ndimage


@pytest.fixture(scope="module")
def film(sample):
    """Two slices whose six frames sway down and back."""
    shifts = [0, 2, 4, 5, 4, 2]

    def sway(arrays):
        return np.array([ndimage.shift(arrays[:2], (0, by, 0), order=0) for by in shifts])

    return sway(sample.images), sway(sample.masks)


def test_a_cine_is_tracked_without_a_model_and_follows_corrections(user, film, dice):
    (images, masks), viewer, track = film, user.viewer, user.widget.track
    viewer.add_image(images, name="Cine")
    outlines = viewer.add_labels(np.zeros_like(masks))
    viewer.dims.current_step = (0, 0, 0, 0)
    user.press(track.time)
    assert "nothing to track" in user.notice
    outlines.data[0] = masks[0]
    user.press(track.cyclic, track.time)
    labels = viewer.layers["Cine labels"]
    assert min(map(dice, labels.data[:, 0], masks[:, 0])) > 0.9
    assert not labels.data[:, 1].any()
    user.press(track.cine)
    assert min(map(dice, labels.data[:, 1], masks[:, 1])) > 0.9
    assert not user.widget.fit_all.isEnabled()

    before, thick = labels.data.copy(), {}
    for frame in 3, 1:
        user.go_to(frame)
        thick[frame] = ndimage.binary_dilation(masks[frame, 0], iterations=2)
        labels.data[frame, 0] = thick[frame]
        labels.refresh()
        user.settle()
        assert labels.data[2, 0].sum() > 1.1 * before[2, 0].sum()
    assert all(np.array_equal(labels.data[frame, 0], mask) for frame, mask in thick.items())
    assert np.array_equal(labels.data[:, 1], before[:, 1])

    user.press(user.widget.revert)
    user.go_to(3)
    user.press(user.widget.revert)
    assert np.array_equal(labels.data, before)

    user.press(user.widget.train, track.time)
    assert not user.notice
    assert user.widget.workspace.result.fit.mesh is user.widget.workspace.study.model.engine.mesh
    assert min(map(dice, labels.data[:, 0], masks[:, 0])) > 0.85
