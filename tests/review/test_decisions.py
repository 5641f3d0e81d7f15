import shutil

import nibabel
import numpy as np
import pytest
from PIL import Image

from napari_elastic_am import InputError, Project, open_review
from napari_elastic_am.workflows.batch import fit_folder


def named(review, name):
    return next(case for case in review.ranking if case.name == name)


def contents(folder):
    return {p.name: p.read_bytes() for p in folder.rglob("*") if p.suffix in (".csv", ".png")}


def row_of(rows, name):
    return next(row for row in rows if row["specimen"] == name)


def test_a_correction_rewrites_mask_landmarks_and_measurements(batch, rows):
    review, before = open_review(batch), contents(batch)
    assert (review.ranking[0].name, review.ranking[0].reason) == ("blank.png", "failed fit")
    case, mask = named(review, "head2.png"), np.array(Image.open(batch / "masks/head2.png"))
    area = float(row_of(rows(batch / "measurements.csv"), "head2.png")["area_1"])
    review.correct(case, case.landmarks + np.array([5, 0]))
    assert (np.array(Image.open(batch / "masks/head2.png")) == np.roll(mask, 5, axis=0)).all()
    review.correct(case, case.landmarks * [1, 0.5])
    measured = row_of(rows(batch / "measurements.csv"), "head2.png")
    assert (measured["status"], measured["remark"], measured["quality"]) == ("ok", "corrected", "")
    assert float(measured["area_1"]) == pytest.approx(area / 2)
    first = row_of(rows(batch / "landmarks.csv"), "head2.png")
    assert float(first["x"]) == pytest.approx(case.landmarks[0, 1] / 2, abs=1e-3)
    assert review.undo() == review.undo() == [case]
    assert contents(batch) == before


def test_a_rejection_outlasts_the_session_and_can_be_restored(batch, rows, model, images):
    review, before = open_review(batch), contents(batch)
    review.reject(named(review, "head1.png"))
    review.accept(named(review, "head3.png"), named(review, "head4.png"))
    assert not (batch / "masks/head1.png").exists()
    assert "head1.png" not in {row["specimen"] for row in rows(batch / "landmarks.csv")}
    assert row_of(rows(batch / "measurements.csv"), "head1.png")["status"] == "failed"
    decided = contents(batch)
    fit_folder(model, images, batch)
    assert contents(batch) == decided

    review = open_review(batch)
    decisions = {case.name: review.decision(case) for case in review.ranking}
    assert [decisions[f"head{i}.png"] for i in range(4)] == ["", "rejected", "", "accepted"]
    review.restore(*review.ranking)
    assert contents(batch) == before


def test_a_table_that_was_edited_is_kept(batch):
    table = batch / "measurements.csv"
    table.write_text(edited := table.read_text() + "my own note\n")
    review = open_review(batch)
    review.accept(named(review, "head1.png"))
    review.accept(named(review, "head2.png"))
    assert [path.read_text() for path in batch.glob("*before review*")] == [edited]


def test_two_reviews_do_not_overwrite_each_other(batch):
    one, other = open_review(batch), open_review(batch)
    one.reject(named(one, "head1.png"))
    with pytest.raises(InputError, match="has changed"):
        other.accept(named(other, "head1.png"))
    other.accept(named(other, "head2.png"))
    assert "head1.png,1," not in (batch / "landmarks.csv").read_text()


def test_images_that_moved(model, images, tmp_path, one_model):
    fit_folder(model, shutil.copytree(images, tmp_path / "a"), tmp_path / "out")
    (tmp_path / "a").rename(tmp_path / "b")
    with pytest.raises(InputError, match="not there now"):
        open_review(tmp_path / "out")
    assert len(open_review(tmp_path / "out", images=tmp_path / "b").ranking) == 9


def test_one_slice_of_a_turned_volume(heads, model, tmp_path, one_model):
    (tmp_path / "images").mkdir()
    volume = heads.images[:6].T[:, ::-1]
    nibabel.save(nibabel.Nifti1Image(volume, np.diag([-1, 1, 5, 1])), tmp_path / "images/a.nii.gz")
    fit_folder(model, tmp_path / "images", out := tmp_path / "out")

    def mask():
        return np.asanyarray(nibabel.load(out / "masks/a.nii.gz").dataobj)

    review, before = open_review(out), mask()
    assert before.any(axis=(0, 1)).all()
    case = named(review, "a.nii.gz, slice 2")
    review.reject(case)
    assert (mask() == before * (np.arange(6) != 2)).all()
    review.correct(case, case.landmarks)
    assert (mask() == before).all()


def test_decisions_in_a_project(heads, images, tmp_path):
    project = Project.create(tmp_path / "project")
    project.add_images(images)
    (tmp_path / "masks").mkdir()
    masks = heads.masks[:4].copy()
    masks[1, 5:9, 5:9] = 1
    for index, mask in enumerate(masks):
        Image.fromarray(mask).save(tmp_path / f"masks/head{index}.png")
    project.import_masks(tmp_path / "masks", "arch", status="proposed")

    def mark(index):
        return project.annotation(f"head{index}.png")[()]

    review = open_review(project)
    worst = review.ranking[0]
    assert (worst.name, worst.reason) == ("head1.png", "broken mask")
    review.take_suggestions(worst)
    review.reject(named(review, "head0.png"))
    assert (mark(1).status, mark(0).status) == ("accepted", "rejected")
    assert (mark(1).mask != heads.masks[1]).sum() < 0.03 * heads.masks[1].sum()
    assert not mark(1).mask[5:9, 5:9].any()
    review.undo()
    assert mark(0).status == "proposed"
    review.accept(named(review, "head2.png"))
    project.annotate("head2.png", mask=masks[3], overwrite=True)
    with pytest.raises(InputError, match="edited since"):
        review.undo()
    assert (mark(2).mask == masks[3]).all()

    review = open_review(project.path)
    case = named(review, "head1.png")
    assert review.decision(case) == "corrected"
    review.restore(case)
    assert (mark(1).mask == masks[1]).all()
    assert mark(1).status == "proposed"
