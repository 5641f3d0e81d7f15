"""The midline of an elongated region, its thickness along it, and its parts along its axis."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse
from scipy.interpolate import CubicSpline
from scipy.sparse.linalg import splu

from ..errors import InputError
from ..geometry.raster import rasterise
from ..geometry.template import Template
from ..types import Array, Floats
from .contours import Contour, along, as_points, cast, signed_area

STATIONS = 100
ELONGATED = 18.0
"""The squared perimeter over the area of a rectangle twice as long as it is wide."""
PIXELS_ACROSS = 10
SCHEMES = {"witelson": (1 / 3, 1 / 2, 2 / 3, 4 / 5), "hofer": (1 / 6, 1 / 2, 2 / 3, 3 / 4)}
"""Where the axis is cut, from the front: Witelson (1989), and Hofer and Frahm (2006)."""
FRONTS = {"left": -1j, "right": 1j, "top": -1, "bottom": 1}


@dataclass(frozen=True, eq=False)
class Profile:
    """`sides` is (2, stations): the ends of the chords across the midline. Points are complex."""

    sides: Array
    length: float

    @property
    def thickness(self) -> Floats:
        return np.asarray(np.abs(self.sides[0] - self.sides[1]))

    @property
    def ends(self) -> Array:
        return np.asarray(self.sides[:, [0, -1]].mean(axis=0))

    def reversed(self) -> Profile:
        return Profile(self.sides[::-1, ::-1], self.length)

    def starting_near(self, point: complex) -> Profile:
        return self.reversed() if np.abs(self.ends - point).argmin() else self

    def starting_at(self, front: str | None) -> Profile:
        """From the left, right, top or bottom. None is the left, or the top if it stands up."""
        span = self.ends[0] - self.ends[1]
        front = front or ("top" if abs(span.real) > 2 * abs(span.imag) else "left")
        return self if (span / FRONTS[front]).real >= 0 else self.reversed()


def is_elongated(contour: Contour) -> bool:
    """Whether it is long, and all in one piece but for specks."""
    area = signed_area(contour.outer)
    rest = sum(abs(signed_area(loop)) for loop in contour.loops) - area
    return rest < 0.05 * area and np.abs(np.diff(contour.outer)).sum() ** 2 > ELONGATED * area


def profile_of(loop: Array, stations: int = STATIONS) -> Profile:
    """Chords at right angles to the midline, in the middles of its equally long parts."""
    knots = _core(loop)
    for _ in range(3):
        sides = _chords(loop, knots, _directions(CubicSpline(_arcs(knots), knots), _arcs(knots)))
        middles = sides.mean(axis=0)
        # A chord that runs into a side branch says nothing of where the middle is.
        is_sound = np.abs(middles - knots) < 0.15 * np.abs(sides[0] - sides[1])
        knots = np.where(is_sound, (knots + middles) / 2, knots)
    midline = _to_the_tips(loop, knots)
    arcs = _arcs(midline)
    at = (np.arange(stations) + 0.5) / stations * arcs[-1]
    directions = np.interp(at, arcs, np.gradient(midline, arcs))
    return Profile(_chords(loop, np.interp(at, arcs, midline), directions), float(arcs[-1]))


def thickness_profiles(
    template: Template, shapes: Floats, label: int | None = None, stations: int = STATIONS
) -> Floats:
    """The (n, stations) thicknesses of a region in (n, p, 2) physical shapes.

    All start at the same end, whichever way they are turned: at the first shape's left. A shape
    that lacks a landmark of the region is NaN. Without a `label`, it is the first region.
    """
    region = next((r for r in template.regions if label in (None, r.label)), None)
    if region is None or len(region.loops) > 1:
        raise InputError("A thickness profile needs a region with one closed outline.")
    thickness, first = np.full((len(shapes), stations), np.nan), None
    for row, shape in enumerate(np.asarray(shapes, float)[:, region.loops[0]]):
        if np.isfinite(shape).all():
            profile, points = profile_of(Contour.within([shape]).outer, stations), shape @ [1, 1j]
            if first is None:
                first = np.abs(points - profile.starting_at(None).ends[0]).argmin()
            thickness[row] = profile.starting_near(points[first]).thickness
    return thickness


def sub_areas(loop: Array, front: complex, cuts: tuple[float, ...]) -> Floats:
    """The areas between cuts across the longest chord, from its end nearer to `front`."""
    spans = np.abs(loop[:, None] - loop)
    ends = loop[list(np.unravel_index(spans.argmax(), spans.shape))]
    start, end = ends[np.argsort(np.abs(ends - front))]
    unit = (loop - start) / (end - start)
    x, y = np.minimum(unit.real, np.array([*cuts, np.inf])[:, None]), unit.imag
    slopes = np.diff(y) / np.where(np.diff(unit.real), np.diff(unit.real), 1)
    heights = y[:-1] + slopes * ((x[:, :-1] + x[:, 1:]) / 2 - unit.real[:-1])
    before = np.abs((heights * np.diff(x)).sum(axis=1)) * abs(end - start) ** 2
    return np.diff(before, prepend=0)


def _core(loop: Array) -> Array:
    """Points along the middle: the centroids of cross-sections that lie a half width apart.

    The sections are the level sets of the region's slowest mode of diffusion, which runs from end
    to end whatever the bends, and ignores small bumps.
    """
    points, perimeter = as_points(loop[:-1]), np.abs(np.diff(loop)).sum()
    width = 2 * abs(signed_area(loop)) / perimeter
    size = max(width / PIXELS_ACROSS, perimeter / 4000)
    corner = points.min(axis=0) - size
    shape = tuple((np.ptp(points, axis=0) / size + 4).astype(int))
    pieces = ndimage.label(
        rasterise(Template.outline(len(points)), (points - corner) / size, shape)
    )
    if not pieces[1]:
        raise InputError("The outline encloses no area, so it has no thickness.")
    inside = pieces[0] == np.bincount(pieces[0].ravel())[1:].argmax() + 1
    cells = (np.argwhere(inside) * size + corner) @ np.array([1, 1j])
    order = np.argsort(_slowest_mode(inside))
    count = int(np.clip(perimeter / 2 / width * 1.2, 6, 60))
    return np.array([cells[band].mean() for band in np.array_split(order, count)])


def _slowest_mode(inside: Array) -> Floats:
    """The Fiedler vector of a mask's pixels, by inverse iteration."""
    count = int(inside.sum())
    number = np.where(inside, inside.cumsum().reshape(inside.shape) - 1, -1)
    pairs = np.hstack([np.reshape([n[:-1], n[1:]], (2, -1)) for n in (number, number.T)])
    links = sparse.coo_array(
        (np.ones((pairs >= 0).all(0).sum()), pairs[:, (pairs >= 0).all(0)]), (count, count)
    )
    links = links + links.T
    solver = splu((sparse.diags_array(links.sum(axis=0) + 1e-9) - links).tocsc())
    modes = np.argwhere(inside).astype(float)
    for _ in range(12):
        modes = solver.solve(modes - modes.mean(axis=0))
        modes /= np.abs(modes).max()
    return np.asarray(modes[:, modes.std(axis=0).argmax()])


def _to_the_tips(loop: Array, knots: Array) -> Array:
    """A fine line through the knots, which goes on to the outline with the bend that it has."""
    halves = []
    for own in (knots, knots[::-1]):
        first, second = own[0] - own[1], own[1] - own[2]
        bend = np.angle(first / second) / abs(own[0] - own[2]) * 2
        tip = own[0]
        for _ in range(2):
            heading = first * np.exp(0.5j * bend * (abs(first) + abs(tip - own[0])))
            hit = along(loop, cast(loop, own[:1], np.array([heading])))[0]
            tip = hit if np.isfinite(hit) else tip
        halves.append([tip] if abs(tip - own[0]) > 1e-3 * abs(first) else [])
    whole = np.r_[halves[0], knots, halves[1]]
    arcs = _arcs(whole)
    return np.asarray(CubicSpline(arcs, whole)(np.linspace(0, arcs[-1], 500)))


def _chords(loop: Array, points: Array, directions: Array) -> Array:
    sides = np.array([along(loop, cast(loop, points, turn * directions)) for turn in (1j, -1j)])
    return np.where(np.isfinite(sides).all(axis=0), sides, points)


def _directions(curve: CubicSpline, at: Floats) -> Array:
    return np.asarray(curve(at, 1))


def _arcs(points: Array) -> Floats:
    return np.append(0, np.abs(np.diff(points)).cumsum())
