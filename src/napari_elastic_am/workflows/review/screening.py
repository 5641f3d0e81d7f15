"""The checks that need no model. Whatever is wrong with one annotation ends in its finding."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...backend.analysis.checks.findings import CERTAIN, Finding, Reason
from ...backend.analysis.checks.masks import inspect_masks
from ...backend.errors import InputError
from ...backend.geometry.correspondence import outline_masks
from ...backend.geometry.template import Template
from ...backend.models.picture import Picture
from ...backend.types import Floats
from ..inputs import FARTHEST, MOST_LANDMARKS
from .cases import Entry
from .opinions import image_of

FEWEST_KNOWN = 3


class Shapes(NamedTuple):
    """The landmarks of the entries that have usable ones, and the faults found, both by index."""

    template: Template | None
    landmarks: dict[int, Floats]
    findings: dict[int, Finding]


class Glance(NamedTuple):
    """An image's fingerprint, which is empty if it can't be used, and any fault that it shows."""

    fingerprint: bytes
    finding: Finding | None = None


def unusable(detail: str) -> Finding:
    return Finding(2 * CERTAIN, Reason.UNUSABLE, detail)


def traced_shapes(entries: Sequence[Entry]) -> Shapes:
    findings, untraceable = inspect_masks([entry.annotation for entry in entries])
    rows = [row for row in range(len(entries)) if row not in untraceable]
    while rows:
        masks = [entries[row].annotation for row in rows]
        spacings = np.array([entries[row].spacing or (1, 1) for row in rows])
        try:
            template, points = outline_masks(masks, spacings, [f"#{row}" for row in rows])
        except InputError as error:
            culprit, _, cause = str(error).partition(": ")
            if not culprit[1:].isdecimal():
                raise
            rows.remove(row := int(culprit[1:]))
            detail = "it has a label that most masks lack" if "#" in cause else cause
            findings[row] = Finding(CERTAIN, Reason.BROKEN, detail)
        else:
            return Shapes(template, dict(zip(rows, points)), findings)
    return Shapes(None, {}, findings)


def given_shapes(entries: Sequence[Entry], template: Template | None) -> Shapes:
    sizes = Counter(entry.annotation.shape for entry in entries).most_common(1)[0][0]
    if len(sizes) != 2 or sizes[1] not in (2, 3):
        raise InputError(f"Landmarks are (p, 2) or (p, 3), but these have the shape {sizes}.")
    template = template or Template(sizes[0])
    if template.count != sizes[0]:
        raise InputError(
            f"The template has {template.count} landmarks, the annotations {sizes[0]}."
        )
    if template.count > MOST_LANDMARKS:
        raise InputError(f"There are {template.count} landmarks. The limit is {MOST_LANDMARKS}.")
    landmarks, findings = {}, {}
    for row, entry in enumerate(entries):
        if entry.annotation.shape != sizes:
            findings[row] = unusable(f"it has {len(entry.annotation)} landmarks, not {sizes[0]}")
            continue
        points = np.where(
            np.isnan(entry.annotation).any(axis=1, keepdims=True), np.nan, entry.annotation
        )
        known = points[~np.isnan(points[:, 0])]
        if len(known) < FEWEST_KNOWN:
            findings[row] = unusable(f"only {len(known)} of its landmarks are placed")
        elif np.abs(known).max() > FARTHEST:
            findings[row] = unusable("a landmark lies far outside any image")
        elif not np.ptp(known, axis=0).any():
            findings[row] = unusable("all its landmarks lie in one place")
        else:
            landmarks[row] = points
    return Shapes(template, landmarks, findings)


def glance(entry: Entry, landmarks: Floats | None, is_mask: bool) -> Glance:
    try:
        image = image_of(entry)
    except InputError as error:
        return Glance(b"", unusable(str(error)))
    fingerprint = hashlib.sha1(np.ascontiguousarray(image).data, usedforsecurity=False).digest()
    if is_mask and entry.annotation.shape != image.shape[:2]:
        sizes = [" × ".join(map(str, own.shape[1::-1])) for own in (entry.annotation, image)]
        detail = f"the mask is {sizes[0]} pixels, but the image is {sizes[1]}"
        return Glance(fingerprint, Finding(2 * CERTAIN, Reason.OTHER_IMAGE, detail))
    if landmarks is not None:
        known = landmarks[np.isfinite(landmarks[:, 0])]
        picture = Picture(image, np.ones(2), known)
        if picture.share_in_view(known) < 0.6:
            detail = "many of its landmarks lie outside the image"
            return Glance(fingerprint, Finding(CERTAIN, Reason.OTHER_IMAGE, detail))
        if picture.is_blank or np.ptp(known, axis=0).max() < 2:
            return Glance(
                fingerprint, Finding(CERTAIN, Reason.OTHER_IMAGE, "it marks a blank area")
            )
    return Glance(fingerprint)
