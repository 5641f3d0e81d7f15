"""The siblings of stats."""

import typer

shapes = typer.Typer(no_args_is_help=True, help="Further shape statistics and figures.")
