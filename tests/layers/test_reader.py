from dataclasses import replace

import dask.array
import nibabel
import numpy as np
import pytest
from napari.components import ViewerModel
from npe2 import PluginManifest
from PIL import Image

from napari_elastic_am.io.views import open_scan
from napari_elastic_am.layers.reader import get_reader
from napari_elastic_am.workflows import viewing

VOXELS = np.random.default_rng(0).integers(0, 900, (9, 8, 7, 2)).astype(np.int16)
AFFINE = np.array([[0, 0, 1.2, 5], [-1, 0, 0, 6], [0, 0.9, 0, 7], [0, 0, 0, 1]])


@pytest.fixture(autouse=True)
def plugin(npe2pm):
    npe2pm.register(PluginManifest.from_distribution("napari-elastic-am"))


def opened(path, viewer=None):
    return (viewer or ViewerModel()).open(path, plugin="napari-elastic-am")


@pytest.mark.parametrize("is_large", [False, True])
def test_a_layer_shows_what_the_commands_see(tmp_path, monkeypatch, is_large):
    monkeypatch.setattr(viewing, "EAGER_BYTES", 0 if is_large else 10**6)
    monkeypatch.setattr(viewing, "CHUNK_BYTES", 500)
    nibabel.Nifti1Image(VOXELS, AFFINE).to_filename(path := tmp_path / "a.nii.gz")
    (layer,) = opened(path)
    assert isinstance(layer.data, dask.array.Array) == is_large
    np.testing.assert_allclose(layer.scale, (1, 0.9, 1, 1.2), rtol=1e-6)
    assert [str(unit) for unit in layer.units[1:]] == ["millimeter"] * 3
    origin = viewing.origin_of(layer.metadata)
    for across, name in enumerate(["axial", "coronal", "sagittal"]):
        plane, turn = origin.view(across)
        assert (plane, origin.is_cut_in(name, across)) == (name, True)
        expected = replace(origin, plane=name).open().volume(1)
        slices = np.moveaxis(np.asarray(layer.data[1]), across, 0)
        np.testing.assert_array_equal(turn.apply(slices), expected)


def test_a_photograph_is_turned_as_its_exif_says(tmp_path):
    pixels, exif = np.zeros((30, 40, 3), np.uint8), Image.Exif()
    pixels[5, 10], exif[0x0112] = 255, 6
    Image.fromarray(pixels).save(tmp_path / "a.jpg", exif=exif, quality=100)
    (layer,) = opened(tmp_path / "a.jpg")
    assert layer.rgb
    assert np.unravel_index(layer.data[..., 0].argmax(), (40, 30)) == (10, 24)


def test_painted_labels_are_saved_on_the_files_grid_and_open_again(tmp_path, make_napari_viewer):
    nibabel.Nifti1Image(VOXELS[..., 0], AFFINE).to_filename(tmp_path / "a.nii")
    viewer = make_napari_viewer()
    (image,) = opened(tmp_path / "a.nii", viewer)
    viewer._new_labels()
    labels = viewer.layers[-1]
    labels.data[image.data > 700] = 3
    labels.save(str(tmp_path / "a_seg.nii.gz"), plugin="napari-elastic-am")
    saved = nibabel.load(tmp_path / "a_seg.nii.gz")
    np.testing.assert_array_equal(saved.dataobj, 3 * (VOXELS[..., 0] > 700))
    np.testing.assert_allclose(saved.affine, AFFINE, atol=1e-6)

    image, again = opened(tmp_path)
    np.testing.assert_array_equal(again.data, labels.data)
    np.testing.assert_array_equal(again.extent.world, image.extent.world)
    np.testing.assert_array_equal(image.data, open_scan(tmp_path / "a.nii").volume())


def test_folders_and_stacks_of_pictures_are_left_to_napari(tmp_path):
    paths = [str(tmp_path / name) for name in ("a.png", "b.png")]
    for path in paths:
        Image.new("L", (8, 8)).save(path)
    assert get_reader(str(tmp_path)) is get_reader(paths) is None
