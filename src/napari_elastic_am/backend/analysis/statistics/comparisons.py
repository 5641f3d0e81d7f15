"""Whether, where and by how much groups differ."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from ...errors import InputError
from ...types import Array, Floats, Indices
from .anova import TermTest, examine
from .design import Term, between_subjects, codes, deviations, means, within_subjects
from .permutations import Permutations, family_p_values, p_value


@dataclass(frozen=True, eq=False)
class Difference:
    """A second group less a first at s sites of k variables, with the covariates held equal.

    Attributes
    ----------
    units
        The number of subjects that the test rests on.
    is_paired
        Whether the groups were compared within subjects.
    change
        (s, k)
    error
        (s,): the standard error of the change.
    """

    test: TermTest
    units: int
    is_paired: bool
    change: Floats
    error: Floats

    @property
    def p(self) -> Floats:
        return p_value(self.test.F)

    @property
    def family_p(self) -> Floats:
        return family_p_values(self.test.F)

    @property
    def size(self) -> Floats:
        """The change at each site: with its sign for one variable, else its length."""
        is_scalar = self.change.shape[1] == 1
        return self.change[:, 0] if is_scalar else np.linalg.norm(self.change, axis=1)

    @property
    def cohen_d(self) -> Floats:
        """The change over the residual standard deviation."""
        standard = self.size / np.sqrt(self.test.residual / self.test.residual_df)
        return np.where(self.test.squares > 0, standard, 0)

    @property
    def t(self) -> Floats:
        return np.asarray(np.sign(self.size) * np.sqrt(self.test.F[0]))

    @property
    def margin(self) -> Floats:
        """Half the width of the 95% interval of one variable's change, by Student's t."""
        return np.asarray(special.stdtrit(self.test.residual_df, 0.975) * self.error)


def difference(
    values: Floats,
    second: Array,
    covariates: Sequence[Term],
    subjects: Indices,
    permutations: Permutations,
) -> Difference:
    """Compare the (n, s, k) values where `second` is true with the others.

    If most subjects are in both groups, the test is paired. Otherwise it is on subjects' means.
    """
    subjects, group = codes(subjects), Term("The group", second[:, None].astype(float), True)
    in_both = group.varying(subjects)
    is_paired = bool(in_both.mean() > 0.5)
    units = within_subjects if is_paired else between_subjects
    stratum = units(values, [*covariates, group], subjects)
    test = examine(stratum, len(covariates), permutations)
    contrast = stratum.bases()[-1][:, 0]
    contrast = contrast / (contrast @ stratum.terms[-1].columns[:, 0])
    error = np.sqrt(test.residual / test.residual_df * (contrast @ contrast))
    count = int(in_both.sum()) if is_paired else len(in_both)
    return Difference(test, count, is_paired, np.tensordot(contrast, stratum.values, 1), error)


@dataclass(frozen=True)
class FTest:
    F: float
    df: tuple[int, int]

    @property
    def p(self) -> float:
        return float(special.fdtrc(*self.df, self.F))


def goodall(values: Floats, second: Array, freedom: int) -> FTest:
    """Goodall's F on (n, m) coordinates with `freedom` dimensions, assumed equally variable."""
    gap, residuals, weight = _two_samples(values, second)
    df = len(values) - 2
    ratio = weight * (gap @ gap) / (np.square(residuals).sum() / df)
    return FTest(float(ratio), (freedom, freedom * df))


def hotelling(scores: Floats, second: Array) -> tuple[float, float, FTest]:
    """T², the Mahalanobis distance and the F test, on (n, k) scores."""
    count, width = scores.shape
    gap, residuals, weight = _two_samples(scores, second)
    squared = float(np.square(gap @ whitening(residuals, count - 2)).sum())
    ratio = weight * squared * (count - width - 1) / (width * (count - 2))
    return weight * squared, squared**0.5, FTest(ratio, (width, count - width - 1))


def whitening(residuals: Floats, df: int) -> Floats:
    """The (k, k) matrix that gives (n, k) residuals a unit covariance."""
    variances, axes = np.linalg.eigh(residuals.T @ residuals / df)
    if len(variances) > df:
        raise InputError(
            f"The covariance within groups is singular: {len(variances)} components are more "
            f"than the specimens less the groups, {df}. Use fewer components."
        )
    if variances[0] <= 1e-13 * variances[-1] + 1e-28:
        raise InputError(
            "The covariance within groups is singular: along some component, no group varies. "
            "Use fewer components, and look for specimens that are copies of each other."
        )
    return np.asarray(axes / np.sqrt(variances))


def disparities(values: Floats, groups: Indices) -> Floats:
    """Each row's squared distance from its group's mean. Their mean is the group's disparity."""
    return np.asarray(np.square(deviations(values, groups)).sum(axis=1))


def obrien_scores(squares: Floats, groups: Indices) -> Floats:
    """O'Brien's (1979) transform of `disparities`, for groups of three or more.

    A group's mean score is its unbiased variance. The plain squares of a small group all depend
    on its mean, and a test of them would reject too often.
    """
    n = np.bincount(groups)[groups]
    totals = np.bincount(groups, squares)[groups]
    return np.asarray(((n - 1.5) * n * squares - totals / 2) / ((n - 1) * (n - 2)))


def scatter(scores: Floats, groups: Indices) -> tuple[Floats, Floats]:
    """The sums of squares between and within groups, for each column."""
    between = np.bincount(groups) @ np.square(means(scores, groups) - scores.mean(axis=0))
    return between, np.square(deviations(scores, groups)).sum(axis=0)


def directional_asymmetry(asymmetric: Floats, permutations: Permutations) -> Floats:
    """F for a mean of (n, m) asymmetries other than 0, then for random swaps of the sides."""
    count, total = len(asymmetric), np.square(asymmetric).sum()
    if total < 1e-20:
        raise InputError("The specimens are exactly symmetric, so there is no asymmetry to test.")
    sides = np.repeat(np.arange(count), 2)
    squares = np.concatenate(
        [
            np.square((1 - 2.0 * (orders[:, ::2] % 2)) @ asymmetric).sum(axis=1) / count
            for orders in permutations.orders(sides, sum(asymmetric.shape))
        ]
    )
    return np.asarray(squares * (count - 1) / np.maximum(total - squares, 1e-14 * total))


def _two_samples(values: Floats, second: Array) -> tuple[Floats, Floats, float]:
    groups = second.astype(np.intp)
    weight = float(np.bincount(groups).prod() / len(groups))
    return np.diff(means(values, groups), axis=0)[0], deviations(values, groups), weight
