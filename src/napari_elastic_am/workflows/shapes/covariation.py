"""What shape varies with: size, another block of variables, and side."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...backend.analysis.statistics.alignment import Procrustes, superimpose
from ...backend.analysis.statistics.comparisons import directional_asymmetry
from ...backend.analysis.statistics.covariation import partial_least_squares, slopes
from ...backend.analysis.statistics.design import Term, means
from ...backend.analysis.statistics.permutations import effect_size, p_value
from ...backend.errors import InputError
from ...backend.types import Floats, Progress
from ...figures.paper import GREY, PALETTE
from ...figures.scatter import Plot, Style, scatter_figure
from ...figures.shapes import overlay_figure
from .groups import By, comparable
from .hypotheses import anova_of
from .plots import clouds_of
from .result import Result
from .space import Space
from .specimens import Points
from .terms import measurement

Block = Points | Sequence[str] | Space
"""Some landmarks, some measurements, or another shape space with the same specimens."""
MOST_AXES = 10


def allometry(space: Space, group: By | None = None, *, progress: Progress | None = None) -> Result:
    """Regress shape on log centroid size, and test whether the slopes of any groups differ."""
    logs, groups = np.log(space.sizes), comparable(space.specimens, group) if group else None
    if logs.std() < 1e-6:
        raise InputError("The specimens all have one size, so they show no allometry.")
    terms = [Term.of("log_size", logs[groups.rows] if groups else logs)]
    if groups:
        terms += [factor := Term.of(groups.title, groups.labels), terms[0].times(factor)]
    result = anova_of(space, terms, groups, progress)
    slope = slopes(space.coordinates, logs)
    scores = space.coordinates @ slope / np.linalg.norm(slope)
    result.name = "allometry"
    result.methods.append("The regression score is a shape's projection on the common slope.")
    result.tables = {
        "allometry": result["anova"],
        "allometry_effects": result["anova_effects"],
        "regression_scores": space.specimens.table({"log_size": logs, "regression_score": scores}),
    }
    unit = f" ({space.specimens.unit})" if space.specimens.unit else ""
    titles, clouds = [f"log centroid size{unit}", "Regression score"], groups and clouds_of(groups)
    points, style = np.column_stack([logs, scores]), Style(ellipses=False)
    plot = Plot(points, titles, clouds or [], space.is_base, style)
    ends = np.outer([logs.min(), logs.max()] - logs.mean(), slope) + space.coordinates.mean(axis=0)
    drawing = space.shapes_of(ends), space.template, ["smallest", "largest"], PALETTE[:2]
    result.figures["allometry"] = partial(scatter_figure, plot)
    result.figures["allometry_shapes"] = partial(overlay_figure, *drawing, "Predicted by size")
    return result


def pls(
    space: Space,
    first: Block | None = None,
    second: Block | None = None,
    *,
    progress: Progress | None = None,
) -> Result:
    """Two-block partial least squares, on subjects' means.

    With one block, the other is the whole shape. With none, they are a project's two point sets.
    """
    if first is None and second is None:
        if len(space.specimens.point_sets) != 2:
            raise InputError("Give two blocks: landmarks, point sets, columns or another file.")
        first, second = space.specimens.point_sets
    (one, x), (other, y) = (_block(space, space if b is None else b) for b in (first, second))
    subjects = space.specimens.subjects
    found = partial_least_squares(means(x, subjects), means(y, subjects), space.tests(progress))
    method = (
        "Two-block partial least squares (Rohlf and Corti 2000). Blocks of landmarks are aligned "
        "separately, and measurements are standardised. p is from permuting subjects, for the RV."
    )
    result = space.result("pls", method, first=one, second=other)
    rv, p, z = float(found.rv[0]), float(p_value(found.rv)), effect_size(found.rv)
    correlations, squares = found.correlations[:MOST_AXES], np.square(found.covariances)
    result.tables["pls"] = [{"RV": rv, "r_PLS": float(correlations[0]), "Z": z, "p": p}]
    result.tables["pls_axes"] = [
        {"axis": at + 1, "covariance": float(found.covariances[at]), "correlation": float(r)}
        | {"percent": float(100 * squares[at] / squares.sum())}
        for at, r in enumerate(correlations)
    ]
    scores = [(v - v.mean(axis=0)) @ axes[0] for v, axes in zip((x, y), found.axes)]
    result.tables["pls_scores"] = space.specimens.table(dict(zip(("first", "second"), scores)))
    result.findings.append(f"RV = {rv:.3f}, r = {correlations[0]:.3f}, Z = {z:.2f}, p = {p:.3g}.")
    plot = Plot(np.column_stack(scores), [f"PLS1: {one}", f"PLS1: {other}"], [], space.is_base)
    result.figures["pls"] = partial(scatter_figure, plot)
    return result


def asymmetry(space: Space, *, progress: Progress | None = None) -> Result:
    """Split the variation into symmetric, directional and fluctuating parts."""
    if space.partners is None:
        raise InputError("Asymmetry needs pairs of mirror-image landmarks.")
    steps = replace(space.method, partners=space.partners, part="whole")
    frame, aligned = superimpose(space.specimens.shapes, steps)
    symmetric, asymmetric = frame.parts(aligned)
    even, odd = (means(part, space.specimens.subjects) for part in (symmetric, asymmetric))
    if len(odd) < 2:
        raise InputError("The specimens are all of one subject, and a test needs two or more.")
    ratios, lean = directional_asymmetry(odd, space.tests(progress)), odd.mean(axis=0)
    squares = {
        "symmetric": float(np.square(even - even.mean(axis=0)).sum()),
        "directional": float(len(odd) * lean @ lean),
        "fluctuating": float(np.square(odd - lean).sum()),
    }
    method = (
        "Object symmetry: each specimen is aligned with its relabelled mirror image. p is from "
        "swapping subjects' sides. Fluctuating asymmetry includes the error of measurement."
    )
    result, total = space.result("asymmetry", method), sum(squares.values())
    table = [{"part": part, "SS": each, "R2": each / total} for part, each in squares.items()]
    table[1] |= {"F": float(ratios[0]), "Z": effect_size(ratios), "p": float(p_value(ratios))}
    lengths = np.linalg.norm([asymmetric, asymmetric - lean], axis=2)
    scores = space.specimens.table(dict(zip(("asymmetry", "fluctuating"), lengths)))
    result.tables = {"asymmetry": table, "asymmetry_scores": scores}
    result.findings.append(
        "Directional asymmetry: R² = {R2:.3g}, p = {p:.3g}.".format_map(table[1])
    )
    shapes = np.array([frame.mean, frame.mean + lean.reshape(frame.mean.shape)])
    drawing = shapes, space.template, ["symmetric", "observed"], [GREY, PALETTE[0]]
    result.figures["asymmetry"] = partial(overlay_figure, *drawing, "Mean shape")
    return result


def _block(space: Space, block: Block) -> tuple[str, Floats]:
    found = space.specimens
    if isinstance(block, Space):
        if lacking := sorted(set(space.names) - set(block.names)):
            raise InputError(f"{lacking[0]} is not among the specimens of the other block.")
        rows = [block.row(name) for name in space.names]
        return block.specimens.origin, block.coordinates[rows]
    if isinstance(block, str) and block not in found.point_sets and re.search(r"[^-\d, ]", block):
        block = [block] if block in found.columns else [name.strip() for name in block.split(",")]
    if isinstance(block, str) or not all(isinstance(each, str) for each in block):
        indices = found.indices(block)  # type: ignore[arg-type]
        steps = Procrustes(space.method.scale, reflect=space.method.reflect)
        frame, aligned = superimpose(space.aligned[:, indices], steps)
        name = block if isinstance(block, str) else f"{len(indices)} landmarks"
        return name, frame.coordinates(aligned)
    names = [str(name) for name in block]
    values = np.column_stack([measurement(space, name, np.arange(len(space))) for name in names])
    if not (spread := values.std(axis=0)).all():
        raise InputError(f"{names[spread.argmin()]} is the same for all specimens.")
    return ", ".join(names), values / spread
