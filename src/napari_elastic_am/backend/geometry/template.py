"""What a set of landmarks means: how many there are, which are joined, and what they enclose."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..errors import InputError
from ..types import Indices

Chain = tuple[int, ...]


@dataclass(frozen=True)
class Region:
    """The area with one label value: all that an odd number of its closed `loops` enclose."""

    label: int
    loops: tuple[Chain, ...]


@dataclass(frozen=True)
class Template:
    """The landmarks that every specimen has.

    Parameters
    ----------
    count
        The number of landmarks. Paths and regions refer to them by index, from 0.
    paths
        Chains of landmarks along a line that encloses no region.
    regions
        Labelled areas. Regions that touch share the landmarks of their common border.
    """

    count: int
    paths: tuple[Chain, ...] = ()
    regions: tuple[Region, ...] = ()

    def __post_init__(self) -> None:
        if self.count < 3:
            raise InputError(f"A template needs at least 3 landmarks, not {self.count}.")
        if any(len(set(loop)) < 3 for loop in self.loops):
            raise InputError("A closed outline needs at least 3 landmarks.")
        if any(not 0 <= index < self.count for chain in self.chains for index in chain):
            raise InputError(f"The template joins a landmark outside its 0 to {self.count - 1}.")

    @classmethod
    def outline(cls, count: int, label: int = 1) -> Template:
        """One closed outline through all the landmarks, in order."""
        return cls(count, regions=(Region(label, (tuple(range(count)),)),))

    @classmethod
    def path(cls, count: int) -> Template:
        """One open line through all the landmarks, in order."""
        return cls(count, paths=(tuple(range(count)),))

    @property
    def loops(self) -> tuple[Chain, ...]:
        """The closed outlines of all regions."""
        return tuple(loop for region in self.regions for loop in region.loops)

    @property
    def chains(self) -> tuple[Chain, ...]:
        """The paths, and the loops with their first landmark repeated at the end."""
        return (*self.paths, *((*loop, loop[0]) for loop in self.loops))

    @cached_property
    def own_landmarks(self) -> list[Indices]:
        """For each region, the landmarks that no other has, or else all of its own."""
        members = [{index for loop in region.loops for index in loop} for region in self.regions]
        uses = Counter(index for region in members for index in region)
        return [np.array(sorted({i for i in m if uses[i] == 1} or m)) for m in members]

    def without(self, labels: Collection[int]) -> Template:
        """The template less some regions. The hole that one filled in another closes."""
        gone = {frozenset(loop) for r in self.regions if r.label in labels for loop in r.loops}
        regions = [
            Region(
                r.label, tuple(loop for loop in r.loops if frozenset(loop) not in gone) or r.loops
            )
            for r in self.regions
            if r.label not in labels
        ]
        return Template(self.count, self.paths, tuple(regions))

    @property
    def edges(self) -> Indices:
        """The (e, 2) joined pairs, each once, directed as in the first chain that has it."""
        pairs: dict[frozenset[int], tuple[int, int]] = {}
        for chain in self.chains:
            for pair in pairwise(chain):
                if pair[0] != pair[1]:
                    pairs.setdefault(frozenset(pair), pair)
        return np.array(list(pairs.values()), dtype=np.intp).reshape(-1, 2)
