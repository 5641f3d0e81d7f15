"""Whole short-axis stacks from the shell: train on label volumes, and fit others with no click."""

from data import DATA, print_table, protocol, read_rows, run

# isort: split
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import nibabel
import numpy as np

from napari_elastic_am import measure

CARDIAC = DATA / "cardiac"
LABELS = {"left ventricle": 3, "myocardium": 2, "right ventricle": 1}


def copy_rows(kind, role, folder):
    folder.mkdir()
    names = [row["image"] for row in read_rows(CARDIAC / "split.csv") if row["role"] == role]
    for name in names:
        shutil.copy(CARDIAC / kind / name, folder)
    return names


def read_masks(folder, names):
    return [np.asarray(nibabel.load(folder / name).dataobj).T.astype(np.uint8) for name in names]


def ejection_fractions(masks):
    """The product's, for consecutive pairs of end-diastole and end-systole."""
    return [
        measure([list(masks[k]), list(masks[k + 1])], spacing=(1, 1, 1))["function"][0][
            "ejection_fraction_percent"
        ]
        for k in range(0, len(masks), 2)
    ]


def rows(folder):
    copy_rows("masks", "train", folder / "masks")
    names, model = sorted(copy_rows("images", "test", folder / "test")), folder / "heart.eam"
    training = run("train", CARDIAC / "images", "--masks", folder / "masks", "-o", model)[1]
    fitting = run("fit", model, folder / "test", "-o", folder / "out")[1]
    found, true = read_masks(folder / "out/masks", names), read_masks(CARDIAC / "masks", names)
    for name, label in LABELS.items():
        dices = [protocol.dice(a == label, b == label) for a, b in zip(found, true)]
        yield f"Dice, {name}", f"{np.mean(dices):.3f}", f"{min(dices):.3f}"
    counts = np.array([np.sum(mask == LABELS["left ventricle"]) for mask in true])
    errors = np.abs(ejection_fractions(found) - 100 * (1 - counts[1::2] / counts[::2]))
    yield "ejection fraction's error, points", f"{errors.mean():.1f}", f"{errors.max():.1f}"
    yield "training, s of one core", f"{training:.1f}", ""
    yield "a volume with its files, s of one core", f"{fitting / len(names):.2f}", ""


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        print_table(["cardiac", "mean", "worst"], rows(Path(temporary)))
