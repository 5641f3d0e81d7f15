"""`elastic-am track`"""

from pathlib import Path
from time import perf_counter
from typing import Annotated, Literal

import typer

from ..backend.errors import InputError
from .annotated import read_annotated
from .console import LISTED, counted, progress_bar, say, warn
from .options import Images, Overwrite, PixelSize, Plane, parse_spacing


def track(
    images: Images,
    output: Annotated[
        Path,
        typer.Option(
            "-o", "--output", metavar="OUT", file_okay=False, help="A folder for results."
        ),
    ],
    masks: Annotated[
        Path | None,
        typer.Option(
            exists=True, metavar="DIR", help="Label stacks, blank but for the outlined frames."
        ),
    ] = None,
    landmarks: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            metavar="FILE",
            help="A CSV of specimen,landmark,x,y with slice and frame.",
        ),
    ] = None,
    template: Annotated[
        str | None,
        typer.Option(metavar="T", help="As for train."),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(
            exists=True, dir_okay=False, metavar="FILE", help="A .eam that helps to place outlines."
        ),
    ] = None,
    cyclic: Annotated[
        bool, typer.Option("--cyclic", help="The first frame follows the last, as in a heartbeat.")
    ] = False,
    over: Annotated[
        Literal["frames", "slices"] | None,
        typer.Option(show_default="frames, if the file has them", help="What to track through."),
    ] = None,
    plane: Plane = None,
    spacing: PixelSize = None,
    overlays: Annotated[
        bool, typer.Option("--overlays", help="Also draw each mesh over its image.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Carry the outlines of a few frames or slices to all the others. No model is needed."""
    pixel_size = parse_spacing(spacing)

    from ..io.landmarks import describe
    from ..workflows.model import load_slice_model
    from ..workflows.results import ResultFolder
    from ..workflows.tracking_files import Tracking

    began, folder = perf_counter(), ResultFolder(output)
    source = masks or landmarks
    for path in images, source or images:
        folder.check_apart_from(path)
    if source and source.resolve() == folder.landmarks.resolve():
        raise InputError(f"The results would be written over {source}. Put them elsewhere.")
    if not overwrite:
        folder.check_unused()
    trained = load_slice_model(model) if model else None
    view = plane or (trained.plane if trained and source else None)
    outlined = read_annotated(images, masks, landmarks, template, view, pixel_size)
    joins = outlined.template
    with progress_bar("Tracking") as progress:
        tracking = Tracking(outlined, joins, trained, over, cyclic, pixel_size, overlays)
        summary = tracking.run(images, output, progress)

    for record in summary.failures[:LISTED]:
        warn(f"Failed: {describe(record.specimen, record.position)}: {record.cause}")
    counts = ", ".join(f"{summary.counts[name]} {name}" for name in ("ok", "doubtful", "failed"))
    total = counted(summary.counts.total(), "image")
    say(f"{total} in {perf_counter() - began:.1f} s: {counts}. Results are in {output}.")
    if summary.failures:
        raise typer.Exit(1)
