"""Projects."""

import typer

project = typer.Typer(no_args_is_help=True, help="Make and change projects.")


def check() -> None:
    """Check the installation."""
