"""The midline of an elongated region, its thickness along it, and its parts along its axis."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polyfit
from scipy import ndimage, sparse
from scipy.sparse.linalg import splu

from ..errors import InputError
from ..geometry.raster import rasterise
from ..geometry.template import Template
from ..types import Array, Floats
from .contours import Contour, along, as_points, cast, signed_area

STATIONS = 100
ELONGATED = 18.0
"""The squared perimeter over the area of a rectangle twice as long as it is wide."""
PIXELS_ACROSS = 12
SECTIONS = 400
CAP = 0.4
"""The area of a half disc, over its squared diameter. An end that is smaller has no direction."""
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
    """Chords across the midline, in the middles of its equally long parts."""
    sections = _sections(loop)
    first, last = _cap_size(sections), _cap_size(sections[::-1, ::-1])
    core = _squared(loop, sections[:, first : SECTIONS - last])
    chords = np.hstack([_cap(loop, core)[:, ::-1], core, _cap(loop, core[:, ::-1])])
    arcs = _arcs(chords[2])
    at = (np.arange(stations) + 0.5) / stations * arcs[-1]
    return Profile(np.array([np.interp(at, arcs, side) for side in chords[:2]]), float(arcs[-1]))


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


def _sections(loop: Array) -> Array:
    """(2, SECTIONS) ends of chords that never cross, from one end of the region to the other.

    They join points of the outline at one level of the region's slowest mode of diffusion, which
    runs from end to end whatever the bends, and ignores small bumps.
    """
    arcs = _arcs(loop)
    rim = np.interp(np.linspace(0, arcs[-1], 10 * SECTIONS, endpoint=False), arcs, loop)
    levels = _levels(loop, rim)
    order = np.roll(np.arange(len(rim)), -levels.argmin())
    top = levels[order].argmax()
    banks = order[: top + 1], np.r_[order[0], order[: top - 1 : -1]]
    rising = [np.sort(levels[bank]) for bank in banks]
    wanted = np.quantile(levels, np.linspace(0, 1, SECTIONS))
    return np.array([np.interp(wanted, own, rim[bank]) for own, bank in zip(rising, banks)])


def _levels(loop: Array, rim: Array) -> Floats:
    """The slowest mode within a loop, at points on it."""
    points, perimeter = as_points(loop[:-1]), np.abs(np.diff(loop)).sum()
    width = 2 * abs(signed_area(loop)) / perimeter
    size = max(width / PIXELS_ACROSS, perimeter / 4000)
    corner = points.min(axis=0) - 3 * size
    shape = tuple((np.ptp(points, axis=0) / size + 8).astype(int))
    pieces, count = ndimage.label(
        rasterise(Template.outline(len(points)), (points - corner) / size, shape)
    )
    if not count:
        raise InputError("The outline encloses no area, so it has no thickness.")
    inside = pieces == np.bincount(pieces.ravel())[1:].argmax() + 1
    mode = np.zeros(shape)
    mode[inside] = _slowest_mode(inside)
    mode = mode[tuple(ndimage.distance_transform_edt(~inside, None, False, True))]
    levels = ndimage.map_coordinates(mode, (as_points(rim) - corner).T / size, order=1)
    return np.asarray(ndimage.gaussian_filter1d(levels, size / perimeter * len(rim), mode="wrap"))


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


def _cap_size(sections: Array) -> int:
    """How many of the first sections cut off too little to say which way the region runs."""
    middles, across = sections.mean(axis=0), sections[0] - sections[1]
    areas = np.abs((np.diff(middles).conj() * (across[:-1] + across[1:]) / 2).imag.cumsum())
    widths = np.abs(across[1:])
    is_deep = areas > CAP * np.maximum(widths, np.median(widths) / 4) ** 2
    return int(np.append(is_deep[: SECTIONS // 3], True).argmax()) + 1


def _squared(loop: Array, sections: Array) -> Array:
    """(3, n): both sides and the midline, with chords that lean a little set square to it."""
    arcs = _arcs(sections.mean(axis=0))
    at = np.linspace(0, arcs[-1], SECTIONS // 2)
    sides = np.array([np.interp(at, arcs, side) for side in sections])
    middles, across = sides.mean(axis=0), sides[0] - sides[1]
    reach = 0.7 * np.median(np.abs(across))
    midline, rays = np.empty((2, len(at)), complex)
    for index, offsets in enumerate((at - at[:, None]) / reach):
        weights = np.exp(-(offsets**2) / 2)
        midline[index], rays[index] = polyfit(offsets, middles, 3, w=weights)[:2] * [1, 1j]
    rays *= np.sign((rays / across).real)
    square = _chords(loop, midline, rays)
    is_better = (np.abs(np.angle(rays / across)) < 0.35) & (
        np.abs(square[0] - square[1]) < np.abs(across)
    )
    return np.vstack([np.where(is_better, square, sides), midline])


def _cap(loop: Array, core: Array) -> Array:
    """The chords from the first section on to the outline, with the gentle bend that it has."""
    middles, across = core[2], core[0] - core[1]
    arcs, width = _arcs(middles), abs(across[0])
    back = min(int(np.searchsorted(arcs, width)), len(arcs) - 1)
    bend = np.clip(np.angle(across[0] / across[back]) / arcs[back], -0.4 / width, 0.4 / width)
    heading = 1j * across[0] / width
    heading *= np.sign(((middles[0] - middles[back]) / heading).real)
    depth = 0.0
    for _ in range(2):
        ray = np.array([heading * np.exp(0.5j * bend * depth)])
        depth = np.nan_to_num(abs(along(loop, cast(loop, middles[:1], ray))[0] - middles[0]))
    steps = depth * np.sin(np.linspace(0, 1.56, 40)[1:])
    points = middles[0] + steps * heading * np.exp(0.5j * bend * steps)
    spans = _chords(loop, points, across[0] * np.exp(1j * bend * steps)) - points
    spans = np.nan_to_num(spans)
    spans /= np.maximum(np.abs(spans) / width, 1)
    return np.vstack([points + spans, points])


def _chords(loop: Array, points: Array, rays: Array) -> Array:
    return np.array([along(loop, cast(loop, points, sign * rays)) for sign in (1, -1)])


def _arcs(points: Array) -> Floats:
    return np.append(0, np.abs(np.diff(points)).cumsum())
