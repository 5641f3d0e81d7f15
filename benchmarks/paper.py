"""The paper's three experiments, and its three claims.

By default the grids of poor starts are sampled with a fixed seed, and the methods that train a
network share 5 folds of people in place of leaving each out. --full does neither, and takes hours.
"""

from data import DATA, TEMPLATES, load, print_table, timed

# isort: split
import argparse
from itertools import product
from time import process_time

import numpy as np
import pandas as pd

from napari_elastic_am import METHODS, train
from napari_elastic_am.backend.analysis import scores
from napari_elastic_am.backend.analysis.validation import deal_folds
from napari_elastic_am.backend.geometry.procrustes import align, rotation, similarity

# How many poor starts each method is given on each image. All draw them in the same order.
SAMPLED = {"paper-aam": 2, "cootes-aam": 1, "paper-eam": 2, "aam": 1, "eam": 8}
RIVALS = ("paper-aam", "paper-eam"), ("aam", "eam")
FEW = 5
PAPER_EYES, DETECTOR_NOISE = 111.2, 0.03


def grid(shift, shifts, degrees, turns, scale):
    """Rows of (shift along both axes, degrees, change of scale)."""
    reaches = (shift, shifts), (degrees, turns), (scale, 3)
    return np.array(list(product(*(np.linspace(-most, most, n) for most, n in reaches))))


def disturbed(shape, shift, degrees, change):
    centre = shape.mean(axis=0)
    return (shape - centre) @ rotation(degrees).T * (1 + change) + centre + shift


def eye_centres(shape):
    return np.array([shape[13:21].mean(axis=0), shape[21:29].mean(axis=0)])


class Faces:
    """Shifts and errors are in pixels at the paper's distance between the eyes."""

    template, grid, unit = TEMPLATES["faces"], grid(20, 9, 15, 7, 0.1), "px"

    def __init__(self):
        self.data = load("faces", None)
        self.subjects = pd.factorize(pd.read_csv(DATA / "faces" / "split.csv").subject)[0]

    def folds(self, affordable):
        return self.subjects.max() + 1 if affordable else 5

    def pixel(self, index):
        return np.linalg.norm(np.subtract(*eye_centres(self.data.landmarks[index]))) / PAPER_EYES

    def good_start(self, index, mean):
        noise = np.random.default_rng([0, index]).normal(0, DETECTOR_NOISE * PAPER_EYES, (2, 2))
        detected = eye_centres(self.data.landmarks[index]) + noise * self.pixel(index)
        return similarity(eye_centres(mean), detected)(mean)

    def score(self, index, fit):
        error = scores.point_error(fit.landmarks, self.data.landmarks[index])
        return {"error": error / self.pixel(index)}

    def report(self, cases):
        for case, number in ("good", 1), ("poor", 2):
            errors = cases[case].error
            percentiles = {f"{share:.1%}": errors.quantile(share) for share in (0.25, 0.75, 0.975)}
            table = {"fits": errors.size(), "mean": errors.mean(), **percentiles}
            if case == "poor":
                table["over good starts"] = errors.mean() / cases["good"].error.mean()
                table[f"mean, {FEW} training images"] = cases["few"].error.mean()
            title = f"{number}. Faces, {case} starts: error at {PAPER_EYES} px between the eyes"
            show(title, table, cases[case], 2)


class Callosum:
    """The paper's pixel is two of these."""

    template, grid, unit = TEMPLATES["callosum"], grid(3, 5, 10, 5, 0.05), "hundredths of Dice"

    def __init__(self):
        self.data, self.subjects = load("callosum", "test", 62), np.arange(62)

    def folds(self, affordable):
        return 6

    def pixel(self, index):
        return 2

    def good_start(self, index, mean):
        return align(mean, self.data.landmarks[index])

    def score(self, index, fit):
        pair = fit.labels > 0, self.data.masks[index]
        found = {f.__name__: f(*pair) for f in (scores.dice, scores.jaccard, scores.overlap)}
        return found | {"error": 100 * (1 - found["dice"])}

    def report(self, cases):
        poor = cases["poor"]
        table = {
            "fits": poor.size(),
            "Dice": poor.dice.mean(),
            "Jaccard": poor.jaccard.mean(),
            "overlap": poor.overlap.mean(),
            "Dice, undisturbed": cases["good"].dice.mean(),
            f"Dice, {FEW} training images": cases["few"].dice.mean(),
        }
        show("3. Corpus callosum, disturbed starts", table, poor, 3)


def fits(experiment, method, few, full):
    """A row for each fit. Its case is "good" or "poor", or "few" for poor starts and few images."""
    data, subjects = experiment.data, experiment.subjects
    folds = experiment.folds(affordable=full or not (few or METHODS[method].learned))
    for training, held_out in deal_folds(subjects.max() + 1, folds, 0):
        chosen = np.random.default_rng(0).permutation(np.flatnonzero(np.isin(subjects, training)))
        chosen = chosen[: FEW if few else None]
        images, landmarks = [data.images[i] for i in chosen], data.landmarks[chosen]
        model = train(images, landmarks=landmarks, template=experiment.template, method=method)
        for index in np.flatnonzero(np.isin(subjects, held_out)):
            good = experiment.good_start(index, model.mean_shape)
            drawn = np.random.default_rng([1, index]).permutation(experiment.grid)
            drawn = drawn[: None if full else 1 if few else SAMPLED[method]]
            starts = [] if few else [("good", good)]
            for row in drawn * [experiment.pixel(index), 1, 1]:
                starts.append(("few" if few else "poor", disturbed(good, *row)))
            for case, start in starts:
                fit, seconds = timed(model.fit, data.images[index], start)
                yield {
                    "method": method,
                    "case": case,
                    "subject": subjects[index],
                    "folded": fit.folds > 0,
                    "seconds": seconds,
                } | experiment.score(index, fit)


def show(title, columns, fitted, digits):
    table = pd.DataFrame(columns).loc[list(SAMPLED)]
    table = table.map(lambda value: f"{value:.{digits}f}").assign(
        fits=table.fits,
        folded=fitted.folded.mean().map("{:.0%}".format),
        ms=(1000 * fitted.seconds.median()).map("{:.0f}".format),
    )
    print(f"{title}\n")
    print_table(["method", *table.columns], table.itertuples())


def claims(results):
    """Each claim as a difference in error that is positive if it holds, paired by subject."""
    errors = results.pivot_table("error", "subject", ["method", "case"])
    for linear, elastic in RIVALS:
        lead = errors[linear] - errors[elastic]
        gains = {
            "leads from good starts": lead.good,
            "leads from poor starts": lead.poor,
            "leads by more from poor starts than from good": lead.poor - lead.good,
            f"leads with {FEW} training images": lead.few,
            f"leads by more with {FEW} than with all": lead.few - lead.poor,
        }
        for claim, gain in gains.items():
            means = np.random.default_rng(0).choice(gain, (5000, len(gain))).mean(axis=1)
            low, high = np.percentile(means, [2.5, 97.5])
            verdict = "holds" if low > 0 else "reversed" if high < 0 else "not shown"
            interval = f"{gain.mean():+.2f} ({low:+.2f} to {high:+.2f})"
            yield f"{elastic} against {linear}", claim, interval, verdict


def run(experiment, full):
    runs = product(SAMPLED, (False, True))
    return pd.DataFrame(row for each in runs for row in fits(experiment, *each, full))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true", help="every start, and each person left out")
    full = parser.parse_args().full
    for experiment in Faces(), Callosum():
        results = run(experiment, full)
        if not full:
            print(f"The {len(experiment.grid)} poor starts of each image are sampled.\n")
        experiment.report({case: own.groupby("method") for case, own in results.groupby("case")})
        columns = ["methods", "claim", f"gain in {experiment.unit} (95% interval)", "verdict"]
        print_table(columns, claims(results))
    print(f"{process_time():.0f} s of CPU time")


if __name__ == "__main__":
    main()
