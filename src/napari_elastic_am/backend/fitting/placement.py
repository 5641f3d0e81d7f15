"""Automatic placement: choosing among the finder's candidates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..models.finder import Candidate
from ..models.picture import Picture
from ..types import Floats
from .engine import Engine
from .evidence import Evidence

if TYPE_CHECKING:
    from .solids.engine import SolidEngine

SMALLEST = 10
"""The fewest pixels across at which an object is looked for."""
CONVINCING = 0.94
"""The likeness of layout above which a fit gets no second try."""


@dataclass(frozen=True)
class Search:
    """How far beyond the training images' range to look.

    Attributes
    ----------
    degrees
        The turn to either side. 180 tries every angle.
    sizes
        The factors on the smallest and on the largest training size.
    """

    degrees: float = 30.0
    sizes: tuple[float, float] = (0.75, 1.33)

    def __post_init__(self) -> None:
        if not 0 <= self.degrees <= 180:
            raise InputError(f"The search turns by 0 to 180 degrees, not {self.degrees}.")
        if not 0.05 <= self.sizes[0] <= self.sizes[1] <= 20:
            raise InputError(f"The search's sizes must rise within 0.05 to 20, not {self.sizes}.")

    def diameters(
        self, engine: Engine | SolidEngine, spacing: Floats | None
    ) -> tuple[float, float]:
        """The physical sizes to look for in an image with this spacing."""
        pixel = 1.0 if spacing is None else float(spacing.prod() ** (1 / len(spacing)))
        low, high = np.multiply(engine.pixel_sizes, pixel)
        if engine.sizes is not None and spacing is not None:
            low, high = engine.sizes
        low = max(low * self.sizes[0], SMALLEST * pixel / 2, min(SMALLEST * pixel, low))
        return low, max(high * self.sizes[1], low)


def place(
    engine: Engine,
    picture: Picture,
    sizes: tuple[float, float],
    degrees: float,
    near: Floats | None = None,
    thorough: bool = False,
) -> Floats:
    """A start: the best of a few places after the first stage, or of many after all stages."""
    candidates = engine.finder.anywhere(picture, sizes, degrees, near)
    if thorough or len(engine.finder.looks) > 1:
        starts = list(islice(_distinct(candidates), 10))
        fits = [Evidence(engine, picture, engine.refine(picture, start)) for start in starts]
        return starts[int(np.argmax([fit.score for fit in fits]))]
    close = [one for one in candidates if one.score >= 0.7 * candidates[0].score]
    starts = list(islice(_distinct(close or candidates), 4))
    if len(starts) == 1:
        return starts[0]
    refined = [engine.refine(picture, start, stages=engine.stages[:1]) for start in starts]
    return max(refined, key=lambda vertices: Evidence(engine, picture, vertices).layout)


def with_second_try(fit: Evidence, start: Floats) -> Evidence:
    """The fit; or, if it looks poor, a better one from the likeliest place close to its start."""
    engine, picture = fit.engine, fit.picture
    if not engine.settings.learned or engine.layout.lenient(fit.layout) > CONVINCING:
        return fit
    other = engine.finder.beside(picture, engine.mesh.pose(start), (0.87, 1, 1.15), (-12, 0, 12))
    second = Evidence(engine, picture, engine.refine(picture, other))
    return second if second.score > fit.score else fit


def _distinct(candidates: Sequence[Candidate]) -> Iterator[Floats]:
    """The meshes of the candidates that lie apart from all the better ones."""
    starts: list[Floats] = []
    for _, pose, shape in candidates:
        start = pose(shape)
        gaps = (np.linalg.norm(start - other, axis=1).mean() for other in starts)
        if all(gap > 0.1 * pose.scale for gap in gaps):
            starts.append(start)
            yield start
