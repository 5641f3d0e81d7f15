"""Reading the annotated images that a command is given: as files, or as a project."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..backend.errors import InputError
from .console import counted, listed, progress_bar, say, warn

if TYPE_CHECKING:
    from ..workflows.folders import TrainingSet
    from ..workflows.volumes.examples import Labelled
    from ..workflows.volumes.files import LabelledVolumes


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
    if found.plane:
        say(f"Volumes are cut in the {found.plane} plane.")
    _say_passed_over(found, source)
    if source and template:
        return replace(found, template=read_template(template, len(found.examples[0].annotation)))
    return found


def read_volumes(
    images: Path,
    masks: Path | None,
    template: str | None,
    spacing: tuple[float, float] | None,
    depth: float | None,
) -> list[Labelled]:
    """Gather the labelled volumes, and say what was paired and passed over."""
    from ..project import is_project
    from ..workflows.volumes.files import gather_project_volumes, gather_volumes

    if (masks and template) or not (masks or is_project(images)):
        raise InputError("--volume needs --masks, or else a 3D project and its --template.")
    if masks:
        with progress_bar("Reading") as progress:
            found = gather_volumes(images, masks, spacing, depth, progress)
    else:
        found = gather_project_volumes(images, template, spacing, depth)
    _say_passed_over(found, masks)
    for specimen, mask in found.pairs.items():
        say(f"{specimen} with {mask}")
    return found.examples


def _say_passed_over(found: TrainingSet | LabelledVolumes, source: Path | None) -> None:
    for note in found.notes:
        warn(note)
    if found.unannotated:
        kind = "annotation" if source else "accepted annotation"
        say(f"Passed over {counted(len(found.unannotated), 'image')} with no {kind}.")
    if found.unmatched:
        warn(f"Found no image for {listed(found.unmatched)} in {source}.")
