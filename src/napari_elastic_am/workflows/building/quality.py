"""How good a built model is, and what the other kinds of appearance model would give."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from typing import get_args

import numpy as np

from ...backend.analysis.model_quality import generalisation, specificity
from ...backend.analysis.validation import deal_folds
from ...backend.errors import InputError
from ...backend.geometry.procrustes import shape_size
from ...backend.models.pca import principal_components
from ...backend.types import Floats, Indices, Progress
from ...figures.modes import curves_figure
from ..appearance import Kind, learn_texture_model, stage
from ..shapes import Result
from ..shapes.result import Table
from .built import BuiltModel
from .modes import appearance_of

MOST_COMPONENTS, FOLDS, DRAWS = 50, 10, 500
MOST_TEXTURES = 200
UNITS = {"shape": "% of size", "appearance": "% of contrast"}
KINDS = {
    "numbers": "Numbers in the model",
    "parameters": "Parameters of a specimen",
    "held_out_error": "Held-out error (% of contrast)",
}


def model_quality(model: BuiltModel, *, seed: int = 0, progress: Progress | None = None) -> Result:
    """Compactness, generalisation and specificity of shape, and of appearance.

    Errors are root mean squares over the points or the pixels, as a percentage of the mean shape's
    RMS radius or of a texture's standard deviation.
    """
    folds = _folds(model, FOLDS, seed, np.arange(len(model.shapes)))
    points = model.aligned[:, model.varying].reshape(len(model.shapes), -1)
    parts = {"shape": points / shape_size(model.shape.mean) / np.sqrt(len(model.varying))}
    if looks := model.appearance:
        parts["appearance"] = looks.scores.astype(float) / np.sqrt(len(looks.texture.mean))
    method = (
        f"generalisation by {len(folds)} folds that keep subjects together, "
        f"specificity by {DRAWS} random draws, on the model's own alignment"
    )
    result = Result("quality", [method], {"model": model.summary, "seed": seed}, [])
    if model.origin.settings.appearance == "patches" and looks:
        result.notes.append("The appearance curves are those of whole textures, not of patches.")
    for done, (part, vectors) in enumerate(parts.items()):
        if progress:
            progress(done, len(parts))
        if not len(model.parts[part].variances):
            result.notes.append(f"There are no {part} modes.")
            continue
        own = principal_components(vectors)
        shares, most = own.variances.cumsum() / own.total, min(len(own.axes), MOST_COMPONENTS)
        curves = {
            "compactness": shares[:most],
            "generalisation": generalisation(vectors, folds, most),
            "specificity": specificity(vectors, most, DRAWS, seed),
        }
        result.tables[part] = table = [
            {"components": at + 1} | {name: 100 * float(each[at]) for name, each in curves.items()}
            for at in range(most)
        ]
        labels = {name: f"{name.capitalize()} ({UNITS[part]})" for name in curves}
        labels |= {"components": "Components", "compactness": "Compactness (% of variance)"}
        plots = [("components", name) for name in curves]
        result.figures[part] = partial(curves_figure, {part: table}, plots, labels)
        enough = len(own.truncated(variance=0.95).axes)
        result.findings.append(f"{enough} components hold 95% of the variance of {part}.")
    return result


def compare_kinds(model: BuiltModel, *, seed: int = 0, progress: Progress | None = None) -> Result:
    """Size against reconstruction error, for appearance models of pixels, patches and wavelets.

    Each is learned from the same three quarters of the subjects, and scored on the rest.
    """
    looks, settings = appearance_of(model), model.origin.settings
    rows = np.arange(len(model.shapes))[:: (len(model.shapes) - 1) // MOST_TEXTURES + 1]
    learned, held_out = _folds(model, 4, seed, rows)[0]
    textures = _textures(model, rows, stage(progress, 0, 0.4))
    method = f"learned from {len(learned)} specimens, scored on {len(held_out)} of other subjects"
    stated = {"model": model.summary, "coefficients": settings.coefficients, "seed": seed}
    result = Result("kinds", [method], stated, [])
    tables: dict[str, Table] = defaultdict(list)
    for at, kind in enumerate(get_args(Kind)):
        report = stage(progress, 0.4 + 0.2 * at, 0.6 + 0.2 * at)
        whole, _ = learn_texture_model(
            textures[learned], looks.frame, kind, settings.coefficients, report
        )
        if not (most := len(whole.variances)):
            raise InputError("The specimens all look the same, so there is nothing to compare.")
        scores = whole.project(textures[held_out])
        for count in np.unique(np.geomspace(1, most, 7).round().astype(int)).tolist():
            report(1, 1)
            error = np.sqrt(
                np.square(whole.synthesise(scores[:, :count]) - textures[held_out]).mean()
            )
            numbers = whole.size(count)
            row = {"numbers": numbers, "parameters": count, "held_out_error": 100 * float(error)}
            tables[kind].append({"kind": kind, **row})
        result.findings.append(
            f"{kind.capitalize()}: {numbers:,} numbers and {most:,} parameters leave an error of "
            f"{100 * error:.1f}% of the contrast."
        )
    result.tables["kinds"] = [row for table in tables.values() for row in table]
    plots = [("numbers", "held_out_error"), ("parameters", "held_out_error")]
    result.figures["kinds"] = partial(curves_figure, tables, plots, KINDS, is_logarithmic=True)
    return result


def _folds(
    model: BuiltModel, count: int, seed: int, rows: Indices
) -> list[tuple[Indices, Indices]]:
    """The places in `rows` to learn from, and to hold out."""
    subjects = np.unique(model.specimens.with_subjects(None).subjects[rows], return_inverse=True)[1]
    if subjects.max() == 0:  # The slices of one stack have only each other.
        subjects = np.arange(len(rows))
    if (known := int(subjects.max()) + 1) < 3:
        raise InputError(f"Holding some out needs 3 or more subjects, and the model has {known}.")
    if seed < 0:
        raise InputError(f"A seed is 0 or more, not {seed}.")
    held = [np.isin(subjects, own) for _, own in deal_folds(known, min(count, known), seed)]
    return [(np.flatnonzero(~own), np.flatnonzero(own)) for own in held]


def _textures(model: BuiltModel, rows: Indices, progress: Progress) -> Floats:
    """From the stored scores if they have lost nothing, and else from the images."""
    looks = appearance_of(model)
    if looks.texture.variances.sum() >= (1 - 1e-5) * looks.texture.total:
        return looks.texture.synthesise(looks.scores[rows])
    textures = np.empty((len(rows), len(looks.texture.mean)), np.float32)
    for done, row in enumerate(rows):
        progress(done, len(rows))
        if (photo := model.specimens.rows[row].photo) is None:
            raise InputError("This model's textures are compressed. Open it from its project.")
        pixels, landmarks, spacing = photo()
        textures[done] = looks.texture_of(pixels, landmarks, spacing=spacing)
    return textures
