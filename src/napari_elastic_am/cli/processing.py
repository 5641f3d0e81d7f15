"""`elastic-am project process`, `undo` and `split`"""

from __future__ import annotations

from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..backend.errors import InputError
from .console import LISTED, counted, listed, progress_bar, say, warn
from .options import parse_spacing

if TYPE_CHECKING:
    from ..project import Project, Report

Folder = Annotated[Path, typer.Argument(exists=True, file_okay=False, metavar="PROJECT")]
Specimens = Annotated[
    list[str] | None,
    typer.Argument(metavar="[SPECIMENS]...", help="Names or wildcards. Without any, all."),
]
Line = tuple[float, float, float, float]


def process(
    folder: Folder,
    specimens: Specimens = None,
    spacing: Annotated[
        str | None, typer.Option(metavar="MM", help="Set the pixel size: 0.5, or 0.5x0.8.")
    ] = None,
    ruler: Annotated[
        tuple[float, float, float, float, float] | None,
        typer.Option(metavar="X Y X Y MM", help="Set it from two points and their distance."),
    ] = None,
    resize: Annotated[float | None, typer.Option(metavar="FACTOR", help="0.5 halves.")] = None,
    crop: Annotated[
        tuple[int, int] | None, typer.Option(metavar="WIDTH HEIGHT", help="Crop or pad.")
    ] = None,
    centre: Annotated[
        tuple[float, float] | None, typer.Option(metavar="X Y", help="The middle of --crop.")
    ] = None,
    keep: Annotated[
        str | None, typer.Option(metavar="'X,Y X,Y …'", help="Blank all outside this polygon.")
    ] = None,
    rotate: Annotated[float | None, typer.Option(metavar="DEGREES", help="Anticlockwise.")] = None,
    upright: Annotated[
        Line | None, typer.Option(metavar="X Y X Y", help="Turn the second point above the first.")
    ] = None,
    mirror: Annotated[
        bool, typer.Option("--mirror", help="Swap left and right, and paired landmarks.")
    ] = False,
) -> None:
    """Apply one step to images. Annotations and pixel sizes follow, and originals are kept."""
    from ..project import edits

    size = parse_spacing(spacing)
    steps = [
        size and edits.pixel_size(size),
        ruler and edits.ruler(ruler[1::-1], ruler[3:1:-1], ruler[4]),
        resize is not None and edits.resize(resize),
        crop and edits.crop((crop[1], crop[0]), centre and centre[::-1]),
        keep is not None and edits.keep(_polygon(keep)),
        rotate is not None and edits.rotate(rotate),
        upright and edits.upright(upright[1::-1], upright[:1:-1]),
        mirror and edits.mirror(),
    ]
    chosen = [step for step in steps if callable(step)]
    if len(chosen) != 1 or (centre and not crop):
        raise InputError("Give one step at a time, such as --resize 0.5. See --help.")
    project = open_project(folder)
    with progress_bar("Processing") as progress:
        report = project.process(chosen[0], _matching(project, specimens), progress=progress)
    tell(report, "Changed {}.")
    if report.notes:
        raise typer.Exit(1)


def undo(folder: Folder, specimens: Specimens = None) -> None:
    """Take back each image's last step of processing."""
    project = open_project(folder)
    with progress_bar("Undoing") as progress:
        report = project.undo(_matching(project, specimens), progress=progress)
    tell(report, "Changed {}.")


def split(folder: Folder, specimens: Specimens = None) -> None:
    """Replace scans of several objects on a plain background by an image of each."""
    project = open_project(folder)
    with progress_bar("Splitting") as progress:
        report = project.split_all(_matching(project, specimens), progress=progress)
    tell(report, "Split into {}.")
    if report.notes:
        raise typer.Exit(1)


def open_project(folder: Path) -> Project:
    from ..project import Project

    project = Project(folder)
    for problem in project.problems:
        warn(problem)
    return project


def tell(report: Report, sentence: str) -> None:
    for note in report.notes[: 4 * LISTED]:
        warn(note)
    if len(report.notes) > 4 * LISTED:
        warn(f"There are {len(report.notes) - 4 * LISTED} more like these.")
    if report.unmatched:
        warn(f"Found no match for {listed(report.unmatched)}.")
    say(sentence.format(counted(len(report.done), "specimen")))


def _matching(project: Project, patterns: list[str] | None) -> list[str]:
    found = []
    for pattern in patterns or ["*"]:
        names = [name for name in project.specimens if fnmatchcase(name, pattern)]
        if not (names := [pattern] if pattern in project.specimens else names):
            raise InputError(f"No specimen in {project.path} matches {pattern}.")
        found += names
    return list(dict.fromkeys(found))


def _polygon(text: str) -> list[tuple[float, float]]:
    try:
        return [(float(y), float(x)) for x, y in (corner.split(",") for corner in text.split())]
    except ValueError:
        raise InputError(f"--keep takes corners as '10,5 90,5 50,70', not {text}.") from None
