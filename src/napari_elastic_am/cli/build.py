"""`elastic-am build`, and the point sets and image lists that it takes."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ..backend.errors import InputError
from .console import counted, listed, progress_bar, say, warn
from .options import Overwrite
from .processing import Folder, open_project
from .project import Template
from .shape_options import option, parse_selection
from .train import _check_writable

Name = Annotated[str, typer.Argument(metavar="NAME")]
Where = Annotated[
    list[str] | None, option("Keep specimens with these values. Repeatable.", "COLUMN=A,B")
]


def build(
    source: Annotated[
        Path, typer.Argument(exists=True, metavar="SOURCE", help="A project, or a landmark file.")
    ],
    name: Annotated[str | None, option("Keep the model in the project under this name.")] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="MODEL", dir_okay=False, help="An .eam to write."),
    ] = None,
    template: Annotated[
        str | None, option("outline, path, a JSON file, or one of the project's.", "T")
    ] = None,
    points: Annotated[str | None, option("A point set, or numbers such as 1-5,8.", "SET")] = None,
    in_context: Annotated[bool, option("Keep the other points, held at their mean.")] = False,
    image_list: Annotated[
        str | None, typer.Option("--list", metavar="NAME", help="One of the project's lists.")
    ] = None,
    only: Where = None,
    images: Annotated[Path | None, option("A landmark file's images.", "DIR", exists=True)] = None,
    appearance: Annotated[
        Literal["pixels", "patches", "wavelets", "none"], option("The kind of appearance model.")
    ] = "pixels",
    pixels: Annotated[int, option("How many pixels a texture has.")] = 20_000,
    colour: Annotated[bool, option("Keep the colour of colour images.")] = True,
    coefficients: Annotated[float, option("The share of wavelet coefficients to keep.")] = 0.1,
    scale: Annotated[bool, option("Remove size. Without this, the model is allometric.")] = True,
    rotate: Annotated[bool, option("Remove rotation.")] = True,
    translate: Annotated[bool, option("Remove position.")] = True,
    fitting: Annotated[bool, option("Also learn to fit images.")] = True,
    overwrite: Overwrite = False,
) -> None:
    """Build shape, appearance and combined models, for `modes`, `fit` and Shape Space."""
    if output is None and name is None:
        raise InputError("Give -o for a model file, or --name to keep the model in the project.")
    if output and output.exists() and not overwrite:
        raise InputError(f"{output} exists. Choose another name, or add --overwrite.")
    if output:
        _check_writable(output)

    from ..workflows.building.build import build_model

    with progress_bar("Building") as progress:
        model = build_model(
            source,
            name,
            template=template,
            point_set=points,
            image_list=image_list,
            only=parse_selection(only),
            images=images,
            overwrite=overwrite,
            progress=progress,
            appearance=appearance,
            pixels=pixels,
            colour=colour,
            coefficients=coefficients,
            scale=scale,
            rotate=rotate,
            translate=translate,
            in_context=in_context,
            fitting=fitting,
        )
    for note in model.notes:
        warn(note)
    say(model.summary)
    if model.project and name:
        say(f"Kept {name} as {model.project.model_path(name, model.origin.template)}.")
    if output:
        model.save(output)
        say(f"Wrote {output}.")


def rebuild(folder: Folder, name: Name, template: Template = None) -> None:
    """Build a model again, from its point set, image list and settings as they now are."""
    from ..workflows.building.build import rebuild_model

    with progress_bar("Building") as progress:
        say(rebuild_model(open_project(folder), name, template, progress).summary)


def point_set(
    folder: Folder,
    name: Name,
    points: Annotated[
        list[str], typer.Argument(metavar="POINTS...", help="Numbers such as 1-5,8, or other sets.")
    ],
    template: Template = None,
    overwrite: Overwrite = False,
) -> None:
    """Name some of a template's points, or combine sets."""
    from ..workflows.building.choosing import save_point_set

    saved = save_point_set(
        open_project(folder), name, *points, template=template, overwrite=overwrite
    )
    say(f"The set {saved.name} has {counted(len(saved.points), 'point')}.")


def import_sets(
    folder: Folder,
    other: Annotated[Path, typer.Argument(exists=True, metavar="OTHER", help="Another project.")],
    template: Template = None,
) -> None:
    """Copy the point sets of a project with the same template."""
    from ..workflows.building.choosing import import_point_sets

    names = import_point_sets(open_project(folder), open_project(other), template)
    say(f"Imported {listed(names)}.")


def image_list(
    folder: Folder,
    name: Name,
    specimens: Annotated[list[str] | None, typer.Argument(metavar="[SPECIMENS]...")] = None,
    wildcard: Annotated[str | None, option("Names like this, as in 'leaf*'.", "PATTERN")] = None,
    regex: Annotated[str | None, option("Names with a match for this.", "EXPRESSION")] = None,
    only: Where = None,
    template: Template = None,
    overwrite: Overwrite = False,
) -> None:
    """Name a list of specimens, chosen by hand, by their names or by their metadata."""
    from ..workflows.building.choosing import choose_specimens, save_image_list

    project, where = open_project(folder), parse_selection(only)
    names = choose_specimens(project, specimens or (), wildcard=wildcard, regex=regex, where=where)
    saved = save_image_list(project, name, names, template=template, overwrite=overwrite)
    say(f"The list {saved.name} has {counted(len(names), 'specimen')}: {listed(names)}.")
