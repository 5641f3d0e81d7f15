"""`evaluate`: splitting annotated images into folds, and gathering what the trials find."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Literal

import numpy as np

from ...backend.analysis.starts import Disturbance
from ...backend.analysis.validation import deal_folds
from ...backend.errors import InputError
from ...backend.fitting.placement import Search
from ...backend.geometry.template import Template
from ...backend.settings import Settings
from ...backend.types import Progress
from ...figures.evaluation import Comparison
from ..inputs import Spacing, as_spacings
from ..model import USUAL_SEARCH
from ..specimens import Arrays
from .result import Case, Evaluation, Step
from .trials import Experiment, Outcome, Trial
from .truth import LandmarkTruth, MaskTruth, Truth, drawn

CURVE_FOLDS, HALVINGS = 5, 3
WORST_CASES = 6


def evaluate(
    images: Arrays,
    *,
    masks: Arrays | None = None,
    landmarks: Arrays | None = None,
    template: Template | None = None,
    spacing: Spacing | Sequence[Spacing] = None,
    method: str = "eam",
    settings: Settings | None = None,
    stacks: Sequence[int] | None = None,
    blanks: Literal["auto", "absent", "unannotated"] = "auto",
    plane: str | None = None,
    names: Sequence[str] | None = None,
    subjects: Sequence[Hashable] | None = None,
    folds: int | Literal["loo"] = 5,
    disturbance: Disturbance | None = None,
    search: Search = USUAL_SEARCH,
    curve: bool = True,
    seed: int = 0,
    progress: Progress | None = None,
) -> Evaluation:
    """Cross-validate: fit each annotated image with a model that has not seen its subject.

    The arguments up to `names` are those of `train`.

    Parameters
    ----------
    subjects
        One for each image. A subject's images are held out together. By default each image or
        stack is a subject, and a single stack is split by slice.
    folds
        Their number, at most one for each subject. "loo" leaves one subject out at a time.
    disturbance
        With it, fits start from the training mean, aligned to the annotation and then disturbed.
        Without it, they get the image alone, and use `search`.
    curve
        Whether to train on a half, a quarter and an eighth too, for the learning curve.
    seed
        Decides the folds and the disturbances.
    progress
        Called with the steps done and their total. It stops the job by raising.
    """
    count, given = len(images), landmarks if masks is None else masks
    if given is None or (masks is not None and landmarks is not None):
        raise InputError("Give either masks or landmarks to evaluate on.")
    for kind, items in {"annotations": given, "names": names, "subjects": subjects}.items():
        if items is not None and len(items) != count:
            raise InputError(f"There are {count} images, but {len(items)} {kind}.")
    if folds != "loo" and not (isinstance(folds, int | np.integer) and folds >= 2):
        raise InputError(f"The number of folds is 2 or more, or 'loo', not {folds}.")
    called = list(names if names is not None else (f"Image {i}" for i in range(count)))
    spacings = as_spacings(spacing, count)
    truth: Truth = (
        LandmarkTruth.of(given, template, called) if masks is None else MaskTruth.of(masks, called)
    )

    annotated, notes, units = set(truth.annotated), [], "subjects"
    runs = [run for run in _runs(stacks, count) if annotated.intersection(run)]
    if subjects is None and len(runs) == 1:
        runs, stacks = [range(index, index + 1) for index in truth.annotated], None
        units = "slices"
        notes.append(
            "The one stack was split by slice. If its slices show one subject, expect worse "
            "results on others."
        )
    groups = _groups(runs, subjects, called)
    if masks is not None:
        notes.append("Masks name no points, so the point error is measured to their outlines.")
    known = [spacings[index] is not None for index in annotated]
    if any(known) and not all(known):
        notes.append("Distances are in pixels, because some images have no pixel size.")

    experiment = Experiment(
        images,
        truth,
        {"landmarks" if masks is None else "masks": given, "spacing": spacings, "names": called},
        {"template": template, "method": method, "settings": settings}
        | {"blanks": blanks if stacks else "auto", "plane": plane},
        {index: subject for subject, own in groups.items() for run in own for index in run},
        stacks is not None,
        all(known),
        disturbance,
        search,
        seed,
    )
    fold_count = len(groups) if folds == "loo" else min(folds, len(groups))
    main = _trials([*groups.values()], fold_count, seed)
    steps = _curve_trials([*groups.values()], min(fold_count, CURVE_FOLDS), seed) if curve else []
    outcomes = experiment.run_all(main, [trial for step in steps for trial in step], progress)

    def cases_of(trials: list[Trial]) -> list[Case]:
        return sorted((c for t in trials for c in outcomes[t].cases), key=lambda case: case.index)

    def size_of(trials: list[Trial]) -> float:
        seen = [i for trial in trials for run in trial.training for i in run if i in annotated]
        return len(seen) / len(trials)

    cases = cases_of(main)
    worst = sorted(cases, key=lambda case: -case.loss)[:WORST_CASES]
    start = "a disturbed copy of the mean shape" if disturbance else "the image alone"
    design = (
        f"{fold_count} folds of {len(groups)} {units}. Each fit started from {start}. "
        f"The method was {settings.description if settings else method}."
    )
    return Evaluation(
        cases,
        "mm" if all(known) else "px",
        masks is not None,
        [Step(size_of(step), cases_of(step)) for step in steps],
        (design, *notes, *_remarks(outcomes[trial] for trial in main)),
        [_comparison(experiment, case) for case in worst],
    )


def _runs(stacks: Sequence[int] | None, count: int) -> list[range]:
    lengths = [1] * count if stacks is None else stacks
    if sum(lengths) != count or min(lengths, default=1) < 1:
        raise InputError(f"There are {count} images, but stacks of {list(lengths)} slices.")
    return [range(*ends) for ends in pairwise([0, *accumulate(lengths)])]


def _groups(
    runs: list[range], subjects: Sequence[Hashable] | None, names: list[str]
) -> dict[Hashable, list[range]]:
    """The runs of each subject."""
    given = None if subjects is None else list(subjects)
    groups: dict[Hashable, list[range]] = {}
    for number, run in enumerate(runs, 1):
        own = {number} if given is None else {given[index] for index in run}
        if len(own) > 1:
            raise InputError(f"The stack that begins with {names[run[0]]} has several subjects.")
        if (subject := own.pop()) is None or subject != subject:
            raise InputError(f"{names[run[0]]} has no subject.")
        groups.setdefault(subject, []).append(run)
    if len(groups) < 2:
        what = "images" if subjects is None else "subjects"
        raise InputError(f"Evaluating needs at least 2 annotated {what}, to hold one out.")
    return groups


def _trials(
    groups: list[list[range]], folds: int, seed: int, most: int | None = None
) -> list[Trial]:
    def runs(chosen: Iterable[int]) -> tuple[range, ...]:
        return tuple(sorted((run for i in chosen for run in groups[i]), key=lambda run: run.start))

    dealt = enumerate(deal_folds(len(groups), folds, seed), 1)
    return [Trial(fold, runs(training[:most]), runs(held)) for fold, (training, held) in dealt]


def _curve_trials(groups: list[list[range]], folds: int, seed: int) -> list[list[Trial]]:
    """The same folds with ever more training subjects, each set holding the one before."""
    fewest = len(groups) * (folds - 1) // folds
    sizes = sorted({round(fewest / 2**k) for k in range(1, HALVINGS + 1)} - {0})
    return [_trials(groups, folds, seed, most) for most in (*sizes, None)]


def _remarks(outcomes: Iterable[Outcome]) -> list[str]:
    blanks = [found for outcome in outcomes for found in outcome.blanks]
    if not blanks:
        return []
    return [
        f"Only annotated slices are scored. The structure was also found on {sum(blanks)} of the "
        f"{len(blanks)} blank slices."
    ]


def _comparison(experiment: Experiment, case: Case) -> Comparison:
    return Comparison.around(
        case.index,
        np.asarray(experiment.images[case.index]),
        experiment.truth.lines(case.index),
        drawn(case.found.template, case.found.landmarks) if case.found else [],
        experiment.each["spacing"][case.index],
    )
