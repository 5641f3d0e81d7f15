"""The hippocampus as a solid, beside multi-atlas registration with the same training volumes.

The baseline needs SimpleITK. It lays each atlas on the volume by an affine registration and
symmetric demons, and takes a vote that is weighted by local likeness.
"""

from data import DATA, print_table, protocol, read_rows, timed

# isort: split
import argparse
import tracemalloc

import nibabel
import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from napari_elastic_am import train

FOLDER = DATA / "hippocampus"
sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)


def load(role):
    names = [row["image"] for row in read_rows(FOLDER / "split.csv") if row["role"] == role]
    return [
        [np.asarray(nibabel.load(FOLDER / kind / name).dataobj).astype(own) for name in names]
        for kind, own in (("images", np.float32), ("masks", np.uint8))
    ]


def centred(array):
    image = sitk.GetImageFromArray(array)
    image.SetOrigin((0.5 - np.array(image.GetSize()) / 2).tolist())
    return image


def registered(fixed, volume, mask):
    """An atlas's grey values and labels on the grid of `fixed`."""
    moving = sitk.HistogramMatching(centred(volume), fixed, 256, 7, False)
    affine = sitk.ImageRegistrationMethod()
    affine.SetMetricAsMeanSquares()
    affine.SetInterpolator(sitk.sitkLinear)
    affine.SetOptimizerAsRegularStepGradientDescent(1, 0.03, 25)
    affine.SetOptimizerScales([300] * 9 + [1] * 3)
    affine.SetShrinkFactorsPerLevel([3])
    affine.SetSmoothingSigmasPerLevel([1])
    affine.SetInitialTransform(sitk.AffineTransform(3))
    coarse = affine.Execute(fixed, moving)
    demons = sitk.FastSymmetricForcesDemonsRegistrationFilter()
    demons.SetNumberOfIterations(15)
    demons.SetStandardDeviations(1.0)
    field = demons.Execute(
        fixed, sitk.Resample(moving, fixed, coarse, useNearestNeighborExtrapolator=True)
    )
    whole = sitk.CompositeTransform([coarse, sitk.DisplacementFieldTransform(field)])
    return [
        sitk.GetArrayFromImage(sitk.Resample(image, fixed, whole, interpolation))
        for image, interpolation in (
            (moving, sitk.sitkLinear),
            (centred(mask), sitk.sitkNearestNeighbor),
        )
    ]


def atlas_votes(volume, volumes, masks):
    """(atlases, labels, ...): each atlas's weighted vote."""
    fixed, votes = centred(volume), []
    for atlas in zip(volumes, masks):
        values, labels = registered(fixed, *atlas)
        misfit = ndimage.uniform_filter(((values - volume) / volume.std()) ** 2, 5)
        votes.append([(labels == label) / (misfit + 0.01) ** 2 for label in range(3)])
    return np.array(votes)


def dices(found, masks):
    scores = [
        [protocol.dice(a == label, b == label) for label in (1, 2)] for a, b in zip(found, masks)
    ]
    return " / ".join(f"{mean:.3f}" for mean in np.mean(scores, axis=0)), f"{np.min(scores):.3f}"


def cost_from_start(model, volume, start):
    """The least seconds of three fits, and the megabytes that one takes beyond the volume."""
    seconds = min(timed(model.fit, volume, start, spacing=1)[1] for _ in range(3))
    tracemalloc.start()
    model.fit(volume, start, spacing=1)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return f"{seconds:.2f}", f"{peak:.0f}"


def main(compared):
    (volumes, masks), (tests, truths) = load("train"), load("test")
    train(volumes[:1], masks=masks[:1], volume=True).fit(tests[0])  # Loads the kernels.
    rows, baseline, registering = [], {50: [], 10: []}, 0
    for volume in tests[:compared]:
        votes, seconds = timed(atlas_votes, volume, volumes, masks)
        registering += seconds / compared / len(volumes)
        for count, found in baseline.items():
            found.append(votes[:count].sum(axis=0).argmax(axis=0))
    for count in baseline:
        model, training = timed(train, volumes[:count], masks=masks[:count], volume=True, spacing=1)
        fits, fitting = timed(list, (model.fit(volume, spacing=1) for volume in tests))
        labels, inverted = [fit.labels for fit in fits], sum(fit.folds for fit in fits)
        times = f"{training:.1f}", f"{fitting / len(fits):.2f}"
        rows.append([count, "**this**", len(tests), *dices(labels, truths), inverted, *times])
        if 0 < compared < len(tests):
            rows.append([count, "**this**", compared, *dices(labels[:compared], truths), *[""] * 3])
        if compared:
            scores, seconds = dices(baseline[count], truths), f"{registering * count:.1f}"
            rows.append([count, "multi-atlas", compared, *scores, "", 0, seconds])
    columns = ["training volumes", "tool", "test volumes", "Dice, anterior / posterior", "worst"]
    print_table([*columns, "inverted", "training, s", "a fit, s"], rows)

    large = np.pad(tests[0], [(100, 156 - length) for length in tests[0].shape], mode="edge")
    starts = {"its crop": (tests[0], fits[0].landmarks), "256³": (large, fits[0].landmarks + 100)}
    print_table(
        ["a fit from a start in", "s", "MB"],
        ([name, *cost_from_start(model, *given)] for name, given in starts.items()),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=int, default=30, help="how many test volumes it gets")
    main(parser.parse_args().baseline)
