"""An annotation to be checked, and what was found about it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from ...backend.analysis.checks.findings import FLAGGED, Finding
from ...backend.types import Array, Floats
from ...io.landmarks import describe
from ...io.scan import Position, Spacing
from ..folders import TrainingSet


@dataclass(frozen=True, eq=False)
class Entry:
    """A label image or (p, 2) landmarks, and the image if there is one.

    `status`, `quality` and `cause` are what a batch said, if the annotation is one of its fits.
    With (p, 3) landmarks, the image is a volume whose slices are `depth` apart.
    """

    specimen: str
    annotation: Array
    read_image: Callable[[], Array] | None = None
    spacing: Spacing | None = None
    position: Position = (None, None)
    status: str = ""
    quality: float = math.nan
    cause: str = ""
    depth: float | None = None

    @property
    def voxel(self) -> tuple[float, float, float]:
        return self.depth or 1.0, *(self.spacing or (1.0, 1.0))

    @property
    def name(self) -> str:
        return describe(self.specimen, self.position)


def entries_of(found: TrainingSet) -> list[Entry]:
    return [
        Entry(one.specimen, one.annotation, one.read_image, one.spacing, one.position)
        for one in found.examples
    ]


@dataclass(frozen=True, eq=False)
class Case:
    """Points are array indices.

    Attributes
    ----------
    index
        Its place among the annotations that were given.
    landmarks
        The annotation's own, or those traced on its mask.
    opinion
        Where a model that was trained without it puts the landmarks.
    """

    index: int
    entry: Entry
    finding: Finding
    landmarks: Floats | None = None
    opinion: Floats | None = None

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def score(self) -> float:
        return self.finding.score

    @property
    def reason(self) -> str:
        return str(self.finding.reason)

    @property
    def detail(self) -> str:
        return self.finding.detail

    @property
    def is_in_space(self) -> bool:
        """Whether its landmarks are 3D. It is then shown along the first axis."""
        annotation = self.entry.annotation
        return annotation.dtype.kind == "f" and annotation.shape[1:] == (3,)

    @property
    def is_flagged(self) -> bool:
        return self.score >= FLAGGED

    @property
    def suggestion(self) -> Floats | None:
        """The annotation with just its fault undone, where that is plain; or else the opinion."""
        return self.opinion if self.finding.mend is None else self.finding.mend
