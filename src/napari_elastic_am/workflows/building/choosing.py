"""A project's point sets and image lists."""

import re
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase

import numpy as np

from ...backend.errors import InputError
from ...backend.geometry.template import Template
from ...io.formats.assembly import some
from ...project import ImageList, PointSet, Project, ProjectTemplate
from ..shapes.columns import Column
from ..shapes.specimens import Points, Selection, Specimen, Specimens, parse_numbers

NUMBERS = re.compile(r"[\d\s,-]+")
_ANY = Template(3)


def point_indices(points: Points, count: int, sets: dict[str, tuple[int, ...]]) -> list[int]:
    """The indices that a set's name, text such as `1-5,8`, or indices from 0 stand for."""
    if isinstance(points, str) and points not in sets and not NUMBERS.fullmatch(points):
        known = f"Choose from {some(list(sets))}, or give" if sets else "Give"
        raise InputError(f"There is no point set {points}. {known} numbers such as 1-5,8.")
    if isinstance(points, str):
        points = sets[points] if points in sets else parse_numbers(points, count, "landmarks")
    chosen = sorted({int(index) for index in points})
    if not chosen:
        raise InputError("The point set is empty.")
    if chosen[0] < 0 or chosen[-1] >= count:
        raise InputError(f"The template's landmarks have the indices 0 to {count - 1}.")
    return chosen


def point_sets_of(project: Project, template: ProjectTemplate) -> dict[str, tuple[int, ...]]:
    sets = project.point_sets(template.name).read_all()
    return {name: template.indices(each.points) for name, each in sets.items()}


def save_point_set(
    project: Project,
    name: str,
    *points: Points,
    template: str | None = None,
    overwrite: bool = False,
) -> PointSet:
    """Save a set of all these `points`: other sets' names, text such as `1-5,8`, or indices."""
    own = with_landmarks(project.template(template))
    sets = point_sets_of(project, own)
    chosen = {at for each in points or [()] for at in point_indices(each, len(own.ids), sets)}
    record = PointSet(
        name=_named(name, "point set"), points=tuple(own.ids[at] for at in sorted(chosen))
    )
    return project.point_sets(own.name).save(record, overwrite=overwrite)


def import_point_sets(project: Project, other: Project, template: str | None = None) -> list[str]:
    """Copy another project's sets for the same template, and return their names here.

    A different set whose name is taken gets the other project's name as a prefix.
    """
    own = with_landmarks(project.template(template))
    same = [each for each in other.templates.values() if each.means_the_same(own)]
    if not same:
        raise InputError(f"{other.path} has no template with the points of {own.name}.")
    shelf, names = project.point_sets(own.name), []
    for found in (s for each in same for s in other.point_sets(each.name).values()):
        for name in found.name, f"{other.name}/{found.name}":
            if is_there := name in shelf and shelf[name].points == found.points:
                break
            if name not in shelf:
                break
        if not is_there:
            shelf.save(PointSet(name=name, points=found.points))
        names.append(name)
    if not names:
        raise InputError(f"{other.path} has no point sets for {own.name}.")
    return names


def choose_specimens(
    project: Project,
    names: Collection[str] = (),
    *,
    wildcard: str | None = None,
    regex: str | None = None,
    where: Selection | None = None,
) -> list[str]:
    """The specimens that pass every test that is given.

    A `wildcard` matches the whole name in any letter case, and a `regex` any part of it. `where`
    has values or wildcards for metadata columns, as in `{"site": ["a", "b*"]}`.
    """
    chosen: Sequence[str] = project.specimens
    if unknown := set(names) - set(chosen):
        raise InputError(f"{project.path} has no specimen called {some(sorted(unknown))}.")

    def keep(passed: Iterable[str], test: str) -> list[str]:
        if not (kept := list(passed)):
            raise InputError(f"No specimen matches {test}. The names are {some(chosen)}.")
        return kept

    if not chosen:
        raise InputError(f"{project.path} has no specimens.")
    if wanted := set(names):
        chosen = [name for name in chosen if name in wanted]
    if wildcard is not None:
        pattern = wildcard.casefold()
        chosen = keep((n for n in chosen if fnmatchcase(n.casefold(), pattern)), wildcard)
    if regex is not None:
        try:
            chosen = keep(filter(re.compile(regex).search, chosen), regex)
        except re.error as error:
            raise InputError(f"{regex} is not a regular expression: {error}.") from None
    if where:
        rows, columns = [*map(Specimen, chosen)], columns_of(project, chosen)
        table = Specimens(project.name, rows, np.empty(0), "", _ANY, columns)
        chosen = [name for name, is_in in zip(chosen, table.matching(where)) if is_in]
    return list(chosen)


def save_image_list(
    project: Project,
    name: str,
    specimens: Collection[str],
    *,
    template: str | None = None,
    overwrite: bool = False,
) -> ImageList:
    if not specimens:
        raise InputError("An image list needs at least one specimen.")
    record = ImageList(
        name=_named(name, "image list"), specimens=tuple(choose_specimens(project, specimens))
    )
    return project.image_lists(template).save(record, overwrite=overwrite)


def columns_of(project: Project, names: Sequence[str]) -> dict[str, Column]:
    return {
        title: Column.of(title, (cells.get(name, "") for name in names), project.name)
        for title, cells in project.metadata.items()
    }


def with_landmarks(template: ProjectTemplate) -> ProjectTemplate:
    if template.kind == "masks":
        raise InputError(f"The template {template.name} has masks, and no points to choose from.")
    return template


def _named(name: str, noun: str) -> str:
    if not name.strip():
        raise InputError(f"Give the {noun} a name.")
    return name.strip()
