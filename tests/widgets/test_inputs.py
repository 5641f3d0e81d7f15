import dask.array as da
import numpy as np
import pytest
from skimage.measure import find_contours

from napari_elastic_am.backend.geometry.correspondence import outline_masks


def test_lazy_multiscale_colour_in_four_dimensions(user, sample, dice):
    colour = (sample.images[..., None] / [6, 7, 8]).astype(np.uint8).reshape(2, 4, 192, 224, 3)
    levels = [da.from_array(colour[:, :, ::k, ::k], chunks=(1, 1, -1, -1, -1)) for k in (1, 2)]
    user.viewer.add_image(levels, name="Film", rgb=True, multiscale=True)
    user.viewer.add_labels(da.from_array(sample.outlines.reshape(2, 4, 192, 224) * np.uint16(300)))
    user.segment()
    labels = user.viewer.layers["Film labels"].data
    assert min(map(dice, labels.reshape(8, 192, 224), sample.masks)) > 0.85
    assert labels.max() == user.viewer.layers["Film labels"].selected_label == 300
    user.click_row(6)
    assert user.viewer.dims.current_step[:2] == (1, 2)


def test_rolled_axes(user, sample, dice):
    user.viewer.add_image(np.moveaxis(sample.images, 0, 2), name="Volume", scale=(1, 1, 4))
    user.viewer.add_labels(np.moveaxis(sample.outlines, 0, 2), scale=(1, 1, 4))
    user.viewer.dims.order = (2, 1, 0)
    user.segment()
    user.press(user.widget.layers["Shapes"], user.widget.layers["Points"])
    labels = np.moveaxis(user.viewer.layers["Volume labels"].data, 2, 0)
    assert min(map(dice, labels, sample.masks)) > 0.85
    user.click_row(5)
    assert set(user.viewer.layers["Mesh"].vertices[:, 2]) == {5}
    user.viewer.dims.roll()
    user.settle()
    assert user.widget.table.model().rowCount() == 0
    user.viewer.dims.order = (2, 0, 1)
    user.settle()
    assert user.column("Status") == ["ok"] * 8


def test_one_image_and_a_polygon_with_a_transform_of_its_own(user, sample, dice):
    user.viewer.add_image(sample.images[0], name="One", scale=(2, 2), translate=(100, 50))
    outline = find_contours(sample.masks[0], 0.5)[0][:-1:4] * 2 + (100, 50)
    user.viewer.add_shapes((outline - 7) / 3, shape_type="polygon", scale=(3, 3), translate=(7, 7))
    user.press(user.widget.train, user.widget.fit_slice)
    assert dice(user.viewer.layers["One labels"].data, sample.masks[0]) > 0.9
    assert user.viewer.layers["One shapes"].nshapes == 1


def test_points_as_free_landmarks_and_as_an_outline(user, sample, dice):
    viewer, widget = user.viewer, user.widget
    truth = outline_masks(list(sample.masks), [(1, 1)] * 8, list("abcdefgh"))[1][:, ::2]
    viewer.add_image(sample.images, name="Heads")
    marks = viewer.add_points([(i, *point) for i in sample.outlined for point in truth[i]])
    user.segment()
    fitted = viewer.layers["Heads points"].data[:, 1:].reshape(truth.shape)
    assert np.linalg.norm(fitted - truth, axis=2).mean() < 3
    assert "Heads labels" not in viewer.layers

    marks.remove([0])
    user.press(widget.train)
    assert "slice 0" in user.notice
    widget.points_are.setCurrentText("An outline, any number of points")
    user.segment()
    assert dice(viewer.layers["Heads labels"].data, sample.masks) > 0.85


@pytest.mark.parametrize(
    ("part", "message"), [(np.s_[0], "has 2 axes"), (np.s_[:, ::2, ::2], "8 × 96 × 112")]
)
def test_labels_that_do_not_match_the_image_are_refused(user, sample, part, message):
    user.viewer.add_image(sample.images)
    user.viewer.add_labels(sample.outlines[part], name="Rater 2")
    user.press(user.widget.train)
    assert "Rater 2" in user.notice
    assert message in user.notice
