"""From label masks to a template and corresponding landmarks."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..types import Array, Floats
from .arcs import arcs_of, carry, typical
from .cleaning import clean
from .patches import crop_masks
from .sliding import FINE, slide
from .template import Chain, Region, Template
from .thinning import Border, thin
from .tracing import Outline, trace

MOST_STEPS = 400
STEP_PIXELS = 3.0
# How far an edge may stray from the outline: in pixels, and as a share of the root of the area.
TOLERANCE_PIXELS, TOLERANCE_SHARE = 0.1, 0.004


def outline_masks(
    masks: Sequence[Array], spacings: Floats, names: Sequence[str]
) -> tuple[Template, Floats]:
    """Trace label masks, and place the same landmarks on all of them.

    Parameters
    ----------
    masks
        2D label images, none of them blank.
    spacings
        The (n, 2) pixel sizes.
    names
        What error messages call each mask.

    Returns
    -------
    template
        One region for each label, with the parts, holes and contacts that most masks have.
    landmarks
        (n, p, 2) array indices. They are NaN on a border that a mask lacks.
    """
    spacings = np.asarray(spacings, dtype=float)
    traced = [
        trace(patch.labels, patch.corner, spacing)
        for patch, spacing in zip(clean(crop_masks(masks, names)), spacings, strict=True)
    ]
    chosen = typical(traced)
    reference = traced[chosen]
    _check_labels(traced, chosen, names)

    pixel = float(np.sqrt(spacings[chosen].prod()))
    arcs = arcs_of(reference)
    step = max(STEP_PIXELS * pixel, sum(arc.length for arc in arcs) / MOST_STEPS)
    samples = {arc.border: FINE * max(16, round(arc.length / step)) for arc in arcs}
    carried = [carry(reference, outlines, samples) for outlines in traced]
    curves = [
        np.array([own.get(border, np.full(size + 1, np.nan + 0j)) for own in carried])
        for border, size in samples.items()
    ]
    positions = slide(curves, [arc.ends is None for arc in arcs], chosen)
    borders = [Border(*parts) for parts in zip(arcs, curves, positions, strict=True)]

    area = sum(outline.area for outline in reference)
    tolerance = max(TOLERANCE_PIXELS * pixel, TOLERANCE_SHARE * area**0.5)
    chains, points = thin(borders, tolerance, pixel)
    landmarks = np.stack([points.real, points.imag], axis=-1) / spacings[:, None]
    landmarks[np.isnan(points)] = np.nan
    return Template(points.shape[1], regions=_regions(reference, chains)), landmarks


def _check_labels(traced: list[list[Outline]], chosen: int, names: Sequence[str]) -> None:
    known = {outline.label for outline in traced[chosen]}
    for outlines, name in zip(traced, names, strict=True):
        if unknown := {outline.label for outline in outlines} - known:
            raise InputError(
                f"{name}: the mask has label {min(unknown)}, but {names[chosen]} has only "
                f"{', '.join(map(str, sorted(known)))}. Give a structure the same label in every "
                "mask, and let at least one mask show all the structures."
            )


def _regions(reference: list[Outline], chains: dict[int, Chain]) -> tuple[Region, ...]:
    loops: dict[int, list[Chain]] = {}
    unused = set(chains)
    for outline in reference:
        stretches = [chains[b] if b in unused else chains[b][::-1] for b in outline.borders]
        unused -= set(outline.borders)
        loop = tuple(index for stretch in stretches for index in stretch[:-1])
        loops.setdefault(outline.label, []).append(loop)
    return tuple(Region(label, tuple(loops[label])) for label in sorted(loops))
