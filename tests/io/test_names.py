import pytest

from napari_elastic_am import InputError
from napari_elastic_am.io.names import ImageIndex, output_stems

INDEX = ImageIndex(
    [
        "a.jpg",
        "b.png",
        "b.jpg",
        "c.png",
        "c_gt.png",
        "é.png",
        "s1/T1.nii.gz",
        "s2/T1.nii",
        "x/d.tif",
    ]
)


@pytest.mark.parametrize(
    ("mask", "image"),
    [
        ("a.png", "a.jpg"),
        ("A_Mask.TIF", "a.jpg"),
        ("b.jpg.png", "b.jpg"),
        ("c_gt.png", "c_gt.png"),
        ("e\u0301-seg.png", "é.png"),
        ("s2/T1_seg.nii.gz", "s2/T1.nii"),
        ("s3/T1_seg.nii.gz", None),
        ("d_gt.png", "x/d.tif"),
        ("a2.png", None),
    ],
)
def test_a_mask_finds_its_image(mask, image):
    assert INDEX.for_mask(mask) == image


@pytest.mark.parametrize("mask", ["b.png", "T1_seg.nii"])
def test_a_mask_for_either_of_two_images_is_refused(mask):
    with pytest.raises(InputError, match="could belong to"):
        INDEX.for_mask(mask)


@pytest.mark.parametrize(
    ("specimen", "image"),
    [("b.png", "b.png"), ("a", "a.jpg"), (r"C:\scans\s1\T1.nii.gz", "s1/T1.nii.gz")],
)
def test_a_specimen_finds_its_image(specimen, image):
    assert INDEX.for_specimen(specimen) == image


def test_results_never_share_a_name():
    names = ["a.png", "a.jpg", "a.jpg.png", "A.PNG", "b.1.jpg", "s1/T1.nii.gz", "s2/T1.nii.gz"]
    stems = output_stems(names)
    assert len({stem.lower() for stem in stems.values()}) == len(names)
    assert [stems[name] for name in names[-3:]] == ["b.1", "s1/T1", "s2/T1"]
