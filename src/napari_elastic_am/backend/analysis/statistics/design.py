"""Linear models' terms, and the independent units that they are tested on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ...errors import InputError
from ...types import Array, Floats, Indices

MOST_COLUMNS = 1000


@dataclass(frozen=True, eq=False)
class Term:
    """(n, k) columns of a design. A factor's are indicators of all its levels."""

    name: str
    columns: Floats
    is_factor: bool

    @classmethod
    def of(cls, name: str, values: Array) -> Term:
        """A covariate from floats, and a factor from anything else."""
        if values.dtype.kind == "f":
            return cls(name, values[:, None], False)
        levels = codes(values)
        _check_width(name, levels.max() + 1)
        return cls(name, np.eye(levels.max() + 1)[levels], True)

    def times(self, other: Term) -> Term:
        name = f"{self.name}:{other.name}"
        _check_width(name, self.columns.shape[1] * other.columns.shape[1])
        columns = self.columns[:, :, None] * other.columns[:, None]
        return Term(name, columns.reshape(len(columns), -1), self.is_factor and other.is_factor)

    def varying(self, subjects: Indices) -> Array:
        """For each subject, whether the term takes several values in it."""
        firsts = np.unique(subjects, return_index=True)[1]
        differs = (self.columns != self.columns[firsts[subjects]]).any(axis=1)
        return np.bincount(subjects, differs) > 0


@dataclass(frozen=True, eq=False)
class Stratum:
    """Units that are exchangeable within their `blocks`, whose means are no part of a test."""

    values: Floats
    terms: list[Term]
    blocks: Indices

    def bases(self) -> list[Floats]:
        """Orthonormal (n, df) columns for what each term adds to those before it."""
        bases: list[Floats] = []
        for term in self.terms:
            columns = term.columns / (np.linalg.norm(term.columns, axis=0) + 1e-300)
            columns = deviations(columns, self.blocks)
            for basis in bases:
                columns -= basis @ (basis.T @ columns)
            left, lengths, _ = np.linalg.svd(columns, full_matrices=False)
            bases.append(left[:, lengths > 1e-9])
        return bases

    @property
    def freedom(self) -> int:
        return len(self.blocks) - int(self.blocks.max()) - 1


def between_subjects(values: Floats, terms: Sequence[Term], subjects: Indices) -> Stratum:
    """One unit for each subject: its mean."""
    averaged = [replace(term, columns=means(term.columns, subjects)) for term in terms]
    return Stratum(means(values, subjects), averaged, np.zeros(subjects.max() + 1, np.intp))


def within_subjects(values: Floats, terms: Sequence[Term], subjects: Indices) -> Stratum:
    """One unit for each condition of a subject, since the slices of one visit are no replicates."""
    varying = [term for term in terms if term.varying(subjects).any()]
    conditions = [term for term in varying if term.is_factor] or varying
    cells = codes(np.column_stack([subjects, *(term.columns for term in conditions)]))
    blocks = subjects[np.unique(cells, return_index=True)[1]]
    return replace(between_subjects(values, terms, cells), blocks=blocks)


def codes(labels: Array) -> Indices:
    """Numbers from 0 for labels, or for the rows of a matrix, in sorted order."""
    return np.unique(labels, axis=0 if labels.ndim > 1 else None, return_inverse=True)[1].ravel()


def means(values: Floats, groups: Indices) -> Floats:
    """The mean of (n, ...) values for each of the groups 0, 1, ..."""
    weights = 1 / np.bincount(groups)[groups]
    averaging = sparse.csr_array((weights, (groups, np.arange(len(groups)))))
    return np.asarray(averaging @ values.reshape(len(values), -1)).reshape(-1, *values.shape[1:])


def deviations(values: Floats, groups: Indices) -> Floats:
    return values - means(values, groups)[groups]


def check_groups(groups: Array, subjects: Indices | None = None) -> None:
    """Refuse fewer than two groups, or a group without two independent members."""
    names = np.unique(groups)
    if len(names) < 2:
        raise InputError(f"All specimens are in the group {names[0]}. A comparison needs two.")
    for name in names:
        members = groups == name
        if members.sum() < 2:
            raise InputError(f"The group {name} has only one specimen, and needs at least two.")
        if subjects is not None and np.ptp(subjects[members]) == 0:
            raise InputError(
                f"The {members.sum()} specimens of the group {name} are all of one subject, so "
                "they are no replicates. A group needs at least two subjects. If the specimens "
                "are independent, set subject to none."
            )


def _check_width(name: str, width: int) -> None:
    if width > MOST_COLUMNS:
        raise InputError(f"{name} has {width} levels, and a term can have {MOST_COLUMNS}.")
