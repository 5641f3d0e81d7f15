"""The result of a check."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from ...backend.errors import InputError
from ...backend.geometry.mesh import Mesh, build_mesh, distance_to_drawing
from ...backend.geometry.missing import complete_all
from ...backend.geometry.template import Template
from ...backend.types import Floats, Indices, Progress
from ..model import Model
from .cases import Case

MESH_EXAMPLES = 100


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Sequence[Case]):
    """The cases, worst first. `template` is None if no mask could be traced.

    `model` is one of those that gave the opinions.
    """

    cases: list[Case]
    template: Template | None
    has_masks: bool
    notes: Sequence[str] = ()
    model: Model | None = None

    def __len__(self) -> int:
        return len(self.cases)

    def __iter__(self) -> Iterator[Case]:
        return iter(self.cases)

    def __getitem__(self, index: int) -> Case:  # type: ignore[override]
        return self.cases[index]

    @property
    def flagged(self) -> list[Case]:
        return [case for case in self.cases if case.is_flagged]

    @property
    def reasons(self) -> dict[str, int]:
        """How many were flagged for each reason, the commonest first."""
        return dict(Counter(case.reason for case in self.flagged).most_common())

    def gap(self, case: Case) -> float:
        """The mean distance in pixels from the annotation to the opinion, or NaN."""
        gaps = self.gaps(case)
        return float(gaps[np.isfinite(gaps)].mean()) if np.isfinite(gaps).any() else np.nan

    def gaps(self, case: Case) -> Floats:
        """The same for each landmark. On a mask, sliding along the outline doesn't count."""
        if case.landmarks is None or case.opinion is None or self.template is None:
            return np.empty(0)
        if self.has_masks:
            return distance_to_drawing(case.landmarks, case.opinion, self._edges)
        return np.linalg.norm(case.landmarks - case.opinion, axis=1)

    @cached_property
    def mesh(self) -> Mesh | None:
        """A mesh on the mean shape of the sound annotations, if there are any."""
        if self.model:
            return self.model.engine.mesh
        sound = [c.landmarks for c in self if c.landmarks is not None and not c.is_flagged]
        sound = [points for points in sound if points.shape[1] == 2]
        with suppress(InputError):
            if self.template and sound:
                return build_mesh(self.template, complete_all(np.array(sound[-MESH_EXAMPLES:])))
        return None

    @cached_property
    def _edges(self) -> Indices:
        assert self.template
        return self.template.edges

    def save(
        self,
        folder: str | PathLike[str],
        *,
        overwrite: bool = False,
        progress: Progress | None = None,
    ) -> None:
        """Write `ranking.csv` and `report.html`."""
        from .report import write_ranking

        write_ranking(self, Path(folder), overwrite, progress)

    def __repr__(self) -> str:
        reasons = ", ".join(f"{reason} {count}" for reason, count in self.reasons.items())
        return f"{len(self.flagged)} of {len(self)} flagged" + (f": {reasons}." if reasons else ".")
