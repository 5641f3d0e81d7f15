"""Ridding masks of the specks, holes, thin gaps and contacts that most of them lack."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import median_high, median_low

import numpy as np
from scipy import ndimage

from ..errors import InputError
from ..types import Array
from .patches import Patch, labels_in

MOST_PIECES = 64
FEWEST_PIXELS = 6
WITNESSES = 15
# Shares of a structure's area: a speck is smaller than the first, a real piece needs the second
# or the same place in most masks, and the third is real wherever it lies.
SPECK, SIZEABLE, LARGE = 0.005, 0.03, 0.1


@dataclass(frozen=True)
class Piece:
    """A connected part of one label. With label 0, it is a hole.

    `share` compares its area with its label's largest part, or for a hole with the structure.
    `place` is its offset from the structure's middle, over the root of the structure's area.
    """

    label: int
    components: Array
    index: int
    area: int
    share: float
    place: complex

    @property
    def pixels(self) -> Array:
        return np.asarray(self.components == self.index)


def clean(patches: list[Patch]) -> list[Patch]:
    """The masks, with no more parts of each label, and no more holes, than most of them have."""
    _part_strangers([patch.labels for patch in patches])
    pieces = [_pieces(patch) for patch in patches]
    witnesses = pieces[:: -(-len(pieces) // WITNESSES)]
    real = [[piece for piece in own if _is_real(piece, witnesses)] for own in pieces]
    counts = [Counter(piece.label for piece in own) for own in real]
    usual = {
        label: median_low(count[label] for count in counts if count[label])
        for label in set().union(*counts) - {0}
    }
    usual[0] = median_high(count[0] for count in counts)
    return [_mend(*mask, usual) for mask in zip(patches, pieces, real, strict=True)]


def _part_strangers(masks: list[Array]) -> None:
    """Where labels touch that seldom do, draw a line of the label that usually lies between them.

    This closes a ring whose cavity reaches the outside, and parts neighbours that have met.
    """
    present = [[0, *labels_in(labels)] for labels in masks]
    if max(map(len, present)) < 3:
        return
    contacts = [_contacts(labels) for labels in masks]
    chances = Counter(pair for own in present for pair in combinations(own, 2))
    seen = Counter(pair for own in contacts for pair in own)
    usual = {frozenset(pair) for pair, count in seen.items() if 2 * count >= chances[pair]}
    for labels, own, pairs in zip(masks, present, contacts, strict=True):
        for low, high in sorted(pair for pair in pairs if set(pair) not in usual):
            between = [label for label in own if {label, low} in usual and {label, high} in usual]
            if between:
                labels[(labels == high) & ndimage.maximum_filter(labels == low, 3)] = between[0]


def _contacts(labels: Array) -> set[tuple[int, int]]:
    """The pairs of labels that touch, the lower first."""
    pairs: set[tuple[int, int]] = set()
    for one, other in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])):
        differ = one != other
        pairs.update(zip(*np.sort([one[differ], other[differ]], axis=0).tolist(), strict=True))
    return pairs


def _pieces(patch: Patch) -> list[Piece]:
    """The parts and holes that are more than specks, largest first."""
    labels = patch.labels
    _join_diagonals(labels)
    total = np.count_nonzero(labels)
    found = []
    for label in [0, *labels_in(labels)]:
        components, _ = ndimage.label(labels == label)
        areas = np.bincount(components.ravel())
        areas[: 1 if label else 2] = 0  # The first piece of background is the outside.
        kept = np.flatnonzero(
            areas >= max(FEWEST_PIXELS, SPECK * (areas.sum() if label else total))
        )
        boxes = ndimage.find_objects(components) if len(kept) else []
        for index in kept:
            rows, columns = boxes[index - 1]
            centre = complex(rows.start + rows.stop, columns.start + columns.stop) / 2
            share = areas[index] / (areas.max() if label else total)
            if areas[index] < SPECK * total:  # Even a label's largest piece may be a slip.
                share = min(share, SPECK)
            found.append(Piece(label, components, int(index), areas[index], share, centre))
    parts = [(piece.area, piece.place) for piece in found if piece.label]
    if not parts or sum(area for area, _ in parts) < total / 2:
        raise InputError(f"{patch.name}: the mask is mostly specks, too small to outline.")
    if len(found) > MOST_PIECES:
        raise InputError(
            f"{patch.name}: the mask has {len(found)} separate pieces, and the limit is "
            f"{MOST_PIECES}. A mask should show one specimen."
        )
    middle = sum(area * centre for area, centre in parts) / sum(area for area, _ in parts)
    pieces = [replace(piece, place=(piece.place - middle) / total**0.5) for piece in found]
    return sorted(pieces, key=lambda piece: -piece.area)


def _join_diagonals(labels: Array) -> None:
    """Pixels of one label that meet only at a corner are given a neighbour in common."""
    for view in (labels, labels[:, ::-1]):
        first, beside, below, last = view[:-1, :-1], view[:-1, 1:], view[1:, :-1], view[1:, 1:]
        lone = (first == last) & (first != beside) & (first != below) & (first != 0)
        beside[lone] = first[lone]


def _is_real(piece: Piece, witnesses: list[list[Piece]]) -> bool:
    if piece.share >= (LARGE if len(witnesses) > 2 else SIZEABLE):
        return True
    if piece.share < SIZEABLE and piece.area < 5 * FEWEST_PIXELS:
        return False

    def alike(other: Piece) -> bool:
        near = abs(other.place - piece.place) < 0.25 * max(1, abs(piece.place))
        return other.label == piece.label and near and 1 / 3 < other.share / piece.share < 3

    return sum(any(map(alike, own)) for own in witnesses) > max(1, len(witnesses) / 2)


def _mend(patch: Patch, pieces: list[Piece], real: list[Piece], usual: dict[int, int]) -> Patch:
    ranked = sorted(pieces, key=lambda piece: not any(piece is other for other in real))
    labels = np.zeros_like(patch.labels)
    for label in usual.keys() - {0}:
        parts = [piece.pixels for piece in ranked if piece.label == label]
        if parts:
            kept = np.logical_or.reduce(parts[: usual[label]])
            labels[_bridge(kept, parts[usual[label] :], patch.labels == 0)] = label
        if 0 < len(parts) < usual[label]:
            labels[_necks(labels == label, usual[label])] = 0
    if np.count_nonzero(labels) < sum(piece.area for piece in real if piece.label) * 2 / 3:
        raise InputError(
            f"{patch.name}: the mask is in more pieces than most of the masks, and they lie too "
            "far apart to join. Join them, or erase those that do not belong."
        )
    holes = [piece for piece in ranked if not piece.label][: usual[0]]
    if len(holes) < usual[0]:
        labels = _close_rings(labels, usual[0])
    else:
        _fill_holes(labels, but=holes)
    return Patch(patch.name, labels, patch.corner)


def _bridge(kept: Array, others: list[Array], blank: Array) -> Array:
    """`kept`, joined to each of the `others` that only a thin gap parts from it."""
    while others:
        distance = ndimage.distance_transform_edt(~kept)
        others = sorted(others, key=lambda other: distance[other].min())
        part = others.pop(0)
        if distance[part].min() <= 1 + max(2, min(kept.sum() / 25, part.sum() / 6) ** 0.5):
            detour = distance + ndimage.distance_transform_edt(~part)
            kept = kept | part | (blank & (detour <= detour.min() + 2))
            kept[[0, -1]] = kept[:, [0, -1]] = False
    return kept


def _necks(region: Array, parts: int) -> Array:
    """The pixels to erase so that parts which have grown together are `parts` again, if any."""
    depth = ndimage.distance_transform_edt(region)
    for level in np.linspace(0, depth.max() * 0.6, 7)[1:]:
        cores, _ = ndimage.label(depth > level)
        deep = np.setdiff1d(cores[depth > max(1.3 * level, depth.max() / 3)], 0)
        if len(deep) == parts:
            _, nearest = ndimage.distance_transform_edt(~np.isin(cores, deep), return_indices=True)
            owners = cores[tuple(nearest)] * region
            return np.asarray(region & (ndimage.maximum_filter(owners, 3) > owners))
    return np.zeros_like(region)


def _close_rings(labels: Array, holes: int) -> Array:
    """Close the thin gaps through which holes open to the outside, if that gives `holes`."""
    widest = max(2, round(np.count_nonzero(labels) ** 0.5 / 10))
    padded = np.pad(labels, widest)
    for radius in np.unique(np.geomspace(1, widest, 4).round().astype(int)):
        closed = np.where(padded, padded, ndimage.grey_closing(padded, 2 * radius + 1))
        if ndimage.label(closed == 0)[1] > holes:
            return np.asarray(closed[widest:-widest, widest:-widest])
    return labels


def _fill_holes(labels: Array, but: list[Piece]) -> None:
    blanks, count = ndimage.label(labels == 0)
    if count > 1 + len(but):
        stray = (blanks > 1) & ~np.isin(blanks, [blanks[hole.pixels][0] for hole in but])
        nearest = ndimage.distance_transform_edt(stray, return_distances=False, return_indices=True)
        labels[stray] = labels[tuple(nearest[:, stray])]
