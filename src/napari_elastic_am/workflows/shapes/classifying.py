"""Telling groups apart, and putting other specimens into them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...backend.analysis.statistics import classifier
from ...backend.analysis.statistics.comparisons import scatter
from ...backend.types import Progress
from ...figures.charts import bars_figure, confusion_figure
from ...figures.scatter import Plot, scatter_figure
from .groups import By, comparable, grouping, groups_of
from .hypotheses import grouped_result
from .plots import clouds_of
from .result import Result
from .space import Space


def classify(
    space: Space,
    group: By,
    *,
    against: Sequence[str] = (),
    components: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Classify every specimen by linear discriminants, and cross-validate.

    Specimens that are in none of the groups `against`, by default all, are classified without
    being learned from. `components` is by default a quarter of the subjects less the groups.
    """
    found, values = space.specimens, space.coordinates
    everyone, stated = grouping(found, group, partial=True), np.full(len(space), "", object)
    stated[everyone.rows] = np.array(everyone.names, object)[everyone.labels]
    chosen = [groups_of(found, group)[everyone.index(name)] for name in dict.fromkeys(against)]
    groups = comparable(found, chosen or group, partial=True)
    rows, labels, subjects = groups.rows, groups.labels, found.subjects[groups.rows]
    model = classifier.discriminant(values[rows], labels, subjects, components)
    folds = classifier.deal(labels, subjects, space.permutations.seed)
    distances = model.squared_distances(values)
    distances[rows] = classifier.cross_validate(
        values[rows], labels, subjects, folds, components, progress
    )
    predicted, chances = distances.argmin(axis=1), classifier.posteriors(distances)
    counts, is_known = (
        classifier.confusion(labels, predicted[rows]),
        np.isin(range(len(space)), rows),
    )

    method = (
        "Linear discriminant analysis on principal components, with a pooled covariance and equal "
        "priors. A specimen of a group is predicted while its subject is held out, with the PCA "
        "and the discriminants refitted in each fold."
    )
    result = grouped_result(space, "classify", method, groups)
    result.settings |= {"components": len(model.components.axes), "folds": int(folds.max()) + 1}
    result.tables["classified"] = found.table(
        {
            "group": stated,
            "predicted": np.array(groups.names)[predicted],
            "probability": chances.max(axis=1),
            "mahalanobis": np.sqrt(distances.min(axis=1)),
            "cross_validated": is_known,
            **{f"P({name})": column for name, column in zip(groups.names, chances.T)},
        }
    )
    recalls = counts.diagonal() / counts.sum(axis=1)
    accuracy, chance = float(counts.trace() / counts.sum()), 1 / len(counts)
    result.tables["accuracy"] = [
        {"specimens": len(rows), "accuracy": accuracy}
        | {"balanced_accuracy": float(recalls.mean()), "chance": chance}
    ]
    result.tables["confusion"] = [
        {"group": name} | {f"as {other}": count for other, count in zip(groups.names, row)}
        for name, row in zip(groups.names, counts.tolist())
    ]
    result.tables["discriminants"] = [
        {"axis": f"LD{number}", "eigenvalue": value}
        for number, value in enumerate(model.eigenvalues.tolist(), 1)
    ]
    between, within = scatter(space.scores[rows], labels)
    result.tables["scatter"] = [
        {"component": f"PC{number}", "between": one, "within": other}
        for number, (one, other) in enumerate(zip(between.tolist(), within.tolist()), 1)
    ]
    result.findings.append(
        f"Cross-validated accuracy: {accuracy:.1%} of {len(rows)} specimens; the groups' mean is "
        f"{recalls.mean():.1%}, and chance is {chance:.1%}."
    )
    if not is_known.all():
        result.findings.append(
            f"Classified, not learned from ({(~is_known).sum()}): {found.named(~is_known)}."
        )
    variates = model.variates(values)[:, : min(len(model.eigenvalues), 2)]
    titles = [f"LD{at + 1} (fitted to the groups)" for at in range(variates.shape[1])]
    plot = Plot(variates, titles, clouds_of(groups), is_known, is_equal=True)
    series = {"between groups": between, "within groups": within}
    result.figures["confusion"] = partial(confusion_figure, counts, groups.names)
    result.figures["discriminants"] = partial(scatter_figure, plot)
    result.figures["scatter"] = partial(bars_figure, series, "Sum of squares")
    return result
