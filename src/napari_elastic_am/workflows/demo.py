"""The main job on the built-in sample, with no viewer."""

from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

import numpy as np

from ..backend.types import Progress
from .results import ResultFolder, write_overlay
from .sample import make_sample
from .threads import in_parallel
from .training import train


@dataclass(frozen=True)
class DemoResult:
    """How long the job took, and the Dice of each fitted slice against the sample's true mask."""

    outlined: int
    training_seconds: float
    fitting_seconds: float
    dice: list[float]
    overlays: Path


def run_demo(out: Path, progress: Progress | None = None) -> DemoResult:
    """Train on the sample's outlined slices, fit the others, and write their overlays to `out`."""
    sample = make_sample()
    rest = [index for index in range(len(sample.images)) if index not in sample.outlined]
    images, outlines, spacing = list(sample.images), list(sample.outlines), sample.spacing

    # A rehearsal compiles or loads the kernels, so that the times are those of the work.
    train(images, masks=outlines, spacing=spacing).fit(images[0], spacing=spacing)
    began = perf_counter()
    model = train(images, masks=outlines, spacing=spacing)
    trained = perf_counter()
    fits = model.fit_stack(sample.images[rest], spacing=spacing)
    fitted = perf_counter()

    folder = ResultFolder(out)

    def score(number: int) -> float:
        index, fit = rest[number], fits[number]
        if fit.status != "failed":
            write_overlay(folder.overlays / f"slice{index:02}.png", images[index], fit)
        found, truth = fit.labels > 0, sample.masks[index] > 0
        return float(2 * np.sum(found & truth) / (found.sum() + truth.sum()))

    dice = []
    for value in in_parallel(score, range(len(rest))):
        dice.append(value)
        if progress:
            progress(len(dice), len(rest))
    return DemoResult(
        len(sample.outlined), trained - began, fitted - trained, dice, folder.overlays
    )
