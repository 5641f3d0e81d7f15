import csv
import gc
import weakref

import nibabel
import numpy as np
import pytest
from PIL import Image
from qtpy.QtCore import Qt

from napari_elastic_am import load_model
from napari_elastic_am.workflows.annotation import Painted
from napari_elastic_am.workflows.batch import fit_folder

SAGITTAL = np.array([[0, 0, 3, 0], [-0.9, 0, 0, 0], [0, -0.9, 0, 0], [0, 0, 0, 1]])
"""For (column, row, slice) of heads that face left."""


def write(path, slices, affine=SAGITTAL):
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.Nifti1Image(np.asarray(slices, np.int16).T, affine).to_filename(path)


def read(path):
    return np.asarray(nibabel.load(path).dataobj).T


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture
def bids(tmp_path, sample):
    """Four subjects with two slices each. The first has a mask, and the last is damaged."""
    root = tmp_path / "study"
    for n in range(4):
        write(root / f"sub-{n}/anat/sub-{n}_T1w.nii", sample.images[2 * n : 2 * n + 2])
    write(root / "derivatives/x/sub-0/anat/sub-0_desc-cc_mask.nii", sample.masks[:2])
    write(root / "derivatives/x/sub-9/anat/sub-9_dseg.nii", sample.masks[:2])
    (root / "sub-3/anat/sub-3_T1w.nii").write_text("damaged")
    return root


def test_a_study_from_outlines_to_saved_results(user, bids, sample, dice, tmp_path, monkeypatch):
    viewer, widget, bar = user.viewer, user.widget, user.widget.study
    user.choose_file(bar.open, bids)
    assert np.array_equal(viewer.layers["Outlines"].data, sample.masks[:2])
    pixels = weakref.ref(widget.scene.image.data)
    user.press(bar.next)
    viewer.layers["Outlines"].data[1] = sample.masks[3]
    viewer.layers.clear()
    user.choose(bar.subjects, "sub-2")
    assert not viewer.layers["Outlines"].data.any()

    user.press(widget.train)
    assert bar.pairs.table.item(0, 1).text().endswith("sub-0_desc-cc_mask.nii")
    assert "sub-9_dseg.nii belongs to no image" in bar.pairs.notes.toPlainText()
    assert widget.workspace.study is None
    user.press(bar.pairs.proceed)
    assert "3 slices of 2 subjects" in widget.model.text()
    assert "sagittal" in widget.model.text()

    user.press(bar.fit)
    assert "sub-3_T1w.nii" in user.notice
    viewer.layers["sub-2_T1w labels"].data[0, :5, :5] = 1
    corrected = viewer.layers["sub-2_T1w labels"].data.copy()
    user.press(bar.next)
    assert "cannot be read" in user.notice
    user.press(bar.next, bar.next)
    assert np.array_equal(viewer.layers["Outlines"].data[1], sample.masks[3])
    assert dice(viewer.layers["sub-1_T1w labels"].data, sample.masks[2:4]) > 0.85
    assert len(viewer.layers) == 4
    assert widget.width() <= 400
    assert not widget.horizontalScrollBar().isVisible()
    assert not widget.verticalScrollBar().isVisible()
    gc.collect()
    assert pixels() is None

    user.choose_file(widget.save, tmp_path / "arch.eam")
    user.choose_file(widget.load, tmp_path / "arch.eam")
    user.press(bar.fit)
    questions = []
    monkeypatch.setattr(
        "napari_elastic_am.widgets.study.bar.confirm", lambda *asked: questions.append(asked[2])
    )
    user.press(bar.open)
    assert "not saved" in questions.pop()

    (out := bids / "results").mkdir()
    user.choose_file(widget.save_study, out)
    assert np.array_equal(read(out / "masks/sub-2/anat/sub-2_T1w.nii.gz"), corrected)
    statuses = [(row["status"], row["remark"]) for row in rows(out / "measurements.csv")]
    assert statuses == [*[("ok", "")] * 4, ("ok", "corrected"), ("ok", ""), ("failed", "")]
    fit_folder(tmp_path / "arch.eam", bids / "sub-1", tmp_path / "batch")
    ours = [row for row in rows(out / "landmarks.csv") if "sub-1" in row["specimen"]]
    theirs = rows(tmp_path / "batch/landmarks.csv")
    assert [float(r["x"]) for r in ours] == pytest.approx([float(r["x"]) for r in theirs], abs=0.01)
    user.choose_file(widget.save_study, out)
    assert "Replace" in questions.pop()

    user.choose_file(bar.open, bids)
    assert not questions
    assert bar.subjects.count() == 4
    user.press(bar.next)
    assert np.array_equal(viewer.layers["Outlines"].data[1], sample.masks[3])


def test_pictures_with_masks_elsewhere_and_shapes_of_their_own(user, sample, tmp_path):
    viewer, widget, bar = user.viewer, user.widget, user.widget.study
    for folder, images in ("scans", sample.images[:4]), ("drawn", sample.masks[:2]):
        (tmp_path / folder).mkdir()
        for n, image in enumerate(images):
            Image.fromarray(image.astype(np.uint16)).save(tmp_path / folder / f"{n}.png")
    user.choose_file(bar.open, tmp_path / "scans")
    user.press(widget.train)
    assert "No subject is outlined" in user.notice
    user.press(bar.masks)
    user.choose_file(bar.pairs.other, tmp_path / "drawn")
    bar.pairs.table.item(1, 0).setCheckState(Qt.CheckState.Unchecked)
    user.press(bar.pairs.proceed, bar.previous)
    outline = Painted(sample.masks[3]).lines[0].points
    shapes = viewer.add_shapes(outline, shape_type="polygon", name="Mine")
    user.choose(widget.annotations, "Mine")
    user.press(bar.previous)
    assert shapes not in viewer.layers
    user.press(widget.train)
    assert {e.stack.name for e in widget.workspace.study.examples} == {"0.png", "3.png"}
    user.press(bar.next)
    assert widget.scene.annotations is shapes
    assert shapes in viewer.layers


def test_a_model_keeps_the_plane_of_rolled_axes(user, sample, dice, tmp_path):
    """The heads lie across the first stored axis of an isotropic volume, which opens axially."""
    viewer, widget = user.viewer, user.widget
    affine = SAGITTAL * (1, 1, 0.3, 1)
    write(tmp_path / "head.nii", sample.images, affine)
    write(tmp_path / "head_seg.nii", sample.outlines, affine)
    viewer.open(tmp_path, plugin="napari-elastic-am")
    viewer.dims.order = (2, 0, 1)
    user.segment()
    shown = viewer.layers["head labels"].data
    assert dice(shown.transpose(2, 0, 1)[::-1, ::-1], sample.masks) > 0.85
    assert widget.workspace.result.fit.folds == 0
    assert "not annotated: 3" in widget.model.text()

    user.choose_file(widget.save, tmp_path / "arch.eam")
    assert load_model(tmp_path / "arch.eam").plane == "sagittal"
    fit_folder(tmp_path / "arch.eam", tmp_path / "head.nii", tmp_path / "out")
    assert dice(read(tmp_path / "out/masks/head.nii.gz"), sample.masks) > 0.85

    user.choose(widget.blanks, "Lack")
    assert "lack the structure: 3" in widget.model.text()

    user.choose(widget.blanks, "Decide")
    viewer.dims.order = (0, 1, 2)
    user.press(widget.fit_all)
    assert widget.scene.image.data.shape == sample.images.shape
    assert dice(widget.scene.current_views["Labels"].layer.data, sample.masks) > 0.85
