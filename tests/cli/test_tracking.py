import csv
import sys
from pathlib import Path

import nibabel
import numpy as np
import openpyxl
import pytest
import tifffile

from napari_elastic_am.cli.app import main
from napari_elastic_am.workflows.phantom import Phantom

SLICES = [Phantom(frames=8, inner=r, outer=r + 10, spacing=(1.0, 0.8)) for r in (24, 19)]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in "images", "masks":
        Path(folder).mkdir()

    def run(command):
        monkeypatch.setattr(sys, "argv", ["elastic-am", *command.split()])
        with pytest.raises(SystemExit) as exit_:
            main()
        return exit_.value.code

    return run


def stacked(name):
    return np.stack([getattr(each, name) for each in SLICES], axis=1)


def save(path, array):
    volume = nibabel.Nifti1Image(array.T, np.diag([0.8, 1.0, 8, 1]))
    volume.header.set_xyzt_units("mm", "sec")
    nibabel.save(volume, path)


def table(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def test_a_cine_from_one_outlined_frame_to_its_function(run):
    masks = stacked("masks")
    masks[1:] = 0
    save("images/heart.nii.gz", stacked("images"))
    save("masks/heart.nii.gz", masks)
    assert run("track images --masks masks --cyclic -o tracked") == 0
    written = np.asarray(nibabel.load("tracked/masks/heart.nii.gz").dataobj).T
    np.testing.assert_array_equal(written[0], masks[0])
    assert np.mean(written == stacked("masks")) > 0.99
    assert run("track images --masks masks -o tracked") == 2

    assert run("measure tracked -o tables") == 0
    left = table("tables/function.csv")[0]
    assert float(left["edv_ml"]) == pytest.approx(np.pi * (24**2 + 19**2) * 0.008, rel=0.01)
    assert float(left["ejection_fraction_percent"]) == pytest.approx(51, abs=1)
    for row in table("tables/sectors.csv"):
        truth = SLICES[int(row["slice"])].strains(int(row["frame"]))
        assert row["origin"] == "insertion"
        for kind in "radial_strain", "circumferential_strain":
            assert float(row[kind]) == pytest.approx(truth[kind], abs=0.02)

    assert run("measure tracked -o tables") == 2
    assert run("measure tracked -o heart.xlsx") == 0
    titles, first, _ = openpyxl.load_workbook("heart.xlsx")["function"].values
    assert first[titles.index("edv_ml")] == pytest.approx(float(left["edv_ml"]))


def test_files_of_two_phases_are_one_heart(run):
    for name, frame in ("ED", 0), ("ES", 4):
        save(f"masks/one_{name}.nii.gz", stacked("masks")[frame])
    assert run("measure masks -o tables") == 0
    left = table("tables/function.csv")[0]
    assert float(left["ejection_fraction_percent"]) == pytest.approx(51, abs=1)


def test_landmarks_through_a_film(run):
    beat = Phantom(frames=8, spacing=(1, 1))
    tifffile.imwrite("images/film.tif", beat.images)
    points = [(39.5, 63.5), (63.5, 39.5), (87.5, 63.5), (63.5, 87.5)]
    rows = [f"film.tif,0,{number},{x},{y}" for number, (x, y) in enumerate(points, 1)]
    Path("first.csv").write_text("\n".join(["specimen,slice,landmark,x,y", *rows]))
    assert run("track images --landmarks first.csv --cyclic -o tracked") == 0
    assert run("measure tracked --images images --distance width=1,3 -o tables") == 0
    widths = [float(row["distance"]) for row in table("tables/distances.csv")]
    assert widths == pytest.approx([2 * beat.radii(at)[0] for at in range(8)], abs=1)


def test_a_single_image_is_refused(run, capsys):
    tifffile.imwrite("images/one.tif", SLICES[0].images[0])
    tifffile.imwrite("masks/one.tif", SLICES[0].masks[0])
    assert run("track images --masks masks -o tracked") == 2
    assert "needs a stack" in " ".join(capsys.readouterr().err.split())
