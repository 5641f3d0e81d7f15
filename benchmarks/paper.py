"""The paper's three experiments, and its claim that the EAM needs fewer training images.

By default the start grids are sampled with a fixed seed, and the methods that train a network
share 5 folds of people in place of leaving each out. --full does neither, and takes hours.
"""

import argparse
import time
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pandas as pd

from napari_elastic_am import METHODS, Template, train
from napari_elastic_am.backend.analysis import scores
from napari_elastic_am.backend.analysis.validation import deal_folds
from napari_elastic_am.backend.geometry.procrustes import align, rotation, similarity

COMPARED = "paper-aam", "cootes-aam", "paper-eam", "aam", "eam"
RIVALS = ("paper-aam", "paper-eam"), ("aam", "eam")
FEW, ALL = (5, 15), "all"
PAPER_EYES, DETECTOR_NOISE = 111.2, 0.03
EYES = [*range(13, 21)], [*range(21, 29)]
MOUTH = [*range(39, 47)]
LINES = range(13), range(29, 34), range(34, 39), range(47, 58)
FACE = Template(58, (*map(tuple, LINES), *((*loop, loop[0]) for loop in (*EYES, MOUTH))))


def grid(shift, shifts, degrees, turns, scale):
    """Rows of (shift along both axes, degrees, change of scale)."""
    reaches = (shift, shifts), (degrees, turns), (scale, 3)
    return np.array(list(product(*(np.linspace(-most, most, n) for most, n in reaches))))


def disturbed(shape, shift, degrees, change):
    centre = shape.mean(axis=0)
    return (shape - centre) @ rotation(degrees).T * (1 + change) + centre + shift


def eye_centres(shape):
    return np.array([shape[eye].mean(axis=0) for eye in EYES])


@dataclass
class Data:
    images: list
    landmarks: np.ndarray
    masks: list
    subjects: np.ndarray

    @classmethod
    def load(cls, folder, role=None, count=None):
        split = pd.read_csv(folder / "split.csv")
        split = (split[split.role == role] if role else split)[:count]
        points = pd.read_csv(folder / "landmarks.csv").sort_values("landmark").groupby("image")
        masks = [folder / "masks" / f"{Path(name).stem}.png" for name in split.image]
        return cls(
            [iio.imread(folder / "images" / name) for name in split.image],
            np.array([points.get_group(name)[["y", "x"]].to_numpy() for name in split.image]),
            [iio.imread(path) > 0 for path in masks if path.parent.exists()],
            pd.factorize(split.get("subject", split.image))[0],
        )


class Faces(Data):
    """Shifts and errors are in pixels at the paper's distance between the eyes."""

    template, grid, sampled = FACE, grid(20, 9, 15, 7, 0.1), 2

    def folds(self, method, size, full):
        return len(self.subjects) if size == ALL and (full or not METHODS[method].learned) else 5

    def pixel(self, index):
        return np.linalg.norm(np.subtract(*eye_centres(self.landmarks[index]))) / PAPER_EYES

    def good_start(self, index, mean):
        noise = np.random.default_rng([0, index]).normal(0, DETECTOR_NOISE * PAPER_EYES, (2, 2))
        detected = eye_centres(self.landmarks[index]) + noise * self.pixel(index)
        return similarity(eye_centres(mean), detected)(mean)

    def score(self, index, fit):
        error = scores.point_error(fit.landmarks, self.landmarks[index])
        return {"error": error / self.pixel(index)}


class Callosum(Data):
    """The paper's pixel is two of these."""

    template, grid, sampled = Template.outline(72), grid(3, 5, 10, 5, 0.05), 1

    def folds(self, method, size, full):
        return 6

    def pixel(self, index):
        return 2

    def good_start(self, index, mean):
        return align(mean, self.landmarks[index])

    def score(self, index, fit):
        pair = fit.labels > 0, self.masks[index]
        found = {f.__name__: f(*pair) for f in (scores.dice, scores.jaccard, scores.overlap)}
        return found | {"error": 100 * (1 - found["dice"])}


def fits(data, method, size, full):
    """A row for each fit. Every method meets the same disturbances of the same images."""
    for training, held_out in deal_folds(
        data.subjects.max() + 1, data.folds(method, size, full), 0
    ):
        chosen = np.random.default_rng(0).permutation(
            np.flatnonzero(np.isin(data.subjects, training))
        )
        chosen = chosen if size == ALL else chosen[:size]
        images, landmarks = [data.images[i] for i in chosen], data.landmarks[chosen]
        model = train(images, landmarks=landmarks, template=data.template, method=method)
        for index in np.flatnonzero(np.isin(data.subjects, held_out)):
            good = data.good_start(index, model.mean_shape)
            drawn = np.random.default_rng([1, index]).permutation(data.grid)
            drawn = drawn[: None if full else data.sampled if size == ALL else 1]
            starts = [("poor", disturbed(good, *row * [data.pixel(index), 1, 1])) for row in drawn]
            for kind, start in [("good", good)] * (size == ALL) + starts:
                began = time.process_time()
                fit = model.fit(data.images[index], start)
                yield {
                    "ms": 1000 * (time.process_time() - began),
                    "method": method,
                    "size": size,
                    "start": kind,
                    "subject": data.subjects[index],
                    "folded": 100 * (fit.folds > 0),
                } | data.score(index, fit)


def show(title, table, digits):
    print(f"\n{title}\n{table.loc[list(COMPARED)].round(digits).to_string()}", flush=True)


def report_faces(results):
    for start, title in ("good", "1. Faces, good starts"), ("poor", "2. Faces, poor starts"):
        own = results[(results["size"] == ALL) & (results.start == start)].groupby("method")
        table = own.error.describe(percentiles=[0.25, 0.75, 0.975])
        table = table[["count", "mean", "25%", "75%", "97.5%"]]
        table = table.assign(**{"folded %": own.folded.mean(), "ms": own.ms.median()})
        show(f"{title}: error in px at {PAPER_EYES} px between the eyes", table, 2)
    show("Faces, poor starts: error by training images", by_size(results, "error"), 2)


def report_callosum(results):
    whole = results[results["size"] == ALL]
    own = whole[whole.start == "poor"].groupby("method")
    table = own[["dice", "jaccard", "overlap"]].mean()
    table["undisturbed dice"] = whole[whole.start == "good"].groupby("method").dice.mean()
    table = table.assign(**{"folded %": own.folded.mean(), "ms": own.ms.median()})
    show("3. Corpus callosum, disturbed starts", table, 3)
    show("Corpus callosum, disturbed starts: Dice by training images", by_size(results, "dice"), 3)


def by_size(results, score):
    poor = results[results.start == "poor"]
    return poor.pivot_table(score, "method", "size", sort=False)[[*FEW, ALL]]


def report_claims(results, unit):
    """Each claim as a difference that is positive if it holds, paired by subject."""
    errors = results.pivot_table("error", "subject", ["method", "size", "start"], sort=False)
    errors = {key: column.to_numpy() for key, column in errors.items()}
    print(f"\nClaims, in {unit}, with 95% bootstrap intervals over subjects")
    for linear, elastic in RIVALS:
        good, poor, few = (
            errors[linear, *case] - errors[elastic, *case]
            for case in [(ALL, "good"), (ALL, "poor"), (FEW[0], "poor")]
        )
        claims = {
            "leads from good starts": good,
            "leads from poor starts": poor,
            "leads by more from poor starts": poor - good,
            f"leads by more with {FEW[0]} training images": few - poor,
        }
        for claim, gains in claims.items():
            means = np.random.default_rng(0).choice(gains, (5000, len(gains))).mean(axis=1)
            low, high = np.percentile(means, [2.5, 97.5])
            verdict = "holds" if low > 0 else "reversed" if high < 0 else "not shown"
            interval = f"{gains.mean():+.2f} ({low:+.2f} to {high:+.2f})"
            print(f"{elastic} against {linear}, {claim}: {interval}, {verdict}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    shared = Path(__file__).resolve().parents[2] / "shared" / "data"
    parser.add_argument("data", nargs="?", type=Path, default=shared, help="holds both data sets")
    parser.add_argument("--full", action="store_true", help="every start, and each person left out")
    arguments = parser.parse_args()
    experiments = [
        (Faces.load(arguments.data / "faces"), report_faces, "px"),
        (Callosum.load(arguments.data / "callosum", "test", 62), report_callosum, "Dice × 100"),
    ]
    for data, report, unit in experiments:
        if not arguments.full:
            print(f"\nSampling {data.sampled} of the {len(data.grid)} poor starts for each image.")
        runs = product(COMPARED, (*FEW, ALL))
        results = pd.DataFrame(row for run in runs for row in fits(data, *run, arguments.full))
        report(results)
        report_claims(results, unit)
    print(f"\n{time.process_time():.0f} s of CPU time")


if __name__ == "__main__":
    main()
