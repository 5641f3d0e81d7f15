import numpy as np
from scipy import ndimage

from napari_elastic_am.workflows.sample import make_sample


def test_the_seed_decides_the_sample():
    assert np.array_equal(make_sample(3).images, make_sample(3).images)
    assert not np.array_equal(make_sample(3).images, make_sample(3, seed=1).images)


def test_five_slices_are_outlined_with_their_true_masks():
    sample = make_sample(12)
    outlined = np.flatnonzero(sample.outlines.any(axis=(1, 2)))
    assert tuple(outlined) == sample.outlined
    assert len(outlined) == 5
    assert np.array_equal(sample.outlines[outlined], sample.masks[outlined])


def test_each_mask_is_one_bright_piece_that_no_threshold_finds():
    sample = make_sample()
    for image, mask in zip(sample.images, sample.masks > 0, strict=True):
        assert ndimage.label(mask)[1] == 1
        around = ndimage.binary_dilation(mask, iterations=3) & ~mask
        assert image[mask].mean() > 1.3 * image[around].mean()
        assert (image[~mask] > np.median(image[mask])).sum() > mask.sum() / 2
