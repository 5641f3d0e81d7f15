"""`elastic-am measure`"""

import math
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..backend.errors import InputError
from .console import LISTED, counted, progress_bar, say, warn
from .options import Overwrite, PixelSize, Plane, parse_spacing


def measure(
    results: Annotated[
        Path,
        typer.Argument(
            exists=True,
            metavar="RESULTS",
            help="A folder that fit or track wrote, a mask, a folder of masks, or a project.",
        ),
    ],
    output: Annotated[
        Path,
        typer.Option(
            "-o", "--output", metavar="OUT", help="A folder for tables, or an .xlsx file."
        ),
    ],
    images: Annotated[
        Path | None,
        typer.Option(
            exists=True, metavar="DIR", help="The images: for intensities, and strain from masks."
        ),
    ] = None,
    template: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which of a project's templates.")
    ] = None,
    distance: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=A,B", help="A distance between landmarks, counted from 1."),
    ] = None,
    angle: Annotated[
        list[str] | None, typer.Option(metavar="NAME=A,B,C", help="An angle at landmark B.")
    ] = None,
    front: Annotated[
        Literal["left", "right", "top", "bottom"] | None,
        typer.Option(show_default="left", help="The end of an elongated region to count from."),
    ] = None,
    sectors: Annotated[int, typer.Option(metavar="N", help="How many sectors a ring has.")] = 6,
    insertion: Annotated[
        float | None,
        typer.Option(
            metavar="DEGREES",
            help="Where sectors start, clockwise from the top, in place of the right ventricle.",
        ),
    ] = None,
    diastole: Annotated[
        int | None, typer.Option(metavar="FRAME", help="End-diastole, if not the fullest frame.")
    ] = None,
    systole: Annotated[
        int | None, typer.Option(metavar="FRAME", help="End-systole, if not the emptiest frame.")
    ] = None,
    over: Annotated[
        Literal["frames", "slices"] | None,
        typer.Option(help="What a stack with one axis runs through."),
    ] = None,
    plane: Plane = None,
    spacing: PixelSize = None,
    depth: Annotated[
        float | None,
        typer.Option(metavar="MM", help="The distance between slices, in place of the files' own."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure areas, volumes, thickness, ejection fraction and strain. For research only.

    Files whose names differ only by ED and ES, or by frame01 and frame12, are one heart.
    """
    pixel_size = parse_spacing(spacing)
    if depth is not None and not 0 < depth < math.inf:
        raise InputError(f"--depth takes millimetres above 0, not {depth:g}.")

    from ..project import is_project
    from ..workflows.measuring.files import Files
    from ..workflows.measuring.options import Options, parse_landmarks
    from ..workflows.measuring.projects import ProjectFiles
    from ..workflows.measuring.result import Measurements, check_unused
    from ..workflows.measuring.run import measure_series

    between = parse_landmarks(distance or ()), parse_landmarks(angle or ())
    options = Options(*between, (), front, sectors, insertion, diastole, systole)
    if not overwrite:
        check_unused(output)
    if template and not is_project(results):
        raise InputError(f"--template goes with a project, and {results} is none.")
    kind = partial(ProjectFiles, template=template) if is_project(results) else Files
    files = kind(results, images, plane, pixel_size, depth, over)
    found, failures = Measurements(), []
    with progress_bar("Measuring") as progress:
        for number, name in enumerate(files.specimens):

            def report(done: int, total: int, before: int = number) -> None:
                progress(100 * before + 100 * done // max(total, 1), 100 * len(files.specimens))

            try:
                found.extend(measure_series(files.read(name), options, report))
            except InputError as error:
                failures.append(str(error))
    if not found:
        raise InputError(failures[0] if failures else f"{results} holds nothing to measure.")
    found.notes += [*files.notes, *(f"Failed: {cause}" for cause in failures)]
    found.save(output, overwrite=overwrite)
    for note in found.notes:
        warn(note)
    for line in found.summary()[:LISTED]:
        say(line)
    measured = counted(len(files.specimens) - len(failures), "specimen")
    say(f"Measured {measured}: {', '.join(found)}. Results are in {output}.")
    if failures:
        raise typer.Exit(1)
