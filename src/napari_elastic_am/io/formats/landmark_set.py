"""Landmarks as they are read from a file or written to one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...backend.errors import InputError
from ...backend.geometry.template import Chain, Region, Template
from ...backend.types import Floats
from ..scan import Position

MILLIMETRES = {"nm": 1e-6, "um": 1e-3, "mm": 1.0, "cm": 10.0, "m": 1e3, "in": 25.4}
HALF_TURN = np.array([1.0, -1.0, -1.0])
"""Takes (z, y, x) from RAS to LPS, and back."""


class Space(StrEnum):
    """What coordinates count, and from where. The values appear in tables."""

    IMAGE = "image"
    """Array indices, or the numbers of a file that says nothing about them."""
    Y_UP = "y up"
    """Pixels from the bottom left: the row is the image's height less y."""
    FRACTION = "fraction"
    """Fractions of the image's height and width, from the top left."""
    SCALED = "scaled"
    """Lengths in the specimen's unit, from an origin that is not known."""
    LPS = "LPS"
    """Millimetres towards the patient's left (x), back (y) and head (z)."""
    RAS = "RAS"
    """Millimetres towards the patient's right (x), front (y) and head (z)."""

    @property
    def is_patient(self) -> bool:
        return self in (Space.LPS, Space.RAS)


class Curve(NamedTuple):
    """A run of secondary points. Curves follow the fixed landmarks, one after another."""

    length: int
    closed: bool = False


@dataclass(frozen=True, eq=False)
class Shape:
    """One specimen as a file has it. The fields are those of `LandmarkSet`, for one row."""

    name: str
    points: Floats
    space: Space = Space.IMAGE
    spacing: tuple[float, ...] | None = None
    unit: str = ""
    position: Position = (None, None)
    landmark_names: tuple[str, ...] = ()
    curves: tuple[Curve, ...] = ()
    links: tuple[Chain, ...] = ()
    metadata: Mapping[str, str] = field(default_factory=dict)

    @property
    def fixed_count(self) -> int:
        return len(self.points) - sum(curve.length for curve in self.curves)

    @property
    def parts(self) -> list[Floats]:
        """The fixed landmarks, and then the points of each curve."""
        lengths = [self.fixed_count, *(curve.length for curve in self.curves)]
        return np.split(self.points, np.cumsum(lengths)[:-1])

    @property
    def edges(self) -> list[tuple[int, int]]:
        """The pairs of landmarks that links and curves join."""
        chains, start = list(self.links), self.fixed_count
        for length, closed in self.curves:
            chains.append((*range(start, start + length), *[start] * closed))
            start += length
        return [pair for chain in chains for pair in pairwise(chain)]


@dataclass(frozen=True, eq=False)
class LandmarkSet:
    """The same landmarks on each of n specimens. Only `names` and `points` are required.

    Parameters
    ----------
    names
        The specimens. A name repeats only for other slices or frames of a stack. A second
        specimen on the image `a.jpg` is `a.jpg#2`.
    points
        (n, p, 2 or 3), in array order: (y, x) or (z, y, x). NaN is a missing landmark.
    space
        What the coordinates count. See `indices` and `physical`.
    spacing
        (n, 2 or 3) pixel sizes in the order of `points`, NaN where unknown.
    units
        The unit of each specimen's pixel size, such as "mm". Empty where it is not named.
    positions
        Each specimen's slice and frame, None where it has none.
    landmark_names
        p names, or none.
    curves
        The runs of secondary points, which come after the fixed landmarks.
    links
        Further chains of landmark indices that the file joins, such as a wireframe.
    metadata
        Columns of n texts, by title.
    notes
        Sentences for the user about what reading passed over or changed.
    unmatched
        The specimens for which `read_landmarks` found no image.
    originals
        The rows, as the file has them, that `points` holds resampled or blank. They are
        written back unchanged.
    """

    names: Sequence[str]
    points: Floats
    space: Space = Space.IMAGE
    spacing: Floats = field(default_factory=lambda: np.empty(0))
    units: Sequence[str] = ()
    positions: Sequence[Position] = ()
    landmark_names: Sequence[str] = ()
    curves: Sequence[Curve] = ()
    links: Sequence[Chain] = ()
    metadata: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: Sequence[str] = ()
    unmatched: Sequence[str] = ()
    originals: Mapping[tuple[str, Position], Shape] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        points, count = np.asarray(self.points, float), len(self.names)
        if points.ndim != 3 or points.shape[2] not in (2, 3) or len(points) != count:
            raise InputError(f"The points are {points.shape}, not ({count}, landmarks, 2 or 3).")
        spacing = np.asarray(self.spacing if np.size(self.spacing) else np.nan, float)
        filled = {
            "names": tuple(self.names),
            "points": points,
            "space": Space(self.space),
            "spacing": np.broadcast_to(spacing, (count, points.shape[2])),
            "units": tuple(self.units) or ("",) * count,
            "positions": tuple(self.positions) or ((None, None),) * count,
        }
        for name, value in filled.items():
            object.__setattr__(self, name, value)
        if any(
            len(each) != count for each in (self.units, self.positions, *self.metadata.values())
        ):
            raise InputError(f"Units, positions and metadata need {count} values each.")
        if len(self.landmark_names) not in (0, points.shape[1]) or self.fixed_count < 0:
            raise InputError(f"The names or curves do not fit {points.shape[1]} landmarks.")

    def __len__(self) -> int:
        return len(self.names)

    @property
    def fixed_count(self) -> int:
        """The number of landmarks before the curves' secondary points."""
        return self.points.shape[1] - sum(curve.length for curve in self.curves)

    @property
    def template(self) -> Template | None:
        """Curves and links as paths, and outlines as regions. None if nothing is joined."""
        paths, regions, start = list(self.links), list[Region](), self.fixed_count
        for length, closed in self.curves:
            chain = tuple(range(start, start + length))
            start += length
            if closed and length > 2:
                regions.append(Region(len(regions) + 1, (chain,)))
            elif length > 1:
                paths.append(chain)
        is_joined = start > 2 and (paths or regions)
        return Template(start, tuple(paths), tuple(regions)) if is_joined else None

    def indices(self) -> Floats:
        """The points as array indices of their images."""
        if self.space != Space.IMAGE:
            raise InputError(f"The coordinates are '{self.space}'. Pixels need the images too.")
        return self.points

    def physical(self) -> tuple[Floats, str]:
        """The points times their pixel sizes, with the first of (y, x) going down, and the unit.

        The unit is "px" if no size is known, and empty if the file does not name it. Specimens
        with a size and without, or with units that cannot be compared, are refused.
        """
        if self.space.is_patient:
            turn = HALF_TURN[-self.points.shape[2] :] if self.space == Space.RAS else 1
            return self.points * turn, "mm"
        if self.space == Space.FRACTION:
            raise InputError("The coordinates are fractions of an image. Shapes need the images.")
        points = self.points.copy()
        if self.space == Space.Y_UP:
            points[..., -2] *= -1
        is_scaled = np.isfinite(self.spacing.sum(axis=1))
        used = np.flatnonzero(~np.isnan(points).all(axis=(1, 2))).tolist()
        examples = {self.units[row] if is_scaled[row] else "px": self.names[row] for row in used}
        if examples.keys() <= {"px"}:
            return points, "px"
        if len(examples) == 1:
            return points * self.spacing[:, None], next(iter(examples))
        if examples.keys() <= MILLIMETRES.keys():
            factors = np.array([MILLIMETRES.get(unit, np.nan) for unit in self.units])
            return points * (self.spacing * factors[:, None])[:, None], "mm"
        words = {"px": "has no pixel size", "": "has a scale with no unit"}
        cases = (f"{name} {words.get(unit, f'is in {unit}')}" for unit, name in examples.items())
        raise InputError(
            f"Sizes cannot be compared: {', but '.join(cases)}. "
            "Give every specimen a pixel size in one unit, or none."
        )

    def scaled(self) -> LandmarkSet:
        """The set in real units, for formats that hold no pixel size. y keeps its direction."""
        points, unit = self.physical()
        if self.space.is_patient:
            return self
        if unit == "px":
            raise InputError("No specimen has a pixel size, so there are no real units.")
        points[..., -2] *= -1 if self.space == Space.Y_UP else 1
        ones, units = np.ones(points.shape[2]), [unit] * len(self)
        return replace(
            self, points=points, space=Space.SCALED, spacing=ones, units=units, originals={}
        )

    def select(self, rows: Iterable[int]) -> LandmarkSet:
        """The specimens in these rows, in this order."""
        rows = list(rows)
        return replace(
            self,
            names=[self.names[row] for row in rows],
            points=self.points[rows],
            spacing=self.spacing[rows],
            units=[self.units[row] for row in rows],
            positions=[self.positions[row] for row in rows],
            metadata={key: [cells[row] for row in rows] for key, cells in self.metadata.items()},
        )

    def shapes(self) -> Iterator[Shape]:
        """Each specimen, as it is to be written."""
        shared = tuple(self.landmark_names), tuple(self.curves), tuple(self.links)
        for row, (name, position) in enumerate(zip(self.names, self.positions)):
            sizes = self.spacing[row]
            spacing = None if np.isnan(sizes).all() else tuple(sizes.tolist())
            metadata = {key: str(cells[row]) for key, cells in self.metadata.items()}
            head = name, self.points[row], self.space, spacing, self.units[row], position
            shape = Shape(*head, *shared, metadata)
            if old := self.originals.get((name, position)):
                shape = replace(shape, points=old.points, curves=old.curves, landmark_names=())
            yield shape


def image_name(specimen: str) -> str:
    """The name without the `#2` that tells specimens on one image apart."""
    return re.sub(r"(?<=.)#\d+$", "", specimen)
