"""One case as a viewer shows it, and its landmarks while they are dragged."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...backend.geometry.missing import complete
from ...backend.types import Array, Floats
from ..editing.correction import Correction
from .cases import Case
from .pictures import Heat, heat_map, layers_of, readable_image
from .ranking import Ranking
from .session import Review


@dataclass(frozen=True, eq=False)
class Shown:
    """`now` is the `case` with its annotation as it now is."""

    ranking: Ranking
    case: Case
    now: Case
    image: Array | None
    lines: dict[str, list[Floats]]

    @classmethod
    def read(cls, review: Review, case: Case) -> Shown:
        """For any thread."""
        ranking, now = review.ranking, review.current(case)
        lines = layers_of(now, ranking.template, ranking.has_masks)
        return cls(ranking, case, now, readable_image(case), lines)

    @property
    def pixel(self) -> tuple[float, float]:
        return self.case.entry.spacing or (1.0, 1.0)

    def heat(self, kind: Heat) -> tuple[Floats, Floats] | None:
        """Each triangle's corners, and the values at them. A residual needs an opinion."""
        mesh, landmarks, gaps = self.ranking.mesh, self.now.landmarks, self.ranking.gaps(self.now)
        if mesh is None or landmarks is None or (kind == "residual" and not len(gaps)):
            return None
        return heat_map(mesh, kind, landmarks, gaps, self.pixel)


@dataclass(eq=False)
class Dragging:
    """A model, if the check trained one, fits the other landmarks around those that are pinned."""

    shown: Shown
    start: Floats
    pins: dict[int, Floats] = field(default_factory=dict)

    @cached_property
    def landmarks(self) -> Floats:
        return self.start.copy()

    def pin(self, index: int, position: Floats, *, alone: bool = False) -> None:
        self.pins[index] = position
        is_known = np.isfinite(self.start)
        if self._correction and not alone:
            fitted = self._correction.vertices(self.pins)[: len(self.start)]
            self.landmarks[is_known] = fitted[is_known]
        self.landmarks[list(self.pins)] = list(self.pins.values())

    @cached_property
    def _correction(self) -> Correction | None:
        shown, model = self.shown, self.shown.ranking.model
        if model is None or shown.image is None:
            return None
        start = complete(self.start, model.engine.mesh.landmarks)
        return Correction(model, shown.image, start, shown.case.entry.spacing)
