"""The arguments that every shape command shares: which specimens, and where results go."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..backend.errors import InputError
from .console import progress_bar, say, warn
from .options import Overwrite

if TYPE_CHECKING:
    from ..backend.types import Progress
    from ..workflows.shapes import Result, ShapeSpace

SAMPLE, ALIGNMENT, TESTS = "Specimens", "Alignment", "Tests"
GROUP_HELP = "The column with each specimen's group, or groups for those that a project keeps."


def option(text: str, metavar: str | None = None, panel: str | None = None, **more: Any) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel=panel, **more)


Group = Annotated[str, option(GROUP_HELP, "COLUMN")]
AnyGroup = Annotated[str | None, option(GROUP_HELP, "COLUMN")]
Covariates = Annotated[
    list[str] | None,
    typer.Option(
        "--covariate",
        metavar="COLUMN",
        help="A column to hold equal, or log_size. Write factor(COLUMN) for numbered groups.",
    ),
]
Leading = Annotated[
    int | None,
    option("How many principal components to use.", "N", show_default="a quarter of the subjects"),
]


def _open(
    progress: "Progress",
    landmarks: Annotated[
        Path,
        typer.Argument(
            exists=True,
            metavar="LANDMARKS",
            help="A landmark file, a folder of them, a project, or a folder that fit wrote.",
        ),
    ],
    specimens: Annotated[
        list[Path] | None,
        option("A sheet with a row for each specimen, joined by name.", "CSV", exists=True),
    ] = None,
    subject: Annotated[
        str | None,
        option("The column that says whose each specimen is, or none.", "COLUMN", SAMPLE),
    ] = None,
    average: Annotated[
        bool, typer.Option("--average", help="One mean for each subject.", rich_help_panel=SAMPLE)
    ] = False,
    only: Annotated[
        list[str] | None, option("Keep these values. * is a wildcard.", "COLUMN=A,B", SAMPLE)
    ] = None,
    missing: Annotated[
        Literal["refuse", "estimate", "omit"],
        option("What to do where landmarks are missing.", None, SAMPLE),
    ] = "refuse",
    template: Annotated[
        str | None, option("outline, path, a JSON file, or a project's template.", "T", SAMPLE)
    ] = None,
    points: Annotated[
        str | None, option("Keep a point set, or landmarks such as 1-5,8.", "SET", SAMPLE)
    ] = None,
    images: Annotated[
        Path | None, option("The specimens' images.", "DIR", SAMPLE, exists=True)
    ] = None,
    include: Annotated[
        Path | None,
        option("Further specimens, which do not shape the model.", "FILE", SAMPLE, exists=True),
    ] = None,
    scale: Annotated[bool, option("Remove size.", None, ALIGNMENT)] = True,
    rotate: Annotated[bool, option("Remove rotation.", None, ALIGNMENT)] = True,
    translate: Annotated[bool, option("Remove position.", None, ALIGNMENT)] = True,
    reflect: Annotated[bool, option("Allow mirror images.", None, ALIGNMENT)] = False,
    slide: Annotated[
        Literal["bending", "distance"] | None,
        option("Slide semilandmarks to least bending energy or distance.", None, ALIGNMENT),
    ] = None,
    sliders: Annotated[
        Path | None, option("A table of before, slide and after.", "CSV", ALIGNMENT, exists=True)
    ] = None,
    rounds: Annotated[int, option("Rounds of sliding.", "N", ALIGNMENT)] = 5,
    pairs: Annotated[
        str | None,
        option("Mirror-image landmarks, or a table of left and right.", "1-2,3-4", ALIGNMENT),
    ] = None,
    part: Annotated[
        Literal["whole", "symmetric", "asymmetric"],
        option("With pairs, the part of the variation to keep.", None, ALIGNMENT),
    ] = "whole",
    remove_allometry: Annotated[
        str | None,
        option("Remove what size predicts: within a column's groups, or all.", "COLUMN", ALIGNMENT),
    ] = None,
    permutations: Annotated[int, option("For each test.", "N", TESTS)] = 999,
    seed: Annotated[int, option("For permutations and folds.", "N", TESTS)] = 0,
) -> "ShapeSpace":
    from ..workflows.shapes import ShapeSpace

    space = ShapeSpace(
        landmarks,
        specimens,
        subject=subject,
        template=template,
        images=images,
        only=parse_selection(only),
        points=points,
        missing=missing,
        average=average,
        scale=scale,
        rotate=rotate,
        translate=translate,
        reflect=reflect,
        slide=slide,
        sliders=sliders,
        rounds=rounds,
        pairs=pairs,
        part=part,
        remove_allometry=remove_allometry == "all" or remove_allometry or False,
        permutations=permutations,
        seed=seed,
        progress=progress,
    )
    return space.including(include) if include else space


def parse_selection(only: list[str] | None) -> dict[str, list[str]]:
    selection: dict[str, list[str]] = {}
    for text in only or ():
        title, sign, values = text.partition("=")
        if not sign:
            raise InputError(f"--only takes a column and its values, as in site=a,b, not {text}.")
        selection.setdefault(title, []).extend(values.split(","))
    return selection


def _save(
    result: "Result",
    output: Annotated[
        Path,
        typer.Option(
            "-o",
            "--output",
            metavar="OUT",
            help="A folder for tables and figures, or an .xlsx file.",
        ),
    ],
    figures: Annotated[str, option("The figures' formats, or none.", "LIST")] = "svg,pdf,png",
    overwrite: Overwrite = False,
) -> None:
    formats = [] if figures == "none" else figures.lower().replace(" ", "").split(",")
    result.save(output, formats=formats, overwrite=overwrite)


def on_specimens(job: Callable[..., str]) -> Callable[..., None]:
    """Make a command of `job(space, progress, ...)`, which returns a sentence on what it did."""

    def command(**given: Any) -> None:
        with progress_bar("Working") as progress:
            space = _open(progress, **_own(_open, given))
            outcome = job(space, progress, **_own(job, given))
        _report(space.notes, [f"{space.summary}.", outcome])

    return _with_parameters(command, job, _open)


def analysis(job: Callable[..., "Result"]) -> Callable[..., None]:
    """Make a command of `job(space, progress, ...)`, whose result is saved."""

    def command(**given: Any) -> None:
        with progress_bar("Analysing") as progress:
            space = _open(progress, **_own(_open, given))
            result = job(space, progress, **_own(job, given))
            _save(result, **_own(_save, given))
        lines = [f"{space.summary}.", *result.findings, f"Results are in {given['output']}."]
        _report(result.notes, lines)

    return _with_parameters(command, job, _save, _open)


def _report(notes: list[str], lines: list[str]) -> None:
    for note in notes:
        warn(note)
    for line in lines:
        say(line)


def _own(function: Callable[..., object], given: dict[str, Any]) -> dict[str, Any]:
    return {each.name: given[each.name] for each in _parameters(function)}


def _parameters(function: Callable[..., object]) -> list[inspect.Parameter]:
    """Those that the user gives."""
    found = inspect.signature(function).parameters.values()
    return [p.replace(kind=p.KEYWORD_ONLY) for p in found if hasattr(p.annotation, "__metadata__")]


def _with_parameters(
    command: Callable[..., None], *parts: Callable[..., object]
) -> Callable[..., None]:
    """Typer reads a command's options from its signature, so that gets those of all its parts."""
    parameters = [each for part in parts for each in _parameters(part)]
    command.__name__, command.__doc__ = parts[0].__name__, parts[0].__doc__
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command
