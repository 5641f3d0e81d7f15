"""The folder that an evaluation writes, and its plots."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from ...backend.analysis.validation import percentiles
from ...backend.errors import InputError
from ...figures import evaluation as figures
from ...io.atomic import replacing
from ...io.landmarks import describe
from ...io.tables import Row, write_table
from .result import SCORES, Case, Evaluation

PLOTS = HISTOGRAMS, CURVE, WORST = "histograms.png", "learning_curve.png", "worst_cases.png"
FILES = ("scores.csv", "summary.csv", "summary.txt", "learning_curve.csv", *PLOTS)
LEVELS = {"min": 0, "p5": 5, "p25": 25, "median": 50, "p75": 75, "p95": 95, "max": 100}
TITLES = {
    "point_error": "Point error",
    "dice": "Dice",
    "curve_error": "Point-to-curve error",
    "surface_mean": "Mean surface distance",
    "surface_95": "95th-percentile surface distance",
}


def earlier_results(folder: Path) -> list[Path]:
    """The files that writing to this folder would replace."""
    return [folder / name for name in FILES if (folder / name).exists()]


def check_folder(folder: Path, overwrite: bool) -> None:
    """Refuse a folder that can't be written, or that holds results which may not be replaced."""
    if not overwrite and (earlier := earlier_results(folder)):
        raise InputError(f"{earlier[0]} exists. Choose another folder, or add --overwrite.")
    try:
        with TemporaryFile(dir=next(filter(Path.exists, (folder / "_").absolute().parents))):
            pass
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from None


def write_report(
    evaluation: Evaluation, pictures: dict[str, bytes], folder: Path, overwrite: bool
) -> None:
    """`scores.csv` comes last, so a folder that has it is complete."""
    check_folder(folder, overwrite)
    for name in FILES:
        (folder / name).unlink(missing_ok=True)
    text = f"{evaluation}\n".encode(errors="backslashreplace")
    for name, content in (pictures | {"summary.txt": text}).items():
        with replacing(folder / name) as temporary:
            temporary.write_bytes(content)
    if len(evaluation.curve) > 1:
        _write_curve(evaluation, folder / "learning_curve.csv")
    columns = ["score", "unit", "count", "failed", "mean", "finite_mean", *LEVELS]
    write_table(folder / "summary.csv", columns, _summary_rows(evaluation))
    _write_scores(evaluation, folder / "scores.csv")


def plots(evaluation: Evaluation) -> dict[str, bytes]:
    """Each plot as a PNG, by its file name."""
    same = "curve_error" if evaluation.has_masks else None
    shown = [name for name in TITLES if name in evaluation.score_names and name != same]
    shown += [name for name in evaluation.score_names if name.startswith("dice_")]
    cases = {case.index: case for case in evaluation.cases}
    captions = [_caption(evaluation, cases[picture.index]) for picture in evaluation.worst]
    drawn = {
        HISTOGRAMS: figures.histograms({_title(evaluation, n): evaluation.values(n) for n in shown})
    }
    if len(curve := evaluation.curve) > 1:
        drawn[CURVE] = figures.learning_curve(
            [step.images for step in curve],
            [1 - step.losses if evaluation.has_masks else step.losses for step in curve],
            _title(evaluation, "dice" if evaluation.has_masks else "point_error"),
            evaluation.advice,
        )
    drawn[WORST] = figures.comparisons(evaluation.worst, captions)
    return {name: figures.as_png(figure) for name, figure in drawn.items()}


def _title(evaluation: Evaluation, score: str) -> str:
    title, unit = (
        TITLES.get(score, score.replace("dice_label_", "Dice of label ")),
        evaluation.unit_of(score),
    )
    return f"{title} ({unit})" if unit else title


def _caption(evaluation: Evaluation, case: Case) -> tuple[str, str]:
    result = f"point error {case.scores['point_error']:.3g} {evaluation.unit}"
    if "dice" in case.scores:
        result = f"Dice {case.scores['dice']:.3f}, {result}"
    return describe(case.specimen, case.position), result if case.found else "failed"


def _summary_rows(evaluation: Evaluation) -> Iterator[Row]:
    for name in evaluation.score_names:
        values = evaluation.values(name)
        finite = values[np.isfinite(values)]
        failed = sum(name in case.scores for case in evaluation.failures)
        means = values.mean(), finite.mean() if len(finite) else None
        spread = percentiles(values, [*LEVELS.values()])
        yield name, evaluation.unit_of(name), len(values), failed, *means, *spread


def _write_curve(evaluation: Evaluation, path: Path) -> None:
    score = "dice" if evaluation.has_masks else "point_error"
    rows = [
        (step.images, evaluation.level(step), sum(case.found is None for case in step.cases))
        for step in evaluation.curve
    ]
    write_table(path, ["training_images", f"mean_{score}", "failed"], rows)


def _write_scores(evaluation: Evaluation, path: Path) -> None:
    per_label = [name for name in evaluation.score_names if name not in SCORES]
    details = ["unit", "status", "quality", "fold", "subject", "slice", "frame", "cause"]

    def row(case: Case) -> Row:
        yield case.specimen
        yield from map(case.scores.get, SCORES)
        yield from (evaluation.unit, case.status, case.quality, case.fold, str(case.subject))
        yield from (*case.position, case.cause)
        yield from map(case.scores.get, per_label)

    write_table(path, ["specimen", *SCORES, *details, *per_label], map(row, evaluation.cases))
