"""Segment's Solids tab, worked with the mouse."""

import csv

import meshio
import nibabel
import numpy as np
import pytest
from qtpy.QtCore import QPoint, Qt
from qtpy.QtWidgets import QFileDialog

from napari_elastic_am.workflows.volumes import examples
from napari_elastic_am.workflows.volumes.study import SolidStudy

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
PLACEMENT = {"scale": (1, 1.5, 1, 1), "units": ("mm",) * 4}


def on_canvas(user, position):
    canvas, camera = user.viewer.window._qt_viewer.canvas.native, user.viewer.scene.camera
    y, x = (np.array(position) - camera.center[-2:]) * camera.zoom
    return canvas, canvas.rect().center() + QPoint(round(x), round(y))


@pytest.fixture
def panel(user):
    user.widget.kinds.setCurrentIndex(1)
    return user.widget.kinds.solids


@pytest.fixture
def trainings(monkeypatch, egg_model):
    """The masks of each training, which gives the shared model."""
    seen = []
    monkeypatch.setattr(
        examples, "train", lambda _, masks, **__: seen.append([*masks]) or egg_model
    )
    return seen


def test_a_series_is_fitted_pinned_and_saved(user, panel, egg, trainings, tmp_path, monkeypatch):
    viewer, (volume, truth, half) = user.viewer, egg(7)
    viewer.add_image(np.stack([egg(0)[0], volume]), name="Eggs", **PLACEMENT)
    viewer.add_labels(np.stack([egg(0)[1], 0 * truth]), **PLACEMENT)
    user.go_to(1)
    user.press(panel.train, panel.fit)
    panel.do.go_to(panel.do.volume)
    user.settle()
    first, plane = panel.do.result, viewer.dims.current_step[1]
    outline = viewer.layers["Solid's outline"].data[:, 0]
    assert (outline[:, :2].round(6) == [1, plane]).all()
    inside = np.argwhere(truth[plane])
    np.testing.assert_allclose(np.ptp(outline[:, 2:], axis=0), np.ptp(inside, axis=0) + 1, atol=2)

    taken = outline[outline[:, 3].argmax(), 2:]
    goal = taken + np.array([0, 2])
    (canvas, start), (_, end) = on_canvas(user, taken), on_canvas(user, goal)
    user.qtbot.mousePress(canvas, LEFT, pos=start)
    user.qtbot.mouseMove(canvas, end)
    user.qtbot.mouseRelease(canvas, LEFT, pos=end)
    user.settle()
    pinned = panel.do.result
    (index,) = pinned.pins
    np.testing.assert_allclose(pinned.fit.landmarks[index], [plane, *goal], atol=0.4)
    assert (pinned.status, pinned.fit.folds) == ("corrected", 0)

    user.press(panel.fit_all, panel.add, panel.add_labels, panel.view)
    assert panel.do.result.fit is pinned.fit
    assert [mask.any() for mask in trainings[0]] == [True, False]
    np.testing.assert_array_equal(trainings[1][1], pinned.fit.labels)
    np.testing.assert_array_equal(viewer.layers["Eggs solids"].data[1], pinned.fit.labels)
    assert viewer.layers["Solid"].visible
    assert np.ptp(viewer.layers["Solid"].vertex_values) > 0

    user.choose_file(panel.export, tmp_path / "table.csv")
    rows = list(csv.DictReader((tmp_path / "table.csv").read_text().splitlines()))
    assert [row["specimen"] for row in rows] == ["Eggs 0", "Eggs 1"]
    assert float(rows[1]["volume_2"]) == pytest.approx(half, rel=0.08)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    user.press(panel.surfaces["vtk"], panel.view)
    assert len(meshio.read(tmp_path / "Eggs 1 label5.vtk").point_data["strain"]) > 100

    viewer.layers.selection.active = viewer.layers["Eggs"]
    user.settle()
    canvas, at = on_canvas(user, goal)
    user.qtbot.mouseClick(canvas, RIGHT, pos=at)
    user.settle()
    assert panel.do.result.fit is first.fit


def test_a_file_in_another_axis_order_is_fitted_upright(user, panel, egg, egg_model, tmp_path):
    volume, truth, _ = egg(7)
    # Its thick slices are sagittal, so the viewer shows it in another order than a model sees.
    volume, truth = (np.repeat(each, 2, axis=1) for each in (volume[..., ::2], truth[..., ::2]))
    affine = np.diag([-2, -0.5, 1.2, 1])
    nibabel.Nifti1Image(volume.T, affine).to_filename(tmp_path / "egg.nii")
    (image,) = user.viewer.open(tmp_path / "egg.nii", plugin="napari-elastic-am")
    assert image.data.shape != volume.shape
    egg_model.save(tmp_path / "egg.eam")
    user.choose_file(panel.load, tmp_path / "egg.eam")
    user.press(panel.fit_all)
    panel.do.change(lambda result: result if result.counts else pytest.fail(result.status))
    user.press(panel.add_labels)
    user.viewer.layers["egg solids"].save(str(tmp_path / "mask.nii.gz"), "napari-elastic-am")
    found = nibabel.load(tmp_path / "mask.nii.gz").get_fdata().T
    assert (found != truth).sum() < 0.3 * np.count_nonzero(truth)


def test_separate_layers_pair_by_name_and_scattered_slices_are_refused(
    user, panel, egg, egg_model, trainings
):
    for name, seed in ("a", 0), ("b", 1):
        user.viewer.add_image(egg(seed)[0], name=name)
        marks = user.viewer.add_labels(egg(seed)[1], name=f"{name}_mask")
    user.press(panel.train)
    assert isinstance(user.widget.workspace.solids, SolidStudy)
    np.testing.assert_array_equal(trainings[0], [egg(0)[1], egg(1)[1]])
    marks.data[::2] = 0
    user.press(panel.train)
    assert "b is labelled on separate slices" in panel.status.notice.text()
