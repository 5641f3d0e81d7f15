"""Groups of specimens: from a column, by name, or in a file."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import numpy as np

from ...backend.analysis.statistics.design import check_groups
from ...backend.errors import InputError
from ...backend.types import Indices
from ...figures.paper import colour_of
from ...io.formats.assembly import some
from ...io.formats.naming import natural
from ...io.names import ImageIndex
from ...io.sheets import read_sheet
from ...io.tables import write_table
from ...project import Group
from .specimens import Specimens

By = str | Mapping[str, Collection[str]] | Sequence[Group]
"""A column's title, or each group's members by name. `groups` means those that a project keeps."""
MOST_GROUPS = 200


@dataclass(frozen=True, eq=False)
class Grouping:
    """Groups that share no specimen. `labels` has the group of each of the `rows`, from 0."""

    title: str
    names: list[str]
    colours: list[str]
    rows: Indices
    labels: Indices
    notes: list[str]

    def members(self, group: int) -> Indices:
        return self.rows[self.labels == group]

    def index(self, name: str) -> int:
        if name not in self.names:
            raise InputError(f"The group {name} is empty: {self.title} has {some(self.names)}.")
        return self.names.index(name)


def groups_of(specimens: Specimens, by: By) -> list[Group]:
    """Groups with a colour each, which may overlap, be empty, or leave specimens out."""
    if _is_saved(specimens, by):
        by = specimens.groups
    elif isinstance(by, str):
        members: dict[str, list[str]] = {}
        for name, cell in zip(specimens.names, specimens.column(by).cells):
            members.setdefault(cell, []).append(name)
        if len(members) > MOST_GROUPS:
            raise InputError(f"{by} has {len(members)} values. Up to {MOST_GROUPS} make groups.")
        by = {cell: members[cell] for cell in sorted(filter(None, members), key=natural)}
    if isinstance(by, Mapping):
        by = [Group(name=str(name), specimens=tuple(names)) for name, names in by.items()]
    return [each.replace(colour=each.colour or colour_of(at)) for at, each in enumerate(by)]


def rows_of(specimens: Specimens, group: Group) -> Indices:
    called = specimens.rows_called
    return np.unique(np.array([r for n in group.specimens for r in called.get(n, ())], np.intp))


def grouping(specimens: Specimens, by: By, *, partial: bool = False) -> Grouping:
    """A column must give every specimen a group, unless `partial`."""
    is_column = isinstance(by, str) and not _is_saved(specimens, by)
    title = specimens.title(by) if isinstance(by, str) and is_column else "group"
    groups, labels, notes = groups_of(specimens, by), np.full(len(specimens), -1), []
    for number, group in enumerate(groups):
        if not len(rows := rows_of(specimens, group)):
            raise InputError(f"The group {group.name} is empty: none of the specimens is in it.")
        for row in rows[labels[rows] >= 0][:1]:
            raise InputError(
                f"{specimens.names[row]} is in both {groups[labels[row]].name} and {group.name}. "
                "Groups that are compared must not overlap."
            )
        if absent := [name for name in group.specimens if name not in specimens.rows_called]:
            notes.append(f"Members of {group.name} that are not in the sample: {some(absent)}.")
        labels[rows] = number
    if not groups:
        raise InputError(f"No specimen has a {title}.")
    if (loose := labels < 0).any() and not partial:
        if is_column:
            raise InputError(
                f"{specimens.named(loose)}: no group in the column {title}. Fill it in, or keep "
                f"only {title}=*."
            )
        notes.append(f"Left out, without a group ({loose.sum()}): {specimens.named(loose)}.")
    names, spellings = [group.name for group in groups], dict[str, str]()
    for name in names:
        key = normalize("NFKC", name).casefold().strip(".")
        if (other := spellings.setdefault(key, name)) != name:
            notes.append(f"{other} and {name} are two groups, though they look alike.")
    colours = [str(group.colour) for group in groups]
    return Grouping(title, names, colours, np.flatnonzero(~loose), labels[~loose], notes)


def comparable(specimens: Specimens, by: By, *, partial: bool = False) -> Grouping:
    """Two or more groups, each of two or more subjects."""
    found = grouping(specimens, by, partial=partial)
    check_groups(np.array(found.names)[found.labels], specimens.subjects[found.rows])
    return found


def write_groups(path: Path, groups: Iterable[Group]) -> None:
    rows = ((name, each.name, each.colour) for each in groups for name in each.specimens)
    write_table(path, ["specimen", "group", "colour"], rows)


def read_groups(path: Path, specimens: Specimens) -> list[Group]:
    """Names that match no specimen stay as they are written."""
    titles = {"color": "colour"} | {title: title for title in ("specimen", "group", "colour")}
    sheet, index = (
        read_sheet(path, titles, ("specimen", "group")),
        ImageIndex(specimens.rows_called),
    )
    members, colours = dict[str, list[str]](), dict[str, str]()
    for row, (name, group) in enumerate(zip(sheet.columns["specimen"], sheet.columns["group"])):
        colour = sheet.columns["colour"][row] if "colour" in sheet.columns else ""
        if colour and not re.fullmatch(r"#[0-9a-fA-F]{6}", colour):
            raise sheet.error(row, f"{colour} is not a colour such as #0072b2.")
        if name and group:
            members.setdefault(group, []).append(index.for_specimen(name) or name)
            colours[group] = colour or colours.get(group, "")
    return [
        Group(name=g, specimens=tuple(names), colour=colours[g] or None)
        for g, names in members.items()
    ]


def _is_saved(specimens: Specimens, by: By) -> bool:
    return by == "groups" and bool(specimens.groups) and "groups" not in specimens.columns
