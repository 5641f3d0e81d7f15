import numpy as np
import pytest


def test_a_painted_correction_survives_refits_and_joins_the_training_set(heads, sample):
    viewer, widget = heads.viewer, heads.widget
    heads.segment()
    heads.go_to(2)
    labels = viewer.layers["Heads labels"]
    fitted = labels.data[2].copy()
    labels.mode, labels.brush_size = "erase", 5
    heads.click_canvas(np.argwhere(fitted)[0] * 0.9)
    corrected = labels.data[2].copy()
    assert corrected.sum() < fitted.sum()
    assert heads.column("Status")[2] == "corrected"
    assert float(heads.column("Area, mm²")[2]) == pytest.approx(corrected.sum() * 0.81, rel=1e-3)

    labels.undo()
    heads.settle()
    assert heads.column("Status")[2] == "ok"
    labels.redo()

    labels.data[7] = sample.masks[7]  # as from the console: no event, and not on show
    heads.press(widget.fit_all, widget.fit_slice)
    assert "was kept" in heads.notice
    heads.press(widget.add, widget.fit_all)
    assert "6 slices" in widget.model.text()
    assert np.array_equal(labels.data[2], corrected)
    assert np.array_equal(labels.data[7], sample.masks[7])
    assert np.array_equal(viewer.layers["Outlines"].data, sample.outlines)

    heads.press(widget.revert)
    assert np.array_equal(labels.data[2], fitted)
    heads.press(widget.train)
    assert "5 slices" in widget.model.text()


def test_an_edit_in_one_result_layer_reaches_the_others(heads, dice):
    viewer, widget = heads.viewer, heads.widget
    heads.segment()
    heads.press(widget.layers["Shapes"], widget.layers["Points"])
    labels, shapes, points = (viewer.layers[f"Heads {k}"] for k in ("labels", "shapes", "points"))
    assert np.vstack(shapes.data) == pytest.approx(points.data, abs=1e-3)
    assert heads.column("Status") == ["ok"] * 8

    before = labels.data.copy()
    points.data = points.data + (points.data[:, :1] == 2) * [0, 10, 0]
    shapes.remove([i for i, outline in enumerate(shapes.data) if outline[0, 0] == 5])
    heads.press(widget.fit_all)
    assert np.array_equal(labels.data[2], np.roll(before[2], 10, axis=0))
    assert not labels.data[5].any()
    assert 5 not in points.data[:, 0]
    assert [i for i, s in enumerate(heads.column("Status")) if s == "corrected"] == [2, 5]

    viewer.layers.remove(labels)
    heads.press(widget.layers["Labels"])
    assert np.array_equal(viewer.layers["Heads labels"].data, labels.data)


def test_a_deleted_landmark_is_replaced_by_the_next_point(heads):
    heads.segment()
    heads.press(heads.widget.layers["Points"])
    points, labels = (heads.viewer.layers[f"Heads {kind}"] for kind in ("points", "labels"))
    before, point = labels.data.copy(), points.data[9].copy()
    points.remove([9])
    heads.settle()
    points.add(point)
    heads.settle()
    assert heads.column("Status")[0] == "corrected"
    assert np.array_equal(labels.data, before)


def test_a_slice_of_another_image_is_added_without_the_first_ones_outlines(heads, sample):
    heads.press(heads.widget.train)
    heads.viewer.add_image(sample.images[::-1], name="Other", scale=(1, 0.9, 0.9), units="mm")
    heads.settle()
    heads.widget.image.setCurrentText("Other")
    heads.go_to(0)
    heads.press(heads.widget.fit_slice, heads.widget.add)
    assert "6 slices" in heads.widget.model.text()
