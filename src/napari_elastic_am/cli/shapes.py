"""`elastic-am shapes`: the siblings of `stats`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..backend.errors import InputError
from .console import warn
from .options import Overwrite
from .shape_options import AnyGroup, Covariates, Group, Leading, analysis, on_specimens, option

if TYPE_CHECKING:
    from ..backend.types import Progress
    from ..workflows.shapes import Result, ShapeSpace

shapes = typer.Typer(no_args_is_help=True, help="Further shape statistics and figures.")
test = shapes.command(rich_help_panel="Tests")
figure = shapes.command(rich_help_panel="Figures")
other = shapes.command(rich_help_panel="Files")

Bases = Annotated[
    list[str] | None, option("A group to compare the others with. Several are pooled.", "GROUP")
]
Base = Annotated[
    str | None, option("The group to compare the others with.", "GROUP", show_default="the first")
]
Numbers = Annotated[str | None, option("Components, as in 1-3,5.", "LIST")]
Block = Annotated[
    str | None, option("Landmarks such as 1-8, a point set, columns, or a landmark file.", "BLOCK")
]
Vectors = Annotated[
    Path | None, option("A path, as the sheet ShapeVectors.", "XLSX", exists=True, dir_okay=False)
]
File = Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The file to write.")]


@test
@analysis
def anova(
    space: "ShapeSpace",
    progress: "Progress",
    model: Annotated[str, option("Terms in order, as in 'log_size + species * site'.", "TERMS")],
) -> "Result":
    """Procrustes ANOVA with several factors, covariates and interactions."""
    return space.anova(model, progress=progress)


@test
@analysis
def classify(
    space: "ShapeSpace",
    progress: "Progress",
    group: Group,
    against: Annotated[
        list[str] | None, option("A group to learn from.", "GROUP", show_default="all")
    ] = None,
    components: Leading = None,
) -> "Result":
    """Cross-validate a classifier, and classify the specimens that have no group."""
    return space.classify(group, against=against or (), components=components, progress=progress)


@test
@analysis
def compare(
    space: "ShapeSpace",
    progress: "Progress",
    group: Group,
    measurement: Annotated[list[str], option("A column, centroid_size, area or PC1.", "NAME")],
    base: Bases = None,
    covariates: Covariates = None,
) -> "Result":
    """Compare measurements between groups."""
    held = covariates or ()
    return space.compare(measurement, group, base=base, covariates=held, progress=progress)


@test
@analysis
def t_tests(
    space: "ShapeSpace",
    progress: "Progress",
    group: Group,
    base: Bases = None,
    components: Numbers = None,
    covariates: Covariates = None,
) -> "Result":
    """Test groups against base groups on each component, and draw the components that differ."""
    chosen, held = _numbers(space, components), covariates or ()
    return space.t_tests(group, base, components=chosen, covariates=held, progress=progress)


@test
@analysis
def strain(
    space: "ShapeSpace",
    progress: "Progress",
    group: Group,
    base: Base = None,
    covariates: Covariates = None,
) -> "Result":
    """Map where groups differ, on the mesh."""
    return space.strain_map(group, base=base, covariates=covariates or (), progress=progress)


@test
@analysis
def thickness(
    space: "ShapeSpace",
    progress: "Progress",
    group: Group,
    label: Annotated[int | None, option("The region.", "N", show_default="the first")] = None,
    base: Base = None,
    covariates: Covariates = None,
) -> "Result":
    """Compare groups in thickness along an elongated region."""
    held = covariates or ()
    return space.thickness(group, base=base, covariates=held, label=label, progress=progress)


@test
@analysis
def allometry(space: "ShapeSpace", progress: "Progress", group: AnyGroup = None) -> "Result":
    """Regress shape on size, and compare the groups' slopes."""
    return space.allometry(group, progress=progress)


@test
@analysis
def pls(
    space: "ShapeSpace", progress: "Progress", first: Block = None, second: Block = None
) -> "Result":
    """Two-block partial least squares. A block that is not given is the whole shape."""
    blocks = [type(space)(b) if b and Path(b).is_file() else b for b in (first, second)]
    return space.pls(*blocks, progress=progress)


@test
@analysis
def asymmetry(space: "ShapeSpace", progress: "Progress") -> "Result":
    """Split variation into symmetric, directional and fluctuating parts. Needs pairs."""
    return space.asymmetry(progress=progress)


@figure
@analysis
def plot(
    space: "ShapeSpace",
    progress: "Progress",
    axes: Annotated[str, option("One to three of PC1, App1, LD1 or columns.", "LIST")] = "PC1,PC2",
    group: AnyGroup = None,
    show: Annotated[
        str,
        option("Any of particles, means, labels, ellipses, density, area, deviations.", "LIST"),
    ] = "particles,means,ellipses",
    lines: Annotated[
        Literal["none", "range", "deviation"], option("On one axis, what spans each group.")
    ] = "deviation",
    level: Annotated[float, option("The share of a group within its density.", "SHARE")] = 0.75,
    cells: Annotated[int, option("The size of the density's grid.", "N")] = 30,
    vectors: Vectors = None,
) -> "Result":
    """Plot specimens on one, two or three axes."""
    from ..workflows.shapes.walks import path_of

    parts = ("particles", "means", "labels", "ellipses", "density", "area", "deviations")
    wanted, names = (text.replace(", ", ",").split(",") for text in (show, axes))
    if unknown := set(wanted) - set(parts):
        raise InputError(f"--show takes {', '.join(parts)}, and not {min(unknown)}.")
    needs_images = any(name.startswith("App") and name[3:].isdecimal() for name in names)
    return space.plot(
        names,
        group,
        appearance=space.appearance(progress=progress) if needs_images else None,
        path=path_of(space, vectors) if vectors else None,
        lines=lines,
        level=level,
        cells=cells,
        **{part: part in wanted for part in parts},
    )


@figure
@analysis
def effects(
    space: "ShapeSpace",
    _: "Progress",
    components: Numbers = None,
    deviations: Annotated[float, option("Standard deviations to each side.", "SD")] = 2,
    steps: Annotated[int, option("Shapes on each side.", "N")] = 1,
    around: Annotated[str | None, option("A specimen in place of the mean.", "NAME")] = None,
    spacing: Annotated[float, option("Between shapes, in widths. 0 overlays them.", "W")] = 1.1,
    filled: Annotated[bool, option("Fill closed outlines.")] = True,
    constant: Annotated[
        Literal["free", "outline", "hull"], option("Which area is held constant.")
    ] = "free",
) -> "Result":
    """Draw what each component does to the shape."""
    return space.effects(
        _numbers(space, components),
        deviations=deviations,
        steps=steps,
        around=around,
        spacing=spacing,
        filled=filled,
        constant=constant,
    )


@figure
@analysis
def template(
    space: "ShapeSpace",
    _: "Progress",
    primary: Annotated[str, option("The primary points' colour.", "COLOUR")] = "#d55e00",
    secondary: Annotated[str, option("The secondary points' colour.", "COLOUR")] = "#0072b2",
    lines: Annotated[str, option("The lines' colour.", "COLOUR")] = "#8c8c8c",
) -> "Result":
    """Draw the template on the mean shape."""
    return space.template_figure(primary, secondary, lines)


@figure
@analysis
def means(
    space: "ShapeSpace",
    _: "Progress",
    group: Group,
    magnify: Annotated[float, option("Magnify the differences in the figure.", "TIMES")] = 1,
) -> "Result":
    """Write and draw each group's mean shape."""
    return space.group_means(group, magnify=magnify)


@figure
@analysis
def distributions(
    space: "ShapeSpace",
    _: "Progress",
    group: Group,
    base: Annotated[list[str], option("A group to build the model on.", "GROUP")],
    components: Numbers = None,
) -> "Result":
    """Draw the groups' distributions on the components of the base groups alone."""
    return space.distributions(group, base, _numbers(space, components))


@figure
@on_specimens
def movie(
    space: "ShapeSpace",
    progress: "Progress",
    output: File,
    component: Annotated[int, option("The component to walk along.", "N")] = 1,
    vectors: Vectors = None,
    appearance: Annotated[bool, option("Fill the shape with its appearance.")] = False,
    frames: Annotated[int, option("How many frames.", "N")] = 100,
    overwrite: Overwrite = False,
) -> str:
    """Record a walk along a component or a path, as MP4 or GIF."""
    _check_free(output, overwrite)
    looks = space.appearance(progress=progress) if appearance else None
    space.movie(output, vectors or component, appearance=looks, frames=frames, progress=progress)
    return f"Wrote {output}."


@other
@on_specimens
def align(space: "ShapeSpace", _: "Progress", output: File, overwrite: Overwrite = False) -> str:
    """Write the aligned landmarks, in the format that the suffix names."""
    from ..io.formats import write_landmarks

    _check_free(output, overwrite)
    for loss in write_landmarks(output, space.landmark_set()):
        warn(loss)
    return f"Wrote {output}."


@other
@on_specimens
def add_means(space: "ShapeSpace", progress: "Progress", group: Group) -> str:
    """Add each group's mean shape and mean image to the project, as a specimen."""
    return f"Added {', '.join(space.add_group_means(group, progress=progress))}."


def _numbers(space: "ShapeSpace", text: str | None) -> list[int] | None:
    from ..workflows.shapes.specimens import parse_numbers

    count = space.scores.shape[1]
    return None if text is None else [at + 1 for at in parse_numbers(text, count, "components")]


def _check_free(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists. Choose another name, or add --overwrite.")
