import gzip

import imagecodecs
import nibabel
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from napari_elastic_am import InputError
from napari_elastic_am.io import nifti
from napari_elastic_am.io.images import find_images, open_image
from napari_elastic_am.io.views import open_mask, open_scan


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype)


def slices(scan):
    return np.stack([scan.read(index) for index in range(len(scan))])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photograph_is_read_as_it_is_shown(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(noise(30, 40, 3)).save(tmp_path / "a.JPG", exif=exif, dpi=(300, 300))
    scan = open_image(tmp_path / "a.JPG")
    with Image.open(scan.path) as picture:
        np.testing.assert_array_equal(scan.read(), ImageOps.exif_transpose(picture))
    assert scan.spacing is None


@pytest.mark.parametrize("shape", [(6, 7), (6, 7, 3), (6, 7, 4)])
def test_png_keeps_sixteen_bits(tmp_path, shape):
    pixels = noise(*shape, dtype=np.uint16)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(pixels))
    np.testing.assert_array_equal(open_image(tmp_path / "a.png").read(), pixels)


@pytest.mark.parametrize(("name", "step"), [("a.png", 1), ("a.tif", 256)])
def test_a_palette_gives_an_image_its_colours_and_a_mask_its_indices(tmp_path, name, step):
    picture = Image.fromarray(noise(8, 8, 3)).quantize(16)
    picture.save(tmp_path / name)
    scan = open_image(tmp_path / name)
    np.testing.assert_array_equal(scan.read() // step, picture.convert("RGB"))
    np.testing.assert_array_equal(scan.as_labels().read(), picture)


@pytest.mark.parametrize("compression", [None, "lzw"])
@pytest.mark.parametrize(
    ("shape", "options", "stack_shape", "order"),
    [
        ((6, 7), {}, (), (0, 1)),
        ((6, 7), {"byteorder": ">"}, (), (0, 1)),
        ((6, 7, 3), {"photometric": "rgb"}, (), (0, 1, 2)),
        ((3, 6, 7), {"photometric": "rgb", "planarconfig": "separate"}, (), (1, 2, 0)),
        ((3, 6, 7), {"photometric": "minisblack"}, (3,), (0, 1, 2)),
        ((5, 6, 7), {"metadata": None}, (5,), (0, 1, 2)),
        ((5, 6, 7, 3), {"photometric": "rgb"}, (5,), (0, 1, 2, 3)),
        ((5, 3, 6, 7), {"imagej": True, "metadata": {"axes": "ZCYX"}}, (5,), (0, 2, 3, 1)),
        ((2, 5, 6, 7), {"imagej": True, "metadata": {"axes": "TZYX"}}, (2, 5), (0, 1, 2, 3)),
        ((5, 2, 6, 7), {"ome": True, "metadata": {"axes": "ZTYX"}}, (2, 5), (1, 0, 2, 3)),
    ],
)
def test_tiff_axes_decide(tmp_path, shape, options, stack_shape, order, compression):
    pixels = noise(*shape, dtype=np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", pixels, compression=compression, **options)
    scan = open_image(tmp_path / "a.tif")
    assert scan.stack_shape == stack_shape
    expected = pixels.transpose(order)
    np.testing.assert_array_equal(
        slices(scan), expected.reshape(-1, *expected.shape[len(stack_shape) :])
    )


def test_tiff_pages_appended_one_by_one_are_a_stack(tmp_path):
    pixels = noise(5, 6, 7)
    for page in pixels:
        tifffile.imwrite(tmp_path / "a.tif", page, append=True)
    np.testing.assert_array_equal(slices(open_image(tmp_path / "a.tif")), pixels)


@pytest.mark.parametrize(
    ("options", "spacing"),
    [
        ({"imagej": True, "resolution": (2, 4), "metadata": {"unit": "um"}}, (0.00025, 0.0005)),
        ({"ome": True, "metadata": {"PhysicalSizeX": 500, "PhysicalSizeY": 250}}, (0.25, 0.5)),
        ({"imagej": True, "resolution": (72, 72), "metadata": {"unit": "inch"}}, None),
        ({"resolution": (300, 300), "resolutionunit": "inch"}, None),
        ({"resolution": (118, 118), "resolutionunit": "centimeter"}, None),
        ({"imagej": True}, None),
    ],
)
def test_tiff_pixel_size(tmp_path, options, spacing):
    tifffile.imwrite(tmp_path / "a.tif", noise(6, 7), **options)
    assert open_image(tmp_path / "a.tif").spacing == (spacing and pytest.approx(spacing))


def test_a_tiff_mask_has_its_stacks_axes_and_scale(tmp_path):
    labels, metadata = noise(2, 3, 6, 7), {"axes": "TZYX", "unit": "mm", "spacing": 5.0}
    tifffile.imwrite(tmp_path / "a.tif", labels, imagej=True, resolution=(2, 4), metadata=metadata)
    scan = open_image(tmp_path / "a.tif")
    scan.write_mask(tmp_path / "b.tif", iter(slices(scan)), labels.dtype)
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        np.testing.assert_array_equal(file.asarray(), labels)
        assert (file.series[0].axes, file.pages[0].resolution) == ("TZYX", (2, 4))
        assert file.imagej_metadata["spacing"] == 5


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize("shape", [(7, 6), (7, 6, 1), (1, 7, 6), (7, 6, 5), (7, 6, 5, 2)])
def test_a_nifti_mask_lies_on_its_scan_and_names_nobody(tmp_path, monkeypatch, kind, shape):
    monkeypatch.setattr(nifti, "BYTES_IN_MEMORY", 100)
    oblique = np.array([[0, 1.2, -3, 10], [-0.5, 0, 0, 20], [0, 0.9, 4, -30], [0, 0, 0, 1]])
    source = kind(noise(*shape), oblique)
    source.header["descrip"] = source.header["aux_file"] = b"patient 1234"
    source.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"patient 1234"))
    source.to_filename(tmp_path / "a.nii.gz")
    (tmp_path / "a.nii.gz").rename(tmp_path / "a.NII.GZ")

    scan = open_image(tmp_path / "a.NII.GZ")
    assert scan.read().shape == (6, 7)
    scan.write_mask(tmp_path / "b.nii.gz", slices(scan), np.dtype(np.uint16))
    mask = nibabel.load(tmp_path / "b.nii.gz")
    np.testing.assert_array_equal(mask.dataobj, source.dataobj)
    np.testing.assert_allclose(mask.affine, oblique, atol=1e-6)
    assert b"patient" not in gzip.decompress((tmp_path / "b.nii.gz").read_bytes())


def test_nifti_values_are_scaled_and_spacing_is_pixdim_in_millimetres(tmp_path):
    source = nibabel.Nifti1Image(noise(7, 6, 5), np.eye(4))
    source.header.set_zooms((500, 250, 1000))
    source.header.set_xyzt_units("micron", "sec")
    source.header.set_slope_inter(2, -1)
    source.to_filename(tmp_path / "a.nii")
    scan = open_image(tmp_path / "a.nii")
    assert scan.spacing == (0.25, 0.5)
    np.testing.assert_array_equal(slices(scan), noise(7, 6, 5).T * 2.0 - 1)


def test_a_nifti_mask_stored_with_other_axes_follows_its_image(tmp_path):
    source = nibabel.Nifti1Image(noise(7, 6, 5), np.diag([-1.0, 2, 3, 1]))
    source.to_filename(tmp_path / "a.nii")
    source.as_reoriented([[1, -1], [2, 1], [0, -1]]).to_filename(tmp_path / "turned.nii")
    nibabel.Nifti1Image(noise(7, 6, 5), np.eye(4)).to_filename(tmp_path / "bare.nii")
    image = open_scan(tmp_path / "a.nii")
    for name in ("turned.nii", "bare.nii"):
        mask = open_mask(tmp_path / name, image)
        np.testing.assert_array_equal(slices(mask), slices(image))


@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "fiji.tif", "a.nii", "a.nii.gz"])
def test_a_file_cut_short_is_named(tmp_path, name, kept):
    path, pixels = tmp_path / name, noise(5, 60, 70)
    if "nii" in name:
        nibabel.Nifti1Image(pixels, np.eye(4)).to_filename(path)
    elif "tif" in name:
        tifffile.imwrite(path, pixels, imagej=name == "fiji.tif")
    else:
        Image.fromarray(pixels[0]).save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=name):
        slices(open_image(path))


def test_finding_images(tmp_path):
    wanted = ["s2.PNG", "s10.jpeg", "sub/T1.nii.gz"]
    for name in [*wanted, "._s2.png", ".git/a.png", "notes.txt", "out/a.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list(find_images(tmp_path, skip=[tmp_path / "out"])) == wanted
    assert list(find_images(tmp_path / "sub/T1.nii.gz")) == ["T1.nii.gz"]
    with pytest.raises(InputError, match=r"notes\.txt is not a PNG"):
        find_images(tmp_path / "notes.txt")
