"""How time and memory grow with the training set, the image, the landmarks and the cores."""

from data import DATA, TEMPLATES, load, print_table, read_rows, run, timed

# isort: split
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from napari_elastic_am import Template, train

CALLOSUM = DATA / "callosum"


def fit_ms(model, images, starts):
    return min(timed(list, map(model.fit, images, starts))[1] for _ in range(3)) * 1e3 / len(images)


def denser(shapes, count):
    stops, own = np.linspace(0, shapes.shape[1], count, endpoint=False), np.arange(shapes.shape[1])
    lines = [np.interp(stops, own, shape @ [1, 1j], period=len(own)) for shape in shapes]
    return np.stack([np.real(lines), np.imag(lines)], axis=-1)


def in_python():
    data, test = load("callosum", "train"), load("callosum", "test", 10)
    starts = test.landmarks + 3
    model = train(data.images, landmarks=data.landmarks, template=TEMPLATES["callosum"])
    large = [np.pad(image, (0, 4000 - len(image))) for image in test.images]
    small = fit_ms(model, test.images, starts)
    yield "a fit from a start, ms: 512² and 4000² pixels", small, fit_ms(model, large, starts)

    def trained(count):
        shapes, template = denser(data.landmarks, count), Template.outline(count)
        return timed(train, data.images, landmarks=shapes, template=template)

    (_, few), (dense, many) = trained(72), trained(500)
    yield "training, s: 72 and 500 landmarks", few, many
    yield "a fit, ms: 72 and 500 landmarks", small, fit_ms(dense, test.images, denser(starts, 500))


def copies(folder, kind, count):
    """The data set's files, over again where it has too few."""
    names = [Path(row["image"]).stem for row in read_rows(CALLOSUM / "split.csv")]
    files = {path.stem: path for path in (CALLOSUM / kind).iterdir()}
    target = folder / f"{kind}-{count}"
    target.mkdir(exist_ok=True)
    for index in range(count):
        source = files[names[index % len(names)]]
        shutil.copy(source, target / f"{index}{source.suffix}")
    return target


def from_the_shell(folder):
    def training(count):
        images, masks = (copies(folder, kind, count) for kind in ("images", "masks"))
        return run("train", images, "--masks", masks, "-o", folder / f"{count}.eam")

    def fitting(count, cores):
        images, allowed = copies(folder, "images", count), os.sched_getaffinity(0)
        os.sched_setaffinity(0, sorted(allowed)[:cores])
        with TemporaryDirectory() as out:
            seconds = run("fit", folder / "52.eam", images, "-o", out)[0]
        os.sched_setaffinity(0, allowed)
        return seconds

    few, many = training(52), training(520)
    yield "`train`, s of one core: 52 and 520 masks", few[1], many[1]
    yield "`train`, peak MB: 52 and 520 masks", few[2], many[2]
    yield "`fit` of 2,000 images, s: two cores and one", fitting(2000, 2), fitting(2000, 1)
    yield "`fit`, s from start to end: 1 and 10 images", fitting(1, 2), fitting(10, 2)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        measured = [*in_python(), *from_the_shell(Path(temporary))]
    print_table(
        ["job", "first", "second", "ratio"],
        ([job, f"{a:.1f}", f"{b:.1f}", f"{b / a:.2f}"] for job, a, b in measured),
    )
