"""`elastic-am evaluate`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ..backend.errors import InputError
from .annotated import read_annotated
from .console import progress_bar, say
from .method import Changes, Method, parse_settings
from .options import Images, Overwrite, PixelSize, Plane, parse_spacing


def evaluate(
    images: Images,
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="OUT", file_okay=False, help="A folder for scores."),
    ],
    masks: Annotated[
        Path | None, typer.Option(exists=True, metavar="DIR", help="As for train.")
    ] = None,
    landmarks: Annotated[
        Path | None, typer.Option(exists=True, metavar="FILE", help="As for train.")
    ] = None,
    template: Annotated[str | None, typer.Option(metavar="T", help="As for train.")] = None,
    subjects: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            metavar="CSV",
            help="A table of specimen,subject. A subject's images are held out together.",
        ),
    ] = None,
    folds: Annotated[
        str, typer.Option(metavar="K", help="How many, or loo to leave one subject out at a time.")
    ] = "5",
    start: Annotated[
        Literal["automatic", "disturbed"],
        typer.Option(help="Search the image, or start from the mean shape near the annotation."),
    ] = "automatic",
    disturbance: Annotated[
        tuple[float, float, float] | None,
        typer.Option(
            metavar="SHIFT DEGREES SCALE",
            show_default="0.05 10 0.05",
            help="Start disturbed by up to this much. SHIFT and SCALE are shares of the size.",
        ),
    ] = None,
    degrees: Annotated[float | None, typer.Option(metavar="ANGLE", help="As for fit.")] = None,
    sizes: Annotated[
        tuple[float, float] | None, typer.Option(metavar="MIN MAX", help="As for fit.")
    ] = None,
    curve: Annotated[bool, typer.Option(help="Also train on fewer images.")] = True,
    seed: Annotated[int, typer.Option(min=0, help="Decides the folds and the starts.")] = 0,
    method: Method = "eam",
    changes: Changes = None,
    plane: Plane = None,
    blanks: Annotated[
        Literal["auto", "absent", "unannotated"], typer.Option(help="As for train.")
    ] = "auto",
    spacing: PixelSize = None,
    overwrite: Overwrite = False,
) -> None:
    """Cross-validate on the annotated images, and tell whether more annotations would help."""
    if folds.lower() != "loo" and not (folds.isdecimal() and int(folds) >= 2):
        raise InputError(f"--folds is a number from 2, or loo, not {folds}.")
    pixel_size, settings = parse_spacing(spacing), parse_settings(method, changes)

    from ..backend.analysis.starts import Disturbance
    from ..backend.fitting.placement import Search
    from ..workflows.evaluation.folder import evaluate_files
    from ..workflows.evaluation.report import check_folder
    from .fit import _search_limits

    search = Search(**_search_limits(degrees, sizes))
    upset = Disturbance(*disturbance or ()) if disturbance or start == "disturbed" else None
    check_folder(output, overwrite)
    found = read_annotated(images, masks, landmarks, template, plane, pixel_size)
    with progress_bar("Evaluating") as progress:
        evaluation = evaluate_files(
            found,
            subjects,
            template=found.template,
            settings=settings,
            blanks=blanks,
            folds=int(folds) if folds.isdecimal() else "loo",
            disturbance=upset,
            search=search,
            curve=curve,
            seed=seed,
            progress=progress,
        )
    evaluation.save(output, overwrite=overwrite)
    for line in (*str(evaluation).splitlines(), f"Scores and plots are in {output}."):
        say(line)
