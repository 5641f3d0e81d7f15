"""Learning where regions are absent and how the object runs through stacks, from trial fits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..models.presence import learn_presence
from ..models.spotter import Spotter, learn_spotter, spotter_view
from ..types import Array, Floats
from .annotations import Annotations, Run
from .engine import Engine, Stacking
from .evidence import Evidence
from .stacks import Pictures, follow, stack_cues

MOST_TRIALS = 600
"""How many training images are fitted, so that a large set takes no longer."""


def with_absences(
    engine: Engine, annotations: Annotations, pictures: Pictures, report: Callable[[float], object]
) -> Engine:
    """Add what the annotations teach. `pictures` gives any image, annotated or not, by index."""
    present, rows = annotations.present, annotations.rows
    runs = annotations.runs if _neighbours_agree(annotations) else ()
    ends = any(index not in rows for run in runs for index in run.slices)
    if not present.all():
        chosen = _evenly(len(present), MOST_TRIALS)
        cues = []
        for row in chosen:
            cues.append(_trial(engine, annotations, pictures, row).cues)
            report(0.2 * len(cues) / len(chosen))
        engine = replace(engine, presence=learn_presence(np.array(cues), present[chosen]))
    if not runs or not (ends or engine.presence or len(engine.finder.looks) > 1):
        return engine

    whole = [run for run in runs if run.whole]
    whole = whole[:: 1 + sum(len(run.slices) for run in whole) // MOST_TRIALS]
    trials = []
    for run in whole if ends or engine.presence else ():
        trials.append(_stack_trial(engine, annotations, pictures, run))
        report(0.2 + 0.6 * len(trials) / len(whole))
    presence = learn_presence(*map(np.concatenate, zip(*trials))) if trials else None
    spotter = _spotter(engine, annotations, pictures, lambda share: report(0.8 + 0.2 * share))
    return replace(engine, stacking=Stacking(spotter, presence))


def _spotter(
    engine: Engine, annotations: Annotations, pictures: Pictures, report: Callable[[float], object]
) -> Spotter:
    poses = [engine.mesh.pose(shape) for shape in annotations.shapes]
    sizes = np.array([pose.scale for pose in poses])
    usual = float(np.percentile(sizes, 75))
    rows = np.flatnonzero(sizes > 0.4 * usual)
    rows = rows[_evenly(len(rows), MOST_TRIALS)]
    views = [spotter_view(pictures(annotations.indices[row]).whole(), usual) for row in rows]
    return learn_spotter(views, [poses[row] for row in rows], usual / sizes.max(), report)


def _evenly(count: int, most: int) -> list[int]:
    return np.unique(np.linspace(0, count - 1, most).round().astype(int)).tolist()


def _neighbours_agree(annotations: Annotations) -> bool:
    """Whether the runs are slices of volumes, and not just collections of images."""
    rows = annotations.rows
    pairs = [
        (rows[index], rows[index + 1])
        for run in annotations.runs
        for index in run.slices[:-1]
        if index in rows and index + 1 in rows
    ]
    if len(pairs) < 4:
        return False
    first, second = annotations.shapes[np.transpose(pairs)]
    return _gap(first, second) < 0.6 * _gap(first, np.random.default_rng(0).permutation(second))


def _gap(first: Floats, second: Floats) -> float:
    return float(np.median(np.linalg.norm(first - second, axis=2).mean(axis=1)))


def _trial(engine: Engine, annotations: Annotations, pictures: Pictures, row: int) -> Evidence:
    """A fit of a training image, from the mean shape in its true pose."""
    picture = pictures(annotations.indices[row])
    start = engine.mesh.pose(annotations.shapes[row])(engine.mesh.vertices)
    return Evidence(engine, picture, engine.refine(picture, start))


def _stack_trial(
    engine: Engine, annotations: Annotations, pictures: Pictures, run: Run
) -> tuple[Floats, Array]:
    """The cues of a training stack's slices as fitted, and which regions they truly have."""
    rows: Sequence[int | None] = [annotations.rows.get(index) for index in run.slices]
    nothing = np.zeros(annotations.present.shape[1], bool)
    truth = np.array([nothing if row is None else annotations.present[row] for row in rows])
    fullest = np.flatnonzero(truth.sum(axis=1) == truth.sum(axis=1).max())
    anchor = int(fullest[len(fullest) // 2])
    first = _trial(engine, annotations, pictures, annotations.rows[run.slices[anchor]])
    fitted = dict(follow(engine, lambda i: pictures(run.slices[i]), len(rows), anchor, first))
    return stack_cues([fitted[i] for i in range(len(rows))], anchor), truth
