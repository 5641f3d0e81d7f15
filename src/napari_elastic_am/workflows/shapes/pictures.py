"""Figures of a shape space, with the numbers that they show."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import numpy as np

from ...backend.analysis.statistics.design import codes, means
from ...backend.analysis.statistics.regions import area
from ...backend.errors import InputError
from ...backend.types import Floats
from ...figures import shapes as drawings
from ...figures.charts import bars_figure, distributions_figure
from ...figures.paper import GREY, PALETTE, checked_colour
from ...figures.scatter import Style, scatter_figure
from .appearance import Appearance
from .groups import By, Grouping, grouping
from .plots import chart, clouds_of, component_title
from .result import Result
from .space import Space
from .terms import component_indices

Area = Literal["free", "outline", "hull"]
MOST_PANELS = 12
MOST_STEPS = 10


def pca(space: Space, group: By | None = None) -> Result:
    """The variance that each component explains, and each specimen's scores."""
    result = space.result("pca", "Principal components of the covariance, over n - 1.")
    names, percents = [f"PC{at + 1}" for at in range(space.scores.shape[1])], space.percents
    result.tables["variances"] = [
        {"component": name, "variance": variance, "percent": percent}
        for name, variance, percent in zip(
            names, space.components.variances.tolist(), percents.tolist()
        )
    ]
    columns = {"centroid_size": space.sizes, **dict(zip(names, space.scores.T))}
    result.tables["scores"] = space.specimens.table(columns)
    leading = ", ".join(f"{name} {percent:.1f}%" for name, percent in zip(names[:3], percents))
    result.findings.append(f"Variance: {leading}.")
    shares = {"of each component": percents}
    result.figures["variances"] = partial(bars_figure, shares, "Variance (%)", cumulative=True)
    result.figures["scores"] = plot(space, group=group).figures["plot"]
    return result


def plot(
    space: Space,
    axes: Sequence[str] | None = None,
    group: By | None = None,
    *,
    appearance: Appearance | None = None,
    path: Floats | None = None,
    **style: Any,
) -> Result:
    """Plot on one to three axes: `PC1`, `App1`, `LD1` or any measurement. See `Style`."""
    look = Style(**style)
    drawn = chart(space, axes, group, appearance, look.deviations).plot(group, look, path)
    method = "Ellipses hold 95% of a normal distribution with the group's mean and covariance."
    result = space.result("plot", method)
    result.tables["plot"] = space.specimens.table(dict(zip(drawn.titles, drawn.points.T)))
    result.figures["plot"] = partial(scatter_figure, drawn)
    return result


def effects(
    space: Space,
    components: Sequence[int] | None = None,
    *,
    deviations: float = 2,
    steps: int = 1,
    around: str | Floats | None = None,
    spacing: float = 1.1,
    filled: bool = True,
    constant: Area = "free",
) -> Result:
    """Draw what components do, in `steps` out to so many standard `deviations` on each side.

    `around` is a specimen's name or some scores, in place of the mean. `spacing` is in widths of
    a shape. With `constant`, every shape gets the same area within its `outline` or convex `hull`.
    """
    chosen = component_indices(space, components)[:MOST_PANELS]
    if not (0 < deviations <= 20 and 1 <= steps <= MOST_STEPS and 0 <= spacing <= 5):
        raise InputError(f"Use up to 20 deviations, {MOST_STEPS} steps, and a spacing of 0 to 5.")
    if constant == "outline" and not (space.template.regions and space.mean.shape[1] == 2):
        raise InputError("These shapes have no closed outline. Hold their hull's area constant.")
    centre = space.scores[space.row(around)] if isinstance(around, str) else around
    start = space.coordinates_at(() if centre is None else centre)
    multiples = np.linspace(-deviations, deviations, 2 * steps + 1)
    axes = space.components.axes[chosen] * space.components.deviations[chosen, None]
    shapes = space.shapes_of(start + multiples[:, None] * axes[:, None])
    if constant != "free":
        outlines = space.template if constant == "outline" else None
        areas = np.array([[abs(area(shape, outlines)) for shape in row] for row in shapes])
        shapes *= (areas[0, steps] / areas)[..., None, None] ** (1 / shapes.shape[-1])
    titles = [component_title(space, index) for index in chosen]
    labels = [f"{each:+.3g} SD".replace("-", "−") for each in multiples]
    labels[steps] = "mean" if around is None else "start"
    result = space.result("effects", "Shapes along principal components.", area=constant)
    result.figures["effects"] = partial(
        drawings.effects_figure,
        shapes,
        space.template,
        titles,
        labels,
        spacing=spacing,
        filled=filled,
    )
    return result


def template_figure(
    space: Space, primary: str = PALETTE[5], secondary: str = PALETTE[0], lines: str = GREY
) -> Result:
    """Draw the template on the mean shape, in these colours."""
    found, colours = space.specimens, [*map(checked_colour, (primary, secondary, lines))]
    result = space.result("template", "The template, on the mean shape.")
    drawing = space.mean, space.template, list(found.secondary), found.landmark_names, colours
    result.figures["template"] = partial(drawings.template_figure, *drawing)
    return result


def mean_shapes(space: Space, groups: Grouping) -> Floats:
    """Each group's mean, in which each of its subjects counts once."""
    subjects, members = space.specimens.subjects, map(groups.members, range(len(groups.names)))
    centres = [means(space.coordinates[r], codes(subjects[r])).mean(axis=0) for r in members]
    return space.shapes_of(np.array(centres))


def group_means(space: Space, group: By, *, magnify: float = 1) -> Result:
    """Each group's mean shape. The figure can magnify their differences."""
    if not 0 < magnify <= 100:
        raise InputError(f"Differences can be magnified up to 100 times, not {magnify}.")
    groups = grouping(space.specimens, group)
    shapes, result = mean_shapes(space, groups), space.result("means", "Means of aligned shapes.")
    result.notes += groups.notes
    result.tables["means"] = [
        {"specimen": name, "landmark": number} | dict(zip("xyz", point[::-1]))
        for name, shape in zip(groups.names, shapes.tolist())
        for number, point in enumerate(shape, 1)
    ]
    title = "Group means" + (f", differences ×{magnify:g}" if magnify != 1 else "")
    drawing = space.mean + magnify * (shapes - space.mean), space.template, groups.names
    result.figures["means"] = partial(drawings.overlay_figure, *drawing, groups.colours, title)
    return result


def distributions(
    space: Space, group: By, base: str | Sequence[str], components: Sequence[int] | None = None
) -> Result:
    """The other groups' distributions on the components of the `base` groups alone."""
    groups = grouping(space.specimens, group)
    pooled = [groups.index(name) for name in ([base] if isinstance(base, str) else base)]
    space = space.based_on(np.isin(range(len(space)), groups.rows[np.isin(groups.labels, pooled)]))
    chosen = component_indices(space, components)[:MOST_PANELS]
    scores, clouds = space.scores[:, chosen], clouds_of(groups)
    method = "Scores on the base groups' components, which spread the base itself most widely."
    result = space.result(
        "distributions", method, base=", ".join(groups.names[at] for at in pooled)
    )
    result.notes += groups.notes
    result.tables["distributions"] = [
        {"component": f"PC{index + 1}", "group": cloud.name, "specimens": len(own)}
        | {"mean": float(own.mean()), "sd": float(own.std(ddof=1)) if len(own) > 1 else None}
        for index, column in zip(chosen, scores.T)
        for cloud, own in ((cloud, column[cloud.rows]) for cloud in clouds)
    ]
    others = [cloud for at, cloud in enumerate(clouds) if at not in pooled]
    titles = [component_title(space, index) for index in chosen]
    result.figures["distributions"] = partial(
        distributions_figure, scores, titles, others, space.is_base
    )
    return result


def difference(space: Space, first: str, second: str) -> Result:
    """Two specimens' scores, and what takes the first to the second."""
    rows = [space.row(first), space.row(second)]
    one, other = space.scores[rows]
    result = space.result("difference", "Scores of two specimens.", first=first, second=second)
    result.tables["difference"] = [
        {"component": f"PC{number}", "first": a, "second": b, "difference": b - a}
        | {"difference_in_sd": (b - a) / sd}
        for number, (a, b, sd) in enumerate(
            zip(one.tolist(), other.tolist(), space.components.deviations.tolist()), 1
        )
    ]
    distance = np.linalg.norm(np.subtract(*space.coordinates[rows]))
    result.findings.append(f"From {first} to {second}, the Procrustes distance is {distance:.4g}.")
    drawing = space.aligned[rows], space.template, [first, second], PALETTE[:2], ""
    result.figures["difference"] = partial(bars_figure, {"": other - one}, "Second less first")
    result.figures["both_shapes"] = partial(drawings.overlay_figure, *drawing)
    return result
