"""What the commands print. Results go to standard output, everything else to standard error."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import typer

LISTED = 5
COMPILING = "Compiling for this computer. This happens once, and can take a minute."


def say(text: str) -> None:
    typer.echo(_printable(text))


def warn(text: str) -> None:
    typer.secho(_printable(text), err=True, fg="yellow")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - LISTED} more" if len(names) > LISTED else ""
    return ", ".join(names[:LISTED]) + more


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Give a progress callback that draws a bar, and explain any pause for compiling."""
    from numba.core import event
    from rich import progress
    from rich.console import Console

    class CompileNotice(event.Listener):
        is_given = False

        def on_start(self, _: Any) -> None:
            if not self.is_given:
                self.is_given = True
                console.print(COMPILING)

        def on_end(self, _: Any) -> None:
            pass

    console = Console(stderr=True, soft_wrap=True)
    columns = (*progress.Progress.get_default_columns(), progress.TimeElapsedColumn())
    with (
        progress.Progress(*columns, console=console, redirect_stdout=False) as bar,
        event.install_listener("numba:compile", CompileNotice()),
    ):
        task = bar.add_task(description, total=None)
        try:
            yield lambda done, total: bar.update(task, completed=done, total=total)
        except KeyboardInterrupt:
            console.print("Stopped before the end.")
            raise


def _printable(text: str) -> str:
    """File names can hold control characters, and bytes that are not text."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
