from itertools import permutations, product

import nibabel
import numpy as np
import pytest
import tifffile
from scipy.spatial.transform import Rotation

from napari_elastic_am import InputError
from napari_elastic_am.io.orientation import VIEWS, directions, upright
from napari_elastic_am.io.views import open_mask, open_scan
from napari_elastic_am.workflows.folders import gather_masks

VOXELS = np.arange(7 * 6 * 5 * 2, dtype=np.int16).reshape(7, 6, 5, 2)
STORAGES = [
    np.c_[order, signs] for order in permutations(range(3)) for signs in product((1, -1), repeat=3)
]


def volume(sizes=(1, 1, 1), degrees=(0, 0), voxels=VOXELS):
    turn = Rotation.from_euler("xz", degrees, degrees=True).as_matrix()
    return nibabel.Nifti1Image(voxels, nibabel.affines.from_matvec(turn * sizes, [5, 6, 7]))


def slices(scan):
    return [scan.read(index) for index in range(len(scan))]


@pytest.mark.parametrize(
    ("sizes", "degrees", "plane"),
    [
        ((1, 1, 1), (0, 0), None),
        ((1, 1.2, 1), (5, 8), "sagittal"),
        ((1, 2, 6), (0, 0), "coronal"),
        ((1, 1, 8), (65, 50), None),
    ],
)
def test_storage_changes_nothing_and_results_go_back_to_it(tmp_path, sizes, degrees, plane):
    original, path, mask = volume(sizes, degrees), tmp_path / "a.nii", tmp_path / "mask.nii.gz"
    original.to_filename(tmp_path / "original.nii")
    expected = open_scan(tmp_path / "original.nii", plane)
    for storage in STORAGES:
        stored = original.as_reoriented(storage)
        stored.to_filename(path)
        scan = open_scan(path, plane)
        np.testing.assert_array_equal(slices(scan), slices(expected))
        np.testing.assert_allclose(scan.affine, expected.affine, atol=1e-4)
        np.testing.assert_array_equal(slices(open_mask(path, expected)), slices(expected))

        scan.write_mask(mask, slices(scan), np.dtype(np.int16))
        np.testing.assert_array_equal(nibabel.load(mask).dataobj, stored.dataobj)
        point = scan.to_stored(1, np.array([[2.0, 3]]))[0].astype(int)
        voxel = point if len(point) == 3 else (scan.position(1)[0], *point)
        assert stored.dataobj[(*voxel[::-1], 0)] == scan.read(1)[2, 3]


@pytest.mark.parametrize(
    ("plane", "corner"), [("axial", (6, 5, 0)), ("coronal", (6, 5, 4)), ("sagittal", (0, 5, 4))]
)
def test_the_top_left_pixel_is_where_a_radiologist_expects_it(tmp_path, plane, corner):
    volume().to_filename(tmp_path / "a.nii")  # i runs to the right, j forwards and k up
    assert open_scan(tmp_path / "a.nii", plane).read()[0, 0] == VOXELS[(*corner, 0)]


def test_short_axis_stacks_keep_their_slices_and_their_way_up(tmp_path):
    for tilt in Rotation.from_rotvec(np.random.default_rng(0).uniform(-20, 20, (200, 3)), True):
        affine = nibabel.affines.from_matvec(tilt.apply(VIEWS["short axis"]).T * (8, 1, 1))
        turn = upright(affine, 0)
        assert (turn.axes, turn.steps) == ((0, 1, 2), (1, 1, 1)), directions(affine)
    volume((1, 1, 8), (65, 50)).to_filename(tmp_path / "a.nii")
    assert open_scan(tmp_path / "a.nii", "axial").depth == pytest.approx(8)


def test_a_mask_on_another_grid_is_refused_and_a_tiff_lies_as_shown(tmp_path):
    volume().to_filename(tmp_path / "a.nii")
    volume(degrees=(0, 90)).to_filename(tmp_path / "other.nii")
    scan = open_scan(tmp_path / "a.nii")
    with pytest.raises(InputError, match="another grid"):
        open_mask(tmp_path / "other.nii", scan)
    shown = np.array([scan.volume(0), scan.volume(1)])
    tifffile.imwrite(tmp_path / "a.tif", shown, imagej=True, metadata={"axes": "TZYX"})
    np.testing.assert_array_equal(slices(open_mask(tmp_path / "a.tif", scan)), slices(scan))


@pytest.mark.parametrize(
    ("sizes", "outlined", "plane", "count"),
    [
        ((1, 1, 1), np.s_[5:25, 5:25, 5:25], "axial", 20),
        ((1, 1, 1), np.s_[14:16, 5:25, 5:25], "sagittal", 2),
        ((1, 1, 1), np.s_[5:25, 5:25:2, 5:25], "coronal", 10),
        ((4, 1, 1), np.s_[5:20, 5:25, 5:25], "sagittal", 15),
    ],
)
def test_training_takes_the_plane_of_the_outlines(tmp_path, sizes, outlined, plane, count):
    labels = np.zeros((30, 30, 30), np.uint8)
    labels[outlined] = 1
    for name in ("a.nii", "a_seg.nii"):
        volume(sizes, voxels=labels).to_filename(tmp_path / name)
    found = gather_masks(tmp_path, tmp_path)
    assert (found.plane, len(found.examples)) == (plane, count)
    whole = found.arguments(whole_stacks=True)
    assert whole["stacks"] == [30]
    np.testing.assert_array_equal(list(whole["images"]), whole["masks"])
