"""Reading the annotated images that a command is given: as files, or as a project."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..backend.errors import InputError
from .console import counted, listed, progress_bar, say, warn

if TYPE_CHECKING:
    from ..workflows.folders import TrainingSet


def read_annotated(
    images: Path,
    masks: Path | None,
    landmarks: Path | None,
    template: str | None,
    plane: str | None,
    spacing: tuple[float, float] | None,
) -> TrainingSet:
    """Gather the annotations, and say what was passed over."""
    from ..io.templates import read_template
    from ..project import is_project
    from ..workflows import folders

    source = masks or landmarks
    if (masks and landmarks) or not (source or is_project(images)):
        raise InputError("Give either --masks or --landmarks, or a project as IMAGES.")
    if masks and template:
        raise InputError("--template goes with --landmarks. Masks give their own template.")
    if plane and not source:
        raise InputError("A project's volumes are cut in the plane that they were added with.")

    with progress_bar("Reading") as progress:
        if source:
            gather = folders.gather_masks if masks else folders.gather_landmarks
            found = gather(images, source, plane=plane, spacing=spacing, progress=progress)
        else:
            found = folders.gather_project(images, template, spacing=spacing, progress=progress)
    for note in found.notes:
        warn(note)
    if found.plane:
        say(f"Volumes are cut in the {found.plane} plane.")
    if found.unannotated:
        kind = "annotation" if source else "accepted annotation"
        say(f"Passed over {counted(len(found.unannotated), 'image')} with no {kind}.")
    if found.unmatched:
        warn(f"Found no image for {listed(found.unmatched)} in {source}.")
    if source and template:
        return replace(found, template=read_template(template, len(found.examples[0].annotation)))
    return found
