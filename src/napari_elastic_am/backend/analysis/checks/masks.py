"""Masks whose labels, pieces or holes differ from the rest of their set."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...errors import InputError
from ...geometry.cleaning import clean
from ...geometry.patches import Patch, crop_masks, labels_in
from ...types import Array, Floats
from .findings import CERTAIN, FLAGGED, Finding, Reason

RARE = 0.15
"""What a smaller share of the masks has is taken for a fault."""
COMPANY = 6


class Parts(NamedTuple):
    """One label's pieces or holes, largest first: (k, 3) areas, rows and columns."""

    pieces: Floats
    holes: Floats


class Inspection(NamedTuple):
    """The faults by index, and the masks that have no outline like the others'."""

    findings: dict[int, Finding]
    untraceable: set[int]


def inspect_masks(masks: Sequence[Array]) -> Inspection:
    findings, patches = {}, {}
    for index, mask in enumerate(masks):
        try:
            (patches[index],) = crop_masks([mask], [""])
        except InputError as error:
            findings[index] = _refused(error)
    untraceable = set(findings)
    parts = {index: _parts(patch) for index, patch in patches.items()}
    if all(set(own) in ({1}, {255}) for own in parts.values()):
        parts = {index: {1: next(iter(own.values()))} for index, own in parts.items()}
    uses = Counter(label for own in parts.values() for label in own)
    usual = {
        label: _usual_counts([own[label] for own in parts.values() if label in own])
        for label in uses
    }
    for index, own in parts.items():
        if strange := [label for label in own if uses[label] < max(2, 0.05 * len(parts))]:
            if len(parts) > 2:
                findings[index] = _broken(f"it has label {strange[0]}, which the others lack")
                untraceable.add(index)
        elif lacking := [k for k in uses if k not in own and uses[k] >= 0.95 * len(parts)]:
            findings[index] = _broken(f"it lacks label {lacking[0]}", 2 * FLAGGED)
        elif faults := [f for k in own for f in _faults(own[k], usual[k], k * (len(uses) > 1))]:
            findings[index] = max(faults)

    sound = [masks[index] for index in parts if index not in findings][:COMPANY]
    for index in findings.keys() - untraceable:
        try:
            clean(crop_masks([masks[index], *sound], [""] * (1 + len(sound))))
        except InputError:
            untraceable.add(index)
    return Inspection(findings, untraceable)


def _parts(patch: Patch) -> dict[int, Parts]:
    def measured(components: Array, first: int) -> Floats:
        areas = np.bincount(components.ravel())[first:]
        boxes = ndimage.find_objects(components)[first - 1 :]
        middles = [[(side.start + side.stop - 1) / 2 for side in box] for box in boxes]
        rows = np.column_stack([areas, np.reshape(middles, (-1, 2)) + patch.corner])
        return rows[np.argsort(-areas, kind="stable")]

    return {
        label: Parts(
            measured(ndimage.label(patch.labels == label, np.ones((3, 3)))[0], 1),
            measured(ndimage.label(patch.labels != label)[0], 2),  # The first is the outside.
        )
        for label in labels_in(patch.labels)
    }


def _usual_counts(parts: list[Parts]) -> Array:
    """The fewest and the most pieces and holes that aren't rare, as (2, 2)."""
    counts = [[len(own.pieces), len(own.holes)] for own in parts]
    rare, ordered = min(int(RARE * len(parts)) + 1, (len(parts) - 1) // 2), np.sort(counts, axis=0)
    return ordered[[rare, -1 - rare]].T


def _faults(parts: Parts, usual: Array, label: int) -> list[Finding]:
    """`label` is 0 where there is only one."""
    name, faults = f"label {label}" if label else "it", []
    for found, (fewest, most), noun in zip(parts, usual, ("piece", "hole")):
        count = f"{name} has {len(found)} {noun}{'s' * (len(found) != 1)}"
        if len(found) > most:
            area, y, x = found[most]
            detail = f"{count}: one of {area:.0f} px is near x {x:.0f}, y {y:.0f}"
            faults.append(_broken(detail, min(FLAGGED * (1 + area**0.5 / 2), CERTAIN)))
        elif len(found) < fewest:
            faults.append(_broken(f"{count}, where others have {fewest}", 2 * FLAGGED))
    return faults


def _broken(detail: str, score: float = CERTAIN) -> Finding:
    return Finding(float(score), Reason.BROKEN, detail)


def _refused(error: InputError) -> Finding:
    return _broken(str(error).removeprefix(": "))
