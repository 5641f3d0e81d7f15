"""Which landmarks slide, and which are mirror images of each other."""

from __future__ import annotations

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from ...backend.analysis.statistics.semilandmarks import sliders_of
from ...backend.errors import InputError
from ...backend.types import Indices
from ...io.sheets import read_sheet
from .specimens import Specimens

Rows = str | PathLike[str] | Sequence[Sequence[int]] | Indices
"""Landmarks by index from 0. In a table, or in text such as `1-2,3-4`, they count from 1."""


def sliders_from(specimens: Specimens, given: Rows | None) -> Indices:
    if given is not None:
        return _rows(given, ("before", "slide", "after"), specimens.template.count)
    rows = sliders_of(specimens.template)
    if specimens.secondary:
        rows = rows[np.isin(rows[:, 1], list(specimens.secondary))]
    if not len(rows):
        raise InputError(
            "No landmark lies on a curve. Give sliders, or a template that joins them."
        )
    return rows


def partners_of(specimens: Specimens, given: Rows | None) -> Indices | None:
    """Each landmark's mirror partner, which on the midline is itself."""
    if given is None and not specimens.pairs:
        return None
    partners = np.arange(specimens.template.count)
    pairs = _rows(specimens.pairs if given is None else given, ("left", "right"), len(partners))
    if (uses := np.bincount(pairs.ravel())).max() > 1:
        raise InputError(f"Landmark {uses.argmax() + 1} is in two pairs.")
    partners[pairs] = pairs[:, ::-1]
    return partners


def _rows(given: Rows, titles: tuple[str, ...], count: int) -> Indices:
    rows: list[list[int]]
    if isinstance(given, str) and re.fullmatch(r" *\d{1,9}( *[-,] *\d{1,9})+ *", given):
        rows = [[int(number) - 1 for number in row.split("-")] for row in given.split(",")]
    elif isinstance(given, str | PathLike):
        sheet = read_sheet(Path(given), {title: title for title in titles}, titles)
        rows = [[(n or 0) - 1 for n in row] for row in zip(*map(sheet.counts, titles))]
    else:
        rows = [list(row) for row in given]
    for row in rows or [[]]:
        if not len(set(row)) == len(row) == len(titles) or not 0 <= min(row) <= max(row) < count:
            raise InputError(
                f"The landmarks {', '.join(titles)} must differ and lie within 1 to {count}, "
                f"unlike {'-'.join(str(index + 1) for index in row) or 'an empty list'}."
            )
    return np.array(rows, np.intp)
