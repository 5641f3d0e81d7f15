"""The main job: train on corpus callosum masks, and find the structure in new images."""

from data import arguments, load, outline_dice, print_table, protocol, timed

# isort: split
import numpy as np
from scipy import ndimage

from napari_elastic_am import train


def moved(image, mask, rng):
    """The image turned by up to 30°, resized by 0.75 to 1.33 and shifted, and the way back."""
    factor = np.exp(rng.uniform(-1, 1) * np.log(1.33) + 1j * np.radians(rng.uniform(-30, 30)))
    back = np.array([[factor.real, -factor.imag], [factor.imag, factor.real]])
    centre = np.argwhere(mask).mean(axis=0)
    offset = centre - back @ (centre + rng.uniform(-60, 60, 2))
    return ndimage.affine_transform(image, back, offset), lambda points: points @ back.T + offset


def rows(role):
    test, rng = load("callosum", role), np.random.default_rng(0)
    elsewhere = [moved(*pair, rng) for pair in zip(test.images, test.masks)]
    train(test.images[:2], masks=test.masks[:2]).fit(test.images[0])  # Loads the kernels.
    for count in (52, 10, 5, 1):
        data = load("callosum", "train", count)
        model, training = timed(train, data.images, masks=data.masks)
        fits, searching = timed(list, map(model.fit, test.images))
        starts = [model.mean_shape + fit.landmarks.mean(axis=0) + 4 for fit in fits]
        _, fitting = timed(list, map(model.fit, test.images, starts))
        others = [model.fit(image) for image, _ in elsewhere]
        dices = [protocol.dice(fit.labels > 0, mask) for fit, mask in zip(fits, test.masks)]
        outlines = [back(fit.landmarks) for fit, (_, back) in zip(others, elsewhere)]
        broken = sum(
            fit.folds > 0 or protocol.self_crossing(fit.landmarks) for fit in fits + others
        )
        yield (
            count,
            f"{np.mean(dices):.4f}",
            f"{min(dices):.3f}",
            f"{np.mean(list(map(outline_dice, outlines, test.masks))):.4f}",
            broken,
            sum(fit.status != "ok" for fit in fits),
            f"{training:.2f}",
            f"{1000 * fitting / len(fits):.1f}",
            f"{1000 * searching / len(fits):.1f}",
        )


if __name__ == "__main__":
    columns = ["training images", "Dice", "worst", "Dice, moved", "folded or crossed", "flagged"]
    times = ["training, s", "from a start, ms", "automatic, ms"]
    print_table([*columns, *times], rows(arguments(__doc__).parse_args().role))
