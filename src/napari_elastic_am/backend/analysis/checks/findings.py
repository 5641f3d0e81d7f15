"""What a check says of one annotation."""

from __future__ import annotations

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from ...types import Floats

FLAGGED = 1.0
"""The score from which an annotation deserves a look."""
CERTAIN = 5.0
"""The score of a fault that needs no statistics."""


class Reason(StrEnum):
    NONE = ""
    SWAPPED = "landmarks swapped"
    REVERSED = "order reversed"
    ROTATED = "order rotated"
    MIRRORED = "mirrored"
    OFF_EDGE = "outline off the edge"
    MISPLACED = "landmark misplaced"
    SHIFTED = "shifted"
    SCALED = "wrong scale"
    OTHER_IMAGE = "belongs to another image"
    DUPLICATE = "duplicate"
    BROKEN = "broken mask"
    UNUSUAL = "unusual shape"
    UNUSABLE = "cannot be checked"
    FAILED = "failed fit"
    DOUBTFUL = "doubtful fit"


class Finding(NamedTuple):
    """`score` is the strongest symptom, over what the set's sound annotations seldom reach.

    `detail` says where and how much, `landmarks` are the indices concerned, and `mend` is the
    (p, 2) annotation with just this fault undone.
    """

    score: float
    reason: Reason = Reason.NONE
    detail: str = ""
    landmarks: tuple[int, ...] = ()
    mend: Floats | None = None


def numbered(indices: Iterable[int]) -> str:
    """Indices as landmark numbers, with runs joined: "3–7, 12"."""
    numbers = {index + 1 for index in indices}
    firsts = sorted(number for number in numbers if number - 1 not in numbers)
    lasts = sorted(number for number in numbers if number + 1 not in numbers)
    return ", ".join(f"{a}" if a == b else f"{a}–{b}" for a, b in zip(firsts, lasts))
