import csv
import re
import shutil
import subprocess
import sys

import nibabel
import numpy as np
import pytest
import tifffile
from PIL import Image

from napari_elastic_am import Cancelled, load_model
from napari_elastic_am.cli.app import main
from napari_elastic_am.io.formats import read_landmarks
from napari_elastic_am.workflows.batch import fit_folder
from napari_elastic_am.workflows.sample import make_sample


def run(*arguments):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as exit_:
        patch.setattr(sys, "argv", ["elastic-am", *map(str, arguments)])
        main()
    return exit_.value.code


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def dice(found, truth):
    return 2 * np.sum((np.asarray(found) > 0) & (truth > 0)) / np.count_nonzero([found, truth])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def sample():
    return make_sample(count=10)


@pytest.fixture(scope="module")
def study(tmp_path_factory, sample):
    """Ten images, masks for the first six, and a model trained on those."""
    root = tmp_path_factory.mktemp("study")
    for index, image in enumerate(sample.images):
        save(root / f"images/{index}.png", image.astype(np.uint16))
    for index, mask in enumerate(sample.masks[:6]):
        save(root / f"masks/{index}_seg.png", (mask > 0).astype(np.uint8) * 7)
    assert run("train", root / "images", "--masks", root / "masks", "-o", root / "model.eam") == 0
    return root


def test_unseen_images_are_segmented_with_the_training_label(study, sample, tmp_path):
    assert run("fit", study / "model.eam", study / "images", "-o", tmp_path, "--overlays") == 0
    measurements = rows(tmp_path / "measurements.csv")
    landmarks = read_landmarks(tmp_path / "landmarks.csv")
    assert [row["specimen"] for row in measurements] == [f"{n}.png" for n in range(10)]
    for index in range(6, 10):
        mask = np.asarray(Image.open(tmp_path / f"masks/{index}.png"))
        assert set(np.unique(mask)) == {0, 7}
        assert dice(mask, sample.masks[index]) > 0.8
        assert float(measurements[index]["area_7"]) == pytest.approx(np.sum(mask > 0), rel=0.05)
        points, inside = landmarks.points[index], np.argwhere(mask)
        np.testing.assert_allclose(points.min(axis=0), inside.min(axis=0), atol=2)
        assert (tmp_path / f"overlays/{index}.png").exists()


def test_a_batchs_landmarks_train_a_model(study, sample, tmp_path):
    assert run("fit", study / "model.eam", study / "images", "-o", tmp_path) == 0
    table, model = tmp_path / "landmarks.csv", tmp_path / "second.eam"
    options = ("--landmarks", table, "--template", "outline", "-o", model)
    assert run("train", study / "images", *options) == 0
    assert dice(load_model(model).fit(sample.images[9]).labels, sample.masks[9]) > 0.8


def test_every_format_gets_its_own_mask(study, sample, tmp_path):
    images, out = tmp_path / "in", tmp_path / "out"
    stack, truth = sample.images[6:9].astype(np.uint16), sample.masks[6:9]
    save(images / "a.png", stack[0])
    save(images / "a.JPG", (stack[1] / stack[1].max() * 255).astype(np.uint8))
    tifffile.imwrite(images / "stack.tiff", stack, photometric="minisblack")
    (images / "sub").mkdir()
    affine = np.diag([-0.5, -0.5, 3, 1])
    nibabel.Nifti1Image(stack.T, affine).to_filename(images / "sub/T1.nii")
    assert run("fit", study / "model.eam", images, "-o", out) == 0

    assert dice(Image.open(out / "masks/a.png.png"), truth[0]) > 0.8
    assert dice(Image.open(out / "masks/a.JPG.png"), truth[1]) > 0.8
    assert dice(tifffile.imread(out / "masks/stack.tif"), truth) > 0.8
    volume = nibabel.load(out / "masks/sub/T1.nii.gz")
    assert dice(volume.get_fdata().T, truth) > 0.8
    np.testing.assert_array_equal(volume.affine, affine)
    last = rows(out / "measurements.csv")[-1]
    assert (last["specimen"], last["slice"], last["area_unit"]) == ("sub/T1.nii", "2", "mm2")
    voxels = np.count_nonzero(volume.dataobj[..., 2])
    assert float(last["area_7"]) == pytest.approx(voxels / 4, rel=0.05)


def test_bad_images_are_recorded_and_the_rest_go_on(study, sample, tmp_path):
    images, out = tmp_path / "in", tmp_path / "out"
    save(images / "blank.png", np.zeros((64, 64), np.uint8))
    for name in ("cut.png", "cut2.nii.gz"):
        (images / name).write_bytes((study / "images/7.png").read_bytes()[:900])
    shutil.copy(study / "images/7.png", images / "good.png")
    stack = np.stack([sample.images[7] * 0, sample.images[7]])
    tifffile.imwrite(images / "stack.tif", stack)

    assert run("fit", study / "model.eam", images, "-o", out) == 1
    table = rows(out / "measurements.csv")
    assert [row["status"] == "failed" for row in table] == [True, True, True, False, True, False]
    assert all(bool(row["cause"]) == (row["status"] == "failed") for row in table)
    assert sorted(path.name for path in (out / "masks").iterdir()) == ["good.png", "stack.tif"]
    assert tifffile.imread(out / "masks/stack.tif").any(axis=(1, 2)).tolist() == [False, True]


def test_results_are_replaced_only_when_asked(study, tmp_path):
    image = shutil.copy(study / "images/7.png", tmp_path / "a.png")
    command = ("fit", study / "model.eam", tmp_path, "-o", tmp_path)
    assert run(*command) == 0
    save(image, np.zeros((64, 64), np.uint8))
    before = contents(tmp_path)
    assert run(*command) == 2
    assert run(*command[:2], tmp_path / "masks", "-o", tmp_path, "--overwrite") == 2
    assert run("train", study / "images", "--masks", study / "masks", "-o", image) == 2
    assert contents(tmp_path) == before

    assert run(*command, "--overwrite") == 1
    assert [row["specimen"] for row in rows(tmp_path / "measurements.csv")] == ["a.png"]
    assert not (tmp_path / "masks/a.png").exists()


def test_a_stopped_batch_leaves_whole_masks_and_no_tables(study, sample, tmp_path):
    def stop(done, total):
        raise Cancelled

    with pytest.raises(Cancelled):
        fit_folder(load_model(study / "model.eam"), study / "images", tmp_path, progress=stop)
    assert tmp_path / "masks/0.png" in contents(tmp_path)
    assert not list(tmp_path.glob("*.csv"))
    for path in contents(tmp_path / "masks"):
        assert np.asarray(Image.open(path)).shape == sample.images[0].shape


def test_the_search_can_be_widened(study, sample, tmp_path):
    save(tmp_path / "a.png", np.rot90(sample.images[7]).astype(np.uint16))
    run("fit", study / "model.eam", tmp_path / "a.png", "-o", tmp_path, "--degrees", 180)
    assert dice(Image.open(tmp_path / "masks/a.png"), np.rot90(sample.masks[7])) > 0.8


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train images -o new.eam", "either --masks or --landmarks"),
        ("train images --masks masks -o new.eam --method best", "--method is one of eam"),
        ("train images --masks masks -o model.eam/new.eam", "cannot be written"),
        ("train images --landmarks model.eam -o new.eam", "model.eam"),
        ("train images/1.png --masks small.png -o new.eam", "small.png"),
        ("fit small.png images -o out", "small.png"),
        ("fit model.eam images -o out --spacing 1,2", "--spacing takes"),
        ("fit model.eam images -o out --sizes 2 1", "--sizes takes"),
        ("fit model.eam images -o small.png/out", "small.png"),
    ],
)
def test_a_mistake_gets_a_message(study, monkeypatch, capsys, command, message):
    monkeypatch.chdir(study)
    save(study / "small.png", np.pad(np.ones((9, 9), np.uint8), 5))
    assert run(*command.split()) == 2
    assert message in capsys.readouterr().err
    assert not (study / "new.eam").exists()
    assert not (study / "out").exists()


def test_the_demo_without_a_display(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    (tmp_path / "elastic-am-demo").mkdir()
    assert run("demo") == 0
    assert float(re.search(r"mean (\d\.\d+)", capsys.readouterr().out)[1]) > 0.85
    assert len(contents(tmp_path / "elastic-am-demo-2/overlays")) == 35


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("cli.app", {"numpy", "numba", "pydantic", "napari"}),
        ("workflows.batch", {"pandas", "matplotlib", "skimage", "napari", "nibabel", "tifffile"}),
    ],
)
def test_starting_loads_only_what_is_needed(module, unwanted):
    script = f"import sys, napari_elastic_am.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not unwanted.intersection(loaded)


def test_masks_and_earlier_results_among_the_images_are_not_fitted(study, tmp_path, capsys):
    images = tmp_path / "in"
    images.mkdir()
    for name, copy in ("images/0.png", "a.png"), ("images/1.png", "b_gt.png"):
        shutil.copy(study / name, images / copy)
    shutil.copy(study / "masks/0_seg.png", images / "a_seg.png")
    for out in images / "first", tmp_path / "second":
        assert run("fit", study / "model.eam", images, "-o", out, "--overlays") == 0
        assert [row["specimen"] for row in rows(out / "measurements.csv")] == ["a.png", "b_gt.png"]
    assert "a_seg.png" in capsys.readouterr().err


def test_a_slice_without_the_structure_is_ok_and_empty(tmp_path):
    """Each stack holds a ring round a cavity, which narrows and then ends."""
    random, (y, x) = np.random.default_rng(0), np.indices((80, 80))
    for name in "abcd":
        centre, radii = random.uniform(35, 45, 2), np.array([20, 19, 18, 16, 14, 11, 0, 0])
        radii = radii[:, None, None] * random.uniform(0.9, 1.1)
        distance = np.hypot(y - centre[0], 1.2 * (x - centre[1]))
        truth = (distance < radii).astype(np.uint8) + (distance < 0.6 * radii)
        image = np.choose(truth, [100, 40, 200]) + random.normal(0, 5, truth.shape)
        tifffile.imwrite(tmp_path / f"{name}.tif", image.astype(np.uint8))
        if name != "d":
            tifffile.imwrite(tmp_path / f"{name}_seg.tif", truth)
    model, out = tmp_path / "ring.eam", tmp_path / "out"
    assert run("train", tmp_path, "--masks", tmp_path, "-o", model) == 0
    assert run("fit", model, tmp_path / "d.tif", "-o", out) == 0
    table = [(row["status"], row["remark"]) for row in rows(out / "measurements.csv")]
    assert table == [("ok", "")] * 6 + [("ok", "absent")] * 2
    found = tifffile.imread(out / "masks/d.tif")
    assert not found[6:].any()
    assert min(dice(found == label, truth == label) for label in (1, 2)) > 0.85
