"""Shape statistics: speed on 3,319 Passiflora leaves, the live plot, and error rates.

    python benchmarks/shape_space.py [--rscript PATH] [--no-window]

The plot needs a display. For the comparison with R, install it apart:
`micromamba create -p DIR -c conda-forge r-shapes`, and give DIR/bin/Rscript.
"""

import argparse
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from data import DATA, print_table, timed  # isort: skip

import numpy as np

from napari_elastic_am import ShapeSpace, read_landmarks

PEER = """
suppressMessages(library(shapes))
x <- array(scan(commandArgs(TRUE)[1], quiet = TRUE), c(15, 2, 3319))
cat(system.time(found <- procGPA(x))[["user.self"]], found$percent[1])
"""
TRIALS = 400


def least(work, repeats=3):
    return min(timed(work)[1] for _ in range(repeats))


def speed(leaves, rscript):
    space = ShapeSpace(leaves)
    ours = least(lambda: ShapeSpace(leaves))
    rows = [
        (
            "alignment and PCA, with checks and columns",
            f"{ours:.3f}",
            f"PC1 {space.percents[0]:.1f}%",
        ),
        ("ANOVA of species, 999 permutations", f"{least(lambda: space.anova('species')):.2f}", ""),
    ]
    found, seconds = timed(space.classify, "species")
    rows.append(
        ("classifier, ten folds", f"{seconds:.2f}", f"{found['accuracy'][0]['accuracy']:.1%}")
    )
    rows.append(("780 pairs of species", f"{timed(space.pairwise, 'species')[1]:.1f}", ""))
    if rscript:
        with TemporaryDirectory() as folder:
            np.savetxt(file := Path(folder, "leaves.txt"), leaves.points.swapaxes(1, 2).ravel())
            command = [rscript, "-e", PEER.strip().replace("\n", "; "), file]
            seconds, percent = map(float, subprocess.check_output(command).split()[-2:])
        rows.append(
            (
                "R shapes, procGPA (full Procrustes residuals)",
                f"{seconds:.1f}",
                f"{seconds / ours:.0f}×; PC1 {percent:.1f}%",
            )
        )
    print_table(["Passiflora", "CPU seconds", "result"], rows)


def error_rates(leaves):
    """20 leaves have more variables than specimens."""
    random, labels = np.random.default_rng(0), np.arange(20) < 8
    found = {name: [] for name in ("ANOVA", "Hotelling's T²", "disparity", "strain", "classifier")}
    for seed in range(TRIALS):
        shapes = leaves.points[random.choice(len(leaves), 20, replace=False)]
        space = ShapeSpace(shapes, {"g": labels}, permutations=199, seed=seed)
        found["ANOVA"].append(space.anova("g")["anova"][0]["p"] <= 0.05)
        found["Hotelling's T²"].append(space.pairwise("g")["pairwise"][0]["hotelling_p"] <= 0.05)
        found["disparity"].append(space.disparity("g")["disparity_tests"][0]["p"] <= 0.05)
        found["strain"].append(min(r["p_family"] for r in space.strain_map("g")["strain"]) <= 0.05)
        found["classifier"].append(space.classify("g")["accuracy"][0]["balanced_accuracy"])
    rows = [(name, f"{np.mean(values):.1%}") for name, values in found.items()]
    print_table([f"20 leaves with random labels, {TRIALS} times", "rejected, or right"], rows)


def plot(leaves):
    import napari
    from qtpy.QtCore import QPoint, Qt
    from qtpy.QtTest import QTest

    from napari_elastic_am.workflows.shapes.exploration import Exploration

    viewer = napari.Viewer()
    viewer.window.resize(1366, 768)
    widget = viewer.window.add_plugin_dock_widget("napari-elastic-am", "Shape Space")[1]
    canvas, do, left, rows = widget.canvas, widget.do, Qt.MouseButton.LeftButton, []
    turns = np.linspace(0, 2 * np.pi, 60)
    ring = [QPoint(round(190 + 60 * np.cos(t)), round(150 + 60 * np.sin(t))) for t in turns]

    def trace():
        for point in ring:
            QTest.mouseMove(canvas, point)
            canvas.repaint()

    def shown(action, *arguments, **options):
        action(*arguments, **options)
        canvas.repaint()

    for count in len(leaves), 50_000:
        chosen = np.arange(count) % len(leaves)
        shapes = leaves.points[chosen] + np.random.default_rng(0).normal(0, 5, (count, 15, 2))
        columns = {"species": np.array(leaves.metadata["species"])[chosen]}
        do.set(Exploration.open({"source": shapes, "specimens": columns}))
        do.show_scores(np.zeros(1))
        QTest.qWait(300)
        times = [timed(lambda: shown(do.set, do.state.grouped_by("species")))[1]]
        times.append(timed(trace)[1] / len(ring))
        times.append(least(lambda: do.show_scores(np.array([0.1]))))
        QTest.mousePress(canvas, left, pos=ring[0])
        times.append(timed(trace)[1] / len(ring))
        times.append(timed(shown, QTest.mouseRelease, canvas, left, pos=ring[0])[1])
        assert len(do.state.groups) == 41
        rows.append([count, *(f"{1000 * each:.0f}" for each in times)])
    viewer.close()
    steps = ["plot 40 groups", "hover", "shape in the viewer", "lasso move", "lasso to group"]
    print_table(["Specimens", *(f"{step} (ms)" for step in steps)], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", help="an Rscript that has the package shapes")
    parser.add_argument("--no-window", action="store_true", help="leave out the live plot")
    given = parser.parse_args()
    passiflora = read_landmarks(DATA / "passiflora" / "landmarks.txt")
    speed(passiflora, given.rscript)
    error_rates(passiflora)
    if not given.no_window:
        plot(passiflora)
