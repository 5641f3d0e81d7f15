"""How a case is shown: its lines, its thumbnail and its heat map."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

import numpy as np
from skimage.measure import find_contours

from ...backend.errors import InputError
from ...backend.geometry.mesh import Mesh
from ...backend.geometry.missing import complete
from ...backend.geometry.strain import strain
from ...backend.geometry.template import Template
from ...backend.types import Array, Floats
from ...figures.report.thumbnail import Thumbnail, thumbnail
from ..evaluation.truth import drawn
from .cases import Case
from .opinions import image_of

Heat = Literal["residual", "strain"]
MOST_LINES, LINE_POINTS, MOST_FAULT_DOTS = 100, 300, 16
FOLDED = 1.5
"""The strain that stands for a triangle which is turned over."""


def lines_of(annotation: Array, template: Template | None, is_mask: bool) -> list[Floats]:
    if not is_mask:
        if template and annotation.shape in ((template.count, 2), (template.count, 3)):
            return drawn(template, annotation)
        return []
    if annotation.ndim != 2 or not (rows := np.argwhere(annotation > 0)).size:
        return []
    (top, left), (bottom, right) = rows.min(axis=0), rows.max(axis=0)
    part = np.pad(annotation[top : bottom + 1, left : right + 1], 1)
    labels = np.unique(part[part > 0])
    regions = [part == label for label in labels] if len(labels) < MOST_LINES else [part > 0]
    lines = sorted((line for own in regions for line in find_contours(own, 0.5)), key=len)
    corner = np.array([top, left]) - 1
    return [
        np.vstack([line[:: 1 + len(line) // LINE_POINTS], line[:1]]) + corner
        for line in lines[-MOST_LINES:]
    ]


def layers_of(case: Case, template: Template | None, is_mask: bool) -> dict[str, list[Floats]]:
    """The lines of the annotation and the suggestion, and dots where the fault lies."""
    layers = {"annotation": lines_of(case.entry.annotation, template, is_mask)}
    if template and case.suggestion is not None:
        layers["suggestion"] = drawn(template, case.suggestion)
    if case.landmarks is not None and len(case.finding.landmarks) <= MOST_FAULT_DOTS:
        layers["fault"] = list(case.landmarks[list(case.finding.landmarks), None])
    return {name: [line[:, -2:] for line in lines] for name, lines in layers.items()}


def readable_image(case: Case) -> Array | None:
    """None if there is no image, or one that its finding already calls unreadable.

    Of a volume, it is the slice where the fault lies, or else the landmarks' middle one.
    """
    entry = case.entry
    with suppress(InputError):
        if entry.read_image and case.is_in_space:
            planes = entry.annotation[list(case.finding.landmarks[:1]) or slice(None), 0]
            middle = round(np.nan_to_num(np.nanmedian(planes)))
            return entry.read_image().take(middle, axis=0, mode="clip")
        return image_of(entry) if entry.read_image else None
    return None


def thumbnail_of(case: Case, template: Template | None, is_mask: bool, side: int) -> Thumbnail:
    layers = layers_of(case, template, is_mask)
    return thumbnail(readable_image(case), layers, case.entry.spacing, side)


def heat_map(
    mesh: Mesh, kind: Heat, landmarks: Floats, gaps: Floats, pixel: Sequence[float]
) -> tuple[Floats, Floats]:
    """The (t, 3, 2) corners of the mesh on an annotation, and the (t, 3) values at them.

    Strain is against the mean shape. The residual spreads each landmark's gap in pixels.
    """
    vertices = mesh.with_context(complete(landmarks * pixel, mesh.landmarks))
    if kind == "residual":
        values = np.zeros(len(vertices))
        values[: len(gaps)] = np.nan_to_num(gaps)
        return (vertices / pixel)[mesh.simplices], values[mesh.simplices]
    changes = mesh.deformations(mesh.pose(vertices).inverse(vertices))
    sizes, upright = np.full(len(changes), FOLDED), np.linalg.det(changes) > 1e-9
    sizes[upright] = np.linalg.norm(strain(changes[upright]), axis=(1, 2))
    return (vertices / pixel)[mesh.simplices], np.repeat(sizes[:, None], 3, axis=1)
