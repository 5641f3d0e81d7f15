"""What the blank slices of training stacks mean: no structure, or just no annotation."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Literal, get_args

from ..backend.errors import InputError
from ..backend.fitting.annotations import Annotations, Run
from ..backend.geometry.procrustes import shape_size

Blanks = Literal["auto", "absent", "unannotated"]
FEWEST_SLICES = 6
TAPER = 0.8


def read_blanks(
    annotations: Annotations, count: int, stacks: Sequence[int] | None, blanks: Blanks
) -> tuple[tuple[Run, ...], tuple[str, ...]]:
    """The runs of `count` images, and sentences on what was assumed of their blank slices."""
    if blanks not in get_args(Blanks):
        raise InputError(f"blanks is one of {', '.join(get_args(Blanks))}, not {blanks!r}.")
    if stacks is None:
        return (Run(range(count), blanks == "absent"),), ()
    if sum(stacks) != count or min(stacks) < 1:
        raise InputError(f"The stacks' lengths must be positive and add up to the {count} images.")
    runs, counts = [], {True: 0, False: 0}
    for slices in (range(*ends) for ends in pairwise(accumulate(stacks, initial=0))):
        rows = [annotations.rows[index] for index in slices if index in annotations.rows]
        if rows and len(slices) > 1:
            whole = _is_whole(annotations, rows, slices) if blanks == "auto" else blanks == "absent"
            runs.append(Run(slices, whole))
            counts[whole] += len(slices) - len(rows)
    notes = {
        True: "Blank slices taken to lack the structure: {}.",
        False: "Blank slices taken as not annotated: {}.",
    }
    return tuple(runs), tuple(notes[whole].format(n) for whole, n in counts.items() if n)


def _is_whole(annotations: Annotations, rows: list[int], slices: range) -> bool:
    """Whether the outlines are gapless, and span most of the stack or taper at both ends.

    A few outlines side by side in a long structure do neither.
    """
    if annotations.indices[rows[-1]] - annotations.indices[rows[0]] >= len(rows):
        return False
    sizes = [shape_size(shape) for shape in annotations.shapes[rows]]
    tapers = max(sizes[0], sizes[-1]) < TAPER * max(sizes)
    return tapers or len(rows) >= max(len(slices) / 2, min(FEWEST_SLICES, len(slices) - 1))
