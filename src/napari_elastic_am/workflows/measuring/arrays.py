"""Measuring the fits and masks that a script holds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from ...backend.errors import InputError
from ...backend.types import Array, Floats, Progress
from ..annotation import Painted
from ..fit import Fit
from ..inputs import Spacing, as_spacing
from .options import Landmarks, Options
from .result import Measurements
from .run import measure_series
from .series import Outlined, Place, Series, drop_blank_frames


def measure(
    results: Any,
    *,
    images: Any = None,
    spacing: Spacing = None,
    positions: Sequence[float] | Floats | None = None,
    over: Literal["slices", "frames"] | None = None,
    distances: Mapping[str, Landmarks] | None = None,
    angles: Mapping[str, Landmarks] | None = None,
    names: Sequence[str] = (),
    front: Literal["left", "right", "top", "bottom"] | None = None,
    sectors: int = 6,
    insertion: float | None = None,
    diastole: int | None = None,
    systole: int | None = None,
    specimen: str = "",
    progress: Progress | None = None,
) -> Measurements:
    """Take every measurement that applies to one specimen's results.

    Parameters
    ----------
    results
        A `Fit` or a label image, a list of them, or a list of frames that are lists of slices.
        None, a failed fit and a wholly blank frame of masks count as unknown.
    images
        Laid out like `results`. They give intensities, and strain where nothing was tracked.
    spacing
        Millimetres: a number, (row, column) or (slice, row, column). By default, the fits' own.
    positions
        Where each slice lies across the stack in millimetres, if they are unevenly spaced.
    over
        What a plain list runs through. By default, tracked fits with no distance between slices
        are frames, and anything else is slices.
    distances, angles
        By name: two landmarks, or three with the apex in the middle. Each is an index from 0, or
        one of `names`.
    front
        The end of an elongated region that is counted from. By default the left, or the top if
        the region stands up.
    sectors
        How many a ring has.
    insertion
        Where they start, in degrees clockwise from the top, in place of the right ventricle's.
    diastole, systole
        Their frames, in place of those with the largest and the smallest cavity.
    specimen
        What the rows call it.
    progress
        Called with the steps done and their total. It stops the job by raising.
    """
    options = Options(
        distances or {}, angles or {}, names, front, sectors, insertion, diastole, systole
    )
    if over not in (None, "slices", "frames"):
        raise InputError(f"A list runs over 'slices' or 'frames', not {over!r}.")
    given = _flattened(results)
    known = {index: own for index, each in given.items() if (own := _outlined(each))}
    if not known:
        raise InputError("There is nothing to measure: no result is there, or all have failed.")
    depth, pixel = _sizes(spacing, [each for each in given.values() if isinstance(each, Fit)])
    is_tracked = all(each.track for each in known.values()) and depth is None and positions is None
    is_film = over == "frames" or (over is None and is_tracked)

    def place(index: tuple[int, ...]) -> Place:
        padded = (*index, 0, 0) if is_film or len(index) == 2 else (0, *index, 0)
        return padded[0], padded[1]

    indices = {place(index): index for index in given}
    frames, slices = (int(last) + 1 for last in np.max([*indices], axis=0))
    if len(indices) < frames * slices or len({*map(len, given)}) > 1:
        raise InputError("Every frame needs the same number of slices. Give None for an unknown.")
    pictures = None if images is None else _flattened(images, len(next(iter(given))))
    if pictures is not None and pictures.keys() != given.keys():
        raise InputError(f"There are {len(given)} results, but {len(pictures)} images.")

    def image(at: Place) -> Array:
        assert pictures is not None
        return np.asarray(pictures[indices[at]])

    series = Series(
        specimen,
        drop_blank_frames({place(index): each for index, each in known.items()}),
        (frames, slices),
        pixel,
        "mm" if pixel else "px",
        _positions(positions, depth, slices, pixel is not None),
        None if pictures is None else image,
    )
    return measure_series(series, options, progress)


def _flattened(nested: Any, levels: int | None = None) -> dict[tuple[int, ...], Any]:
    """The items, by their indices: at a given depth, or else the fits and the label images."""
    if levels is None:
        is_item = nested is None or isinstance(nested, Fit) or getattr(nested, "ndim", 3) <= 2
    else:
        is_item = levels == 0
    if is_item:
        return {(): nested}
    if isinstance(nested, str | Mapping) or not hasattr(nested, "__len__"):
        raise InputError(f"Fits and arrays can be measured, but not a {type(nested).__name__}.")
    below = None if levels is None else levels - 1
    items = {
        (at, *index): item
        for at in range(len(nested))
        for index, item in _flattened(nested[at], below).items()
    }
    if any(len(index) > 2 for index in items):
        raise InputError("The results have more axes than frames, slices, rows and columns.")
    return items


def _outlined(result: Fit | Array | None) -> Outlined | None:
    if isinstance(result, Fit):
        return None if result.status == "failed" else Outlined.of(result)
    if result is not None and result.ndim != 2:
        raise InputError(f"A mask has rows and columns, not the shape {result.shape}.")
    return None if result is None else Outlined(Painted(np.asarray(result)))


def _sizes(spacing: Spacing, fits: list[Fit]) -> tuple[float | None, tuple[float, float] | None]:
    """The distance between slices, and the pixel size."""
    sizes, depth = np.asarray(spacing), None
    if sizes.shape == (3,):
        depth, spacing = float(sizes[0]), sizes[1:]
    elif spacing is None and fits:
        if len({fit.spacing for fit in fits}) > 1:
            raise InputError("The fits differ in pixel size. Measure each specimen on its own.")
        spacing = fits[0].spacing
    pixel = as_spacing(spacing)
    return depth, None if pixel is None else (float(pixel[0]), float(pixel[1]))


def _positions(given: Any, depth: float | None, count: int, has_pixel: bool) -> Floats | None:
    if given is None and (depth is None or count == 1):
        return None
    positions = np.array(np.arange(count) * (depth or 0) if given is None else given, float)
    if positions.shape != (count,) or len({*positions[np.isfinite(positions)]}) < max(count, 2):
        raise InputError(f"A volume needs a different position for each of its {count} slices.")
    if not has_pixel:
        raise InputError("The slices' positions are in millimetres, so give the pixel size too.")
    return positions
