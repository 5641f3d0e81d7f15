"""Dice on the corpus callosum under other scanners' faults, other sites, and wrong masks."""

from data import DATA, arguments, load, outline_dice, print_table

# isort: split
import csv
from itertools import compress

import numpy as np
from skimage.transform import rescale

from napari_elastic_am import train

PIXEL = 0.5


def biased(image, rng):
    """Under a wave of ±40% in any direction, whose crest and trough lie half an image apart."""
    angle, phase = rng.uniform(0, 2 * np.pi, 2)
    along = np.tensordot([np.cos(angle), np.sin(angle)], np.indices(image.shape), 1)
    return image * (1 + 0.4 * np.sin(2 * np.pi * along / len(image) + phase))


def rician(image, rng):
    real, imaginary = rng.normal(0, 0.05 * image.max(), (2, *image.shape))
    return np.hypot(image + real, imaginary)


CHANGES = {
    "unchanged": lambda image, rng: image,
    "bias field of ±40%": biased,
    "gamma 0.6": lambda image, rng: image**0.6,
    "gamma 1.6": lambda image, rng: image**1.6,
    "Rician noise, 5% of the maximum": rician,
    "16-bit": lambda image, rng: (image * 65535).astype(np.uint16),
    "float, scaled and shifted": lambda image, rng: image.astype(float) * 1e-3 - 7,
}


def dices(model, images, masks, factor=1.0):
    """Automatic fits of images at `factor` times the resolution, scored on the masks' grid."""
    scores = []
    for image, mask in zip(images, masks):
        fit = model.fit(image if factor == 1 else rescale(image, factor), spacing=PIXEL / factor)
        scores.append(outline_dice((fit.landmarks + 0.5) / factor - 0.5, mask))
    return scores


def on_other_sites(data, test):
    """Each third of the sites is fitted by a model of the other sites' training images."""
    with (DATA / "callosum/split.csv").open() as file:
        site = {row["image"]: row["site"] for row in csv.DictReader(file)}
    sites = sorted(set(site.values()))
    for held in (sites[first::3] for first in range(3)):
        kept = [site[name] not in held for name in data.names]
        images, masks = list(compress(data.images, kept)), list(compress(data.masks, kept))
        scored = [site[name] in held for name in test.names]
        model = train(images, masks=masks, spacing=PIXEL)
        yield from dices(model, compress(test.images, scored), compress(test.masks, scored))


def cases(role):
    data, test, rng = load("callosum", "train"), load("callosum", role), np.random.default_rng(0)
    model = train(data.images, masks=data.masks, spacing=PIXEL)
    for name, change in CHANGES.items():
        yield name, dices(model, (change(image, rng) for image in test.images), test.masks)
    yield "half the resolution", dices(model, test.images, test.masks, 0.5)
    yield "double the resolution", dices(model, test.images, test.masks, 2)
    yield "sites with no training image", list(on_other_sites(data, test))
    shifts = [(6, 0), (0, 6), (-6, 0), (0, -6), (4, 4)]
    masks = [*(np.roll(*pair, (0, 1)) for pair in zip(data.masks, shifts)), *data.masks[5:]]
    misled = train(data.images, masks=masks, spacing=PIXEL)
    yield "5 of 52 masks displaced by 6 px", dices(misled, test.images, test.masks)


if __name__ == "__main__":
    scored = cases(arguments(__doc__).parse_args().role)
    rows = ((name, f"{np.mean(scores):.4f}", f"{min(scores):.3f}") for name, scores in scored)
    print_table(["test images", "Dice", "worst"], rows)
