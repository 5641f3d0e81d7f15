"""Heads in three dimensions, and batches that are stopped or shared out."""

import csv
import hashlib
import json
import os
import subprocess
import sys
import time

import nibabel
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from scipy.spatial.transform import Rotation

from napari_elastic_am import Cancelled, InputError, Model, Search, train
from napari_elastic_am.backend.geometry.midplane import Midplane, find_midplane
from napari_elastic_am.io.views import open_scan
from napari_elastic_am.workflows.batch import fit_folder
from napari_elastic_am.workflows.folders import gather_landmarks, gather_masks
from napari_elastic_am.workflows.journal import open_journal
from napari_elastic_am.workflows.sample import make_sample

COUNT, VOXEL = 60, 1.35


@pytest.fixture(scope="module")
def sample():
    return make_sample(count=10)


@pytest.fixture(scope="module")
def model(sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.eam"
    train(sample.images[:8], masks=sample.masks[:8], plane="mid-sagittal").save(path)
    return path


@pytest.fixture(scope="module")
def images(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    for index in range(COUNT):
        Image.fromarray(sample.images[index % 10].astype(np.uint16)).save(folder / f"{index}.png")
    return folder


@pytest.fixture(scope="module")
def unbroken(model, images, tmp_path_factory):
    fit_folder(model, images, out := tmp_path_factory.mktemp("unbroken"))
    return results(out)


def results(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "journal" not in path.name)
    return {path.relative_to(folder): path.read_bytes() for path in files}


def assert_same_results(folder, expected):
    """Files byte for byte, and tables' numbers but for their last digit."""
    found = results(folder)
    assert found.keys() == expected.keys()
    for path, content in found.items():
        if path.suffix == ".csv":
            assert cells(content) == pytest.approx(cells(expected[path]), abs=0.002)
        else:
            assert content == expected[path]


def cells(table):
    texts = table.replace(b"\r\n", b",").split(b",")
    return [float(text) if text.replace(b".", b"").isdigit() else text for text in texts]


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def make_head(sample, yaw, roll, shift):
    """A head around a sample slice, with axes to the right, down and back; its arch; its normal."""
    random, shape = np.random.default_rng(0), np.array([130, 140, 160])
    turn = Rotation.from_euler("yz", [-yaw, roll], degrees=True).as_matrix()
    points = (np.indices(shape).reshape(3, -1).T - (shape - 1) / 2) * VOXEL - (shift, 0, 0)
    side, *plane = (points @ turn).T
    pixels = np.array(plane) / 0.9 + [[96], [112]]
    midline = ndimage.map_coordinates(sample.images[9].astype(float), pixels, order=1)
    folds = ndimage.gaussian_filter(random.normal(size=(40, 70, 80)), 1.5)
    folds = ndimage.map_coordinates(folds / folds.std(), [abs(side) / 3, *pixels / 3], order=1)
    inside = np.linalg.norm([side / 65, plane[0] / 72, plane[1] / 88], axis=0) < 1
    share = np.exp(-((side / 8) ** 2))
    head = share * midline + (1 - share) * inside * midline.max() * (0.5 + 0.12 * folds)
    head = head * np.exp(points[:, 0] / 300) + random.normal(0, 0.02 * head.max(), head.shape)
    arch = ndimage.map_coordinates(sample.masks[9], pixels, order=0) * (abs(side) < 4)
    return head.reshape(shape).astype(np.float32), arch.reshape(shape), turn[:, 0]


@pytest.fixture(scope="module")
def head(sample):
    return make_head(sample, 10, -8, 6)


def as_nifti(voxels):
    affine = np.array([[1, 0, 0, -80], [0, 0, -1, 90], [0, -1, 0, 70], [0, 0, 0, 1 / VOXEL]])
    return nibabel.Nifti1Image(voxels, affine * VOXEL)


@pytest.mark.parametrize(("yaw", "roll", "shift"), [(15, 0, -10), (-11, 11, 4)])
def test_the_plane_of_a_tilted_head(sample, yaw, roll, shift):
    voxels, _, normal = make_head(sample, yaw, roll, shift)
    plane = find_midplane(voxels, np.full(3, VOXEL))
    assert plane.axes[0] @ normal > np.cos(np.radians(0.5))
    assert abs(plane.distances(np.array([shift, 0, 0]))) < 0.5
    assert (plane.yaw, plane.roll) == pytest.approx((yaw, roll), abs=1)


@pytest.mark.parametrize(
    ("shape", "gain", "cause"),
    [((60, 60, 60), 1, "not alike"), ((60, 60, 60), 0, "blank"), ((5, 90, 90), 1, "too little")],
)
def test_what_is_no_head_has_no_plane(shape, gain, cause):
    with pytest.raises(InputError, match=cause):
        find_midplane(gain * np.random.default_rng(0).random(shape), np.ones(3))


@pytest.mark.parametrize("facing", [1, -1])
def test_a_model_of_pictures_outlines_volumes(sample, head, tmp_path, facing):
    pictures, masks = sample.images[:8, :, ::facing], sample.masks[:8, :, ::facing]
    model = train(pictures, masks=masks, plane="mid-sagittal")
    (folder := tmp_path / "in").mkdir()
    storages = {"a": [[0, 1], [1, 1], [2, 1]], "b": [[2, -1], [0, 1], [1, -1]]}
    for name, storage in storages.items():
        as_nifti(head[0]).as_reoriented(storage).to_filename(folder / f"{name}.nii")
    out = tmp_path / "out"
    assert not fit_folder(model, folder, out).failures
    first, second = (nibabel.load(out / f"masks/{name}.nii.gz") for name in storages)
    np.testing.assert_array_equal(first.as_reoriented(storages["b"]).dataobj, second.dataobj)
    found, truth = first.get_fdata() > 0, head[1] > 0
    assert truth[found].mean() > 0.8
    area = float(rows(out / "measurements.csv")[0]["area_1"])
    assert area == pytest.approx(np.count_nonzero(sample.masks[9]) * 0.81, rel=0.2)
    assert found.sum() * VOXEL**2 == pytest.approx(area, rel=0.1)

    outlined = gather_masks(folder, out / "masks", plane="mid-sagittal").examples[1].annotation
    points = gather_landmarks(folder, out / "landmarks.csv", plane="mid-sagittal").examples[1]
    np.testing.assert_allclose(points.annotation.min(0), np.argwhere(outlined).min(0), atol=3)
    np.testing.assert_allclose(points.annotation.max(0), np.argwhere(outlined).max(0), atol=3)


def test_the_plane_can_be_moved(head, tmp_path):
    as_nifti(head[0]).to_filename(tmp_path / "a.nii")
    section, corner = open_scan(tmp_path / "a.nii", "mid-sagittal"), np.zeros((1, 2))
    moved = section.adjusted(Midplane(offset=3)).to_stored(0, corner) - section.to_stored(0, corner)
    np.testing.assert_allclose(moved[0, ::-1] * VOXEL, 3 * head[2], atol=0.05)


def wait_for_masks(out, count):
    deadline = time.monotonic() + 120
    while len(list(out.glob("masks/[0-9]*"))) < count and time.monotonic() < deadline:
        time.sleep(0.005)


def test_a_killed_batch_goes_on_where_it_was(model, images, unbroken, tmp_path):
    command = [sys.executable, "-m", "napari_elastic_am", "fit", model, images, "-o", tmp_path]
    with subprocess.Popen(command) as process:
        wait_for_masks(tmp_path, 20)
        process.kill()
    before = {path: path.stat().st_mtime_ns for path in tmp_path.glob("masks/[0-9]*")}
    (tmp_path / "masks/.partial-0.png").touch()
    summary = fit_folder(model, images, tmp_path)
    assert_same_results(tmp_path, unbroken)
    kept = sum(path.stat().st_mtime_ns == moment for path, moment in before.items())
    assert summary.resumed == kept >= max(1, len(before) - os.cpu_count())
    record = json.loads((tmp_path / "batch.json").read_text())
    assert record["model_sha256"] == hashlib.sha256(model.read_bytes()).hexdigest()


def stop(done, total):
    raise Cancelled


def test_other_models_options_and_images_are_not_mixed_in(sample, model, images, tmp_path):
    with pytest.raises(Cancelled):
        fit_folder(model, images, tmp_path, progress=stop)
    before = results(tmp_path)
    other = train(sample.images[:2], masks=sample.masks[:2], plane="mid-sagittal")
    for cause, arguments, options in [
        ("differs in: model", (other, images), {}),
        ("differs in: search", (model, images), {"search": Search(degrees=5)}),
        ("other images", (model, images / "9.png"), {}),
    ]:
        with pytest.raises(InputError, match=cause):
            fit_folder(*arguments, tmp_path, **options)
    with open_journal(tmp_path / ".journal.sqlite"), pytest.raises(InputError, match="Another"):
        fit_folder(model, images, tmp_path, overwrite=True)
    assert results(tmp_path) == before


def test_a_finished_batch_is_left_alone_until_its_table_is_deleted(model, images, tmp_path):
    fit_folder(model, images, tmp_path)
    (table := tmp_path / "measurements.csv").write_text("edited")
    assert fit_folder(model, images, tmp_path).resumed == COUNT
    assert table.read_text() == "edited"
    table.unlink()
    (tmp_path / "masks/3.png").unlink()
    assert fit_folder(model, images, tmp_path).resumed == COUNT - 1
    assert len(rows(table)) == COUNT


def test_a_cluster_that_loses_a_worker(model, images, unbroken, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    sent, killed = [], []
    monkeypatch.setattr(
        Model, "__getstate__", lambda self: sent.append(1) or vars(self), raising=False
    )
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
    ):

        def kill_one(done, total):
            if done > total / 4 and not killed:
                killed.append(cluster.workers[0].pid)
                os.kill(killed[0], 9)

        fit_folder(model, images, tmp_path, scheduler=cluster.scheduler_address, progress=kill_one)
    assert killed
    assert len(sent) == 1
    assert_same_results(tmp_path, unbroken)
