import csv

import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox

from napari_elastic_am.widgets.demo import start_demo
from napari_elastic_am.workflows.sample import make_sample


def test_the_demo_segments_the_sample(user, dice):
    assert start_demo(user.viewer) is user.widget
    user.settle()
    labels, truth = user.viewer.layers["Heads labels"], make_sample().masks
    assert min(map(dice, labels.data, truth)) > 0.85
    assert user.column("Status") == ["ok"] * 40
    areas = np.array(user.column("Area, mm²"), float)
    assert areas == pytest.approx(labels.data.sum(axis=(1, 2)) * 0.81, rel=0.03)


def test_the_widget_fits_a_small_screen_and_explains_itself(user, sample):
    widget = user.widget
    user.settle()
    assert "Open an image" in widget.status.hint.text()
    assert not widget.train.isEnabled()
    user.viewer.add_image(sample.images)
    user.settle()
    assert "new Labels" in widget.status.hint.text()
    layer = user.viewer.add_labels(np.zeros_like(sample.masks), name="long name " * 20)
    user.press(widget.train)
    assert "is empty" in user.notice
    layer.data = sample.outlines
    user.press(widget.train)
    assert "Fit all" in widget.status.hint.text()
    user.press(widget.fit_all)
    assert widget.width() <= 400
    assert user.viewer.window.geometry()[3] <= 768
    assert not widget.horizontalScrollBar().isVisible()
    assert not widget.verticalScrollBar().isVisible()
    qts_own = widget.table, widget.kinds.solids.table, widget.kinds.tabBar()
    for control in widget.findChildren((QAbstractButton, QComboBox, QAbstractSpinBox)):
        assert control.toolTip() or any(part.isAncestorOf(control) for part in qts_own)


def test_the_mesh_moves_then_follows_the_slider_and_the_image(heads, sample):
    viewer, widget = heads.viewer, heads.widget
    heads.segment()
    heads.go_to(2)
    mesh, frames = viewer.layers["Mesh"], set()
    mesh.events.set_data.connect(lambda: frames.add(mesh.vertices.tobytes()))
    heads.press(widget.fit_slice)
    assert len(frames) > 2
    for index in 2, 5:
        heads.go_to(index)
        fit = widget.workspace.result.fit
        assert set(mesh.vertices[:, 0]) == {index}
        assert mesh.vertices[mesh.faces][..., 1:] == pytest.approx(fit.vertices[fit.simplices])

    plain = viewer.screenshot(flash=False)
    heads.press(widget.strain)
    assert mesh.vertex_values[mesh.faces[:, 0]] == pytest.approx(fit.strain)
    assert (viewer.screenshot(flash=False) != plain).any(axis=2).mean() > 0.01

    image = viewer.layers["Heads"]
    image.scale, image.translate, image.rotate = (1, 1.8, 1.8), (0, 30, -7), 20
    heads.settle()
    for layer in mesh, viewer.layers["Heads labels"]:
        assert layer.data_to_world((5, 9, 70)) == pytest.approx(image.data_to_world((5, 9, 70)))
    assert float(heads.column("Area, mm²")[5]) == pytest.approx(
        sample.masks[5].sum() * 1.8**2, rel=0.15
    )


def test_the_table_leads_to_slices_and_is_exported(heads, tmp_path):
    widget = heads.widget
    heads.segment()
    heads.click_row(6)
    assert heads.viewer.dims.current_step[0] == 6
    widget.table.sortByColumn(2, Qt.SortOrder.AscendingOrder)
    assert heads.column("Quality") == sorted(heads.column("Quality"))
    heads.click_row(1)
    assert str(heads.viewer.dims.current_step[0]) == heads.column("Slice")[1]

    heads.choose_file(widget.export, tmp_path / "areas")
    rows = list(csv.DictReader((tmp_path / "areas.csv").read_text().splitlines()))
    pixels = heads.viewer.layers["Heads labels"].data.sum(axis=(1, 2))
    assert [float(row["area_1"]) for row in rows] == pytest.approx(pixels * 0.81, rel=0.03)
    assert {row["status"] for row in rows} == {"ok"}


def test_slices_without_the_object_give_no_result(heads, sample):
    images = heads.viewer.layers["Heads"].data
    images[2] = 0
    images[5] = np.random.default_rng(0).permutation(images[5].ravel()).reshape(images[5].shape)
    images[7] = images[7, ::-1]
    heads.segment()
    labels, status = heads.viewer.layers["Heads labels"].data, heads.column("Status")
    assert [i for i in range(8) if status[i] != "ok"] == [2, 5, 7]
    assert not labels[[2, 5, 7]].any()
    assert [heads.column("Area, mm²")[i] for i in (2, 5, 7)] == [None] * 3
    heads.go_to(2)
    assert len(heads.viewer.layers["Mesh"].faces) == 0


def test_a_doubtful_fit_counts_only_once_accepted(heads, monkeypatch):
    monkeypatch.setattr("napari_elastic_am.workflows.fit.DOUBTFUL", 1.1)
    heads.segment()
    labels = heads.viewer.layers["Heads labels"].data
    assert not labels.any()
    assert "doubtful" in heads.widget.status.hint.text()
    heads.click_row(2)
    heads.press(heads.widget.accept, heads.widget.fit_all)
    assert np.flatnonzero(labels.any(axis=(1, 2))).tolist() == [2]
    assert heads.column("Status")[1:3] == ["doubtful", "accepted"]


def test_a_click_chooses_between_two_objects_and_is_remembered(heads, sample, dice):
    viewer, widget = heads.viewer, heads.widget
    heads.press(widget.train)
    viewer.add_image(np.hstack(sample.images[[2, 5]]), name="Two", scale=(0.9, 0.9), units="mm")
    heads.settle()
    widget.image.setCurrentText("Two")
    viewer.reset_view()
    heads.press(widget.fit_slice)
    labels = viewer.layers["Two labels"]
    for side, index in enumerate([2, 5]):
        truth = np.zeros_like(labels.data)
        truth[:, 224 * side : 224 * (side + 1)] = sample.masks[index]
        labels.mode = "paint"
        heads.press(widget.pick)
        heads.click_canvas(np.argwhere(truth).mean(axis=0) * 0.9)
        assert dice(labels.data, truth) > 0.85
        heads.press(widget.fit_all)
        assert dice(labels.data, truth) > 0.85
        assert heads.column("Status") == ["ok"]


def test_a_saved_model_gives_the_same_results(heads, tmp_path):
    viewer, widget = heads.viewer, heads.widget
    heads.segment()
    first = viewer.layers["Heads labels"]
    heads.choose_file(widget.save, tmp_path / "arch")
    (tmp_path / "other.eam").write_text("not a model")
    heads.choose_file(widget.load, tmp_path / "other.eam")
    assert "other.eam" in heads.notice
    heads.choose_file(widget.load, tmp_path / "arch.eam")
    heads.press(widget.fit_all)
    assert np.array_equal(viewer.layers["Heads labels [1]"].data, first.data)
    heads.press(widget.add)
    assert "loaded model" in heads.notice


def test_a_wider_search_finds_a_turned_object(heads, sample, dice):
    heads.viewer.layers["Heads"].data[2] = sample.images[2, ::-1, ::-1]
    heads.press(heads.widget.options.toggleButton())
    heads.widget.options.degrees.setValue(180)
    heads.go_to(2)
    heads.press(heads.widget.train, heads.widget.fit_slice)
    assert dice(heads.viewer.layers["Heads labels"].data[2], sample.masks[2, ::-1, ::-1]) > 0.85
