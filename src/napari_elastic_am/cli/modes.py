"""`elastic-am modes`: pictures, movies and quality of a built model, with no display."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..backend.errors import InputError
from .console import progress_bar, say
from .options import Overwrite
from .project import Template
from .shape_options import _own, _report, _save, _with_parameters, option

if TYPE_CHECKING:
    from ..backend.types import Progress
    from ..workflows.building.built import BuiltModel
    from ..workflows.building.modes import Modes
    from ..workflows.shapes import Result

modes = typer.Typer(no_args_is_help=True, help="Explore a model that `build` made.")

Part = Annotated[Literal["shape", "appearance", "combined"], option("Whose modes.")]
Seed = Annotated[int, option("For the random numbers.", min=0)]
SLIDER = re.compile(r"(shape|appearance|combined)(\d{1,9})=([-+]?\d*\.?\d+)")


def _open(
    source: Annotated[
        Path, typer.Argument(exists=True, metavar="MODEL", help="An .eam file, or a project.")
    ],
    name: Annotated[str | None, option("Which of the project's models.")] = None,
    template: Template = None,
) -> "BuiltModel":
    from ..workflows.building.built import load_built_model

    return load_built_model(source, name, template)


def _view(
    model: "BuiltModel",
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", dir_okay=False)],
    at: Annotated[
        list[str] | None, option("A slider, in standard deviations. Repeatable.", "shape1=2")
    ] = None,
    show: Annotated[
        Literal["none", "arrows", "grid", "strain", "area"], option("How to show the change.")
    ] = "none",
    size: Annotated[int | None, option("The picture's longer side.", "PIXELS")] = None,
    mean: Annotated[
        Path | None, option("A painted picture of the mean, in its place.", "IMAGE", exists=True)
    ] = None,
    weight: Annotated[float, option("How much of --mean is mixed in.")] = 1,
    overwrite: Overwrite = False,
) -> "Modes":
    from ..workflows.building.modes import Modes

    if output.exists() and not overwrite:
        raise InputError(f"{output} exists. Choose another name, or add --overwrite.")
    view = Modes.of(model, size=size).showing(show)
    for text in at or ():
        if not (match := SLIDER.fullmatch(text)):
            raise InputError(f"--at takes a mode and its deviations, as in shape1=-2, not {text}.")
        view = view.moved(match[1], int(match[2]), float(match[3]))
    return view.with_mean(mean, weight=weight) if mean else view


def on_model(job: Callable[..., "Result"]) -> None:
    """Add a command for `job(model, progress, ...)`, whose result is saved."""

    def command(**given: Any) -> None:
        with progress_bar("Working") as progress:
            model = _open(**_own(_open, given))
            result = job(model, progress, **_own(job, given))
            _save(result, **_own(_save, given))
        lines = [*result.findings, f"Results are in {given['output']}."]
        _report([*model.changes(), *result.notes], lines)

    modes.command()(_with_parameters(command, job, _open, _save))


def on_view(job: Callable[..., None]) -> None:
    """Add a command for `job(view, file, progress, ...)`, which writes the file."""

    def command(**given: Any) -> None:
        with progress_bar("Drawing") as progress:
            model = _open(**_own(_open, given))
            job(_view(model, **_own(_view, given)), given["output"], progress, **_own(job, given))
        _report(model.changes(), [f"Wrote {given['output']}."])

    modes.command()(_with_parameters(command, job, _open, _view))


def _info(**given: Any) -> None:
    model = _open(**given)
    _report([*model.changes(), *model.notes], [model.summary, *model.origin.lines])
    for part, own in model.parts.items():
        shares = ", ".join(f"{100 * each / own.total:.1f}%" for each in own.variances[:10])
        say(f"{part.capitalize()} modes: {shares or 'none'}")


modes.command("info", help="Say what a model was built from, and what has changed since.")(
    _with_parameters(_info, _open)
)


@on_view
def picture(
    view: "Modes",
    file: Path,
    progress: "Progress",
    plain: Annotated[bool, option("The synthesised image alone, as --mean takes it.")] = False,
) -> None:
    """Draw the model at some sliders' values, as PNG, SVG or PDF."""
    (view.save_picture if plain else view.save_figure)(file)


@on_view
def movie(
    view: "Modes",
    file: Path,
    progress: "Progress",
    part: Part = "shape",
    components: Annotated[str | None, option("By default, the first three.", "1-3,5")] = None,
    deviations: Annotated[float, option("How far to either side.")] = 2,
    step: Annotated[float, option("The deviations from one frame to the next.")] = 0.2,
    fps: Annotated[float, option("Frames a second.")] = 25,
) -> None:
    """Walk through the modes, as MP4 or GIF."""
    from ..workflows.building.modes import record_walk
    from ..workflows.shapes.specimens import parse_numbers

    indices = parse_numbers(components, len(view.percents(part)), "modes") if components else None
    numbers = None if indices is None else [index + 1 for index in indices]
    walk = view.walk(part, numbers, deviations=deviations, step=step)
    record_walk(file, walk, fps=fps, progress=progress)


@on_model
def compare(
    model: "BuiltModel",
    progress: "Progress",
    specimen: Annotated[str, option("Its name.", "NAME")],
    components: Annotated[int | None, option("How many to use. By default, all.")] = None,
    step: Annotated[float, option("Round the parameters to this many deviations.")] = 0,
) -> "Result":
    """Compare a specimen with its reconstruction, and show the effect of quantising."""
    from ..workflows.building.comparing import compare_specimen

    return compare_specimen(model, specimen).using(components, step).result()


@on_model
def samples(
    model: "BuiltModel",
    progress: "Progress",
    count: Annotated[int, option("How many shapes to draw from each.")] = 100,
    spread: Annotated[float, option("A factor on the standard deviations.")] = 1,
    seed: Seed = 0,
) -> "Result":
    """Draw shapes from the linear model and the elastic prior, and mark the folds."""
    from ..workflows.building.priors import draw_samples

    return draw_samples(model, count, spread=spread, seed=seed, progress=progress).result()


@on_model
def quality(model: "BuiltModel", progress: "Progress", seed: Seed = 0) -> "Result":
    """Compactness, generalisation and specificity."""
    from ..workflows.building.quality import model_quality

    return model_quality(model, seed=seed, progress=progress)


@on_model
def kinds(model: "BuiltModel", progress: "Progress", seed: Seed = 0) -> "Result":
    """Size against reconstruction error, for pixels, patches and wavelets."""
    from ..workflows.building.quality import compare_kinds

    return compare_kinds(model, seed=seed, progress=progress)
