"""The training shapes, and how their images lie in stacks."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..geometry.template import Template
from ..types import Array, Floats


class Run(NamedTuple):
    """Images that follow each other. If it is a `whole` stack, its blank ones lack the object."""

    slices: range
    whole: bool


@dataclass(frozen=True, eq=False)
class Annotations:
    """One row for each annotated image.

    Attributes
    ----------
    indices
        Each one's index among all the images.
    shapes
        (n, p, 2) physical landmarks.
    known
        (n, p): which were annotated, and aren't estimates.
    spacings
        (n, 2) pixel sizes: in millimetres if `calibrated`.
    """

    template: Template
    indices: list[int]
    shapes: Floats
    known: Array
    spacings: Floats
    calibrated: bool
    runs: tuple[Run, ...] = ()

    @cached_property
    def present(self) -> Array:
        """(n, regions): which of the template's regions each image has."""
        present = [self.known[:, own].any(axis=1) for own in self.template.own_landmarks]
        return np.array(present, bool).reshape(-1, len(self.known)).T

    @cached_property
    def rows(self) -> dict[int, int]:
        """The row of each annotated image, by its index."""
        return {index: row for row, index in enumerate(self.indices)}
