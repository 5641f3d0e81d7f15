"""`elastic-am train`"""

from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated, Literal

import typer

from ..backend.errors import InputError
from .annotated import read_annotated
from .console import counted, progress_bar, say
from .method import Changes, Method, parse_settings
from .options import Images, Overwrite, PixelSize, Plane, parse_spacing


def train(
    images: Images,
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="MODEL", dir_okay=False, help="The .eam to write."),
    ],
    masks: Annotated[
        Path | None,
        typer.Option(exists=True, metavar="DIR", help="Label images, named after their images."),
    ] = None,
    landmarks: Annotated[
        Path | None,
        typer.Option(
            exists=True, metavar="FILE", help="A landmark file of any format, or a folder of them."
        ),
    ] = None,
    template: Annotated[
        str | None,
        typer.Option(
            metavar="T",
            help="How the landmarks join: outline, path or a JSON file. "
            "With a project, which of its templates to use.",
        ),
    ] = None,
    method: Method = "eam",
    changes: Changes = None,
    plane: Plane = None,
    blanks: Annotated[
        Literal["auto", "absent", "unannotated"],
        typer.Option(help="What a stack's blank slices mean: no structure, or not yet outlined."),
    ] = "auto",
    spacing: PixelSize = None,
    overwrite: Overwrite = False,
) -> None:
    """Build a model from the images that have a mask or landmarks, or from a project."""
    if output.exists() and not overwrite:
        raise InputError(f"{output} exists. Choose another name, or add --overwrite.")
    pixel_size = parse_spacing(spacing)
    settings = parse_settings(method, changes)

    from ..workflows import training

    _check_writable(output)
    found = read_annotated(images, masks, landmarks, template, plane, pixel_size)
    for specimen, annotation in found.pairs.items() if masks else ():
        say(f"{specimen} with {annotation}")
    with progress_bar("Training") as progress:
        model = training.train(
            **found.arguments(whole_stacks=True),
            blanks=blanks,
            plane=found.plane,
            template=found.template,
            settings=settings,
            progress=progress,
        )
    model.save(output)
    for note in model.notes:
        say(note)
    say(
        f"Trained on {counted(model.training_count, 'image')}, with "
        f"{model.template.count} landmarks. Wrote {output}."
    )


def _check_writable(output: Path) -> None:
    """Find out before the training, and not after it."""
    try:
        with TemporaryFile(dir=next(filter(Path.exists, output.absolute().parents))):
            pass
    except OSError as error:
        raise InputError(f"{output} cannot be written: {error.strerror}.") from None
