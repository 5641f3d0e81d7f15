"""What a cross-validation found, in numbers and in words."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...backend.analysis.validation import error_reduction, percentiles
from ...backend.types import Floats
from ...io.scan import Position
from ..annotation import Placed

if TYPE_CHECKING:
    from ...figures.evaluation import Comparison

SCORES = ("point_error", "dice", "jaccard", "overlap", "curve_error", "surface_mean", "surface_95")
RATIOS = ("dice", "jaccard", "overlap")
WORTHWHILE = 0.05
"""The share of the error that doubling the annotations has to remove."""
FEWEST_SUBJECTS = 5


@dataclass(frozen=True)
class Case:
    """One held-out image. A failed fit has a Dice of 0 and infinite distances.

    Attributes
    ----------
    index
        Its place among the images that were given.
    fold
        From 1.
    scores
        By the names in `SCORES`, and as `dice_label_2` and so on where there are several labels.
    loss
        What ranks cases: 1 - Dice for masks, and for landmarks the point error up to the
        structure's radius.
    found
        The fit's template and landmarks, unless it failed.
    """

    index: int
    specimen: str
    subject: Hashable
    fold: int
    status: str
    quality: float
    scores: dict[str, float]
    loss: float
    found: Placed | None = field(repr=False)
    cause: str = ""
    position: Position = (None, None)


@dataclass(frozen=True)
class Step:
    """A point of the learning curve: every case, fitted by models of about `images` images."""

    images: float
    cases: list[Case] = field(repr=False)

    @property
    def losses(self) -> Floats:
        return np.array([case.loss for case in self.cases])


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What `evaluate` returns. Printing it gives the summary.

    Attributes
    ----------
    cases
        One for each annotated image, in their order.
    unit
        Of all distances: "mm", or "px" unless every image's pixel size is known.
    curve
        The learning curve, from the fewest training images to the most.
    notes
        How the images were split and scored, for the user to read.
    worst
        Pictures of the worst cases, worst first.
    """

    cases: list[Case]
    unit: str
    has_masks: bool
    curve: list[Step]
    notes: tuple[str, ...]
    worst: list[Comparison]

    @property
    def score_names(self) -> list[str]:
        names = {name for case in self.cases for name in case.scores}
        per_label = sorted(names - set(SCORES), key=lambda n: (int(n.rpartition("_")[2]), n))
        return [*(name for name in SCORES if name in names), *per_label]

    @property
    def failures(self) -> list[Case]:
        return [case for case in self.cases if case.found is None]

    def values(self, score: str) -> Floats:
        """A score of every case that has it, failures included."""
        return np.array([case.scores[score] for case in self.cases if score in case.scores])

    def unit_of(self, score: str) -> str:
        return "" if score.startswith(RATIOS) else self.unit

    def level(self, step: Step) -> float:
        """The learning curve's height: the mean Dice for masks, or else the mean point error."""
        return float(1 - step.losses.mean() if self.has_masks else step.losses.mean())

    @property
    def headline(self) -> str:
        median = percentiles(self.values("point_error"), [50])[0]
        found = f"median point error {median:.3g} {self.unit}"
        if len(dice := self.values("dice")):
            found = f"mean Dice {dice.mean():.3f} (lowest {dice.min():.3f}), {found}"
        failed = len(self.failures)
        ending = f"{failed} failed, scored as complete misses" if failed else "None failed"
        return f"On {len(self.cases)} held-out images: {found}. {ending}."

    @property
    def advice(self) -> str:
        """Whether more annotations would help, going by the curve's last doubling."""
        if len(self.curve) < 2:
            why = ": that takes three subjects or more" if self.curve else ""
            return f"Whether more annotations would help was not measured{why}."
        half, whole = self.curve[-2:]
        numbers: dict[Hashable, int] = {}
        subjects = np.array([numbers.setdefault(c.subject, len(numbers)) for c in whole.cases])
        gain, low, high = error_reduction(half.losses, whole.losses, subjects)
        mostly_found = 2 * len(self.failures) < len(self.cases)
        verdict = "These images can't tell whether more annotations would help"
        if len(numbers) >= FEWEST_SUBJECTS:
            if gain >= WORTHWHILE and low > 0:
                verdict = "More annotations would probably help"
            elif gain < WORTHWHILE and high < 2 * WORTHWHILE and mostly_found:
                verdict = "More annotations would probably help little"
        before, after = self.level(half), self.level(whole)
        change = f"point error from {before:.3g} to {after:.3g} {self.unit}"
        if self.has_masks:
            change = f"Dice from {before:.3f} to {after:.3f}"
        sizes = f"going from {half.images:.0f} to {whole.images:.0f} training images"
        return f"{verdict}: {sizes} took the mean {change}."

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the tables, the summary and the plots into a folder."""
        from .report import plots, write_report  # which imports this module

        write_report(self, plots(self), Path(folder), overwrite)

    def __repr__(self) -> str:
        return "\n".join([self.headline, self.advice, *self.notes])
