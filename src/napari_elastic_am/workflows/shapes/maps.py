"""Where groups differ: in strain on the mesh, and in thickness along the midline."""

from __future__ import annotations

from functools import partial

import numpy as np

from ...backend.analysis.statistics.comparisons import Difference
from ...backend.analysis.statistics.design import means
from ...backend.analysis.statistics.regions import inner_mesh, strains
from ...backend.analysis.thickness import thickness_profiles
from ...backend.errors import InputError
from ...backend.geometry.strain import to_tensors
from ...backend.types import Floats, Progress
from ...figures.charts import profile_figure
from ...figures.paper import literal
from ...figures.shapes import StrainMap, strain_figure
from .groups import By, Grouping, comparable
from .hypotheses import ALPHA, RESIDUALS, Names, contrasts, grouped_result, site_rows
from .plots import clouds_of
from .result import Result
from .space import Space

MOST_GROUPS = 8
BATCH = 50
FAMILY = (
    "p_family controls the family-wise error: by Westfall and Young's step-down maximum over the "
    "sites, and Bonferroni's correction over the groups."
)


def strain_map(
    space: Space,
    group: By,
    *,
    base: str | None = None,
    covariates: Names = (),
    progress: Progress | None = None,
) -> Result:
    """Compare each group with `base`, by default the first, in every triangle or tetrahedron."""
    groups = _few_groups(space, group)
    method = f"Hencky strain from the mean onto each aligned specimen. {RESIDUALS} {FAMILY}"
    result = grouped_result(space, "strain", method, groups, covariates)
    vertices, simplices = inner_mesh(space.mean, space.aligned, space.template)
    corners = [" ".join(map(str, simplex + 1)) for simplex in simplices]
    sites, measure = ("triangles", "area") if vertices.shape[1] == 2 else ("tetrahedra", "volume")
    table, maps = result.tables.setdefault("strain", []), []
    for pair in contrasts(space, groups, base or groups.names[0], covariates, progress):
        found = pair.test(strains(space.aligned[pair.rows], vertices, simplices))
        growth = 100 * np.expm1(np.trace(to_tensors(found.change), axis1=1, axis2=2))
        family = _family(found, groups)
        columns = {"strain": found.size, f"{measure}_percent": growth, "d": found.cohen_d}
        columns |= {"F": found.test.F[0], "p": found.p, "p_family": family}
        table += [
            pair.head(found) | {"landmarks": corner} | dict(zip(columns, row))
            for corner, row in zip(corners, np.column_stack([*columns.values()]).tolist())
        ]
        title = " against ".join(map(literal, pair.names[::-1]))
        maps.append(StrainMap(title, growth, found.cohen_d, family <= ALPHA))
        result.findings.append(_finding(pair.names, family, f"{sites} differ in strain"))
    result.figures["strain"] = partial(strain_figure, vertices, simplices, maps)
    return result


def thickness(
    space: Space,
    group: By,
    *,
    base: str | None = None,
    covariates: Names = (),
    label: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Compare each group with `base` in thickness, in physical units, along the region `label`."""
    groups, found = _few_groups(space, group), space.specimens
    if found.shapes.shape[2] != 2:
        raise InputError("A thickness profile needs 2D outlines.")
    method = f"Thickness across the midline, from the first specimen's left. {RESIDUALS} {FAMILY}"
    result = grouped_result(space, "thickness", method, groups, covariates)
    parts = []
    for start in range(0, len(found), BATCH):
        if progress:
            progress(start, len(found))
        shapes = np.concatenate([found.shapes[:1], found.shapes[start : start + BATCH]])
        parts.append(
            thickness_profiles(space.template, shapes, label)[1:]
        )  # All face as the first.
    profiles, clouds, base = np.vstack(parts), clouds_of(groups), base or groups.names[0]
    table, lines = result.tables.setdefault("thickness", []), []
    for pair in contrasts(space, groups, base, covariates, progress):
        test = pair.test(profiles[pair.rows, :, None])
        family = _family(test, groups)
        table += [
            pair.head(test) | {"station": station} | row | {"p_family": p, "unit": found.unit}
            for station, (row, p) in enumerate(zip(site_rows(test), family.tolist()), 1)
        ]
        lines.append((clouds[groups.index(pair.names[1])], test.size, test.margin, family <= ALPHA))
        result.findings.append(_finding(pair.names, family, "stations differ in thickness"))
    averages = np.array(
        [
            means(profiles[c.rows], np.unique(found.subjects[c.rows], return_inverse=True)[1]).mean(
                0
            )
            for c in clouds
        ]
    )
    unit = f" ({found.unit})" if found.unit else ""
    result.figures["thickness"] = partial(profile_figure, averages, clouds, lines, base, unit)
    return result


def _few_groups(space: Space, group: By) -> Grouping:
    groups = comparable(space.specimens, group)
    if len(groups.names) > MOST_GROUPS:
        raise InputError(f"A map takes up to {MOST_GROUPS} groups, not {len(groups.names)}.")
    return groups


def _family(found: Difference, groups: Grouping) -> Floats:
    return np.minimum(found.family_p * (len(groups.names) - 1), 1)


def _finding(names: tuple[str, str], family: Floats, what: str) -> str:
    return (
        f"{names[1]} against {names[0]}: {(family <= ALPHA).sum()} of {len(family)} {what}; "
        f"the least family-wise p is {family.min():.3g}."
    )
