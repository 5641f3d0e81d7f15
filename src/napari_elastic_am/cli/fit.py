"""`elastic-am fit`"""

import math
from enum import StrEnum
from pathlib import Path
from time import perf_counter
from typing import Annotated, Any

import typer

from ..backend.errors import InputError
from .console import LISTED, counted, progress_bar, say, warn
from .options import Depth, Images, Overwrite, PixelSize, Plane, parse_spacing
from .qc import review_folder


class SurfaceFormat(StrEnum):
    PLY, STL, VTK = "ply", "stl", "vtk"


def fit(
    model: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, metavar="MODEL", help="A .eam file.")
    ],
    images: Images,
    output: Annotated[
        Path,
        typer.Option(
            "-o", "--output", metavar="OUT", file_okay=False, help="A folder for results."
        ),
    ],
    plane: Plane = None,
    adjust: Annotated[
        tuple[float, float, float] | None,
        typer.Option(
            metavar="MM YAW ROLL",
            help="Move the mid-sagittal plane to the patient's right, and turn its front and its "
            "top that way by these degrees.",
        ),
    ] = None,
    degrees: Annotated[
        float | None,
        typer.Option(
            metavar="ANGLE",
            show_default="30",
            help="How far the structure may be turned either way. 180 allows any angle.",
        ),
    ] = None,
    sizes: Annotated[
        tuple[float, float] | None,
        typer.Option(
            metavar="MIN MAX",
            show_default="0.75 1.33",
            help="The sizes to look for, as factors on the smallest and largest in training.",
        ),
    ] = None,
    spacing: PixelSize = None,
    depth: Depth = None,
    surfaces: Annotated[
        list[SurfaceFormat] | None,
        typer.Option(
            case_sensitive=False,
            show_default="ply",
            help="For solids: the format of the surfaces. Repeatable.",
        ),
    ] = None,
    overlays: Annotated[
        bool, typer.Option("--overlays", help="Also draw each mesh over its image.")
    ] = False,
    report: Annotated[
        bool, typer.Option("--report", help="Also rank the results, and write report.html.")
    ] = False,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Segment images with a model, and write masks, landmarks and measurements.

    A batch that was stopped goes on where it was when the same command is run again.
    """
    pixel_size = parse_spacing(spacing)
    limits = _search_limits(degrees, sizes)
    if adjust and not (math.isfinite(adjust[0]) and all(abs(angle) <= 45 for angle in adjust[1:])):
        raise InputError("--adjust takes millimetres, and two angles of up to 45 degrees.")

    from ..backend.fitting.placement import Search
    from ..backend.geometry.midplane import Midplane
    from ..io.landmarks import describe
    from ..workflows.batch import fit_folder
    from ..workflows.model import load_model
    from ..workflows.volumes.model import VolumeModel

    if report and isinstance(load_model(model), VolumeModel):
        raise InputError("--report ranks images and slices, and this is a model of a solid.")
    began = perf_counter()
    with progress_bar("Fitting") as progress:
        summary = fit_folder(
            model,
            images,
            output,
            plane=plane,
            adjust=Midplane(*adjust) if adjust else None,
            spacing=pixel_size,
            depth=depth,
            surfaces=[each.value for each in surfaces or ()],
            search=Search(**limits),
            overlays=overlays,
            overwrite=overwrite,
            scheduler=scheduler,
            progress=progress,
        )
    for note in summary.notes:
        warn(note)
    if summary.resumed:
        say(f"Kept the results of {counted(summary.resumed, 'file')} from an earlier run.")
    for record in summary.failures[:LISTED]:
        warn(f"Failed: {describe(record.specimen, record.position)}: {record.cause}")
    if len(summary.failures) > LISTED:
        warn(f"{len(summary.failures) - LISTED} more failed: see measurements.csv.")
    statuses = ["ok", "doubtful", "failed"] + ["absent"] * bool(summary.counts["absent"])
    counts = ", ".join(f"{summary.counts[name]} {name}" for name in statuses)
    total = counted(summary.counts.total(), "image")
    say(f"{total} in {perf_counter() - began:.1f} s: {counts}. Results are in {output}.")
    if report:
        review_folder(output, output)
    if summary.failures:
        raise typer.Exit(1)


def _search_limits(degrees: float | None, sizes: tuple[float, float] | None) -> dict[str, Any]:
    if degrees is not None and not 0 <= degrees <= 180:
        raise InputError(f"--degrees lies between 0 and 180, not at {degrees:g}.")
    if sizes and not 0 < sizes[0] <= sizes[1] < math.inf:
        raise InputError("--sizes takes two factors above 0, the smaller first.")
    limits = {"degrees": degrees, "sizes": sizes}
    return {name: limit for name, limit in limits.items() if limit is not None}
