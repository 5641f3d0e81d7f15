"""Solids through the commands: files of any axis order in, and masks, tables and surfaces out."""

import csv
import sys

import meshio
import nibabel
import numpy as np
import pytest
import tifffile
from scipy.spatial.transform import Rotation

from napari_elastic_am import InputError, Project, load_model, read_landmarks
from napari_elastic_am.cli.app import main
from napari_elastic_am.io.views import open_scan
from napari_elastic_am.workflows.batch import fit_folder
from napari_elastic_am.workflows.volumes.files import gather_project_volumes, gather_volumes
from napari_elastic_am.workflows.volumes.grid import Grid

AFFINE = np.array([[-1, 0, 0, 30], [0, -1, 0, -12], [0, 0, 1.5, 7], [0, 0, 0, 1]])
SHUFFLE = [[2, -1], [0, 1], [1, -1]]


def run(*arguments):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as exit_:
        patch.setattr(sys, "argv", ["elastic-am", *map(str, arguments)])
        main()
    return exit_.value.code


def nifti(voxels, affine=AFFINE):
    return nibabel.Nifti1Image(voxels.T.astype(np.float32), affine)


def table(out):
    with (out / "measurements.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def batch(tmp_path_factory, egg, egg_model):
    root = tmp_path_factory.mktemp("solids")
    (images := root / "images").mkdir()
    volume = egg(7)[0].astype(np.float32)
    nifti(volume).to_filename(images / "a.nii.gz")
    nifti(volume).as_reoriented(SHUFFLE).to_filename(images / "b.nii")
    metadata = {"axes": "ZYX", "unit": "mm", "spacing": 1.5}
    tifffile.imwrite(images / "c.tif", volume, imagej=True, resolution=(1, 1), metadata=metadata)
    tifffile.imwrite(images / "flat.tif", volume[0])
    egg_model.save(root / "egg.eam")
    formats = [word for each in ("ply", "stl", "vtk") for word in ("--surfaces", each)]
    arguments = "fit", root / "egg.eam", images, "-o", root / "out", "--overlays", *formats
    assert run(*arguments) == 1
    return root / "out", arguments


def test_every_format_and_axis_order_gives_one_result(batch, egg):
    out, (_, truth, half) = batch[0], egg(7)
    *found, flat = table(out)
    assert "single slice" in flat["cause"]
    for row in found:
        assert (row["status"], row["volume_unit"]) == ("ok", "mm3")
        assert float(row["volume_2"]) == pytest.approx(half, rel=0.06)
        assert float(row["surface_area_5"]) == pytest.approx(float(found[0]["surface_area_5"]))
    a, b = (nibabel.load(out / "masks" / f"{name}.nii.gz") for name in "ab")
    assert (truth != a.get_fdata().T).sum() < 0.15 * np.count_nonzero(truth)
    np.testing.assert_array_equal(b.get_fdata(), a.as_reoriented(SHUFFLE).get_fdata())
    np.testing.assert_array_equal(tifffile.imread(out / "masks/c.tif"), a.get_fdata().T)
    points = read_landmarks(out / "landmarks.csv").points[..., ::-1]
    in_world = [nibabel.affines.apply_affine(f.affine, p) for f, p in zip((a, b), points)]
    np.testing.assert_allclose(*in_world, atol=0.01)
    assert (out / "overlays/a.png").exists()


@pytest.mark.parametrize("suffix", ["ply", "stl", "vtk"])
def test_surfaces_lie_on_the_patient_and_face_outward(batch, egg, suffix):
    _, truth, half = egg(7)
    middle = nibabel.affines.apply_affine(AFFINE, np.argwhere(truth.T == 2).mean(axis=0))
    for name in "a.nii.gz", "b.nii":
        mesh = meshio.read(batch[0] / "surfaces" / name / f"label2.{suffix}")
        corners = mesh.points[mesh.cells_dict["triangle"]].astype(float)
        cones = np.linalg.det(corners) / 6
        assert cones.sum() == pytest.approx(half, rel=0.06)
        centre = cones @ corners.sum(axis=1) / 4 / cones.sum()
        np.testing.assert_allclose(centre, middle * [-1, -1, 1], atol=0.6)


def test_its_masks_can_be_measured(batch, tmp_path):
    assert run("measure", batch[0], "-o", tmp_path) == 0
    assert "c.tif" in "".join(path.read_text() for path in tmp_path.glob("*.csv"))


def test_a_batch_goes_on_from_its_journal(batch, capsys):
    out, arguments = batch
    before = table(out)
    (out / "measurements.csv").unlink()
    run(*arguments)
    assert "Kept the results of 4 files" in capsys.readouterr().out
    assert table(out) == before


def test_a_series_is_fitted_on_a_cluster(tmp_path, egg, egg_model):
    distributed = pytest.importorskip("distributed")
    frames = np.stack([egg(7)[0], np.zeros_like(egg(7)[0])])
    nifti(frames).to_filename(tmp_path / "series.nii")
    options = {"n_workers": 1, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(processes=False, **options) as cluster:
        address = cluster.scheduler_address
        fit_folder(egg_model, tmp_path / "series.nii", tmp_path / "out", scheduler=address)
    rows = table(tmp_path / "out")
    assert [(row["frame"], row["status"]) for row in rows] == [("0", "ok"), ("1", "failed")]
    mask = nibabel.load(tmp_path / "out/masks/series.nii.gz").get_fdata()
    assert mask.any(axis=(0, 1, 2)).tolist() == [True, False]
    assert (tmp_path / "out/surfaces/series.nii/frame000-label5.ply").exists()


def test_training_sees_volumes_upright_from_files_and_projects(tmp_path, egg, capsys):
    volume, mask, _ = egg(0)
    (images := tmp_path / "images").mkdir()
    (masks := tmp_path / "masks").mkdir()
    nifti(volume).as_reoriented(SHUFFLE).to_filename(images / "a.nii")
    nifti(volume).to_filename(images / "b.nii")
    nifti(mask).to_filename(masks / "a.nii")
    project = Project.create(tmp_path / "project", 3)
    project.add_images(images, plane="coronal")
    project.import_masks(masks)
    for found in gather_volumes(images, masks), gather_project_volumes(project.path, None):
        ((_, grid, read_volume, read_mask),) = found.examples
        assert (grid.spacing, found.unannotated) == ((1.5, 1, 1), ["b.nii"])
        np.testing.assert_allclose(grid.upright(read_volume()), volume, atol=1e-6)
        np.testing.assert_array_equal(grid.upright(read_mask()), mask)
    assert run("train", images, "--masks", masks, "--volume", "-o", tmp_path / "m.eam") == 0
    assert "Trained on 1 volume" in capsys.readouterr().out
    assert load_model(tmp_path / "m.eam").simplices.shape[1] == 4


def test_a_tilted_volume_is_turned_to_the_nearest_axes(tmp_path, egg):
    tilt = np.eye(4)
    tilt[:3, :3] = Rotation.from_euler("xz", [20, -15], degrees=True).as_matrix()
    volume = egg(0)[0]
    nifti(volume, tilt @ AFFINE).as_reoriented(SHUFFLE).to_filename(tmp_path / "a.nii")
    grid = Grid.of(scan := open_scan(tmp_path / "a.nii"))
    np.testing.assert_allclose(grid.upright(scan.volume()), volume, atol=1e-6)
    expected = np.diag([-1, -1, 1, 1]) @ tilt @ AFFINE
    np.testing.assert_allclose(grid.world, expected[:, [2, 1, 0, 3]], atol=1e-4)


def test_half_a_voxel_size_is_refused(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((5, 6, 7), np.uint8))
    scan = open_scan(tmp_path / "a.tif")
    assert Grid.of(scan).spacing is None
    assert Grid.of(scan, (1, 2), 3).spacing == (3, 1, 2)
    with pytest.raises(InputError, match="--depth"):
        Grid.of(scan, (1, 2))
