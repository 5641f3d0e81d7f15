import numpy as np
import pytest
import tifffile
from PIL import Image

from napari_elastic_am import InputError
from napari_elastic_am.workflows.folders import gather_landmarks, gather_masks

MASK = np.pad(np.ones((4, 4), np.uint8), 2)


def save(root, files):
    for name, pixels in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        if pixels.ndim == 3:
            tifffile.imwrite(root / name, pixels, photometric="minisblack")
        else:
            Image.fromarray(pixels).save(root / name)


@pytest.mark.parametrize(("images", "masks"), [("i", "m"), (".", "m"), ("i", "."), (".", ".")])
def test_masks_pair_wherever_they_are_kept(tmp_path, images, masks):
    save(tmp_path / images, {f"{name}.png": MASK * 9 for name in "abc"})
    save(tmp_path / masks, {"a_seg.tif": MASK, "b_seg.png": MASK * 0, "z_seg.png": MASK})
    found = gather_masks(tmp_path / images, tmp_path / masks)
    assert (found.unannotated, found.unmatched) == (["b.png", "c.png"], ["z_seg.png"])
    np.testing.assert_array_equal(list(found.arguments()["images"]), [MASK * 9])
    np.testing.assert_array_equal(found.arguments()["masks"], [MASK])


def test_only_the_outlined_slices_of_a_stack_are_taken(tmp_path):
    save(tmp_path, {"a.tif": np.stack([MASK * 5, MASK * 6]), "b.tif": np.stack([MASK * 0, MASK])})
    (example,) = gather_masks(tmp_path / "a.tif", tmp_path / "b.tif").examples
    assert (example.position, example.read_image().max()) == ((1, None), 6)


@pytest.mark.parametrize(
    ("masks", "cause"),
    [
        ({"a.png": MASK, "a_gt.png": MASK}, "both belong to a.png"),
        ({"a.tif": np.stack([MASK, MASK])}, "a.tif has 2 slices"),
        ({"a.png": MASK * 0}, "is empty"),
        ({"b.png": MASK}, "is named after an image"),
    ],
)
def test_unusable_masks_are_refused(tmp_path, masks, cause):
    save(tmp_path / "i", {"a.png": MASK})
    save(tmp_path / "m", masks)
    with pytest.raises(InputError, match=cause):
        gather_masks(tmp_path / "i", tmp_path / "m")


def test_landmarks_go_to_the_slice_that_they_name(tmp_path):
    save(tmp_path, {"a.tif": np.stack([MASK * 5, MASK * 6]), "b.png": MASK})
    table = tmp_path / "points.csv"
    table.write_text("image,landmark,x,y,slice\na,1,2,3,1\nb,1,,,\nz,1,2,3,")
    found = gather_landmarks(tmp_path, table)
    (example,) = found.examples
    assert (example.annotation.tolist(), example.read_image().max()) == ([[3, 2]], 6)
    assert (found.unannotated, found.unmatched) == (["b.png"], ["z"])

    for slice_, cause in [("", "needs a slice column"), ("2", "names slice 2")]:
        table.write_text(f"image,landmark,x,y,slice\na,1,2,3,{slice_}")
        with pytest.raises(InputError, match=cause):
            gather_landmarks(tmp_path, table)
