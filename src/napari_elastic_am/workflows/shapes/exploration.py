"""A shape space as someone is looking at it. Every change gives a new state."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from ...backend.errors import InputError
from ...backend.types import Floats, Indices, Progress
from ...figures.paper import colour_of
from ...figures.scatter import Plot, Style
from ...project import Group
from . import ShapeSpace
from .appearance import Appearance
from .groups import groups_of, rows_of
from .plots import Chart, chart

MOST_AXES = 30


@dataclass(frozen=True, eq=False)
class Exploration:
    """`request` has the arguments that `space` was made with, and `extras` what it includes.

    Attributes
    ----------
    unused, plain
        The names of the groups that are neither shown nor compared, and of those with no ellipse.
    path
        (m, components) scores.
    """

    request: Mapping[str, Any]
    space: ShapeSpace
    path: Floats
    extras: tuple[Any, ...] = ()
    axes: tuple[str, ...] | None = None
    style: Style = field(default_factory=Style)
    groups: tuple[Group, ...] = ()
    unused: frozenset[str] = frozenset()
    plain: frozenset[str] = frozenset()
    appearance: Appearance | None = None

    @classmethod
    def open(cls, request: Mapping[str, Any], progress: Progress | None = None) -> Exploration:
        space = ShapeSpace(**request, progress=progress)
        groups = groups_of(space.specimens, space.specimens.groups)
        return cls(request, space, space.scores[:0], groups=tuple(groups))

    def reopened(self, changes: Mapping[str, Any], progress: Progress | None = None) -> Exploration:
        """Read the specimens again, with other arguments."""
        request = {**self.request, **changes}
        space = ShapeSpace(**request, progress=progress)
        for source in self.extras:
            space = space.including(source)
        return replace(self, request=request)._on(space)

    def including(self, source: Any) -> Exploration:
        """With further specimens as a group of their own."""
        space = self.space.including(source)
        state = replace(self, extras=(*self.extras, source))._on(space)
        name = space.specimens.columns["source"].cells[-1]
        return replace(state, path=self.path).with_group(
            np.arange(len(self.space), len(space)), name
        )

    def based_on(self, names: Collection[str]) -> Exploration:
        """With the mean and components of these groups alone."""
        is_base = np.isin(range(len(self.space)), self.members(names))
        return self._on(self.space.based_on(is_base))

    @property
    def used(self) -> list[Group]:
        return [group for group in self.groups if group.name not in self.unused]

    @cached_property
    def chart(self) -> Chart:
        return chart(self.space, self.axes, self.used, self.appearance, self.style.deviations)

    @cached_property
    def plot(self) -> Plot:
        return self.chart.plot(self.used, self.style, self.path, self.plain)

    @property
    def shown_axes(self) -> tuple[str, ...]:
        return self.axes or ("PC1", "PC2")[: self.space.scores.shape[1]]

    @property
    def measurements(self) -> list[str]:
        columns = self.space.specimens.columns.items()
        numeric = (t for t, c in columns if c.numbers is not None and np.isfinite(c.numbers).any())
        return list(dict.fromkeys(["centroid_size", "log_size", *numeric]))

    @property
    def possible_axes(self) -> list[str]:
        textures = self.appearance.scores.shape[1] if self.appearance else 0
        counts = {"PC": self.space.scores.shape[1], "LD": len(self.used) - 1, "App": textures}
        numbered = [f"{k}{at + 1}" for k, n in counts.items() for at in range(min(n, MOST_AXES))]
        return [*numbered, *self.measurements]

    def members(self, names: Collection[str]) -> Indices:
        found = [rows_of(self.space.specimens, g) for g in self.groups if g.name in names]
        return np.unique(np.concatenate(found))

    def with_groups(self, groups: Iterable[Group], **changes: Any) -> Exploration:
        """Discriminant axes give way to components if these groups do not have them."""
        state = replace(self, groups=tuple(groups), **changes)
        names = {group.name for group in state.groups}
        if len(names) < len(state.groups):
            raise InputError("Two groups cannot have one name.")
        return replace(state, unused=state.unused & names, plain=state.plain & names)._drawable()

    def with_group(self, rows: Indices, name: str = "group") -> Exploration:
        if not len(rows):
            raise InputError("The group would be empty: no specimen lies within the lasso.")
        members = tuple(self.space.names[row] for row in rows)
        return self.adding([Group(name=name, specimens=members)])

    def adding(self, groups: Sequence[Group]) -> Exploration:
        """Each gets a name and a colour that are still free."""
        kept = list(self.groups)
        for group in groups:
            names, colours = {g.name for g in kept}, {g.colour for g in kept}
            spellings = (group.name if n == 1 else f"{group.name} {n}" for n in count(1))
            free = [colour_of(at) for at in range(len(kept) + 1) if colour_of(at) not in colours]
            name = next(each for each in spellings if each not in names)
            colour = group.colour or (free[0] if free else colour_of(len(kept)))
            kept.append(group.replace(name=name, colour=colour))
        return self.with_groups(kept)

    def grouped_by(self, column: str) -> Exploration:
        return self.with_groups(groups_of(self.space.specimens, column))

    def combining(self, names: Sequence[str]) -> Exploration:
        """A new group of their members. They stay in the list, unused."""
        state = replace(self, unused=self.unused | set(names))
        return state.with_group(self.members(names), " + ".join(names))

    def changing(self, names: Collection[str], **fields: Any) -> Exploration:
        return self.with_groups(g.replace(**fields) if g.name in names else g for g in self.groups)

    def recoloured(self, seed: int | None = None) -> Exploration:
        """With the palette's colours dealt out at random."""
        order = np.random.default_rng(seed).permutation(max(len(self.groups), 7))
        return self.with_groups(
            g.replace(colour=colour_of(at)) for g, at in zip(self.groups, order)
        )

    def visiting(self, scores: Floats) -> Exploration:
        """With one more point on the path."""
        return replace(
            self, path=np.vstack([self.path, scores]), style=replace(self.style, path=True)
        )

    def _on(self, space: ShapeSpace) -> Exploration:
        return replace(self, space=space, path=space.scores[:0], appearance=None)._drawable()

    def _drawable(self) -> Exploration:
        try:
            _ = self.chart
        except InputError:
            return replace(self, axes=None)
        return self
