"""The terms of a linear model, from the titles of columns."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import reduce
from itertools import combinations

import numpy as np

from ...backend.analysis.statistics.design import Term, check_groups
from ...backend.analysis.statistics.regions import area
from ...backend.errors import InputError
from ...backend.types import Floats, Indices
from .space import Space

OWN = ("centroid_size", "log_size", "area", "bending_energy", "distance_to_mean")
"""Measurements that every specimen has, beside its columns and its scores `PC1`, `PC2`, …"""
MOST_CROSSED = 5


def measurement(space: Space, name: str, rows: Indices) -> Floats:
    """The numbers of a column, a component or one of `OWN`, for these rows."""
    found = space.specimens
    if name not in found.columns and (values := _own(space, name, rows)) is not None:
        return values
    column = found.column(name)
    if column.numbers is None:
        raise InputError(column.problem or f"The column {name} does not hold numbers.")
    if (blank := np.isnan(column.numbers[rows])).any():
        raise InputError(f"{found.named(rows[blank])}: no value in the column {name}.")
    return column.numbers[rows]


def terms_of(space: Space, model: str | Sequence[str], rows: Indices) -> list[Term]:
    """Terms in order, from a list or from text such as `log_size + species * site`.

    A column of numbers is a covariate, unless it is written `factor(column)`.
    """
    parts = [model] if isinstance(model, str) else model
    terms: dict[str, Term] = {}
    for part in (each for text in parts for each in _split(space, text, "+")):
        if len(crossed := _split(space, part, "*")) > MOST_CROSSED:
            raise InputError(f"Up to {MOST_CROSSED} terms can be crossed.")
        for size in range(1, len(crossed) + 1):
            for chosen in combinations(crossed, size):
                names = [name for text in chosen for name in _split(space, text, ":")]
                term = reduce(Term.times, [_term(space, name, rows) for name in names])
                terms.setdefault(term.name, term)
    return list(terms.values())


def _split(space: Space, text: str, sign: str) -> list[str]:
    is_title = text in space.specimens.columns
    return [text] if is_title else [part.strip() for part in text.split(sign)]


def _term(space: Space, text: str, rows: Indices) -> Term:
    found, marked = space.specimens, re.fullmatch(r"factor\((.+)\)", text)
    name = marked[1].strip() if marked else text
    if name not in found.columns and (values := _own(space, name, rows)) is not None:
        return Term.of(name, values)
    column = found.column(name)
    if not marked and (column.numbers is not None or column.problem):
        return Term.of(found.title(name), measurement(space, name, rows))
    if (blank := column.cells[rows] == "").any():
        raise InputError(f"{found.named(rows[blank])}: no group in the column {name}.")
    if len(set(column.cells[rows])) > 1:
        check_groups(column.cells[rows].astype(str))
    return Term.of(found.title(name), column.cells[rows].astype(str))


def _own(space: Space, name: str, rows: Indices) -> Floats | None:
    if name in ("centroid_size", "log_size"):
        return space.sizes[rows] if name == "centroid_size" else np.log(space.sizes[rows])
    if name == "area":
        return np.array([area(shape, space.template) for shape in space.specimens.shapes[rows]])
    if name == "bending_energy":
        return space.bending_energies[rows]
    if name == "distance_to_mean":
        return np.asarray(np.linalg.norm(space.aligned[rows] - space.mean, axis=(1, 2)))
    if re.fullmatch(r"PC[1-9]\d{0,8}", name):
        return space.scores[rows, component_indices(space, [int(name[2:])])[0]]
    return None


def component_indices(space: Space, numbers: Sequence[int] | None, usual: int = 3) -> list[int]:
    """Indices from 0 for components that count from 1. By default, the `usual` first ones."""
    count = space.scores.shape[1]
    if numbers is None:
        return list(range(min(usual, count)))
    if not len(numbers) or not all(1 <= number <= count for number in numbers):
        raise InputError(f"These specimens vary along the components 1 to {count}.")
    return [number - 1 for number in dict.fromkeys(numbers)]
