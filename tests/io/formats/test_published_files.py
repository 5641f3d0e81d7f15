"""Files that other programs wrote, which are kept beside the checkout."""

import json
from pathlib import Path

import numpy as np
import pytest

from napari_elastic_am import read_landmarks, write_landmarks

SHARED = Path(__file__).parents[4] / "shared"
FORMATS, DATA = SHARED / "formats", SHARED / "data"
pytestmark = pytest.mark.skipif(not FORMATS.is_dir(), reason="the published files are absent")
EXPECTED = json.loads((FORMATS / "expected.json").read_bytes()) if FORMATS.is_dir() else {}
ORIGINS = {"pts/tongue.pts": 1, "imagej/polygon.roi": 0.5}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_file_gives_its_values(name):
    expected, landmarks = EXPECTED[name], read_landmarks(FORMATS / name)
    shapes = list(landmarks.shapes())
    if name.startswith("imagej"):
        counts = np.resize(expected["landmarks"], expected["specimens"])
        assert [len(shape.points) for shape in shapes] == counts[counts > 0].tolist()
    else:
        assert (len(shapes), landmarks.fixed_count) == (
            expected["specimens"],
            expected["landmarks"],
        )
        assert [curve.length for curve in landmarks.curves] == expected["curve_points"]
    assert sum(np.isnan(shape.points[:, 0]).sum() for shape in shapes) == expected["missing"]
    assert landmarks.names[0] == (expected["first_name"] or landmarks.names[0])
    assert landmarks.space == expected.get("coordinate_system", landmarks.space)
    for key, point in (("first_point", shapes[0].points[0]), ("last_point", shapes[-1].points[-1])):
        written = np.array([float(word.replace(",", ".")) for word in expected[key]])
        written = written[::-1] if expected["axes"].startswith("x") else written
        np.testing.assert_allclose(point, written - ORIGINS.get(name, 0), rtol=1e-7)
    np.testing.assert_equal(landmarks.spacing[0, -1], float(expected["scale"] or "nan"))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("tps/fly_wings.tps", "csv/fly_wings_wide.csv"),
        ("tps/rats_negative.tps", "nts/rats.nts"),
        ("nts/mosquito_wings.nts", "csv/mosquito_wings_long.csv"),
    ],
)
def test_two_formats_of_one_study_agree(one, other):
    np.testing.assert_array_equal(*(read_landmarks(FORMATS / name).points for name in (one, other)))


@pytest.mark.parametrize("name", EXPECTED)
def test_our_table_loses_nothing_of_a_file(tmp_path, name):
    landmarks = read_landmarks(FORMATS / name)
    write_landmarks(tmp_path / "a.csv", landmarks)
    again = read_landmarks(tmp_path / "a.csv")
    np.testing.assert_allclose(again.points, landmarks.points, rtol=1e-14)
    np.testing.assert_allclose(again.spacing, landmarks.spacing)
    for field in ("names", "space", "curves", "landmark_names", "metadata"):
        assert getattr(again, field) == getattr(landmarks, field)


def test_the_wings_land_on_the_pixels_of_their_table():
    tps = read_landmarks(DATA / "wings/wings.tps", DATA / "wings/images")
    table = read_landmarks(DATA / "wings/landmarks.csv")
    assert tps.names == table.names
    np.testing.assert_array_equal(tps.indices(), table.points)


def test_the_leaves_come_with_their_metadata():
    leaves = read_landmarks(DATA / "passiflora/landmarks.txt")
    assert leaves.points.shape == (3319, 15, 2)
    assert list(leaves.metadata) == ["plant", "species", "ontogeny", "total", "heteroblasty"]
    assert (len(set(leaves.names)), len(set(leaves.metadata["species"]))) == (3319, 40)
