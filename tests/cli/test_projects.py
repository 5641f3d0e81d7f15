"""The project commands, and a project in the place of images and annotations."""

import csv
import sys

import nibabel
import numpy as np
import pytest
from PIL import Image

from napari_elastic_am import Project, Template, load_model, read_landmarks
from napari_elastic_am.cli.app import main
from napari_elastic_am.project import ProjectTemplate
from napari_elastic_am.workflows.sample import make_sample


def run(*arguments, status=0):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as exit_:
        patch.setattr(sys, "argv", ["elastic-am", *map(str, arguments)])
        main()
    assert exit_.value.code == status


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def sample():
    return make_sample(count=6)


@pytest.fixture(scope="module")
def heads(tmp_path_factory, sample):
    """Six mirrored heads with pixels of 0.5 mm, four of them outlined, and a model beside them."""
    root = tmp_path_factory.mktemp("heads")
    for folder, arrays in {"images": sample.images, "masks": sample.masks[:4]}.items():
        (root / folder).mkdir()
        for number, pixels in enumerate(arrays):
            Image.fromarray(pixels.astype(np.uint16)).save(root / folder / f"{number}.png")
    run("project", "new", root / "p", root / "images")
    run("project", "add", root / "p", "--masks", root / "masks")
    run("project", "process", root / "p", "--mirror")
    run("project", "process", root / "p", "--spacing", "0.5")
    run("train", root / "p", "-o", root / "model.eam")
    return root / "p"


def test_train_and_fit_see_processed_images_and_their_pixel_size(heads, sample, tmp_path):
    assert load_model(heads.parent / "model.eam").training_count == 4
    run("fit", heads.parent / "model.eam", heads, "-o", tmp_path)
    table = rows(tmp_path / "measurements.csv")
    assert [row["specimen"] for row in table] == [f"{number}.png" for number in range(6)]
    found, truth = np.array(Image.open(tmp_path / "masks/5.png")), sample.masks[5][:, ::-1]
    assert 2 * np.sum(found * truth > 0) / np.count_nonzero([found, truth]) > 0.8
    assert table[5]["area_unit"] == "mm2"
    assert float(table[5]["area_1"]) == pytest.approx(np.count_nonzero(found) / 4, rel=0.03)
    run("measure", tmp_path, "--images", heads, "-o", tmp_path / "measured")
    assert len(rows(tmp_path / "measured/regions.csv")) == 6


def test_evaluate(heads, tmp_path):
    run("evaluate", heads, "--folds", 2, "--no-curve", "-o", tmp_path)
    assert [row["specimen"] for row in rows(tmp_path / "scores.csv")] == [
        f"{number}.png" for number in range(4)
    ]


def test_measure(heads, sample, tmp_path):
    run("measure", heads, "-o", tmp_path)
    areas = [float(row["area"]) for row in rows(tmp_path / "regions.csv")]
    assert areas == [np.count_nonzero(mask) / 4 for mask in sample.masks[:4]]


def test_info_and_export(heads, sample, tmp_path, capsys):
    run("project", "info", heads)
    assert "Masks: 4 accepted, 2 untouched." in capsys.readouterr().out
    run("project", "export", heads, "--masks", tmp_path)
    assert (np.array(Image.open(tmp_path / "2.png")) == sample.masks[2][:, ::-1]).all()
    run("project", "export", heads, "--masks", tmp_path, status=2)


def test_track(sample, tmp_path):
    project = Project.create(tmp_path / "p")
    project.add_array("film", np.stack([np.roll(sample.images[0], n, 1) for n in range(3)]))
    project.templates.save(ProjectTemplate(name="arch", kind="masks"))
    project.annotate("film", mask=sample.masks[0], index=(0,))
    run("track", project.path, "-o", tmp_path / "out")
    first, _, last = read_landmarks(tmp_path / "out/landmarks.csv").points
    np.testing.assert_allclose((last - first).mean(axis=0), (0, 2), atol=0.3)


def test_convert_and_measure_landmarks(tmp_path):
    project, points = Project.create(tmp_path / "p"), np.array([[1.0, 1], [1, 9], [7, 1]])
    project.add_array("a", np.eye(12))
    for name in "one", "two":
        project.templates.save(ProjectTemplate.of(name, Template.outline(3)))
    project.annotate("a", "two", landmarks=points)
    run("project", "process", project.path, "--ruler", 0, 0, 0, 10, 5)
    run("convert", project.path, tmp_path / "a.tps", status=2)
    run("convert", project.path, tmp_path / "a.tps", "--template", "two")
    run("convert", tmp_path / "a.tps", tmp_path / "a.csv", "--images", project.path)
    np.testing.assert_allclose(read_landmarks(tmp_path / "a.csv").points[0], points)
    run("measure", project.path, "--template", "two", "-o", tmp_path / "out")
    assert float(rows(tmp_path / "out/regions.csv")[0]["area"]) == pytest.approx(6)


def test_a_volume_keeps_its_plane_its_grid_and_a_corrected_pixel_size(heads, sample, tmp_path):
    volume = sample.images[4:, ::-1].transpose(0, 2, 1)  # x, then y forwards, then z upwards
    source = nibabel.Nifti1Image(volume, np.diag([3.0, 2, 2, 1]))
    nibabel.save(source, tmp_path / "head.nii.gz")
    run("project", "new", tmp_path / "p", tmp_path / "head.nii.gz", "--plane", "sagittal")
    run("project", "process", tmp_path / "p", "--spacing", "0.5")
    run("fit", heads.parent / "model.eam", tmp_path / "p", "-o", tmp_path / "out")
    mask = nibabel.load(tmp_path / "out/masks/head.nii.gz")
    np.testing.assert_allclose(mask.affine, source.affine)
    total = sum(float(row["area_1"]) for row in rows(tmp_path / "out/measurements.csv"))
    assert total == pytest.approx(np.count_nonzero(mask.dataobj) / 4, rel=0.03)
    assert total == pytest.approx(np.count_nonzero(sample.masks[4:]) / 4, rel=0.2)


def test_processing_takes_x_before_y_and_wildcards(tmp_path):
    project, image = Project.create(tmp_path), np.arange(200).reshape(10, 20)
    for name in "a1", "a2", "b":
        project.add_array(name, image)
    run("project", "process", tmp_path, "a*", "--crop", 5, 3, "--centre", 12, 4)
    assert (project.image("a2") == image[3:6, 10:15]).all()
    run("project", "undo", tmp_path, "a2")
    assert [project.image(name).shape for name in project.specimens] == [(3, 5), *[(10, 20)] * 2]
    run("project", "process", tmp_path, "--mirror", "--resize", 2, status=2)
    run("project", "remove", tmp_path, "b")
    run("project", "merge", tmp_path / "all", tmp_path, "--prefix", "x")
    assert Project(tmp_path / "all").specimens == ("x/a1", "x/a2")


def test_the_installation_check_names_what_is_missing(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.setitem(sys.modules, "roifile", None)
    run("check", status=1)
    lines = capsys.readouterr().out.splitlines()
    for start in "ok      Training", "ok      Projects", "missing Clusters", "BROKEN  Excel":
        assert any(line.startswith(start) for line in lines)
