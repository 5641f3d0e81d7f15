"""Annotation, by a scripted user who drags the worst landmark to its true place.

The table of the time to the next image needs a display, such as that of xvfb-run.
"""

from data import DATA, TEMPLATES, arguments, load, outline_dice, print_table, timed

# isort: split
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from scipy import ndimage
from skimage.io import imread

from napari_elastic_am import (
    Correction,
    Editor,
    Project,
    segment_project,
    template_from_mask,
    train,
)
from napari_elastic_am.backend.geometry.splines import thin_plate_weights
from napari_elastic_am.project import ProjectTemplate

PINS, TOLERANCE, IMAGES = 5, 0.02, 30


def errors(points, truth):
    """As shares of the object's diameter."""
    size = np.linalg.norm(truth[:, None] - truth, axis=2).max()
    return np.linalg.norm(points - truth, axis=1) / size


def training_and_rest(name, role):
    """Sets with no rows to spare give up half of their training rows, unless `role` is test."""
    data = load(name, "train")
    if role == "test" or name == "callosum":
        rest = load(name, role)
        return data.images, data.landmarks, rest.images, rest.landmarks
    half = len(data.images) // 2
    return data.images[:half], data.landmarks[:half], data.images[half:], data.landmarks[half:]


def correcting(name, role):
    images, landmarks, others, truths = training_and_rest(name, role)
    model = train(images, landmarks=landmarks, template=TEMPLATES[name])
    cases = [(image, truth, model.fit(image)) for image, truth in zip(others, truths)]
    cases.sort(key=lambda case: -errors(case[2].landmarks, case[1]).mean())
    scores, times = [], []
    for image, truth, first in cases[: len(cases) // 4]:
        fit, pins = first, {}
        for _ in range(PINS):
            worst = int(errors(fit.landmarks, truth).argmax())
            drag = Correction(model, image, fit)
            for position in np.linspace(fit.landmarks[worst], truth[worst], 5)[1:]:
                pins[worst] = position
                times.append(timed(drag.vertices, pins)[1])
            fit = drag.fit(pins)
        start, held = first.landmarks, list(pins)
        spline = start + thin_plate_weights(start[held], start) @ (truth - start)[held]
        free = np.setdiff1d(range(len(truth)), held)
        scores.append([errors(own, truth)[free].mean() for own in (start, fit.landmarks, spline)])
    before, after, spline = 100 * np.mean(scores, axis=0)
    median, slow = np.percentile(times, [50, 95]) * 1000
    lower = f"{1 - after / before:.0%}"
    return (
        name,
        *(f"{x:.2f}" for x in (before, after, spline)),
        lower,
        f"{median:.1f}",
        f"{slow:.1f}",
    )


def annotating(name, role, folder):
    """The first image is placed point by point, and becomes the template."""
    data = load(name, role if role == "test" or name == "callosum" else "train")
    images, truths = data.images, list(data.landmarks)
    if role == "test" and len(images) < IMAGES:
        more = load(name, "train", IMAGES - len(images))
        images, truths = images + more.images, truths + list(more.landmarks)
    project = Project.create(folder / name)
    names = [
        project.add_array(str(number), (255 * image).round().astype(np.uint8))
        for number, image in enumerate(images[:IMAGES])
    ]
    template = ProjectTemplate.of(name, TEMPLATES[name], positions=truths[0], guide=names[0])
    project.templates.save(template)
    editor, actions, times = Editor(project), len(truths[0]), []
    for number, (specimen, truth) in enumerate(zip(names, truths)):
        draft, seconds = timed(editor.open, specimen)
        times.append(seconds)
        while (own := errors(draft.points, truth)).max() > TOLERANCE:
            draft = editor.pin(int(own.argmax()), truth[own.argmax()])
            actions += 1
        editor.accept()
        if number < 10 or number % 2:  # As when training is slower than the user.
            editor.learn()
    every = len(names) * len(truth)
    median, slow = np.percentile(times[1:], [50, 95]) * 1000
    return (
        name,
        len(names),
        actions,
        every,
        f"{actions / every:.1%}",
        f"{median:.0f}",
        f"{slow:.0f}",
    )


def turning(name, folder):
    """In a real window, on the project that `annotating` left: from key to canvas."""
    import napari
    from qtpy.QtTest import QTest

    from napari_elastic_am.layers.scene import scene_of

    project, viewer = Project(folder / name), napari.Viewer()
    for specimen in project.specimens[10:]:
        project.save(project.annotation(specimen).without())
    space = scene_of(viewer).workspace
    space.open_project(project)
    space.specimen = project.specimens[10]
    _, widget = viewer.window.add_plugin_dock_widget("napari-elastic-am", "Annotate")
    canvas, times = viewer.window._qt_viewer.canvas.native, []
    for specimen in project.specimens[11:20]:
        QTest.qWait(100)
        while not widget.is_idle:
            QTest.qWait(100)
        began = perf_counter()
        QTest.keyClick(canvas, "n")
        while widget.layers.image.name != specimen:
            QTest.qWait(1)
        canvas.repaint()
        times.append(perf_counter() - began)
    viewer.close()
    return name, f"{1000 * np.median(times):.0f}", f"{1000 * max(times):.0f}"


def leaf_mask(image):
    """A fixed threshold on blue, which shares nothing with the segmenter but the image."""
    labels, _ = ndimage.label(image[..., 2] < 140, np.ones((3, 3)))
    return ndimage.binary_fill_holes(labels == np.bincount(labels.ravel())[1:].argmax() + 1)


def leaf_clicks(mask):
    """The tip, the stalk's end, both sides at the widest row, and the left side half way up."""
    rows = np.flatnonzero(mask.any(axis=1))
    widest = ndimage.uniform_filter1d(mask.sum(axis=1), 41).argmax()
    chosen = [(rows[0], 0), (rows[-1], 0), (widest, 0), (widest, -1), ((rows[0] + widest) // 2, 0)]
    return np.array([(row, np.flatnonzero(mask[row])[side]) for row, side in chosen], float)


def outlining(species, folder, count=60):
    project = Project.create(folder / species.name)
    project.add_images(species)
    segment_project(project)
    masks = {name: leaf_mask(imread(species / name)) for name in project.specimens}
    first = masks[project.specimens[0]]
    project.templates.save(template := template_from_mask(first, count, "leaf"))
    editor, dices = Editor(project, template.name), []
    editor.follow = "outline"
    primaries = np.linalg.norm(leaf_clicks(first)[:, None] - editor.shape, axis=2).argmin(axis=1)
    rng = np.random.default_rng(0)
    for name in project.specimens[1:]:
        editor.open(name)
        for index, click in zip(primaries.tolist(), leaf_clicks(masks[name])):
            editor.pin(index, click + rng.normal(0, 1.5, 2))
        dices.append(outline_dice(editor.draft.points, masks[name]))
    return species.name, f"{np.mean(dices):.3f}", f"{min(dices):.3f}"


if __name__ == "__main__":
    parser = arguments(__doc__)
    tables = ["pins", "actions", "leaves"]
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--sets", nargs="+", choices=TEMPLATES, default=TEMPLATES)
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        if "pins" in given.tables:
            print(f"The worst quarter: the others' error after {PINS} pins, in % of the size.\n")
            columns = ["before", "after", "spline", "lower by", "re-solve, ms", "95th percentile"]
            print_table(["set", *columns], (correcting(name, given.role) for name in given.sets))
        if "actions" in given.tables:
            print(f"Drags until every landmark is within {TOLERANCE:.0%} of the size.\n")
            columns = [
                "images",
                "actions",
                "points",
                "share",
                "read and fit, ms",
                "95th percentile",
            ]
            rows = (annotating(name, given.role, Path(scratch)) for name in given.sets)
            print_table(["set", *columns], rows)
        if "actions" in given.tables and os.environ.get("DISPLAY"):
            rows = (turning(name, Path(scratch)) for name in given.sets)
            print_table(["set", "next image on screen, ms", "slowest"], rows)
        if "leaves" in given.tables:
            print("Outlines of 60 points from a segmentation and 5 clicks.\n")
            rows = (outlining(each, Path(scratch)) for each in sorted((DATA / "leaves").iterdir()))
            print_table(["class", "Dice", "worst"], rows)
