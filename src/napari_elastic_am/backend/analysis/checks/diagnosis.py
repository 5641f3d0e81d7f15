"""Naming the fault: each kind is undone in turn, and the likeliest result wins."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...types import Array, Floats
from .findings import Reason, numbered
from .orders import likeliest_swap
from .spread import aligned, as_points, poses
from .standard import Subject

TRIED_ORDERS = 6
ELSEWHERE = 1.7
"""Most landmarks of another image's annotation are this many times further off than usual."""
SLOPPY = 0.02
"""Within this mean distance, in diameters, it was more likely drawn carelessly on this one."""
COMPASS = ("down", "down and right", "right", "up and right", "up", "up and left", "left",
           "down and left")  # fmt: skip
IN_A_MIRROR = "its mirror image fits far better"


class Explanation(NamedTuple):
    """`mended` undoes the fault. `cost` is the energy that so free a mend may save by chance."""

    reason: Reason
    detail: str
    mended: Array | None = None
    cost: float = 0.0
    landmarks: tuple[int, ...] = ()


def in_other_orders(subject: Subject) -> Iterator[Explanation]:
    """The few reorderings that bring the landmarks nearest to where they belong."""
    points, anatomy = subject.points, subject.standard.anatomy
    if anatomy.traced:
        return
    found, orders = anatomy.reorderings
    if subject.seen is None:
        likeness = np.abs((points - points.mean())[orders] @ anatomy.mean.conj())
        swap = likeliest_swap(aligned(points, anatomy.mean), anatomy.mean)
    else:
        likeness = (points[orders] @ subject.seen.conj()).real
        swap = likeliest_swap(points, subject.seen)
    for one in (swap, *(found[index] for index in np.argsort(-likeness)[:TRIED_ORDERS])):
        moved = np.flatnonzero(one.order != np.arange(len(points)))
        yield Explanation(one.reason, one.detail, points[one.order], 0, tuple(moved.tolist()))


@dataclass(frozen=True)
class Diagnosis:
    """`usual` is a usual annotation's energy, and `pixel` a pixel's size if there is an image."""

    subject: Subject
    usual: float
    pixel: Floats | None

    def explain(self) -> Explanation:
        subject = self.subject
        if subject.standard.anatomy.traced and self._is_mirrored_outline():
            return Explanation(Reason.MIRRORED, IN_A_MIRROR)
        tried = [*in_other_orders(subject), self._strayed(), *self._mirrored(), *self._displaced()]
        mended = np.array([one.mended for one in tried])
        energies = subject.energy(mended)
        choice = int(np.argmin(energies + [one.cost for one in tried]))
        is_mended = energies[choice] < max(1.5 * self.usual, subject.energy(subject.points) / 4)
        if is_mended and (
            energies[choice] < 3 * self.usual or not self._is_elsewhere(mended[choice])
        ):
            return tried[choice]
        if subject.seen is not None and self._is_elsewhere(mended[choice]):
            gap = np.abs(subject.points - subject.seen).mean()
            reason = Reason.OTHER_IMAGE if gap > SLOPPY * abs(subject.pose) else Reason.OFF_EDGE
            return Explanation(reason, f"all round, {self._length(gap)} from what the image shows")
        if tried[choice].cost and tried[choice].reason != Reason.MIRRORED:
            return tried[choice]
        return Explanation(Reason.UNUSUAL, "no single fault explains it")

    def _is_elsewhere(self, mended: Array) -> bool:
        """Whether most landmarks are still off, though the shape itself is plausible."""
        subject = self.subject
        if subject.seen is None or subject.shape_energy(subject.points) > 3 * self.usual:
            return False
        return subject.remoteness(mended) > ELSEWHERE

    def _strayed(self) -> Explanation:
        points, anatomy = self.subject.points, self.subject.standard.anatomy
        gains, moves = self.subject.strays
        window, move = anatomy.windows[gains.argmax()], moves[gains.argmax()]
        members = tuple(np.flatnonzero(window > 0.3).tolist())
        reason, amount = Reason.OFF_EDGE, self._spoken(move)
        if anatomy.traced:
            y, x = as_points(points[window.argmax()]) / (1 if self.pixel is None else self.pixel)
            detail = f"{amount}, near x {x:.0f}, y {y:.0f}"
        elif len(members) == 1:
            reason, detail = Reason.MISPLACED, f"landmark {members[0] + 1} lies {amount}"
        else:
            detail = f"landmarks {numbered(members)} lie {amount}"
        return Explanation(reason, detail, points - window * move, 10, members)

    def _displaced(self) -> Iterator[Explanation]:
        subject = self.subject
        if subject.seen is None:
            return
        _, shift, _ = subject.displacement(resized=False)
        yield Explanation(Reason.SHIFTED, self._spoken(shift), subject.points - shift, 4)
        _, shift, factor = subject.displacement(resized=True)
        if factor > 0.02:
            centre, detail = subject.seen.mean(), f"{factor:.2f} times the structure's size"
            mended = centre + (subject.points - centre - shift) / factor
            yield Explanation(Reason.SCALED, detail, mended, 12 + self.usual / 10)

    def _mirrored(self) -> Iterator[Explanation]:
        points, seen = self.subject.points, self.subject.seen
        if not self.subject.standard.anatomy.traced:
            target = points if seen is None else seen
            mirrored = (points - points.mean()).conj()
            turn = np.sign(
                poses(self.subject.standard.anatomy.mean if seen is None else seen, mirrored)
            )
            yield Explanation(Reason.MIRRORED, IN_A_MIRROR, target.mean() + turn * mirrored, 12)

    def _is_mirrored_outline(self) -> bool:
        """Judged without regard to the order of the points, since a mask has none."""
        points, seen = self.subject.points - self.subject.points.mean(), self.subject.seen
        if seen is None:
            return False

        def distance(one: Array) -> float:
            gaps = np.abs(one[:, None] - (seen - seen.mean()))
            return float(gaps.min(axis=0).mean() + gaps.min(axis=1).mean())

        return min(distance(points.conj()), distance(-points.conj())) < 0.75 * distance(points)

    def _length(self, length: float) -> str:
        if self.pixel is None:
            return f"{length / abs(self.subject.pose):.1%} of its size"
        return f"{length / np.sqrt(self.pixel.prod()):.1f} px"

    def _spoken(self, move: complex) -> str:
        return f"{self._length(abs(move))} {COMPASS[round(np.angle(move) / (np.pi / 4)) % 8]}"
