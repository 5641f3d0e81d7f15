"""`elastic-am train`"""

from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..backend.errors import InputError
from .annotated import read_annotated, read_volumes
from .console import counted, progress_bar, say
from .method import Changes, Method, parse_settings
from .options import Depth, Images, Overwrite, PixelSize, Plane, parse_spacing

if TYPE_CHECKING:
    from ..workflows.trained import Trained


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
    volume: Annotated[
        bool, typer.Option("--volume", help="Model whole volumes as solids, from their masks.")
    ] = False,
    method: Method = "eam",
    changes: Changes = None,
    plane: Plane = None,
    blanks: Annotated[
        Literal["auto", "absent", "unannotated"],
        typer.Option(help="What a stack's blank slices mean: no structure, or not yet outlined."),
    ] = "auto",
    spacing: PixelSize = None,
    depth: Depth = None,
    overwrite: Overwrite = False,
) -> None:
    """Build a model from the images that have a mask or landmarks, or from a project."""
    if output.exists() and not overwrite:
        raise InputError(f"{output} exists. Choose another name, or add --overwrite.")
    pixel_size = parse_spacing(spacing)
    settings = parse_settings(method, changes)
    if volume and (landmarks or plane or changes or (method.lower(), blanks) != ("eam", "auto")):
        raise InputError("--volume takes no --landmarks, --plane, --blanks, --method or --set.")
    if depth and not volume:
        raise InputError("--depth goes with --volume.")

    from ..workflows import training
    from ..workflows.volumes.examples import train_on

    _check_writable(output)
    if volume:
        examples = read_volumes(images, masks, template, pixel_size, depth)
        with progress_bar("Training") as progress:
            solid = train_on(examples, progress)
        _save(solid, output, "volume")
        return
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
    for note in model.notes:
        say(note)
    _save(model, output, "image")


def _save(model: "Trained", output: Path, noun: str) -> None:
    model.save(output)
    say(
        f"Trained on {counted(model.training_count, noun)}, with "
        f"{model.template.count} landmarks. Wrote {output}."
    )


def _check_writable(output: Path) -> None:
    """Find out before the training, and not after it."""
    try:
        with TemporaryFile(dir=next(filter(Path.exists, output.absolute().parents))):
            pass
    except OSError as error:
        raise InputError(f"{output} cannot be written: {error.strerror}.") from None
