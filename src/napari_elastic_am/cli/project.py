"""`elastic-am project`: making a project, and what goes in and out of it."""

from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..backend.errors import InputError
from . import processing
from .check import check as check
from .console import counted, progress_bar, say, warn
from .options import Overwrite, Plane
from .processing import Folder, open_project, tell

project = typer.Typer(no_args_is_help=True, help="Make and change projects.")

Template = Annotated[str | None, typer.Option(metavar="NAME", help="Which template.")]
Files = Annotated[list[Path] | None, typer.Argument(exists=True, metavar="[IMAGES]...")]
Names = Annotated[list[str], typer.Argument(metavar="SPECIMENS...")]


@project.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="PROJECT", help="A new or empty folder.")],
    images: Files = None,
    volume: Annotated[bool, typer.Option("--volume", help="Make a 3D project.")] = False,
    plane: Plane = None,
) -> None:
    """Make a project, and copy images into it."""
    from ..project import Project

    Project.create(folder, 3 if volume else 2)
    say(f"Made the project {folder}.")
    if images:
        add(folder, images, plane=plane)


@project.command()
def add(
    folder: Folder,
    images: Files = None,
    landmarks: Annotated[
        Path | None, typer.Option(exists=True, metavar="FILE", help="Landmarks in any format.")
    ] = None,
    masks: Annotated[
        Path | None, typer.Option(exists=True, metavar="DIR", help="Named after their images.")
    ] = None,
    metadata: Annotated[
        Path | None,
        typer.Option(exists=True, metavar="FILE", help="A CSV or Excel sheet, joined by name."),
    ] = None,
    template: Template = None,
    joins: Annotated[
        str | None,
        typer.Option(metavar="T", help="How a new template joins: outline, path or a JSON file."),
    ] = None,
    proposed: Annotated[
        bool, typer.Option("--proposed", help="The annotations are still to be checked.")
    ] = False,
    drawn_on: Annotated[
        Literal["originals", "processed"] | None,
        typer.Option(help="Which images the annotations lie on, once some are processed."),
    ] = None,
    plane: Plane = None,
    overwrite: Overwrite = False,
) -> None:
    """Import images, annotations and metadata."""
    if not (images or landmarks or masks or metadata):
        raise InputError("Give images, --landmarks, --masks or --metadata.")
    if landmarks and masks and template:
        raise InputError("A template has landmarks or masks. Import one at a time.")
    opened = open_project(folder)
    status: Literal["proposed", "accepted"] = "proposed" if proposed else "accepted"
    if images:
        with progress_bar("Copying") as progress:
            report = opened.add_images(*images, plane=plane, progress=progress)
        tell(report, "Added {}.")
    if source := landmarks:
        with progress_bar("Importing") as progress:
            report = opened.import_landmarks(
                source,
                template,
                joins=joins,
                status=status,
                drawn_on=drawn_on,
                overwrite=overwrite,
                progress=progress,
            )
        tell(report, "Imported landmarks for {}.")
    if source := masks:
        with progress_bar("Importing") as progress:
            report = opened.import_masks(
                source,
                template,
                status=status,
                drawn_on=drawn_on,
                overwrite=overwrite,
                progress=progress,
            )
        tell(report, "Imported masks for {}.")
    if metadata:
        tell(opened.import_metadata(metadata), "Imported metadata for {}.")


@project.command()
def info(folder: Folder) -> None:
    """Show a project's templates, sets, lists, models, groups and metadata columns."""
    from ..project.overview import Overview, headline

    opened = open_project(folder)
    say(headline(opened))
    named = {"Metadata": opened.metadata, "Groups": opened.groups, "Removed": opened.removed}
    for title, names in named.items():
        if names:
            say(f"{title}: {', '.join(names)}.")
    for name in opened.templates:
        overview = Overview.of(opened, name)
        for line in (f"Template {name}", *(f"  {line}" for line in overview.lines)):
            say(line)
        for problem in overview.problems:
            warn(problem)


@project.command()
def export(
    folder: Folder,
    landmarks: Annotated[
        Path | None, typer.Option(metavar="FILE", help="In the format that the suffix names.")
    ] = None,
    masks: Annotated[Path | None, typer.Option(metavar="DIR", help="As label images.")] = None,
    metadata: Annotated[Path | None, typer.Option(metavar="FILE", help="CSV or Excel.")] = None,
    template: Template = None,
    overwrite: Overwrite = False,
) -> None:
    """Write the accepted annotations, or the metadata."""
    if not (outputs := [path for path in (landmarks, masks, metadata) if path]):
        raise InputError("Give --landmarks, --masks or --metadata.")
    for path in outputs:
        _check_free(path, overwrite)
    opened = open_project(folder)
    for note in opened.export_landmarks(landmarks, template) if landmarks else ():
        warn(note)
    if masks:
        with progress_bar("Writing") as progress:
            opened.export_masks(masks, template, progress=progress)
    if metadata:
        opened.export_metadata(metadata)
    say(f"Wrote {', '.join(map(str, outputs))}.")


@project.command()
def remove(folder: Folder, specimens: Names) -> None:
    """Leave specimens out. Their files stay in the project."""
    open_project(folder).remove(specimens)
    say(f"Removed {counted(len(specimens), 'specimen')}.")


@project.command()
def restore(folder: Folder, specimens: Names) -> None:
    """Bring back specimens that were removed or split."""
    open_project(folder).restore(specimens)
    say(f"Restored {counted(len(specimens), 'specimen')}.")


@project.command()
def merge(
    folder: Annotated[Path, typer.Argument(metavar="PROJECT", help="Made if it is not there.")],
    others: Annotated[list[Path], typer.Argument(exists=True, metavar="OTHERS...")],
    prefix: Annotated[str, typer.Option(help="In place of the other project's name.")] = "",
) -> None:
    """Copy other projects into one. Their specimens' names get the project's as a prefix."""
    from ..project import Project, is_project

    sources = [*map(open_project, others)]
    if len({prefix or each.name for each in sources}) < len(sources):
        raise InputError("These projects would share a prefix. Merge each with its own --prefix.")
    opened = open_project(folder) if is_project(folder) else Project.create(folder, sources[0].ndim)
    for source in sources:
        with progress_bar("Copying") as progress:
            report = opened.merge(source, prefix, progress=progress)
        tell(report, "Added {}.")


@project.command()
def augment(
    folder: Annotated[Path, typer.Argument(metavar="PROJECT", help="A new or empty folder.")],
    parts: Annotated[list[Path], typer.Argument(exists=True, metavar="PARTS...")],
    template: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Once for each part, in their order.")
    ] = None,
    pairs: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A CSV or Excel table of the specimens that belong together. If it is not there, "
            "it is written for you to edit. Without it, specimens pair by name.",
        ),
    ] = None,
    equalise: Annotated[
        bool, typer.Option("--equalise", help="Give every part the same mean size.")
    ] = False,
) -> None:
    """Join the templates of several projects, such as leaf and petal, in a new project."""
    from ..project import Pairing, Project

    if template and len(template) != len(parts):
        raise InputError(f"Give --template once for each of the {len(parts)} parts, or not at all.")
    pairing = Pairing.suggest([*zip_longest(map(open_project, parts), template or ())])
    if pairs and not pairs.exists():
        pairing.write(pairs)
        say(f"Wrote {pairs}. Edit it, and run this command again.")
        return
    if pairs:
        pairing.read(pairs)
    with progress_bar("Joining") as progress:
        _, report = Project.augment(folder, pairing, equalise=equalise, progress=progress)
    tell(report, "Joined {}.")


for _command in (processing.process, processing.undo, processing.split):
    project.command()(_command)


def _check_free(path: Path, overwrite: bool) -> None:
    if not overwrite and path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise InputError(f"{path} exists. Choose another name, or add --overwrite.")
