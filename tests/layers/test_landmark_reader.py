import zipfile

import nibabel
import numpy as np
import pytest
from napari.components import ViewerModel
from npe2 import PluginManifest
from PIL import Image

from napari_elastic_am import InputError, LandmarkSet, write_landmarks
from napari_elastic_am.io.formats.registry import FORMATS
from napari_elastic_am.layers.landmark_reader import get_reader

TPS = "LM=2\n-1 -1\n9 8\nCURVES=1\nPOINTS=2\n1 1\n2 3\nIMAGE={}\n"


@pytest.fixture(autouse=True)
def plugin(npe2pm):
    npe2pm.register(PluginManifest.from_distribution("napari-elastic-am"))


def opened(path, viewer=None):
    return (viewer or ViewerModel()).open(path, plugin="napari-elastic-am")


@pytest.mark.parametrize("kind", FORMATS, ids=lambda kind: kind.name)
def test_every_format_opens_as_points(tmp_path, kind):
    points = [[0.25, 0.5], [0.75, 0.5], [1, 0.125]]
    path = tmp_path / f"a{kind.suffixes.split()[0].upper()}"
    write_landmarks(path, LandmarkSet(["a"], [points], kind.space or "image"), format=kind.name)
    assert opened(path)[-1].data[:, -2:].tolist() == points


def test_specimens_lie_on_a_stack_of_their_images(tmp_path):
    (tmp_path / "images").mkdir()
    Image.new("RGB", (30, 20), (9, 8, 7)).save(tmp_path / "images/a.png")
    Image.new("L", (20, 40), 5).save(tmp_path / "images/b.png")
    (tmp_path / "all.tps").write_text(TPS.format("a.png") + TPS.format("b.png"))
    images, edges, points = opened(tmp_path / "all.tps")
    assert np.asarray(images.data)[:, 0, 0].tolist() == [[9, 8, 7], [5, 5, 5]]
    assert points.data[::3].tolist() == [[0, 12, 9], [1, 32, 9]]
    assert points.features["landmark"].tolist() == [2, 3, 4] * 2
    assert edges.data[0].tolist() == [[0, 19, 1], [0, -2, 1]]


def test_without_its_image_tps_is_still_upright(tmp_path):
    (tmp_path / "a.tps").write_text(TPS.format("a.png"))
    points = opened(tmp_path / "a.tps")[-1]
    assert points.data_to_world(points.data[0]) == (-8, 9)


@pytest.mark.parametrize("is_open", [False, True])
def test_a_slicer_point_lies_on_its_voxel(tmp_path, monkeypatch, is_open):
    voxels, viewer = np.zeros((9, 8, 7), np.uint8), ViewerModel()
    voxels[4, 2, 1] = 1
    nibabel.Nifti1Image(voxels, np.diag([1, 2, 3, 1.0])).to_filename(tmp_path / "a.nii")
    write_landmarks(tmp_path / "a.fcsv", LandmarkSet(["a"], [[[3, 4, 4]]], "RAS"))
    monkeypatch.setattr("napari.current_viewer", lambda: viewer)
    for name in ["a.nii"] * is_open + ["a.fcsv"]:
        opened(tmp_path / name, viewer)
    image, points = viewer.layers
    voxel = image.world_to_data(points.data_to_world(points.data[0]))
    assert image.data[tuple(np.round(voxel).astype(int))] == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "specimen,status,quality,area\na,ok,0.9,12\nb,ok,0.8,14"),
        ("a.csv", "time,signal\n0,1.5\n1,2.5\n2,3"),
        ("a.txt", "1\t2\t3\t4\n5\t6\t7\t8\n9\t9\t9\t9"),
        ("a.txt", "Notes on the x and y\nof 12 wings"),
        ("a.txt", ""),
        ("a.json", '{"images": [], "annotations": [{"mask": 1}], "groups": [1]}'),
        ("a.json", "[1, 2"),
        ("a.xml", "<TrackMate><Model/></TrackMate>"),
        ("a.xml", "<dataset><name>other</name></dataset>"),
        ("a.xlsx", "not a workbook"),
        ("a.zip", None),
    ],
)
def test_other_files_are_left_to_other_readers(tmp_path, name, text):
    if text is None:
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("a.png", "")
    else:
        (tmp_path / name).write_text(text)
    assert get_reader(str(tmp_path / name)) is None


def test_a_damaged_landmark_file_is_taken_so_that_its_fault_is_shown(tmp_path):
    (path := tmp_path / "a.csv").write_text("specimen,landmark,x,y\na,1,2,3\na,2,4,five")
    with pytest.raises(InputError, match="line 3"):
        get_reader(str(path))(str(path))
