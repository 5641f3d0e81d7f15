"""The axes that specimens can be plotted on, and the way back from a point to a shape."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...backend.analysis.statistics.classifier import discriminant
from ...backend.analysis.statistics.regions import area_gradient
from ...backend.errors import InputError
from ...backend.types import Floats
from ...figures.scatter import Cloud, Plot, Style
from .appearance import Appearance
from .groups import By, Grouping, comparable, groups_of, rows_of
from .space import Space
from .terms import component_indices, measurement


@dataclass(frozen=True, eq=False)
class Chart:
    """Each specimen's (n, k) `points` on some axes.

    A point stands for the scores that regression on the axes predicts. On principal components,
    those are the point's own, with all others at 0.
    """

    space: Space
    points: Floats
    titles: list[str]
    is_equal: bool
    appearance: Appearance | None = None

    def scores_at(self, point: Floats) -> Floats:
        return np.asarray((point - self._centre) @ self._to_scores)

    def texture_at(self, point: Floats) -> Floats:
        return np.asarray((point - self._centre) @ self._to_texture)

    def place(self, scores: Floats) -> Floats:
        """Where shapes with these (m, components) scores lie."""
        space = self.space
        covariances = space.scores[space.is_base].T @ self._offsets / (len(self._offsets) - 1)
        return np.asarray(self._centre + (scores / space.components.variances) @ covariances)

    def plot(
        self, by: By | None, style: Style, path: Floats | None = None, plain: Collection[str] = ()
    ) -> Plot:
        """The groups named in `plain` get no ellipse."""
        space, groups = self.space, groups_of(self.space.specimens, by or ())
        clouds = [
            Cloud(
                each.name, rows_of(space.specimens, each), str(each.colour), each.name not in plain
            )
            for each in groups
        ]
        placed = None if path is None else self.place(path)
        arrow = self._growth if style.area else None
        return Plot(
            self.points, self.titles, clouds, space.is_base, style, self.is_equal, placed, arrow
        )

    @cached_property
    def _centre(self) -> Floats:
        return np.asarray(self.points[self.space.is_base].mean(axis=0))

    @cached_property
    def _offsets(self) -> Floats:
        return self.points[self.space.is_base] - self._centre

    @cached_property
    def _to_scores(self) -> Floats:
        return np.linalg.pinv(self._offsets) @ self.space.scores[self.space.is_base]

    @cached_property
    def _to_texture(self) -> Floats:
        assert self.appearance
        return np.linalg.pinv(self._offsets) @ self.appearance.scores[self.space.is_base]

    @cached_property
    def _growth(self) -> Floats:
        """The direction in which area grows fastest, as long as two standard deviations."""
        space = self.space
        slopes = area_gradient(space.mean, self._to_scores @ space.components.axes, space.template)
        return np.asarray(2 * self._offsets.std(axis=0).max() * slopes / np.linalg.norm(slopes))


def chart(
    space: Space,
    axes: Sequence[str] | None = None,
    by: By | None = None,
    appearance: Appearance | None = None,
    deviations: bool = False,
) -> Chart:
    """Axes are `PC1` for shape, `App1` for appearance, `LD1` for groups, or any measurement."""
    names = [f"PC{at + 1}" for at in component_indices(space, None, 2)] if axes is None else axes
    if not 1 <= len(set(names)) == len(names) <= 3:
        raise InputError("A plot has one, two or three different axes.")
    kinds = [re.sub(r"^(PC|App|LD)[1-9]\d{0,8}$", r"\1", name) for name in names]
    variates = _variates(space, by) if "LD" in kinds else None
    columns, titles = [], []
    for name, kind in zip(names, kinds):
        if kind in ("App", "LD") and kind != name:
            scores = variates if kind == "LD" else appearance.scores if appearance else None
            if scores is None or (at := int(name[len(kind) :]) - 1) >= scores.shape[1]:
                count = 0 if scores is None else scores.shape[1]
                raise InputError(f"There is no {name}: that kind of axis has {count} here.")
            values, title = scores[:, at], f"{name} (fitted to the groups)"
            if appearance and kind == "App":
                title = f"{name} ({appearance.percents[at]:.1f}%)"
        else:
            values = measurement(space, name, np.arange(len(space)))
            title = component_title(space, int(name[2:]) - 1) if kind != name else name
        base = values[space.is_base]
        if not np.ptp(base):
            raise InputError(f"{name} is the same for all specimens.")
        columns.append((values - base.mean()) / base.std(ddof=1) if deviations else values)
        titles.append(f"{title}, SD" if deviations else title)
    is_equal = deviations or len(set(kinds)) == 1
    return Chart(space, np.column_stack(columns), titles, is_equal, appearance)


def component_title(space: Space, index: int) -> str:
    return f"PC{index + 1} ({space.percents[index]:.1f}%)"


def clouds_of(groups: Grouping) -> list[Cloud]:
    pairs = enumerate(zip(groups.names, groups.colours))
    return [Cloud(name, groups.members(at), colour) for at, (name, colour) in pairs]


def _variates(space: Space, by: By | None) -> Floats:
    if not by:
        raise InputError("Discriminant axes need groups.")
    groups = comparable(space.specimens, by, partial=True)
    rows = groups.rows
    model = discriminant(space.coordinates[rows], groups.labels, space.specimens.subjects[rows])
    return model.variates(space.coordinates)[:, : len(model.eigenvalues)]
