"""`elastic-am check`"""

import typer

from .console import say, warn


def check() -> None:
    """Try the installation, and say what works and what is missing."""
    from ..workflows.installation import check_installation

    warn("The first check compiles the inner loops, which can take a minute.")
    is_broken = False
    for part, works, is_needed, detail in check_installation():
        say(f"{'ok' if works else 'BROKEN' if is_needed else 'missing':8}{part}: {detail}")
        is_broken |= is_needed and not works
    if is_broken:
        raise typer.Exit(1)
