"""The tables of elongated regions."""

from __future__ import annotations

import numpy as np

from ...backend.analysis.contours import as_points
from ...backend.analysis.thickness import SCHEMES, is_elongated, profile_of, sub_areas
from .options import Options
from .result import Band, Measurements
from .series import Place, Series


def add_profiles(found: Measurements, series: Series, place: Place, options: Options) -> None:
    for label, contour in series.contours(place).items():
        if not is_elongated(contour) or contour.area < 10 * series.pixel.prod():
            continue
        profile = profile_of(contour.outer).starting_at(options.front)
        thickness, head = profile.thickness, series.row(*place) | {"label": label}
        row = head | {"length": profile.length, "mean_thickness": float(thickness.mean())}
        for scheme, cuts in SCHEMES.items():
            parts = sub_areas(contour.outer, profile.ends[0], cuts)
            parts *= series.area(place, label) / parts.sum()
            row |= {f"{scheme}_{number}": area for number, area in enumerate(parts.tolist(), 1)}
        found.add("shapes", row | {"unit": series.unit})
        for station, value in enumerate(thickness.tolist(), 1):
            found.add(
                "profiles", head | {"station": station, "thickness": value, "unit": series.unit}
            )
        between = np.convolve(thickness, [0.5, 0.5], "valid")
        found.bands.append(
            Band(place, as_points(profile.sides) / series.pixel, {"thickness": between})
        )
