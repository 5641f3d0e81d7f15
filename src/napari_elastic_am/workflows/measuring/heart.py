"""Which labels are a heart's wall and chambers, and how much the chambers eject."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...backend.analysis.contours import Contour, centroid, signed_area
from ...backend.errors import InputError
from ...backend.types import Floats
from .general import areas_of, totals_of
from .options import Options
from .result import Measurements
from .series import Row, Series

DENSITY = 1.05
"""Of heart muscle, in grams a millilitre."""
LEAST_HOLE = 0.05


@dataclass(frozen=True, eq=False)
class Heart:
    """The `wall` is the label that is most often a ring, and the `cavity` the one in its hole.

    `beside` is the only other label, if there is just one: the right ventricle. With no ring, a
    sole label is taken for the cavity.
    """

    series: Series
    options: Options
    wall: int | None
    cavity: int | None
    beside: int | None

    @cached_property
    def cavity_areas(self) -> Floats:
        """(frames, slices). If no label fills the wall, they are its hole's."""
        if self.cavity is not None:
            return areas_of(self.series, self.cavity)
        areas = np.full(self.series.shape, np.nan)
        for place in self.series.places:
            ring = self.series.contours(place).get(self.wall or 0)
            areas[place] = 0 if ring is None or ring.hole is None else -signed_area(ring.hole)
        return areas

    @cached_property
    def phases(self) -> tuple[int, int] | None:
        """The frames of end-diastole and end-systole: by default, the fullest and the emptiest."""
        series, sizes = self.series, self._sizes(self.cavity_areas)
        if np.count_nonzero(sizes > 0) < 2:
            return None
        sizes = np.where(sizes > 0, sizes, np.nan)
        usual = series.phases or (int(np.nanargmax(sizes)), int(np.nanargmin(sizes)))
        given = self.options.diastole, self.options.systole
        diastole, systole = (own if own is not None else at for own, at in zip(given, usual))
        for frame in diastole, systole:
            if frame not in np.flatnonzero(sizes > 0):
                raise InputError(f"{series.name} has no whole result in frame {frame}.")
        return diastole, systole

    def add_function(self, found: Measurements) -> None:
        series = self.series
        if self.phases is None:
            return
        known = np.isfinite(self.cavity_areas).any(axis=1)
        if partial := np.flatnonzero(known & np.isnan(self._sizes(self.cavity_areas))).tolist():
            found.notes.append(
                f"{series.name}: frames {', '.join(map(str, partial))} lack slices that others "
                "have, so they have no volume and count for neither end-diastole nor end-systole."
            )
        if series.shape[1] > 1 and series.positions is None:
            return
        row = self._function("left ventricle" if self.wall else "cavity", self.cavity)
        if self.wall and series.positions is not None and series.unit == "mm":
            muscle = self._sizes(areas_of(series, self.wall))[self.phases[0]]
            row["mass_g"] = float(muscle) / 1000 * DENSITY
        found.add("function", row)
        if self.beside:
            found.add("function", self._function("right ventricle", self.beside))

    def _function(self, chamber: str, label: int | None) -> Row:
        assert self.phases
        series = self.series
        areas = self.cavity_areas if label == self.cavity else areas_of(series, label or 0)
        full, empty = self._sizes(areas)[list(self.phases)].tolist()
        percent = 100 * (1 - empty / full) if full else np.nan
        row = series.row() | {"chamber": chamber, "label": label}
        row |= {"diastole_frame": self.phases[0], "systole_frame": self.phases[1]}
        if series.positions is None:
            sizes = {"diastolic_area": full, "systolic_area": empty, "unit": series.unit}
            return row | sizes | {"area_change_percent": percent}
        unit, size = ("ml", 1000) if series.unit == "mm" else (f"{series.unit}3", 1)
        volumes = {"edv": full, "esv": empty, "stroke_volume": full - empty}
        row |= {f"{name}_{unit}": volume / size for name, volume in volumes.items()}
        return row | {"ejection_fraction_percent": percent}

    def _sizes(self, areas: Floats) -> Floats:
        """Each frame's volume, or without positions its summed area."""
        if self.series.positions is not None:
            return totals_of(self.series, areas).volumes
        return np.asarray(areas[:, (areas > 0).any(axis=0)].sum(axis=1))


def find_heart(series: Series, options: Options) -> Heart | None:
    walls: Counter[int] = Counter()
    fillings: Counter[tuple[int, int]] = Counter()
    for place in series.places:
        contours = series.contours(place)
        for label in (label for label in contours if is_ring(contours[label])):
            walls[label] += 1
            fillings.update(
                (label, own) for own in contours if _fills(contours[own], contours[label])
            )
    if not walls:
        return (
            Heart(series, options, None, series.labels[0], None)
            if len(series.labels) == 1
            else None
        )
    wall = walls.most_common(1)[0][0]
    cavity = next((own for (ring, own), _ in fillings.most_common() if ring == wall), None)
    shown = sum(wall in series.contours(place) for place in series.places)
    if walls[wall] < shown / 3:  # Papillary muscles leave holes in a cavity now and then.
        return Heart(series, options, None, wall, None) if len(series.labels) == 1 else None
    others = set(series.labels) - {wall, cavity}
    return Heart(series, options, wall, cavity, others.pop() if len(others) == 1 else None)


def is_ring(contour: Contour) -> bool:
    hole = contour.hole
    return hole is not None and -signed_area(hole) > LEAST_HOLE * signed_area(contour.outer)


def _fills(contour: Contour, ring: Contour) -> bool:
    assert ring.hole is not None
    area, size = signed_area(contour.outer), -signed_area(ring.hole)
    if contour is ring or not 0.5 * size < area < 1.1 * size:
        return False
    return abs(centroid(contour.outer) - centroid(ring.hole)) < 0.3 * float(np.sqrt(size))
