"""Whether groups differ: in shape, in how much they vary, or in any measurement."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from ...backend.analysis.statistics import anova as linear
from ...backend.analysis.statistics.alignment import superimpose
from ...backend.analysis.statistics.classifier import leading_components
from ...backend.analysis.statistics.comparisons import (
    Difference,
    difference,
    disparities,
    goodall,
    hotelling,
    obrien_scores,
)
from ...backend.analysis.statistics.design import Term, codes, means
from ...backend.analysis.statistics.permutations import Permutations, false_discovery_rates, holm
from ...backend.errors import InputError
from ...backend.types import Array, Floats, Indices, Progress
from ...figures.scatter import Plot, scatter_figure
from .groups import By, Grouping, comparable
from .pictures import effects
from .plots import clouds_of
from .result import Result, Table
from .space import Space
from .terms import component_indices, measurement, terms_of

ALPHA = 0.05
MOST_PAIRS = 2000
MOST_FIGURES = 6
Names = str | Sequence[str]
RESIDUALS = "p is from permuting residuals (Freedman and Lane 1983), by subject."
CORRECTED = "p_holm is Holm's correction over the table, and p_fdr Benjamini and Hochberg's."


@dataclass(frozen=True, eq=False)
class Contrast:
    """A second group against a first, on their `rows`."""

    names: tuple[str, str]
    rows: Indices
    second: Array
    subjects: Indices
    covariates: list[Term]
    permutations: Permutations

    def test(self, values: Floats) -> Difference:
        """Compare the rows' (n, sites, variables) values."""
        try:
            return difference(
                values, self.second, self.covariates, self.subjects, self.permutations
            )
        except InputError as error:
            raise InputError(f"{self.names[1]} against {self.names[0]}: {error}") from None

    def head(self, found: Difference) -> dict[str, Any]:
        first, second = self.names
        return {"base": first, "group": second, "subjects": found.units, "paired": found.is_paired}


def contrasts(
    space: Space,
    groups: Grouping,
    base: Names | None,
    covariates: Names,
    progress: Progress | None,
) -> Iterator[Contrast]:
    """Every pair of groups, or each other group against the `base` groups together."""
    numbers = range(len(groups.names))
    pairs = [([first], second) for first, second in combinations(numbers, 2)]
    if base:
        pooled = [groups.index(name) for name in ([base] if isinstance(base, str) else base)]
        pairs = [(pooled, number) for number in numbers if number not in pooled]
    if not 1 <= len(pairs) <= MOST_PAIRS:
        raise InputError(f"These are {len(pairs)} pairs of groups, not 1 to {MOST_PAIRS}.")
    terms = terms_of(space, covariates, groups.rows)
    for done, (firsts, second) in enumerate(pairs):
        chosen = np.isin(groups.labels, [*firsts, second])
        yield Contrast(
            (" + ".join(groups.names[first] for first in firsts), groups.names[second]),
            groups.rows[chosen],
            groups.labels[chosen] == second,
            codes(space.specimens.subjects[groups.rows[chosen]]),
            [replace(term, columns=term.columns[chosen]) for term in terms],
            space.tests(progress).part(done, len(pairs)),
        )


def grouped_result(
    space: Space, name: str, method: str, groups: Grouping, covariates: Names = ()
) -> Result:
    sizes = (f"{each} ({size})" for each, size in zip(groups.names, np.bincount(groups.labels)))
    listed = covariates if isinstance(covariates, str) else ", ".join(covariates)
    result = space.result(name, method, groups=", ".join(sizes))
    result.settings |= {"covariates": listed} if listed else {}
    result.notes += groups.notes
    return result


def anova(
    space: Space, model: Names = (), *, group: By | None = None, progress: Progress | None = None
) -> Result:
    """Procrustes ANOVA of terms such as `log_size + species * site`, and then of any `group`."""
    groups = None if group is None else comparable(space.specimens, group)
    terms = terms_of(space, model, groups.rows if groups else np.arange(len(space)))
    if groups:
        terms.append(Term.of(groups.title, groups.labels))
    if not terms:
        raise InputError("An ANOVA needs a group or a covariate.")
    return anova_of(space, terms, groups, progress)


def anova_of(
    space: Space, terms: Sequence[Term], groups: Grouping | None, progress: Progress | None
) -> Result:
    """The terms are those of the groups' specimens, or else of all."""
    method = f"Procrustes ANOVA with sequential sums of squares. {RESIDUALS}"
    rows = groups.rows if groups else np.arange(len(space))
    result = (
        grouped_result(space, "anova", method, groups) if groups else space.result("anova", method)
    )
    result.settings["terms"] = " + ".join(term.name for term in terms)
    subjects = codes(space.specimens.subjects[rows])
    found = linear.anova(space.coordinates[rows], terms, subjects, space.tests(progress))
    tested = [row for row in found if row.p is not None]
    result.tables["anova"] = [{k: v for k, v in asdict(row).items() if k != "Z"} for row in found]
    result.tables["anova_effects"] = _corrected(
        result, [{"term": row.term, "R2": row.R2, "Z": row.Z, "p": row.p} for row in tested]
    )
    result.findings += [
        f"{row.term}: R² = {row.R2:.3g}, F = {row.F:.4g}, Z = {row.Z:.2f}, p = {row.p:.3g}."
        for row in tested
    ]
    return result


def pairwise(
    space: Space,
    group: By,
    *,
    base: Names | None = None,
    covariates: Names = (),
    components: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Test mean shapes pair by pair: by permutation, Goodall's F and Hotelling's T².

    Hotelling's test is on the pair's first `components`: by default a quarter of its subjects.
    """
    groups = comparable(space.specimens, group)
    method = (
        f"Mean shapes, with each pair of groups aligned anew. {RESIDUALS} {CORRECTED} "
        "Goodall's and Hotelling's p are parametric, and on subjects' means."
    )
    result, table = grouped_result(space, "pairwise", method, groups, covariates), []
    steps = replace(space.method, sliders=None)
    for pair in contrasts(space, groups, base, covariates, progress):
        frame, aligned = superimpose(space.aligned[pair.rows], steps)
        values = frame.coordinates(aligned)
        found = pair.test(values[:, None])
        figures = {"distance": found.size, "d": found.cohen_d, "F": found.test.F[0], "p": found.p}
        table.append(pair.head(found) | {key: float(each[0]) for key, each in figures.items()})
        share = means(pair.second.astype(float), pair.subjects)
        if pair.covariates or (np.round(share, 9) % 1).any():
            continue
        values, second = means(values, pair.subjects), share > 0.5
        test = goodall(values, second, steps.freedom(*space.mean.shape))
        table[-1] |= dict(zip(("goodall_F", "goodall_df1", "goodall_df2"), (test.F, *test.df)))
        table[-1]["goodall_p"] = test.p
        try:
            scores = leading_components(values, components, len(values) - 2).project(values)
            squared, distance, test = hotelling(scores, second)
        except InputError as error:
            message = f"Hotelling's T² of {' and '.join(pair.names)}: {error}"
            if components:
                raise InputError(message) from None
            result.notes.append(message)
            continue
        table[-1] |= {"mahalanobis": distance, "hotelling_T2": squared, "hotelling_F": test.F}
        table[-1] |= dict(
            zip(("hotelling_df1", "hotelling_df2", "hotelling_p"), (*test.df, test.p))
        )
    if not all("goodall_F" in row for row in table):
        result.notes.append("Goodall's and Hotelling's tests take no covariates or paired groups.")
    result.tables["pairwise"] = _corrected(result, table)
    result.findings.append(_count_found(table, "Mean shapes"))
    return result


def disparity(space: Space, group: By, *, progress: Progress | None = None) -> Result:
    """Each group's mean squared distance from its own mean, and tests of their differences."""
    groups = comparable(space.specimens, group)
    method = (
        "Disparity: the mean squared distance of subjects from their group's mean. Tests permute "
        f"O'Brien's (1979) scores, and their differences are of variances over n - 1. {CORRECTED}"
    )
    result = grouped_result(space, "disparity", method, groups)
    cells = codes(np.column_stack([space.specimens.subjects[groups.rows], groups.labels]))
    firsts = np.unique(cells, return_index=True)[1]
    units = replace(groups, rows=groups.rows[firsts], labels=groups.labels[firsts])
    squares = disparities(means(space.coordinates[groups.rows], cells), units.labels)
    sizes = np.bincount(units.labels)
    result.tables["disparity"] = [
        {"group": name, "subjects": int(size), "disparity": float(value)}
        for name, size, value in zip(groups.names, sizes, means(squares, units.labels))
    ]
    if sizes.min() < 3:
        name = groups.names[sizes.argmin()]
        result.notes.append(f"Disparities are not tested, since {name} has only two subjects.")
        return result
    table, scores = [], np.zeros(len(space))
    scores[units.rows] = obrien_scores(squares, units.labels)
    for pair in contrasts(space, units, None, (), progress):
        found = pair.test(scores[pair.rows, None, None])
        table.append(pair.head(found) | site_rows(found)[0])
    result.tables["disparity_tests"] = _corrected(result, table)
    result.findings.append(_count_found(table, "Disparities"))
    return result


def compare(
    space: Space,
    measurements: Names,
    group: By,
    *,
    base: Names | None = None,
    covariates: Names = (),
    progress: Progress | None = None,
) -> Result:
    """Compare groups in columns of numbers, `centroid_size`, `area` or scores such as `PC1`."""
    groups = comparable(space.specimens, group)
    names = [measurements] if isinstance(measurements, str) else list(measurements)
    method = f"Differences of means, with 95% intervals by Student's t. {RESIDUALS} {CORRECTED}"
    result, table = grouped_result(space, "compare", method, groups, covariates), []
    values = np.zeros((len(space), len(names)))
    for column, name in zip(values.T, names):
        column[groups.rows] = measurement(space, name, groups.rows)
    for pair in contrasts(space, groups, base, covariates, progress):
        found = pair.test(values[pair.rows, :, None])
        rows = zip(names, site_rows(found))
        table += [{"measurement": name} | pair.head(found) | row for name, row in rows]
    result.tables["comparisons"] = _corrected(result, table)
    result.tables["group_values"] = [
        {"measurement": name, "group": title, "specimens": len(own)}
        | {"mean": float(own.mean()), "sd": float(own.std(ddof=1))}
        for column, name in zip(values.T, names)
        for title, own in zip(groups.names, (column[c.rows] for c in clouds_of(groups)))
    ]
    result.findings += [
        "{measurement}, {group} less {base}: {difference:.4g} ({low:.4g} to {high:.4g}), "
        "d = {d:.2f}, p = {p:.3g}, corrected {p_holm:.3g}.".format_map(row)
        for row in sorted(table, key=lambda row: row["p"])[:MOST_FIGURES]
    ]
    clouds = [
        replace(c, rows=np.flatnonzero(groups.labels == at))
        for at, c in enumerate(clouds_of(groups))
    ]
    for letter, column, name in zip("abcdef", values[groups.rows].T, names):
        plot = Plot(column[:, None], [name], clouds, np.ones(len(column), bool))
        result.figures[f"comparison_{letter}"] = partial(scatter_figure, plot)
    return result


def t_tests(
    space: Space,
    group: By,
    base: Names | None = None,
    *,
    components: Sequence[int] | None = None,
    covariates: Names = (),
    progress: Progress | None = None,
) -> Result:
    """Test groups against `base` groups on components, and draw those that differ.

    Components count from 1, and are by default the first five.
    """
    names = [f"PC{at + 1}" for at in component_indices(space, components, 5)]
    result = compare(space, names, group, base=base, covariates=covariates, progress=progress)
    result.name, table = "t_tests", result["comparisons"]
    result.tables = {"t_tests": table, "group_scores": result["group_values"]}
    result.figures = {}
    if found := sorted({int(row["measurement"][2:]) for row in table if row["p_holm"] <= ALPHA}):
        result.figures["found_effects"] = effects(space, found).figures["effects"]
    else:
        result.notes.append("No component differs after correction, so none is drawn.")
    return result


def site_rows(found: Difference) -> Table:
    """A row for each site of one variable."""
    size, margin = found.size, found.margin
    columns = {"difference": size, "low": size - margin, "high": size + margin, "d": found.cohen_d}
    columns |= {"t": found.t, "df": np.full(len(size), found.test.residual_df), "p": found.p}
    return [dict(zip(columns, row)) for row in zip(*(each.tolist() for each in columns.values()))]


def _corrected(result: Result, table: Table) -> Table:
    """Put the corrections right after each raw p."""
    p = np.array([row["p"] for row in table])
    for at, (row, *both) in enumerate(zip(table, holm(p), false_discovery_rates(p))):
        cells = list(row.items())
        after = list(row).index("p") + 1
        table[at] = dict(
            [*cells[:after], *zip(("p_holm", "p_fdr"), map(float, both)), *cells[after:]]
        )
    if len(p) / (int(str(result.settings["permutations"])) + 1) > ALPHA:
        result.notes.append(
            f"With {len(p)} tests, p_holm can reach {ALPHA} only with {round(len(p) / ALPHA)} "
            "permutations or more."
        )
    return table


def _count_found(table: Table, what: str) -> str:
    by_holm, by_rate = (sum(row[key] <= ALPHA for row in table) for key in ("p_holm", "p_fdr"))
    return (
        f"{what} differ in {by_holm} of {len(table)} pairs after Holm's correction, and in "
        f"{by_rate} at a false discovery rate of {ALPHA:.0%}."
    )
