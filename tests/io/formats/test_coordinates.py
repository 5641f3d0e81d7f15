"""Origins, directions and missing points: the faults that readers of landmarks are known for."""

from xml.etree import ElementTree

import nibabel
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from roifile import ROI_TYPE, ImagejRoi

from napari_elastic_am import InputError, LandmarkSet, read_landmarks, write_landmarks

NAN = [np.nan, np.nan]


@pytest.fixture
def photo(tmp_path):
    Image.new("L", (640, 480)).save(tmp_path / "a.jpg")
    return tmp_path / "a.jpg"


def fcsv(system, *points):
    rows = [f"{n},{point},0,0,0,1,1,1,0,F-{n},," for n, point in enumerate(points)]
    return "\n".join(
        ["# Markups fiducial file version = 4.11", f"# CoordinateSystem = {system}", *rows]
    )


def test_only_minus_one_twice_is_missing_in_tps(read):
    tps = read("a.tps", "LM=5\n-0.45 -0.475\n-1 5\n0 0\n-1 -1\n-1.00000 -1.00000\n")
    assert_array_equal(tps.points[0], [[-0.475, -0.45], [5, -1], [0, 0], NAN, NAN])


def test_a_real_point_at_minus_one_is_not_written_as_missing(tmp_path):
    write_landmarks(tmp_path / "a.tps", LandmarkSet(["a"], [[[-1, -1], NAN]], "y up"))
    assert_allclose(read_landmarks(tmp_path / "a.tps").points[0], [[-1, -1], NAN])


def test_the_missing_code_is_neither_scaled_nor_flipped(read, photo):
    tps = read("a.tps", "LM=3\n-1 -1\n-1 -1\n100 80\nIMAGE=a.jpg\nSCALE=0.001", photo)
    assert_allclose(tps.physical()[0][0], [NAN, NAN, [0.4, 0.1]])


def test_outlines_without_landmarks_open_whatever_their_lengths(read, tmp_path):
    def record(count):
        angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
        rows = "".join(f"{np.cos(angle):.4f} {np.sin(angle):.4f}\n" for angle in angles)
        return f"LM=0\nOUTLINES=1\nPOINTS={count}\n{rows}"

    tps = read("a.tps", record(200) + record(150))
    assert tps.template.regions[0].loops == (tuple(range(200)),)
    assert_allclose(tps.points[1], tps.points[0], atol=1e-3)
    write_landmarks(tmp_path / "b.tps", tps)
    assert "POINTS=150" in (tmp_path / "b.tps").read_text()


def test_curves_become_paths_of_secondary_points(read):
    curves = "CURVES=2\nPOINTS=3\n1 1\n2 2\n3 1\nPOINTS=2\n4 4\n5 5\n"
    tps = read("a.tps", f"LM=2\n0 1\n9 9\n{curves}ID=a\nLM=2\n0 2\n9 8\nID=b")
    assert (tps.fixed_count, tps.template.paths) == (2, ((2, 3, 4), (5, 6)))
    assert_array_equal(tps.points[1], [[2, 0], [8, 9], *[NAN] * 5])


def test_tps_counts_y_from_the_bottom(read, photo, tmp_path):
    tps = read("a.tps", "LM=1\n290 108\nIMAGE=C:\\Fotos\\März\\A.JPG", photo, encoding="cp1252")
    assert (tps.names, tps.indices().tolist()) == (("a.jpg",), [[[372, 290]]])
    write_landmarks(tmp_path / "b.tps", tps, photo)
    assert (tmp_path / "b.tps").read_text().splitlines() == [
        "LM=1",
        "290 108",
        "IMAGE=a.jpg",
        "ID=a.jpg",
    ]


def test_y_up_cannot_pass_for_pixels(read, tmp_path):
    write_landmarks(tmp_path / "a.csv", tps := read("a.tps", "LM=1\n290 108"))
    with pytest.raises(InputError, match="y up"):
        read_landmarks(tmp_path / "a.csv").indices()
    with pytest.raises(InputError, match="--images"):
        write_landmarks(tmp_path / "a.pts", tps)


def test_pixels_never_mix_with_real_units(read):
    tps = read("a.tps", "LM=1\n1 2\nID=a\nSCALE=0.1\nLM=1\n1 2\nID=b")
    with pytest.raises(InputError, match="b has no pixel size"):
        tps.physical()


def test_pts_counts_from_one(read, tmp_path):
    pts = read("a.pts", "version: 1\nn_points: 2\n{\n1 1\n5 3\n}")
    assert pts.indices().tolist() == [[[0, 0], [2, 4]]]
    write_landmarks(tmp_path / "b.pts", pts)
    assert (tmp_path / "b.pts").read_text().splitlines()[3:5] == ["1 1", "5 3"]


def test_asf_counts_fractions_of_the_image(read, photo):
    asf = read("b.asf", "# comment\n1\n0 4 0.25 0.5 0 0 0\na.jpg", photo)
    assert asf.indices().tolist() == [[[240, 160]]]


def test_imagej_counts_a_polygon_from_the_pixels_corners(tmp_path):
    roi = ImagejRoi.frompoints([[0, 0], [4, 0], [4, 2]])
    for roi.roitype, shift in ((ROI_TYPE.POLYGON, 0.5), (ROI_TYPE.POINT, 0)):
        roi.tofile(tmp_path / "a.roi")
        points = read_landmarks(tmp_path / "a.roi").points[0]
        assert_array_equal(points + shift, [[0, 0], [0, 4], [2, 4]])


def test_a_folder_that_mixes_ras_and_lps_gives_one_shape(tmp_path):
    (tmp_path / "a.fcsv").write_text(fcsv("RAS", "10,20,30", "1,2,3"))
    (tmp_path / "b.fcsv").write_text(fcsv("LPS", "-10,-20,30", "-1,-2,3"))
    (tmp_path / "c.fcsv").write_text(fcsv("0", "10,20,30", "1,2,3"))
    both = read_landmarks(tmp_path)
    assert (both.space, both.points.tolist()) == ("LPS", [[[30, -20, -10], [3, -2, -1]]] * 3)


def test_patient_coordinates_find_their_voxel_and_come_back(read, tmp_path):
    affine = np.array([[0, 0, 2, 5], [-1, 0, 0, 6], [0, 3, 0, 7], [0, 0, 0, 1.0]])
    nibabel.Nifti1Image(np.zeros((9, 8, 7), np.uint8), affine).to_filename(
        scan := tmp_path / "a.nii"
    )
    ras = (affine @ [4, 2, 1, 1])[:3]
    landmarks = read("a.fcsv", fcsv("RAS", ",".join(map(str, ras))), scan)
    assert_allclose(landmarks.indices(), [[[1, 2, 4]]])
    write_landmarks(tmp_path / "a.mrk.json", landmarks, scan)
    assert_allclose(read_landmarks(tmp_path / "a.mrk.json").points[0, 0, ::-1], ras * [-1, -1, 1])


def test_dlib_parts_are_read_by_number_and_written_to_sort_as_text(read, tmp_path):
    parts = "".join(sorted(f"<part name='{n}' x='{n}' y='7'/>" for n in range(12)))
    image = f"<image file='a.jpg'><box>{parts}</box></image>"
    dlib = read("a.xml", f"<dataset><images>{image}</images></dataset>")
    assert dlib.points[0, :, 1].tolist() == list(range(12))
    write_landmarks(tmp_path / "b.xml", LandmarkSet(["a.jpg"], np.ones((1, 101, 2))))
    names = [part.get("name") for part in ElementTree.parse(tmp_path / "b.xml").iter("part")]
    assert names == sorted(names) == [f"{n:03}" for n in range(101)]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["NaN NaN"] * 3, "every landmark is missing"),
        (["4 4"] * 3, "all landmarks lie in one place"),
        (["0 0"] * 3, "not digitised"),
        (["1 2", "3 4"], "2 landmarks where others have 3"),
    ],
)
def test_one_bad_specimen_is_named_with_the_cause(read, rows, cause):
    shapes = [rows if n == 41 else ["1 2", "3 4", "5 9"] for n in range(100)]
    records = ("\n".join([f"LM={len(s)}", *s, f"ID=s{n}\n"]) for n, s in enumerate(shapes))
    (note,) = read("a.tps", "".join(records)).notes
    assert f"s41: {cause}" in note


def test_points_on_a_stored_photograph_follow_its_exif(read, tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.new("L", (40, 30)).save(photo := tmp_path / "a.jpg", exif=exif)
    table = read("a.csv", "specimen,landmark,x,y\na,1,10,5", photo, before_exif=True)
    assert table.points.tolist() == [[[10, 24]]]
    tps = read("a.tps", "LM=1\n24 30\nIMAGE=a.jpg", photo)
    assert tps.points.tolist() == [[[10, 24]]] and "EXIF" in tps.notes[0]
