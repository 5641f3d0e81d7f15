"""The graph of borders that most masks have, and where each of its arcs lies in every mask."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..types import Array, Floats
from .tracing import Outline

SAMPLES = 128
TURNS = np.exp(2j * np.pi * np.arange(72) / 72)
# What a quarter turn adds to the mean squared distance between two shapes of size 1.
TURN_COST = 0.02


@dataclass(frozen=True)
class Arc:
    """A border from one junction to another, or a closed one with no junction."""

    border: int
    ends: tuple[complex, complex] | None
    length: float


def typical(masks: Sequence[list[Outline]]) -> int:
    """The index of the most ordinary mask with the most labels and the commonest topology."""

    def commonest(indices: list[int], describe: Callable[[Outline], Hashable]) -> list[int]:
        keys = {i: frozenset(Counter(map(describe, masks[i])).items()) for i in indices}
        votes = Counter(keys.values())
        best = max(indices, key=lambda i: (votes[keys[i]], sum(len(o.borders) for o in masks[i])))
        return [i for i in indices if keys[i] == keys[best]]

    def features(outlines: list[Outline]) -> list[float]:
        lean = np.mean(
            _even_shapes(outlines, outlines) ** 2
        )  # The direction and amount of elongation.
        lengths = sorted((outline.kind, np.log(outline.length)) for outline in outlines)
        size = np.log(sum(outline.area for outline in outlines)) / 2
        return [3 * lean.real, 3 * lean.imag, size, *(length for _, length in lengths)]

    counts = [len({outline.label for outline in outlines}) for outlines in masks]
    indices = np.flatnonzero(np.equal(counts, max(counts))).tolist()
    indices = commonest(indices, lambda outline: outline.kind)
    indices = commonest(indices, lambda outline: (outline.kind, *sorted(outline.neighbours)))
    table = np.array([features(masks[i]) for i in indices])
    return int(indices[np.abs(table - np.median(table, axis=0)).sum(axis=1).argmin()])


def arcs_of(reference: list[Outline]) -> list[Arc]:
    """Each border once, directed as in the first outline that has it."""
    arcs: dict[int, Arc] = {}
    for outline in reference:
        cuts = [*outline.junctions, -1] if len(outline.junctions) else [0, -1]
        for border, (start, end) in zip(outline.borders, pairwise(cuts), strict=True):
            ends = (outline.points[start], outline.points[end]) if len(outline.junctions) else None
            length = outline.length * (outline.fractions[end] - outline.fractions[start])
            arcs.setdefault(border, Arc(border, ends, length))
    return list(arcs.values())


def carry(
    reference: list[Outline], outlines: list[Outline], steps: dict[int, int]
) -> dict[int, Array]:
    """The reference's borders on another mask's outlines, each cut into its number of even `steps`.

    A border that none of the mask's outlines can supply is left out.
    """
    curves: dict[int, Array] = {}
    placed: dict[complex, complex] = {}
    for model, outline, shift in _match(reference, outlines):
        cuts = _cuts(model, outline, shift, placed)
        for junction, point in zip(model.points[model.junctions], outline.at(cuts), strict=False):
            placed.setdefault(junction, point)
        ends = [placed[junction] for junction in model.points[model.junctions]]
        for k, border in enumerate(model.borders):
            if border not in curves:
                curve = outline.at(np.linspace(cuts[k], cuts[k + 1], steps[border] + 1))
                if ends:
                    curve[0], curve[-1] = ends[k], ends[(k + 1) % len(ends)]
                first = next(other for other in reference if border in other.borders)
                curves[border] = curve if first is model else curve[::-1]
    return curves


def _match(
    reference: list[Outline], outlines: list[Outline]
) -> list[tuple[Outline, Outline, float]]:
    """Pair the outlines, and say how far round its partner each of the reference's starts.

    All turns of the whole mask are tried. A turn has to earn its cost, so that a round or
    symmetric shape stays as it lies.
    """
    wanted, found = (Counter(outline.kind for outline in own) for own in (reference, outlines))
    models = [model for model in reference if found[model.kind]]
    # Only complete sets of parts say where the mask lies. Without one, it lies as the reference.
    frames = [[o for o in own if wanted[o.kind] == found[o.kind]] for own in (models, outlines)]
    model_shapes = _even_shapes(models, frames[0] or models)
    shapes = _even_shapes(outlines, frames[1] or models)
    pairs = np.array(
        [(i, j) for i, a in enumerate(models) for j, b in enumerate(outlines) if a.kind == b.kind]
    )
    fixed, moving = model_shapes[pairs[:, 0]], shapes[pairs[:, 1]]
    products = np.fft.ifft(np.fft.fft(moving) * np.fft.fft(fixed).conj()) / SAMPLES
    agreement = (TURNS.conj()[:, None, None] * products).real  # turn, pair, shift
    distances = np.mean(np.abs(fixed) ** 2 + np.abs(moving) ** 2, axis=1) - 2 * agreement.max(
        axis=2
    )
    nearest = np.minimum.reduceat(distances, np.unique(pairs[:, 0], return_index=True)[1], axis=1)
    misfit = np.average(nearest, axis=1, weights=[model.length for model in models])
    turn = np.argmin(misfit + (misfit / 2 + TURN_COST) * (1 - TURNS.real)) if frames[0] else 0

    partners: dict[int, tuple[int, float]] = {}
    for pair in np.argsort(distances[turn]):
        i, j = pairs[pair]
        if i not in partners and all(j != taken for taken, _ in partners.values()):
            partners[i] = j, agreement[turn, pair].argmax() / SAMPLES
    return [(models[i], outlines[j], shift) for i, (j, shift) in sorted(partners.items())]


def _even_shapes(outlines: list[Outline], frame: list[Outline]) -> Array:
    """Even samples of each outline, moved and resized so that `frame` is centred and of size 1."""
    fractions = np.arange(SAMPLES) / SAMPLES
    points = np.concatenate([outline.at(fractions) for outline in frame])
    weights = np.repeat([outline.length for outline in frame], SAMPLES)
    weights /= weights.sum()
    centre = weights @ points
    size = np.sqrt(weights @ np.abs(points - centre) ** 2)
    return np.array([(outline.at(fractions) - centre) / size for outline in outlines])


def _cuts(model: Outline, outline: Outline, shift: float, placed: dict[complex, complex]) -> Floats:
    """How far round `outline` the model's junctions are: rising, and the first again at the end.

    A junction is where an earlier outline put it, or else at the nearest junction between the
    same labels, or else where the model has it.
    """
    if not len(model.junctions):
        return np.array([shift, shift + 1])
    expected = model.fractions[model.junctions] + shift
    offsets = {}
    for k, junction in enumerate(model.points[model.junctions]):
        candidates = [
            index
            for m, index in enumerate(outline.junctions)
            if all(outline.neighbours[m - side] == model.neighbours[k - side] for side in (0, 1))
        ]
        if junction in placed:
            candidates = [np.abs(outline.points - placed[junction]).argmin()]
        if candidates:
            offsets[k] = min((outline.fractions[candidates] - expected[k] + 0.5) % 1 - 0.5, key=abs)
    cuts = expected
    if offsets:
        found = expected + np.interp(
            expected, expected[list(offsets)], [*offsets.values()], period=1
        )
        gaps = np.diff(found, append=found[0]) % 1
        if gaps.min() > 1e-9 and gaps.sum() < 1.5:
            cuts = found[0] + np.append(0, gaps[:-1].cumsum())
        elif len(found) == 1:
            cuts = found
    return np.append(cuts, cuts[0] + 1)
