"""Filling a sequence from its key frames, the ones that were outlined."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from ..geometry.outlines import slide_towards
from ..types import Array, Floats
from .quality import ASTRAY
from .tracking import Tracked, Tracker


def fill(
    tracker: Tracker,
    frames: Sequence[Array],
    keys: Mapping[int, Floats],
    loose: Collection[int],
    cyclic: bool,
    report: Callable[[int, int], object],
) -> list[Tracked]:
    """A mesh for each frame, given the landmarks of some.

    Between two keys, the tracks from both are blended, so each arrives without drift. A cycle's
    last key is followed by its first. The landmarks of a `loose` key, traced from a mask, mark no
    tissue: they slide along its outlines to where the track from the key before arrives.
    """
    order, count = sorted(keys), len(frames)
    gaps = list(pairwise([*order, order[0] + count] if cyclic else order))
    total = sum(2 * (end - begin - 1) for begin, end in gaps)
    total += 0 if cyclic else order[0] + count - 1 - order[-1]
    found = {key: Tracked(tracker.placed(keys[key]), 1.0) for key in order}
    done = 0

    def follow(key: int, indices: range) -> Iterator[Tracked]:
        nonlocal done
        later = (frames[index % count] for index in indices)
        tracks = tracker.follow(frames[key % count], found[key % count].vertices, later)
        for index, tracked in zip(indices, tracks):
            done += index % count not in keys
            report(done, total)
            yield tracked

    for begin, end in gaps:
        *forward, arrival = follow(begin, range(begin + 1, end + 1))
        if end in loose and arrival.quality >= ASTRAY:
            found[end] = Tracked(slide_towards(tracker.mesh, found[end].vertices, arrival[0]), 1.0)
        backward = [*follow(end, range(end - 1, begin, -1))][::-1]
        for step, pair in enumerate(zip(forward, backward), 1):
            found[(begin + step) % count] = tracker.blend(*pair, step / (end - begin))
    if not cyclic:
        ends = (order[0], range(order[0] - 1, -1, -1)), (order[-1], range(order[-1] + 1, count))
        for key, indices in ends:
            found.update(zip(indices, follow(key, indices)))
    return [found[index] for index in range(count)]
