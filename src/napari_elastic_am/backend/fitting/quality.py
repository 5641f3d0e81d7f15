"""How far a fit can be trusted."""

import math
from functools import lru_cache

import numpy as np

from ..geometry.mesh import Mesh
from ..geometry.raster import region_areas
from ..models.logistic import logistic
from .evidence import Evidence
from .placement import place

DOUBTFUL, FAILED = 0.8, 0.05
"""The qualities below which a fit has these statuses."""
ASTRAY = 0.5
"""Below this quality the fit may lie on something else, so another start is worth a try."""
BAND = 10.0
"""The thinness that stands in where landmarks enclose nothing."""


def quality(fit: Evidence, *, mirror: bool) -> float:
    """The accuracy to expect, from 0 to 1; or less, if this may not be the object at all."""
    plausible = _plausibility(fit, mirror=mirror)
    return plausible and min(_accuracy(fit), plausible + 4 * max(plausible - ASTRAY, 0))


def _accuracy(fit: Evidence) -> float:
    """The Dice to expect, from the distance to expect between the outlines and the true ones.

    The weights are those of a logistic regression on held-out fits of five kinds of object. The
    cues are kept within the ranges that those had.
    """
    correlation = fit.detail * fit.engine.detail.usual
    strain = min(fit.strain_energy / len(fit.engine.mesh.simplices) + 0.01, 7)
    pixels = min(max(fit.pose.scale / math.sqrt(fit.picture.spacing.prod()), 60), 200)
    likeness = 4.7 * correlation + 2.0 * min(fit.layout, 1)
    distance = math.exp(7.6 - likeness) * math.sqrt(strain) / pixels**1.23
    return 1 / (1 + distance * _thinness(fit.engine.mesh))


@lru_cache(maxsize=8)
def _thinness(mesh: Mesh) -> float:
    """The Dice that the mean shape's regions lose for each diameter that their outlines are off."""
    template, points = mesh.template, mesh.landmarks @ [1, 1j]
    if template.paths or not template.regions:
        return BAND
    areas = region_areas(template, mesh.landmarks)
    lengths = [
        sum(np.abs(np.diff(points[[*loop, loop[0]]])).sum() for loop in region.loops)
        for region in template.regions
    ]
    return float(
        np.mean([n / (2 * areas[r.label] + 1e-6) for n, r in zip(lengths, template.regions)])
    )


def _plausibility(fit: Evidence, *, mirror: bool) -> float:
    """From 0 to 1: whether the mesh lies on the object.

    Wrong detail, or an object half out of view, takes it to 0. A wrong layout alone, as in other
    surroundings, only takes it low; so does a picture that fits far better in a `mirror`.
    """
    if fit.picture.is_blank:
        return 0.0
    layout, detail = fit.engine.layout.lenient(fit.layout), fit.engine.detail.lenient(fit.detail)
    placed = _step(layout, 0.8, 0.04)
    if mirror and fit.layout < 0.97 and placed > 0.2 and len(fit.engine.finder.looks) == 1:
        placed *= _step(fit.layout - _mirrored(fit).layout, -0.06, 0.02)
    in_view = fit.picture.share_in_view(fit.landmarks)
    return (0.15 + 0.85 * placed) * _step(detail, 0.74, 0.05) * _step(in_view, 0.7, 0.05)


def _mirrored(fit: Evidence) -> Evidence:
    engine, picture = fit.engine, fit.picture.mirrored(fit.landmarks)
    start = place(engine, picture, (0.87 * fit.pose.scale, 1.15 * fit.pose.scale), 30)
    return Evidence(engine, picture, engine.refine(picture, start, stages=engine.stages[:2]))


def _step(value: float, middle: float, width: float) -> float:
    return float(logistic((value - middle) / width))
