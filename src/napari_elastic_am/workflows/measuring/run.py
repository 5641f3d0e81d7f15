"""Taking every measurement that applies to a series."""

from __future__ import annotations

from ...backend.errors import InputError
from ...backend.types import Progress
from ..threads import serial_blas
from .elongated import add_profiles
from .general import add_landmarks, add_regions, add_volumes, areas_of
from .heart import find_heart
from .options import Options
from .result import Measurements
from .series import Series
from .walls import add_sectors


def measure_series(
    series: Series, options: Options, progress: Progress | None = None
) -> Measurements:
    found, count, done = Measurements(), len(series.places), 0
    if (options.distances or options.angles) and all(
        each.points is None for each in series.outlined.values()
    ):
        raise InputError(f"{series.name} has no landmarks to take distances and angles between.")

    def step() -> None:
        nonlocal done
        done = min(done + 1, 3 * count - 1)
        if progress:
            progress(done, 3 * count)

    with serial_blas():
        means = {}
        for place in series.places:
            means[place] = add_regions(found, series, place)
            add_landmarks(found, series, place, options)
            step()
        if series.positions is not None:
            for label in series.labels:
                add_volumes(found, series, means, areas_of(series, label), label)
        heart = find_heart(series, options)
        if heart:
            heart.add_function(found)
            add_sectors(found, heart, step)
        if not (heart and heart.wall and heart.cavity):
            for place in series.places:
                add_profiles(found, series, place, options)
                step()
    found.notes[:] = dict.fromkeys([*found.notes, *_notes(series)])
    if progress:
        progress(3 * count, 3 * count)
    return found


def _notes(series: Series) -> list[str]:
    notes = []
    if series.shape[1] > 1 and series.positions is None and series.labels:
        notes.append("There are no volumes where the distance between slices is unknown.")
    if doubtful := sum(each.status == "doubtful" for each in series.outlined.values()):
        notes.append(f"{series.name}: doubtful results are included ({doubtful}).")
    if series.positions is not None:
        shown = {place for place in series.places if series.contours(place)}
        for frame in {frame for frame, _ in shown}:
            slices = [at for at in range(series.shape[1]) if (frame, at) in shown]
            between = {(frame, at) for at in range(slices[0], slices[-1])} - shown
            if any(place in series.outlined for place in between):
                notes.append(f"{series.name}: blank slices between outlined ones count as empty.")
    return notes
