"""The entries of the Analyse and Figures menus: what each asks for, and what it calls."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...backend.types import Progress
from ...figures.paper import GREY, PALETTE
from ...workflows.shapes import Result
from ...workflows.shapes.exploration import Exploration
from ...workflows.shapes.specimens import parse_numbers

Field = dict[str, Any]
"""A control, as magicgui's `create_widget` takes it."""


class Analysis(NamedTuple):
    """`method` is that of `ShapeSpace`, and `asks` names its arguments in `fields`."""

    title: str
    tip: str
    method: str
    asks: tuple[str, ...] = ()
    needs_groups: bool = True


TESTS = [
    Analysis("Compare shapes…", "ANOVA, pairs of groups and disparity.", "stats", ("covariates",)),
    Analysis("Where: strain…", "Map the differences.", "strain_map", ("base", "covariates")),
    Analysis(
        "Where: thickness…", "Compare along the midline.", "thickness", ("base", "covariates")
    ),
    Analysis(
        "Compare a measurement…",
        "Size, area or any column of numbers.",
        "compare",
        ("measurements", "covariates"),
    ),
    Analysis(
        "t-tests on components…",
        "Test groups against a base, and draw the components that differ.",
        "t_tests",
        ("base", "components", "covariates"),
    ),
    Analysis("Classify", "Cross-validate, and classify the specimens in no group.", "classify"),
    Analysis("ANOVA of columns…", "Several factors and covariates.", "anova", ("model",), False),
    Analysis("Allometry", "Regress shape on size.", "allometry", (), False),
    Analysis("Two-block PLS…", "How two parts covary.", "pls", ("first", "second"), False),
    Analysis("Asymmetry", "Needs pairs of landmarks: see Options.", "asymmetry", (), False),
]
FIGURES = [
    Analysis("Variances and scores", "What each component explains.", "pca", (), False),
    Analysis(
        "Effects of components…",
        "What each component does to the shape.",
        "effects",
        ("components", "deviations", "steps", "around", "spacing", "filled", "constant"),
        False,
    ),
    Analysis("Group means…", "The mean shapes on each other.", "group_means", ("magnify",)),
    Analysis(
        "Distributions on a base…",
        "The other groups on the components of one.",
        "distributions",
        ("base", "components"),
    ),
    Analysis(
        "Template…",
        "The numbered landmarks.",
        "template_figure",
        ("primary", "secondary", "lines"),
        False,
    ),
]
WITH_ANY_GROUPS = ("pca", "allometry")
WITH_PROGRESS = {each.method for each in TESTS}


def field(label: str, value: object, tip: str, **options: object) -> Field:
    return {"label": label, "value": value, "options": {"tooltip": tip, **options}}


def fields(state: Exploration, analysis: Analysis) -> dict[str, Field]:
    groups = [group.name for group in state.used] or [""]
    first, second = [*state.space.specimens.point_sets, "", ""][:2]
    block = "Landmarks such as 1-8, a point set, or columns. Blank is the whole shape."
    columns = ", ".join(["log_size", *state.space.specimens.columns])
    known = {
        "covariates": field("Hold equal", "", f"Columns, joined by +. There are: {columns}."),
        "model": field("Terms", "log_size", f"In order, joined by + or *. There are: {columns}."),
        "base": field(
            "Base group", groups[0], "What the others are compared with.", choices=groups
        ),
        "measurements": field(
            "Measurement", "area", "What to compare.", choices=["area", *state.measurements]
        ),
        "components": field("Components", f"1-{min(3, state.space.scores.shape[1])}", "As 1-3,5."),
        "first": field("First block", first, block),
        "second": field("Second block", second, block),
        "deviations": field("Deviations", 2.0, "To each side.", min=0.1, max=20),
        "steps": field("Steps", 1, "Shapes on each side.", min=1, max=10),
        "around": field("Around", "", "A specimen's name. Blank is the mean."),
        "spacing": field("Spacing", 1.1, "In widths of a shape. 0 overlays them.", max=5),
        "filled": field("Filled", True, "Fill closed outlines."),
        "constant": field("Area", "free", "What is constant.", choices=["free", "outline", "hull"]),
        "magnify": field("Magnify", 1.0, "Exaggerate the differences.", min=1, max=100),
        "primary": field("Primary points", PALETTE[5], "A colour's name or code."),
        "secondary": field("Secondary points", PALETTE[0], "A colour's name or code."),
        "lines": field("Lines", GREY, "A colour's name or code."),
    }
    return {name: known[name] for name in analysis.asks}


def run(state: Exploration, analysis: Analysis, answers: Field, progress: Progress) -> Result:
    given = {name: value for name, value in answers.items() if value != ""}
    if "components" in given:
        indices = parse_numbers(given["components"], state.space.scores.shape[1], "components")
        given["components"] = [index + 1 for index in indices]
    if analysis.needs_groups or (analysis.method in WITH_ANY_GROUPS and len(state.used) > 1):
        given["group"] = state.used
    if analysis.method in WITH_PROGRESS:
        given["progress"] = progress
    method: Callable[..., Result] = getattr(state.space, analysis.method)
    return method(**given)
