import numpy as np
from scipy import ndimage

from napari_elastic_am.backend.analysis.scores import dice


def test_quality_follows_dice_and_is_low_without_the_object(heads, model):
    rng, scored = np.random.default_rng(0), []
    for image, mask in zip(heads.images[10:20], heads.masks[10:20]):
        for seen in image, ndimage.gaussian_filter(image, 2) + rng.normal(0, 120, image.shape):
            fit = model.fit(seen)
            scored.append((fit.quality, dice(fit.labels, mask)))
        assert model.fit(image[115:]).status != "ok"
        assert model.fit(image[:, ::-1]).quality < 0.5
    intact, spoiled = np.reshape(scored, (-1, 2, 2)).swapaxes(0, 1)
    assert np.abs(intact[:, 0] - intact[:, 1]).max() < 0.1
    assert (spoiled < intact).all()
