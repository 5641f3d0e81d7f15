"""What any outline has: areas, perimeters, intensities, volumes, distances and angles."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...backend.errors import InputError
from ...backend.models.picture import LUMINANCE
from ...backend.types import Floats
from ..inputs import as_image
from .options import Options
from .result import Measurements
from .series import Place, Series


class Totals(NamedTuple):
    """Each frame's volume, NaN where it is unknown, and how many slices were interpolated."""

    volumes: Floats
    interpolated: Floats


def add_regions(found: Measurements, series: Series, place: Place) -> dict[int, float]:
    """Return each label's mean intensity, if there are images."""
    outlined, contours, means = series.outlined[place], series.contours(place), {}
    if series.image and contours:
        image, mask = np.asarray(as_image(series.image(place))), outlined.annotation.mask
        if image.shape[:2] != mask.shape:
            raise InputError(f"{series.name} has size {image.shape[:2]}, its mask {mask.shape}.")
        for label in contours:
            values = image[mask == label]
            values = values[:, :3] @ LUMINANCE if image.ndim == 3 else values
            values = values[np.isfinite(values)]
            means[label] = float(values.mean(dtype=float)) if len(values) else np.nan
    for label, contour in contours.items():
        sizes = {"area": series.area(place, label), "perimeter": contour.perimeter}
        intensity = {"mean_intensity": means[label]} if means else {}
        tail = {"unit": series.unit, "status": outlined.status}
        found.add("regions", series.row(*place) | {"label": label} | sizes | intensity | tail)
    return means


def add_landmarks(found: Measurements, series: Series, place: Place, options: Options) -> None:
    points = series.outlined[place].points
    if points is None:
        return
    points = (points * series.pixel) @ np.array([1, 1j])
    for name, landmarks in options.distances.items():
        one, other = points[options.indices(name, landmarks, len(points))]
        cells = {"name": name, "distance": float(abs(one - other)), "unit": series.unit}
        found.add("distances", series.row(*place) | cells)
    for name, landmarks in options.angles.items():
        one, apex, other = points[options.indices(name, landmarks, len(points))]
        turn = (one - apex) * (other - apex).conjugate()
        degrees = float(abs(np.angle(turn, deg=True))) if turn else np.nan
        found.add("angles", series.row(*place) | {"name": name, "degrees": degrees})


def add_volumes(
    found: Measurements,
    series: Series,
    means: dict[Place, dict[int, float]],
    areas: Floats,
    label: int,
) -> None:
    """`areas` is (frames, slices)."""
    totals = totals_of(series, areas)
    for frame in np.flatnonzero(np.isfinite(totals.volumes)).tolist():
        slices = np.flatnonzero(areas[frame] > 0).tolist()
        row = series.row(frame) | {"label": label, "volume": float(totals.volumes[frame])}
        if series.image:
            values = [means[frame, at].get(label, np.nan) for at in slices]
            weights = (areas[frame] * _depths(series))[slices] * np.isfinite(values)
            total = np.nan_to_num(values) @ weights
            row["mean_intensity"] = float(total / weights.sum()) if weights.any() else np.nan
        counts = {"slices": len(slices), "interpolated": int(totals.interpolated[frame])}
        found.add("volumes", row | counts | {"unit": f"{series.unit}3"})


def areas_of(series: Series, label: int) -> Floats:
    """(frames, slices), NaN where there is no result."""
    areas = np.full(series.shape, np.nan)
    for place in series.places:
        areas[place] = series.area(place, label)
    return areas


def totals_of(series: Series, areas: Floats) -> Totals:
    """Sum discs. A slice with no result takes its area from those on both sides.

    A frame has no volume if it lacks an end slice that shows the region in other frames.
    """
    assert series.positions is not None
    filled, order = areas.copy(), np.argsort(series.positions)
    for row in filled:
        if len(known := order[np.isfinite(row[order])]):
            row[:] = np.interp(
                series.positions, series.positions[known], row[known], np.nan, np.nan
            )
    shown = (areas > 0).any(axis=0)
    is_whole = np.isfinite(filled[:, shown]).all(axis=1) & np.isfinite(areas).any(axis=1)
    volumes = np.where(is_whole, np.nan_to_num(filled) @ _depths(series), np.nan)
    return Totals(volumes, (np.isnan(areas) & (filled > 0)).sum(axis=1))


def _depths(series: Series) -> Floats:
    """Each slice reaches halfway to its neighbours, and an end slice as far outward."""
    assert series.positions is not None
    order = np.argsort(series.positions)
    return np.asarray(np.gradient(series.positions[order])[np.argsort(order)])
