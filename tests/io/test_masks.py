import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

from napari_elastic_am import InputError
from napari_elastic_am.io.images import open_image
from napari_elastic_am.io.masks import read_labels

RADIUS = np.hypot(*(np.indices((64, 80)) - 30.3))
DISC = RADIUS < 20
RINGS = DISC.astype(np.uint8) + (RADIUS < 10)


def labels_of(path):
    scan = open_image(path)
    return read_labels(scan.as_labels())


def saved(path, pixels, **options):
    Image.fromarray(pixels).save(path, **options)
    return path


def paletted(path, indices, palette):
    picture = Image.fromarray(indices)
    picture.putpalette(palette)
    picture.save(path)
    return path


def test_label_values_are_kept(tmp_path):
    labels = RINGS.astype(np.uint16) * 300
    np.testing.assert_array_equal(labels_of(saved(tmp_path / "a.png", labels)), labels)


def test_many_small_labels_are_not_taken_for_a_smooth_edge(tmp_path):
    labels = np.pad(np.arange(30, dtype=np.uint8).reshape(5, 6), 2)
    np.testing.assert_array_equal(labels_of(saved(tmp_path / "a.png", labels)), labels)


def test_palette_indices_are_labels(tmp_path):
    path = paletted(tmp_path / "a.png", RINGS, [0, 0, 0, 128, 0, 0, 0, 128, 0])
    np.testing.assert_array_equal(labels_of(path), RINGS)


def test_a_palette_with_black_last(tmp_path):
    path = paletted(tmp_path / "a.png", (~DISC).astype(np.uint8), [255, 255, 255, 0, 0, 0])
    np.testing.assert_array_equal(labels_of(path), DISC * 255)


def test_a_colour_has_one_label_in_every_file(tmp_path):
    colours = np.array([[0, 0, 0], [255, 0, 0], [0, 255, 0]], np.uint8)
    both = labels_of(saved(tmp_path / "a.png", colours[RINGS]))
    green = labels_of(saved(tmp_path / "b.png", colours[DISC * 2]))
    np.testing.assert_array_equal(both, np.array([0, 77, 150])[RINGS])
    np.testing.assert_array_equal(green, DISC * 150)


@pytest.mark.parametrize("paint", [0, 255])
def test_paint_on_a_transparent_layer(tmp_path, paint):
    pixels = np.dstack([np.full((64, 80, 3), paint), DISC * 255]).astype(np.uint8)
    np.testing.assert_array_equal(labels_of(saved(tmp_path / "a.png", pixels)), DISC * 255)


@pytest.mark.parametrize("quality", [50, 75, 95])
def test_jpeg_noise_is_removed(tmp_path, quality):
    path = saved(tmp_path / "a.jpg", DISC.astype(np.uint8) * 255, quality=quality)
    assert len(np.unique(open_image(path).read())) > 2
    np.testing.assert_array_equal(labels_of(path), DISC * 255)


def test_a_smoothed_edge_is_one_structure(tmp_path):
    smooth = ndimage.gaussian_filter(DISC * 255.0, 0.7).round().astype(np.uint8)
    np.testing.assert_array_equal(labels_of(saved(tmp_path / "a.png", smooth)), DISC * 255)


@pytest.mark.parametrize(
    ("name", "pixels", "cause"),
    [
        ("a.jpg", RINGS, "JPEG's noise"),
        ("a.jpg", RINGS * 127, "several labels"),
        ("a.png", (~DISC).astype(np.uint8) * 255, "background must be 0"),
        ("a.tif", DISC * 0.7, "not whole numbers"),
        ("a.tif", DISC - 1, "between 0 and"),
    ],
)
def test_what_is_no_mask_is_refused(tmp_path, name, pixels, cause):
    (tifffile.imwrite if name.endswith("tif") else saved)(tmp_path / name, pixels)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        labels_of(tmp_path / name)
