"""`elastic-am convert`"""

from pathlib import Path
from typing import Annotated

import typer

from ..backend.errors import InputError
from .console import counted, listed, say, warn
from .options import Overwrite


def convert(
    source: Annotated[
        Path,
        typer.Argument(exists=True, metavar="IN", help="A landmark file, a folder, or a project."),
    ],
    output: Annotated[
        Path,
        typer.Argument(
            metavar="OUT",
            help="Ends in .csv, .xlsx, .tps, .txt (MorphoJ), .nts, .pts, .ljson, .asf, .mrk.json, "
            ".fcsv, .roi, .zip (ImageJ) or .xml (dlib).",
        ),
    ],
    images: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            metavar="DIR",
            help="The images, to place the landmarks on their pixels. Without them, coordinates "
            "stay the file's own.",
        ),
    ] = None,
    template: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which of a project's templates.")
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="wide, napari or morphologika, which have no suffix."),
    ] = None,
    physical: Annotated[
        bool, typer.Option("--physical", help="Multiply coordinates by their pixel size.")
    ] = False,
    dimensions: Annotated[
        int | None, typer.Option(min=2, max=3, help="For columns that could be 2D or 3D.")
    ] = None,
    y_up: Annotated[
        bool, typer.Option("--y-up", help="y counts from the bottom, though IN does not say so.")
    ] = False,
    before_exif: Annotated[
        bool,
        typer.Option("--before-exif", help="IN's points lie on photographs as stored, unturned."),
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Convert landmarks to the format that OUT's suffix names."""
    from ..io.formats import read_landmarks, write_landmarks
    from ..io.formats.registry import format_for
    from ..project import is_project
    from ..workflows.folders import find_sources, project_landmarks

    format_for(output, format)
    if source.resolve().is_relative_to(output.resolve()):
        raise InputError(f"{output} would replace {source}. Take another name.")
    if output.exists() and not overwrite:
        raise InputError(f"{output} exists. Take another name, or add --overwrite.")
    if before_exif and images is None:
        raise InputError("--before-exif needs --images.")
    if is_project(source):
        if images or y_up:
            raise InputError("A project's landmarks lie on its own images already.")
        landmarks, found = project_landmarks(source, template)
    else:
        found = None if images is None else find_sources(images)
        landmarks = read_landmarks(
            source, found, dimensions=dimensions, y_up=y_up, before_exif=before_exif
        )
    for note in landmarks.notes:
        warn(note)
    if landmarks.unmatched:
        fate = "kept" if landmarks.unmatched[0] in landmarks.names else "left out"
        warn(f"With no image in {images}, and {fate}: {listed(landmarks.unmatched)}.")
    if physical:
        landmarks, found = landmarks.scaled(), None
    for note in write_landmarks(output, landmarks, found, format=format):
        warn(note)
    count, points, axes = landmarks.points.shape
    place = f"the folder {output}" if output.is_dir() else output
    content = f"{counted(count, 'specimen')} with {counted(points, f'{axes}D landmark')}"
    say(f"Wrote {content} to {place}.")
