"""Analysis of variance on many variables, with p-values from permuted residuals.

Each term is tested by permuting the residuals of the terms before it (Freedman and Lane 1983).
The statistic sums squares over the variables, so these may outnumber the specimens.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ...types import Floats, Indices
from .design import Stratum, Term, between_subjects, deviations, within_subjects
from .permutations import Permutations, effect_size, p_value


@dataclass(frozen=True)
class Row:
    term: str
    df: int
    SS: float
    R2: float
    F: float | None = None
    p: float | None = None
    Z: float | None = None


@dataclass(frozen=True, eq=False)
class TermTest:
    """One term at each of s sites. `F` is (1 + permutations, s), the observed ones first."""

    df: int
    residual_df: int
    squares: Floats
    residual: Floats
    total: Floats
    F: Floats


def examine(stratum: Stratum, index: int, permutations: Permutations) -> TermTest:
    """Test a term on (n, sites, variables) values."""
    bases, name = stratum.bases(), stratum.terms[index].name
    full = np.hstack(bases)
    start, df = sum(basis.shape[1] for basis in bases[:index]), bases[index].shape[1]
    residual_df = stratum.freedom - full.shape[1]
    if not df:
        raise InputError(f"{name} is the same throughout, or follows from the terms before it.")
    if residual_df < 1:
        raise InputError(
            f"{len(full)} independent units are too few to test {name}: the model's terms leave "
            "no degree of freedom for the residual."
        )
    count, sites = stratum.values.shape[:2]
    values = deviations(stratum.values.reshape(count, -1), stratum.blocks)
    residuals = values - full[:, :start] @ (full[:, :start].T @ values)

    def by_site(values: Floats) -> Floats:
        squares = np.einsum("...nm,...nm->...m", values, values)
        return np.asarray(squares.reshape(*values.shape[:-2], sites, -1).sum(axis=-1))

    remaining = by_site(residuals)
    rounding = 1e-24 * by_site(stratum.values.reshape(count, -1)) + 1e-300
    if (remaining <= rounding).all():
        raise InputError("The values do not vary, so there is nothing to test.")
    explained, unexplained = [], []
    for orders in permutations.orders(stratum.blocks, full.shape[1] * sum(values.shape)):
        shuffled = full[orders.T].reshape(count, -1)
        effects = (shuffled.T @ residuals).reshape(len(orders), full.shape[1], -1)
        explained.append(by_site(effects[:, start : start + df]))
        unexplained.append(remaining - by_site(effects))
    squares = np.where(remaining > rounding, np.vstack(explained), 0)
    residual = np.maximum(np.vstack(unexplained), 1e-14 * remaining + rounding)
    ratios = (squares / df) / (residual / residual_df)
    total = np.maximum(by_site(values), rounding)
    return TermTest(df, residual_df, squares[0], residual[0], total, ratios)


def anova(
    values: Floats, terms: Sequence[Term], subjects: Indices, permutations: Permutations
) -> list[Row]:
    """Sequential sums of squares of (n, m) values. `subjects` are numbers from 0.

    Where subjects have several rows, there are two tables in one: of the subjects' means, and
    of the variation within subjects for the terms that have any.
    """
    values, names = values[:, None], [term.name for term in terms]
    between = between_subjects(values, terms, subjects)
    if len(between.values) == len(values):
        return _table(between, dict(enumerate(names)), "", permutations)

    varies = [bool(term.varying(subjects).any()) for term in terms]
    widths = [basis.shape[1] for basis in between.bases()]
    rows = []
    if not all(varies) or 0 < sum(widths) < between.freedom:
        shown = {
            index: f"{name} (subject means)" if varies[index] else name
            for index, name in enumerate(names)
            if widths[index] or not varies[index]
        }
        rows += _table(between, shown, " (between subjects)", permutations.part(0, 1 + any(varies)))
    if any(varies):
        within = within_subjects(values, terms, subjects)
        shown = {index: name for index, name in enumerate(names) if varies[index]}
        rows += _table(within, shown, " (within subjects)", permutations.part(1, 2))
    return rows


def _table(
    stratum: Stratum, names: dict[int, str], suffix: str, permutations: Permutations
) -> list[Row]:
    rows = []
    for done, (index, name) in enumerate(names.items()):
        test = examine(stratum, index, permutations.part(done, len(names)))
        squares, total, ratios = float(test.squares[0]), float(test.total[0]), test.F[:, 0]
        figures = float(ratios[0]), float(p_value(ratios)), effect_size(ratios)
        rows.append(Row(name, test.df, squares, squares / total, *figures))
    residual = float(test.residual[0])
    rows.append(Row(f"residual{suffix}", test.residual_df, residual, residual / total))
    return [*rows, Row(f"total{suffix}", stratum.freedom, total, 1.0)]
