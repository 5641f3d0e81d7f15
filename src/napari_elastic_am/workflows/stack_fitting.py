"""Fitting the slices of a stack: together if they are a volume that the model knows, else apart."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..backend.fitting.engine import Engine, Stacking
from ..backend.fitting.placement import Search
from ..backend.fitting.quality import ASTRAY, DOUBTFUL, FAILED
from ..backend.fitting.spotting import likely_places
from ..backend.fitting.stacks import find_anchor, follow, is_volume, likeliest_runs, stack_cues
from ..backend.models.picture import Picture
from ..backend.types import Array, Floats, Progress
from .fit import Fit
from .image_fitting import ImageFitting
from .inputs import as_image
from .threads import in_parallel

Slices = Callable[[int], ImageFitting]
Report = Callable[[int], object]


def fit_stack(
    engine: Engine,
    stack: Array | Sequence[Array],
    spacing: Floats | None,
    search: Search,
    progress: Progress | None,
) -> list[Fit]:
    def slices(index: int) -> ImageFitting:
        image = as_image(np.asarray(stack[index]), f"Slice {index} of the stack")
        return ImageFitting(engine, image, spacing)

    @lru_cache(maxsize=12)
    def pictures(index: int) -> Picture:
        fitting = slices(index)
        return Picture(fitting.image, fitting.pixel)

    def report(done: int) -> None:
        if progress:
            progress(done, len(stack))

    if engine.stacking and is_volume(pictures, len(stack)):
        fits = _together(engine.stacking, slices(0), pictures, len(stack), search, report)
    else:
        fits = _apart(slices, len(stack), search, report)
    return [replace(f, vertices=f.vertices * np.nan) if f.status == "failed" else f for f in fits]


def _apart(slices: Slices, count: int, search: Search, report: Report) -> list[Fit]:
    fits = []
    for fit in in_parallel(lambda index: slices(index).from_search(search), range(count)):
        fits.append(fit)
        report(len(fits))
    forward = [(index, index - 1) for index in range(1, count)]
    for index, beside in [*forward, *(pair[::-1] for pair in reversed(forward))]:
        if fits[index].quality < ASTRAY <= fits[beside].quality:
            second = slices(index).from_start(fits[beside], guessed=True)
            fits[index] = second if second.quality >= ASTRAY else fits[index]
            report(count)
    return fits


def _together(
    stacking: Stacking,
    fitting: ImageFitting,
    pictures: Callable[[int], Picture],
    count: int,
    search: Search,
    report: Report,
) -> list[Fit]:
    engine = fitting.engine
    places = likely_places(engine, stacking.spotter, pictures, count, fitting.spacing, search)
    anchor, first, convincing = find_anchor(engine, places, pictures, count)
    found = {}
    for index, fit in follow(engine, pictures, count, anchor, first):
        # Every slice is followed from the anchor, so all share the doubt about it.
        found[index] = fit if convincing else fit._replace(quality=fit.quality * DOUBTFUL)
        report(len(found))
    fits = [found[index] for index in range(count)]
    labels = np.array([region.label for region in engine.mesh.template.regions])
    present = np.ones((count, len(labels)), bool)
    if stacking.presence and fits[anchor].quality >= FAILED:
        present = likeliest_runs(stacking.presence.log_odds(stack_cues(fits, anchor)), anchor)
        # The neighbours vouch for a slice that looks like nothing on its own, unless it is blank.
        fits = [f._replace(quality=max(f.quality, FAILED)) if f.quality else f for f in fits]
    elif engine.presence:
        present = likeliest_runs(engine.presence.log_odds(np.array([f.cues for f in fits])), anchor)
    return [
        fitting.result(fit.vertices, fit.quality, frozenset(labels[~there].tolist()))
        for fit, there in zip(fits, present)
    ]
