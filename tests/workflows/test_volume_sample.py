import numpy as np
from scipy import ndimage

from napari_elastic_am.workflows.volumes.sample import make_volume_sample


def test_each_volume_holds_its_own_whole_horn_of_two_parts():
    sample = make_volume_sample(5)
    assert sample.outlines.any(axis=(1, 2, 3)).sum() == 4
    assert len({int(mask.sum()) for mask in sample.masks}) == 5
    for volume, mask in zip(sample.volumes, sample.masks):
        assert np.unique(mask).tolist() == [0, 1, 2]
        assert ndimage.label(mask)[1] == 1
        assert mask[1:-1, 1:-1, 1:-1].sum() == mask.sum()
        assert volume[mask > 0].std() < volume[mask == 0].std() / 2
