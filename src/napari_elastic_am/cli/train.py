"""`elastic-am train`"""

from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated, Literal

import typer

from ..backend.errors import InputError
from .console import counted, listed, progress_bar, say, warn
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
            exists=True, dir_okay=False, metavar="FILE", help="A CSV of specimen,landmark,x,y."
        ),
    ] = None,
    template: Annotated[
        str | None,
        typer.Option(metavar="T", help="How the landmarks join: outline, path or a JSON file."),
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
    """Build a model from the images that have a mask or landmarks."""
    if bool(masks) == bool(landmarks):
        raise InputError("Give either --masks or --landmarks.")
    if masks and template:
        raise InputError("--template goes with --landmarks. Masks give their own template.")
    if output.exists() and not overwrite:
        raise InputError(f"{output} exists. Choose another name, or add --overwrite.")
    pixel_size = parse_spacing(spacing)
    settings = parse_settings(method, changes)

    from ..io.templates import read_template
    from ..workflows import folders, training

    _check_writable(output)
    gather = folders.gather_masks if masks else folders.gather_landmarks
    source = masks or landmarks
    assert source
    with progress_bar("Reading") as progress:
        found = gather(images, source, plane=plane, spacing=pixel_size, progress=progress)
    for specimen, annotation in found.pairs.items() if masks else ():
        say(f"{specimen} with {annotation}")
    for note in found.notes:
        warn(note)
    if found.plane:
        say(f"Volumes are cut in the {found.plane} plane.")
    if found.unannotated:
        say(f"Passed over {counted(len(found.unannotated), 'image')} with no annotation.")
    if found.unmatched:
        warn(f"Found no image for {listed(found.unmatched)} in {source}.")

    joins = read_template(template, len(found.examples[0].annotation)) if template else None
    with progress_bar("Training") as progress:
        model = training.train(
            **found.arguments(whole_stacks=True),
            blanks=blanks,
            plane=found.plane,
            template=joins,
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
