"""`elastic-am demo`"""

import os
import subprocess
import sys
from itertools import count
from pathlib import Path
from statistics import mean
from typing import Annotated

import typer

from .console import progress_bar, say
from .options import Overwrite

FOLDER = "elastic-am-demo"
# Qt ends the process when it finds no screen, so another process has to ask.
OPEN_A_WINDOW = "from qtpy.QtWidgets import QApplication; QApplication([])"


def demo(
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output",
            metavar="OUT",
            file_okay=False,
            help="Open no window, and write the overlays to this folder.",
        ),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Train on five slices of the built-in sample and fit the rest, in napari if it can open."""
    if output is None:
        if not (obstacle := _window_obstacle()):
            from ..widgets.demo import open_demo

            open_demo()
            return
        say(f"Running without napari's window: {obstacle}.")

    from ..workflows.demo import run_demo
    from ..workflows.results import ResultFolder

    folders = (Path(FOLDER if number == 1 else f"{FOLDER}-{number}") for number in count(1))
    output = output or next(folder for folder in folders if overwrite or not folder.exists())
    if not overwrite:
        ResultFolder(output).check_unused()
    with progress_bar("Training and fitting") as progress:
        result = run_demo(output, progress)
    fitted = len(result.dice)
    say(f"Trained on {result.outlined} outlined slices in {result.training_seconds:.2f} s.")
    say(f"Fitted the other {fitted} in {1000 * result.fitting_seconds / fitted:.1f} ms each.")
    say(f"Dice against the true masks: mean {mean(result.dice):.3f}, worst {min(result.dice):.3f}.")
    say(f"Overlays are in {result.overlays}.")


def _window_obstacle() -> str | None:
    has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    is_offscreen = os.environ.get("QT_QPA_PLATFORM") in ("offscreen", "minimal")
    if is_offscreen or (sys.platform not in ("darwin", "win32") and not has_display):
        return "there is no display"
    trial = subprocess.run([sys.executable, "-P", "-c", OPEN_A_WINDOW], capture_output=True)
    if b"QtBindingsNotFoundError" in trial.stderr:
        return "no Qt binding is installed (the extra 'all' brings one)"
    return "Qt cannot open the display" if trial.returncode else None
