"""`elastic-am check`"""

import typer

from .console import say, warn


def check() -> None:
    """Try the installation, and say what works and what is missing."""
    from ..workflows.installation import check_installation

    warn("The first check compiles the inner loops, which can take a minute.")
    is_broken = False
    for finding in check_installation():
        say(str(finding))
        is_broken |= finding.is_needed and not finding.works
    if is_broken:
        raise typer.Exit(1)
