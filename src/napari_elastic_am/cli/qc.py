"""`elastic-am qc` and `elastic-am agreement`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..backend.errors import InputError
from .annotated import read_annotated
from .console import LISTED, progress_bar, say, warn
from .options import Overwrite, PixelSize, Plane, parse_spacing

if TYPE_CHECKING:
    from ..backend.geometry.template import Template
    from ..workflows.review.cases import Entry
    from ..workflows.review.ranking import Ranking

Output = Annotated[
    Path, typer.Option("-o", "--output", metavar="OUT", file_okay=False, help="A folder to write.")
]
Joins = Annotated[str | None, typer.Option("--template", metavar="T", help="As for train.")]


def qc(
    output: Output,
    images: Annotated[
        Path | None,
        typer.Argument(
            exists=True,
            metavar="IMAGES",
            help="Images, a project, or an output folder of fit. Without it, shapes are checked.",
        ),
    ] = None,
    masks: Annotated[
        Path | None, typer.Option(exists=True, metavar="DIR", help="As for train.")
    ] = None,
    landmarks: Annotated[
        Path | None, typer.Option(exists=True, metavar="FILE", help="As for train.")
    ] = None,
    template: Joins = None,
    plane: Plane = None,
    spacing: PixelSize = None,
    overwrite: Overwrite = False,
) -> None:
    """Rank annotations or fits, worst first, and say what is wrong with them."""
    pixel_size = parse_spacing(spacing)

    from ..project import is_project
    from ..workflows.review.batches import is_batch
    from ..workflows.review.cases import entries_of
    from ..workflows.review.checking import check_entries
    from ..workflows.review.report import FILES, check_unused

    check_unused(output, FILES, overwrite)
    if images and not (masks or landmarks) and (is_project(images) or is_batch(images)):
        if plane or spacing:
            raise InputError(f"{images} has its own plane and pixel sizes.")
        review_folder(images, output, template)
        return
    if images:
        found = read_annotated(images, masks, landmarks, template, plane, pixel_size)
        entries, joins = entries_of(found), found.template
    else:
        entries, joins = _without_images(masks, landmarks, template, plane)
    with progress_bar("Checking") as progress:
        ranking = check_entries(entries, masks is not None, joins, progress)
    _save(ranking, output)


def review_folder(folder: Path, output: Path, template: str | None = None) -> None:
    """Check a project or a batch, less what has been rejected, and write the report."""
    from ..workflows.review.session import open_review

    with progress_bar("Checking") as progress:
        review = open_review(folder, template, progress=progress)
    _save(review.remaining, output)


def _without_images(
    masks: Path | None, landmarks: Path | None, template: str | None, plane: str | None
) -> tuple[list[Entry], Template | None]:
    from ..io.formats import read_landmarks
    from ..io.templates import read_template
    from ..workflows.review.reading import bare_landmarks, bare_masks

    if masks and not (landmarks or template):
        return bare_masks(masks, plane), None
    if masks or not landmarks:
        raise InputError("Give either --masks, or --landmarks with or without --template.")
    found = read_landmarks(landmarks)
    for note in found.notes:
        warn(note)
    joins = read_template(template, found.points.shape[1]) if template else found.template
    return bare_landmarks(found)[0], joins


def _save(ranking: Ranking, output: Path) -> None:
    with progress_bar("Drawing") as progress:
        ranking.save(output, overwrite=True, progress=progress)
    for note in ranking.notes:
        warn(note)
    say(str(ranking))
    for case in ranking.flagged[:LISTED]:
        say(f"  {case.name}: {case.reason} ({case.detail})")
    say(f"See {output / 'report.html'} and {output / 'ranking.csv'}.")


def agreement(
    sets: Annotated[
        list[Path],
        typer.Argument(
            exists=True,
            metavar="SET SET...",
            help="Each rater's landmark file, or folder of masks or of landmark files.",
        ),
    ],
    output: Output,
    images: Annotated[
        Path | None,
        typer.Option(exists=True, metavar="DIR", help="Gives the names and pixel sizes."),
    ] = None,
    template: Joins = None,
    plane: Plane = None,
    spacing: PixelSize = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure how well two or more sets of annotations of the same images agree."""
    pixel_size = parse_spacing(spacing)

    from ..workflows.review.agreement import FILES
    from ..workflows.review.raters import compare_files
    from ..workflows.review.report import check_unused

    check_unused(output, FILES, overwrite)
    with progress_bar("Comparing") as progress:
        found = compare_files(sets, images, template, plane, pixel_size, progress)
    found.save(output, overwrite=True)
    for line in (*str(found).splitlines(), f"Tables and plots are in {output}."):
        say(line)
