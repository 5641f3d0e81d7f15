"""The `elastic-am` command. Each subcommand imports its libraries only when it runs."""

import logging
import sys
import warnings
from typing import Annotated

import typer

from ..backend.errors import InputError
from .annotating import propose, segment, template
from .build import build, image_list, import_sets, point_set, rebuild
from .console import warn
from .convert import convert
from .demo import demo
from .evaluate import evaluate
from .fit import fit
from .measure import measure
from .modes import modes
from .project import check, project
from .qc import agreement, qc
from .shapes import shapes
from .stats import stats
from .track import track
from .train import train

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
COMMANDS = demo, train, fit, track, measure, evaluate, qc, agreement, convert, stats, check, build
for command in COMMANDS:
    app.command()(command)
for subcommand in (segment, propose, point_set, import_sets, image_list, rebuild):
    project.command()(subcommand)
app.add_typer(project, name="project")
app.add_typer(template, name="template")
app.add_typer(modes, name="modes")
app.add_typer(shapes, name="shapes")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(version("napari-elastic-am"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Learn a structure from a few annotated images, and segment the rest on a CPU."""


def main() -> None:
    """Run the command. A mistake of the user's ends in a message and status 2."""
    # The readers turn what matters of these libraries' complaints into errors of their own.
    for library in ("tifffile", "nibabel.global"):
        logging.getLogger(library).disabled = True
    warnings.filterwarnings("ignore", module=r"PIL\.")
    try:
        app(prog_name="elastic-am")
    except InputError as error:
        warn(f"Error: {error}")
        sys.exit(2)
    except OSError as error:
        name = error.filename2 or error.filename
        warn(f"Error: {name or 'The results cannot be written'}: {error.strerror or error}.")
        sys.exit(2)
