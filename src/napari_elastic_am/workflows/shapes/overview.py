"""The analysis that most studies begin with."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...backend.errors import InputError
from ...backend.types import Progress
from .groups import By
from .hypotheses import Names, anova, disparity, pairwise
from .pictures import effects, group_means, pca
from .result import Result
from .space import Space


def stats(
    space: Space,
    group: By | None = None,
    *,
    covariates: Names = (),
    components: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Principal components and their effects. With groups: ANOVA, pairs, disparity and means."""
    tested = None
    if group is not None or covariates:
        tested = anova(space, covariates, group=group, progress=progress)
    result = pca(space, group)
    result.name = "stats"
    result.figures |= effects(space).figures
    if tested:
        result.extend(tested)
    if group is None:
        return result
    result.extend(group_means(space, group))
    further: dict[str, Callable[..., Result]] = {
        "Pairs of groups": partial(pairwise, covariates=covariates, components=components),
        "Disparities": disparity,
    }
    for what, analysis in further.items():
        try:
            result.extend(analysis(space, group, progress=progress))
        except InputError as error:
            result.notes.append(f"{what} were not compared. {error}")
    return result
