"""`elastic-am template`, and `elastic-am project segment` and `propose`."""

from pathlib import Path
from typing import Annotated

import typer

from .console import counted, listed, progress_bar, say, warn
from .processing import Folder, open_project, tell

template = typer.Typer(no_args_is_help=True, help="Make, copy and update a project's templates.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The template's name.")]


@template.command()
def new(
    folder: Folder,
    name: Name,
    specimen: Annotated[str, typer.Argument(metavar="SPECIMEN", help="The image to trace.")],
    points: Annotated[int, typer.Option(metavar="N", help="How many points.")] = 30,
    slice_: Annotated[
        list[int] | None, typer.Option("--slice", metavar="N", help="A stack's slice, from 0.")
    ] = None,
) -> None:
    """Make a template from a specimen's mask, or else from its object on a plain background."""
    from ..workflows.editing.places import Place
    from ..workflows.editing.templates import save_template, traced

    project = open_project(folder)
    save_template(project, traced(project, Place(specimen, tuple(slice_ or ())), points), name)
    project.current_template = name
    say(f"Made the template {name}, with {counted(points, 'point')}.")


@template.command()
def copy(
    folder: Folder,
    name: Name,
    target: Annotated[Path, typer.Argument(exists=True, file_okay=False, metavar="TARGET")],
    rename: Annotated[str | None, typer.Option(metavar="NAME", help="Its name there.")] = None,
) -> None:
    """Copy a template into another project, without its annotations."""
    from ..workflows.editing.templates import import_template, save_template

    save_template(open_project(target), import_template(folder, name), rename)
    say(f"Copied the template {name} to {target}.")


@template.command()
def update(
    folder: Folder,
    name: Name,
    below: Annotated[Path, typer.Argument(exists=True, file_okay=False, metavar="FOLDER")],
) -> None:
    """Give a template's new points to every project below a folder that has its earlier form."""
    from ..workflows.editing.templates import import_template, update_projects

    with progress_bar("Updating") as progress:
        report = update_projects(below, import_template(folder, name), progress=progress)
    for note in report.notes:
        warn(note)
    say(f"Updated {counted(len(report.done), 'project')}.")


def segment(
    folder: Folder,
    segmenter: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="plain-background, bright, dark, a plugin's, or module:function."
        ),
    ] = "plain-background",
) -> None:
    """Keep a mask of every image, for secondary landmarks to fall on."""
    from ..workflows.editing.segmenters import segment_project

    with progress_bar("Segmenting") as progress:
        report = segment_project(open_project(folder), segmenter, progress=progress)
    tell(report, "Segmented {}.")


def propose(
    folder: Folder,
    template: Annotated[str | None, typer.Option(metavar="NAME", help="Which template.")] = None,
) -> None:
    """Learn from the accepted landmarks, and propose them on images that nobody has worked on."""
    from ..workflows.editing.editor import Editor

    editor = Editor(open_project(folder), template)
    with progress_bar("Training") as progress:
        editor.learn(progress)
    with progress_bar("Fitting") as progress:
        ranked, report = editor.propose(progress=progress)
    for note in report.notes:
        warn(note)
    say(f"Proposed landmarks on {counted(len(report.done), 'image')}.")
    if ranked:
        say(f"Least sure first: {listed([*map(str, ranked)])}.")
