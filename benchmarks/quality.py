"""Quality control: planted faults beside Procrustes distance, fit quality, and time."""

from data import DATA, TEMPLATES, arguments, load, print_table, protocol, timed

# isort: split
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from faults import KINDS, NOTICED, plant
from scipy import ndimage
from scipy.stats import mannwhitneyu

from napari_elastic_am import check_annotations, read_landmarks, train
from napari_elastic_am.workflows.review.checking import check_entries
from napari_elastic_am.workflows.review.reading import bare_landmarks

SETS = {
    "callosum": ("callosum", False, NOTICED),
    "callosum masks": ("callosum", True, NOTICED),
    "faces": ("faces", False, NOTICED),
    "faces, faults twice as large": ("faces", False, 2 * NOTICED),
    "wings": ("wings", False, NOTICED),
}


def by_procrustes_distance(shapes):
    """The indices, furthest from the mean first. A mask that has no outline comes before all."""
    points = [protocol.to_complex(shape) for shape in shapes if shape is not None]
    mean = protocol.to_complex(protocol.procrustes_mean(protocol.to_points(np.array(points))))

    def likeness(shape):
        if shape is None:
            return 0
        one, other = (z - z.mean() for z in (protocol.to_complex(shape), mean))
        return abs(np.vdot(one, other)) / np.linalg.norm(one)

    return np.argsort(list(map(likeness, shapes)))


def planted(seed):
    for title, (name, masks, share) in SETS.items():
        data, template, rng = load(name, None), TEMPLATES[name], np.random.default_rng(seed)
        given = data.masks if masks else data.landmarks
        wrong, faults = plant(given, data.landmarks, template, rng, masks, share)
        options = {"masks": wrong} if masks else {"landmarks": wrong, "template": template}
        ranking, first = check_annotations(data.images, **options), round(len(wrong) / 8)
        shapes = [case.landmarks for case in sorted(ranking, key=lambda case: case.index)]
        found = {case.index for case in ranking.cases[:first]}
        right = [c.reason in KINDS[faults[c.index]] for c in ranking if c.index in faults]
        yield (
            title,
            f"{len(faults)} of {len(wrong)}",
            f"{len(found & faults.keys()) / len(faults):.0%}",
            f"{np.mean(right):.0%}",
            f"{np.isin([*faults], by_procrustes_distance(shapes)[:first]).mean():.0%}",
            f"{np.mean([c.is_flagged for c in ranking if c.index not in faults]):.1%}",
            ", ".join(kind for index, kind in faults.items() if index not in found) or "none",
        )


def spoiled(image, outline, rng):
    """Noisy, blurred or partly covered, so that some fits find the object and fall short."""
    kind, size = rng.integers(3), np.ptp(outline, axis=0).max()
    if kind == 0:
        return image + rng.normal(0, rng.uniform(0.05, 0.5), image.shape)
    if kind == 1:
        return ndimage.gaussian_filter(image, rng.uniform(0.01, 0.04) * size)
    gaps = np.hypot(*(np.indices(image.shape).T - rng.choice(outline)).T)
    return np.where(gaps < rng.uniform(0.1, 0.3) * size, np.roll(image, int(0.4 * size), 0), image)


def qualities(role, seed):
    test, rng = load("callosum", role, 60), np.random.default_rng(seed)
    for count in (52, 5):
        data = load("callosum", "train", count)
        model, scored = train(data.images, masks=data.masks), []
        for image, mask, outline in zip(test.images, test.masks, test.landmarks):
            away = rng.uniform(30, 90) * np.exp(2j * np.pi * rng.random())
            start = model.mean_shape + outline.mean(axis=0) + (away.real, away.imag)
            below = image[int(outline[:, 0].max()) + 5 :]
            fits = (
                model.fit(image),
                model.fit(image, start),
                model.fit(spoiled(image, outline, rng)),
            )
            scored += [(fit.quality, protocol.dice(fit.labels > 0, mask)) for fit in fits]
            scored.append((model.fit(below).quality, 0))
        quality, dice = np.reshape(scored, (-1, 4, 2)).T
        for title, rows in ("intact, wrong place, no object", [0, 1, 3]), ("and spoiled", range(4)):
            own, truth = quality[rows], dice[rows]
            good, failed, ok = own[truth >= 0.85], own[truth < 0.85], own >= 0.8
            yield (
                count,
                title,
                f"{len(failed)} of {own.size}",
                f"{mannwhitneyu(good, failed).statistic / good.size / failed.size:.3f}",
                f"{own[ok].mean():.3f}",
                f"{truth[ok].mean():.3f}",
                f"{np.abs(own - truth)[ok].mean():.3f}",
            )


def from_the_shell(out):
    for name, option, given in (
        ("callosum", "--masks", "masks"),
        ("wings", "--landmarks", "landmarks.csv"),
    ):
        words = ["qc", DATA / name / "images", option, DATA / name / given, "-o", out / name]
        began = perf_counter()
        said = subprocess.check_output(
            [sys.executable, "-m", "napari_elastic_am", *words],
            stderr=subprocess.DEVNULL,
            text=True,
        )
        size = (out / name / "report.html").stat().st_size
        yield (
            f"{name}, from the shell",
            said.split(" flagged")[0],
            f"{perf_counter() - began:.1f}",
            "",
            f"{size / 1e6:.1f}",
        )


def at_scale(out):
    """Real leaves, and the callosum's outlines with noise until there are 5,000."""
    table = DATA / "passiflora/landmarks.txt"
    leaves = bare_landmarks(read_landmarks(table))[0]
    outlines = np.resize(load("callosum", "train").landmarks, (5000, 72, 2))
    outlines += np.random.default_rng(0).normal(0, 0.5, outlines.shape)
    checks = {
        "passiflora, shapes": lambda: check_entries(leaves, False),
        "noisy outlines, shapes": lambda: check_annotations(landmarks=outlines),
    }
    for title, check in checks.items():
        ranking, checking = timed(check)
        _, writing = timed(ranking.save, out, overwrite=True)
        size = (out / "report.html").stat().st_size
        flagged = f"{len(ranking.flagged)} of {len(ranking)}"
        yield title, flagged, f"{checking:.1f}", f"{writing:.1f}", f"{size / 1e6:.1f}"


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--seed", type=int, default=2027, help="decides the faults")
    parser.add_argument("--only", choices=["faults", "fits", "time"])
    options = parser.parse_args()
    if options.only in (None, "faults"):
        found = ["in the first 12.5%", "right reason", "by Procrustes distance"]
        print_table(["set", "planted", *found, "others flagged", "missed"], planted(options.seed))
    if options.only in (None, "fits"):
        where_ok = ["quality where ok", "Dice where ok", "mean gap"]
        columns = ["training images", "fits", "failed", "AUROC", *where_ok]
        print_table(columns, qualities(options.role, options.seed))
    if options.only in (None, "time"):
        with TemporaryDirectory() as folder:
            rows = (row for part in (from_the_shell, at_scale) for row in part(Path(folder)))
            print_table(["set", "flagged", "check, s", "report, s", "report, MB"], rows)
