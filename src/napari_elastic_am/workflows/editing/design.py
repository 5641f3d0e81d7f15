"""Edits of a template. Each returns a new one. Points are given by their index from 0."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ...backend.errors import InputError
from ...backend.geometry import runs
from ...backend.geometry.template import Chain, Region, Template
from ...backend.types import Array, Floats, Indices
from ...project import Point, ProjectTemplate
from ...project.template import Area
from ..annotation import Line
from ..inputs import MOST_LANDMARKS

Ids = tuple[str, ...]


def template_from_mask(mask: Array, count: int, name: str = "outline") -> ProjectTemplate:
    """`count` points on the outlines of a label image. Labels that touch share their border."""
    from ...backend.geometry.correspondence import outline_masks  # Slow to import.

    if np.ndim(mask) != 2 or not np.any(mask):
        raise InputError("The mask must be one 2D label image that is not empty.")
    drawn, points = outline_masks([np.asarray(mask)], np.ones((1, 2)), ["The mask"])
    return _from_drawing(name, drawn, points[0], count)


def template_from_lines(
    lines: Iterable[tuple[int, Floats]], count: int, name: str = "outline"
) -> ProjectTemplate:
    """`count` points on lines, each a label and its corners. Label 0 is an open path."""
    paths: list[Chain] = []
    loops: dict[int, list[Chain]] = {}
    points: list[Floats] = []
    for label, corners in (Line(label, np.asarray(own, float)) for label, own in lines):
        corners = corners[np.append(True, np.diff(corners, axis=0).any(axis=1))]
        if label and len(corners) > 1 and (corners[0] == corners[-1]).all():
            corners = corners[:-1]
        if len(corners) == 2 and not label:
            corners = runs.along(corners, np.linspace(0, 1, 3))
        if len(corners) > 2:
            chain = tuple(range(len(points), len(points) + len(corners)))
            (loops.setdefault(label, []) if label else paths).append(chain)
            points += list(corners)
    if not points:
        raise InputError("Draw a polygon or a path first.")
    regions = tuple(Region(label, tuple(own)) for label, own in loops.items())
    drawn = Template(len(points), tuple(paths), regions)
    return _from_drawing(name, drawn, np.array(points), count)


def positions(template: ProjectTemplate, ndim: int = 2) -> Floats:
    """Where the points lie on the guide image. NaN where that is not known."""
    rows = [point.at or (np.nan,) * ndim for point in template.points]
    return np.array(rows, float).reshape(-1, ndim)


def primaries(template: ProjectTemplate) -> list[int]:
    return [index for index, point in enumerate(template.points) if point.is_primary]


def edges(template: ProjectTemplate) -> Indices:
    """The (e, 2) joined points, also of a template that is still too small to use."""
    order = {each: index for index, each in enumerate(template.ids)}
    pairs = {frozenset(pair) for chain in _chains(template) for pair in pairwise(chain)}
    found = sorted(sorted(order[each] for each in pair) for pair in pairs if len(pair) == 2)
    return np.array(found, np.intp).reshape(-1, 2)


def loose(template: ProjectTemplate) -> list[int]:
    """The secondaries that are not on a run with a primary at both ends."""
    return runs.loose(template.joins, primaries(template)) if len(template.points) > 2 else []


def moved(template: ProjectTemplate, places: Floats) -> ProjectTemplate:
    pairs = zip(template.points, places.tolist(), strict=True)
    return template.replace(points=[point.replace(at=at) for point, at in pairs])


def changed(template: ProjectTemplate, indices: Collection[int], **fields: Any) -> ProjectTemplate:
    """Give points another `name`, `is_primary` or `at`."""
    points = [p.replace(**fields) if i in indices else p for i, p in enumerate(template.points)]
    return template.replace(points=points)


def spaced_evenly(template: ProjectTemplate) -> ProjectTemplate:
    places = positions(template, len(template.points[0].at or ()))
    spaced = runs.spaced_evenly(template.joins, primaries(template), places)
    return moved(template, spaced)


def added(template: ProjectTemplate, at: Sequence[float], reach: float = 0) -> ProjectTemplate:
    """One more point, numbered last. Within `reach` of an edge, it is a secondary on that edge."""
    if len(template.points) >= MOST_LANDMARKS:
        raise InputError(f"A template has at most {MOST_LANDMARKS} points.")
    place, pairs = np.array(at, float), edges(template)
    starts, ends = positions(template, len(place))[pairs.T]
    steps = ends - starts
    shares = ((place - starts) * steps).sum(axis=1) / (np.square(steps).sum(axis=1) + 1e-12)
    gaps = np.linalg.norm(starts + shares.clip(0, 1)[:, None] * steps - place, axis=1)
    is_on_edge = bool((gaps < reach).any())
    split = {template.ids[index] for index in pairs[gaps.argmin()]} if is_on_edge else set()
    point = Point(at=place.tolist(), is_primary=not is_on_edge)

    def through(chain: Ids) -> Ids:
        parts = ((a, point.id) if {a, b} == split else (a,) for a, b in pairwise(chain))
        return (*(each for part in parts for each in part), chain[-1])

    return template.replace(
        points=[*template.points, point],
        paths=[*map(through, template.paths)],
        regions=[
            area.replace(loops=[through(_closed(loop))[:-1] for loop in area.loops])
            for area in template.regions
        ],
    )


def removed(template: ProjectTemplate, indices: Collection[int]) -> ProjectTemplate:
    """Without some points. Their neighbours on a line are joined."""
    gone = {template.ids[index] for index in indices}

    def rest(chain: Ids) -> Ids:
        return tuple(each for each in chain if each not in gone)

    loops = [[*map(rest, area.loops)] for area in template.regions]
    paths = [*map(rest, template.paths), *(loop for own in loops for loop in own if len(loop) < 3)]
    return template.replace(
        points=[point for point in template.points if point.id not in gone],
        paths=[path for path in paths if len(path) > 1],
        regions=_with_loops(template, [[loop for loop in own if len(loop) > 2] for own in loops]),
        pairs=[pair for pair in template.pairs if not gone.intersection(pair)],
        edit_sets={name: rest(ids) for name, ids in template.edit_sets.items() if rest(ids)},
    )


def joined(template: ProjectTemplate, one: int, other: int) -> ProjectTemplate:
    """With an edge between two points. A line that it closes bounds a new region."""
    if one == other or sorted((one, other)) in edges(template).tolist():
        return template
    return _with_paths(template, [*template.paths, (template.ids[one], template.ids[other])])


def parted(template: ProjectTemplate, one: int, other: int) -> ProjectTemplate:
    """Without the edge between two points. An outline that it opens becomes a path."""
    pair = {template.ids[one], template.ids[other]}

    def cut(chain: Ids) -> list[Ids]:
        at = next((at for at, own in enumerate(pairwise(chain), 1) if set(own) == pair), 0)
        return [chain[:at], chain[at:]] if at else [chain]

    paths = [piece for path in template.paths for piece in cut(path)]
    loops: list[list[Ids]] = [[] for _ in template.regions]
    for kept, area in zip(loops, template.regions):
        for loop in area.loops:
            if len(pieces := cut(_closed(loop))) == 1:
                kept.append(loop)
            else:
                paths.append(pieces[1] + pieces[0][1:])
    paths = [path for path in paths if len(path) > 1]
    return template.replace(paths=paths, regions=_with_loops(template, loops))


def paired(template: ProjectTemplate, one: int, other: int) -> ProjectTemplate:
    """Two points as each other's mirror image, or no longer if they were."""
    pair = template.ids[one], template.ids[other]
    others = [own for own in template.pairs if not set(own) & set(pair)]
    was_paired = set(pair) in map(set, template.pairs)
    return template.replace(pairs=others if was_paired else [*others, pair])


def with_edit_set(template: ProjectTemplate, name: str, indices: Iterable[int]) -> ProjectTemplate:
    """A named set of points that can be shown alone. With no points, it is removed."""
    sets = template.edit_sets | {name: tuple(template.ids[index] for index in sorted(indices))}
    return template.replace(edit_sets={key: ids for key, ids in sets.items() if ids})


def with_region_name(template: ProjectTemplate, label: int, name: str) -> ProjectTemplate:
    areas = [area.replace(name=name) if area.label == label else area for area in template.regions]
    return template.replace(regions=areas)


def _from_drawing(name: str, drawn: Template, points: Floats, count: int) -> ProjectTemplate:
    if not 3 <= count <= MOST_LANDMARKS:
        raise InputError(f"A template has 3 to {MOST_LANDMARKS} points, not {count}.")
    joins, places, primary = runs.resampled(drawn, points, count)
    secondary = set(range(count)).difference(primary)
    made = ProjectTemplate.of(name, joins, secondary=secondary, positions=places)
    # Ids of their own keep these points from being taken for those of another template.
    fresh = {each: Point().id for each in made.ids}

    def renamed(chains: Iterable[Ids]) -> list[Ids]:
        return [tuple(fresh[each] for each in chain) for chain in chains]

    return made.replace(
        points=[point.replace(id=fresh[point.id]) for point in made.points],
        paths=renamed(made.paths),
        regions=[_area(area.label, renamed(area.loops)) for area in made.regions],
    )


def _area(label: int, loops: list[Ids]) -> Area:
    return Area(label=label, name=f"Region {label}", loops=tuple(loops))


def _closed(loop: Ids) -> Ids:
    return (*loop, loop[0])


def _chains(template: ProjectTemplate) -> Iterator[Ids]:
    yield from template.paths
    yield from (_closed(loop) for area in template.regions for loop in area.loops)


def _with_loops(template: ProjectTemplate, loops: list[list[Ids]]) -> list[Area]:
    return [area.replace(loops=own) for area, own in zip(template.regions, loops) if own]


def _with_paths(template: ProjectTemplate, paths: list[Ids]) -> ProjectTemplate:
    """The last path is new: it takes up those that it continues, and may close."""
    line = paths.pop()
    for _ in range(2):
        line = line[::-1]
        ahead = [path for path in paths if line[-1] in (path[0], path[-1])]
        if len(ahead) == 1 and line[0] != line[-1]:
            path = ahead[0] if ahead[0][0] == line[-1] else ahead[0][::-1]
            if not set(path[1:]) & set(line[1:]):
                paths.remove(ahead[0])
                line += path[1:]
    if line[0] != line[-1]:
        return template.replace(paths=[*paths, line])
    label = max((area.label for area in template.regions), default=0) + 1
    return template.replace(paths=paths, regions=[*template.regions, _area(label, [line[:-1]])])
