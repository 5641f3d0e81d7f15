"""From label masks to a template and corresponding landmarks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..errors import InputError
from ..types import Array, Floats, Indices
from .arcs import Arc, arcs_of, carry, typical
from .cleaning import clean_masks
from .sliding import FINE, sample, slide
from .template import Chain, Region, Template
from .tracing import Outline, trace

MOST_LANDMARKS = 300
MOST_STEPS = 400
STEP_PIXELS = 3.0
# How far an edge may stray from the outline: in pixels, and as a share of the root of the area.
TOLERANCE_PIXELS, TOLERANCE_SHARE = 0.1, 0.004


@dataclass(frozen=True)
class Border:
    """An arc in all masks: its (n, samples) complex `curves`, and the `positions` that `slide` gave."""

    arc: Arc
    curves: Array
    positions: Floats

    @property
    def steps(self) -> int:
        return int(self.positions.shape[1] - 1)

    def at(self, knots: Floats) -> Array:
        """The corresponding points at `knots`, which run from 0 to `steps`."""
        where = sample(self.positions, np.broadcast_to(knots, (len(self.curves), len(knots))))
        return sample(self.curves, where if self.arc.ends else where % (FINE * self.steps))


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
        for patch, spacing in zip(clean_masks(masks, names), spacings, strict=True)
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
    knots = _spread(borders, max(TOLERANCE_PIXELS * pixel, TOLERANCE_SHARE * area**0.5))
    chains, points = _place(borders, knots, pixel)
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


def _spread(borders: list[Border], tolerance: float) -> list[Floats]:
    """Each border's knots: closer where the outlines bend, so that all edges stray about as far."""
    demands = []
    for border in borders:
        edges = np.diff(border.at(np.arange(border.steps + 1.0)))
        edges = edges[np.isfinite(edges[:, 0])]
        turns = np.abs(np.angle(edges * np.roll(edges, 1, axis=1).conj())).mean(axis=0)
        if border.arc.ends:
            turns[0] = 0
        # A chord of length h strays by h² / 8 times the curvature.
        demand = np.sqrt(
            (turns + np.roll(turns, -1)) / 2 * border.arc.length / border.steps / 8 / tolerance
        )
        demand = np.maximum(demand, border.arc.length / border.steps / (60 * tolerance))
        demands.append(np.append(0, gaussian_filter1d(demand, 1.0).cumsum()))
    thinning = min(1, MOST_LANDMARKS / sum(demand[-1] for demand in demands))
    knots = []
    for border, demand in zip(borders, demands, strict=True):
        fewest = 2 if border.arc.ends and border.arc.ends[0] != border.arc.ends[1] else 8
        levels = np.linspace(0, demand[-1], max(fewest, int(demand[-1] * thinning)) + 1)
        knots.append(np.interp(levels, demand, np.arange(len(demand))))
    return knots


def _place(
    borders: list[Border], knots: list[Floats], pixel: float
) -> tuple[dict[int, Chain], Array]:
    """Each border's chain of landmarks, and their (n, p) complex points.

    Edges that cross in some mask are halved while they are longer than a pixel or so. Where that
    does not part them, the mask's landmarks on them are left missing.
    """
    while True:
        chains = _number(borders, knots)
        edges = np.concatenate([np.column_stack([c[:-1], c[1:]]) for c in chains.values()])
        points = np.full((len(borders[0].curves), edges.max() + 1), np.nan + 0j)
        plain = points.copy()
        for border, own, chain in zip(borders, knots, chains.values(), strict=True):
            has = np.flatnonzero(np.isfinite(border.curves[:, 0]))
            plain[np.ix_(has, chain)] = border.at(own)[has]
            points[np.ix_(has, chain)] = (border.at(own) + _bulges(border, own))[has]
        crossed = np.zeros((len(points), len(edges)), bool)
        for mask in range(len(points)):
            if _crossed(points[mask], edges).any():
                points[mask] = plain[mask]
                crossed[mask] = _crossed(points[mask], edges)
        long = (
            np.concatenate(
                [
                    np.diff(own) * b.arc.length / b.steps
                    for b, own in zip(borders, knots, strict=True)
                ]
            )
            > 1.5 * pixel
        )
        halve = crossed.any(axis=0) & long
        if not halve.any() or points.shape[1] + halve.sum() > 2 * MOST_LANDMARKS:
            for mask, edge in np.argwhere(crossed):
                points[mask, edges[edge]] = np.nan
            return chains, points
        flags = np.split(halve, np.cumsum([len(own) - 1 for own in knots[:-1]], dtype=int))
        knots = [
            np.union1d(own, (own[:-1] + own[1:])[flag] / 2)
            for own, flag in zip(knots, flags, strict=True)
        ]


def _number(borders: list[Border], knots: list[Floats]) -> dict[int, Chain]:
    numbers = count()
    junctions: dict[complex, int] = {}

    def number(junction: complex) -> int:
        if junction not in junctions:
            junctions[junction] = next(numbers)
        return junctions[junction]

    chains = {}
    for border, own in zip(borders, knots, strict=True):
        ends = border.arc.ends
        first = number(ends[0]) if ends else next(numbers)
        inner = [next(numbers) for _ in own[2:]]
        chains[border.arc.border] = (first, *inner, number(ends[1]) if ends else first)
    return chains


def _bulges(border: Border, knots: Floats) -> Array:
    """Moves along the normals that give back the slivers of area that straight edges cut off."""
    fine = border.at(np.interp(np.arange(4 * len(knots) - 3) / 4, np.arange(len(knots)), knots))
    starts, edges = fine[:, :-1:4], np.diff(fine[:, ::4])
    rays = fine[:, 1:].reshape(*edges.shape, 4) - starts[..., None]
    slivers = (rays[..., :-1].conj() * rays[..., 1:]).imag.sum(axis=-1) / 2
    chords = edges + np.roll(edges, 1, axis=1)
    lengths = np.abs(edges) + np.roll(np.abs(edges), 1, axis=1)
    moves = -1j * chords * ((slivers + np.roll(slivers, 1, axis=1)) / (lengths * np.abs(chords)))
    if border.arc.ends:
        moves[:, 0] = 0
    return np.hstack([moves, moves[:, :1]])


def _crossed(points: Array, edges: Indices) -> Array:
    """Which edges cross another. Edges that only share an end do not."""
    starts, ends = points[edges.T]
    normals = (ends - starts) * 1j
    sides = np.column_stack([normals.real, normals.imag]) @ np.array([points.real, points.imag])
    sides -= (normals.conj() * starts).real[:, None]
    sides[np.arange(len(edges))[:, None], edges] = 0
    straddles = sides[:, edges[:, 0]] * sides[:, edges[:, 1]] < 0
    return np.asarray((straddles & straddles.T).any(axis=1))


def _regions(reference: list[Outline], chains: dict[int, Chain]) -> tuple[Region, ...]:
    loops: dict[int, list[Chain]] = {}
    unused = set(chains)
    for outline in reference:
        stretches = [chains[b] if b in unused else chains[b][::-1] for b in outline.borders]
        unused -= set(outline.borders)
        loop = tuple(index for stretch in stretches for index in stretch[:-1])
        loops.setdefault(outline.label, []).append(loop)
    return tuple(Region(label, tuple(loops[label])) for label in sorted(loops))
