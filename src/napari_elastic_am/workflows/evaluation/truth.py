"""The annotations that fits are measured against."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...backend.analysis import scores, starts
from ...backend.geometry.mesh import distance_to_drawing
from ...backend.geometry.patches import crop_masks, labels_in
from ...backend.geometry.procrustes import shape_size
from ...backend.geometry.raster import rasterise
from ...backend.geometry.template import Template
from ...backend.types import Array, Floats
from ..annotation import Line, Painted, Placed
from ..inputs import as_landmarks
from ..specimens import Arrays

Scores = dict[str, float]
MISSED = scores.RegionScores(0.0, 0.0, 0.0, np.inf, np.inf)


@dataclass(frozen=True)
class MaskTruth:
    """Label images. They name no points, so a landmark is measured to its label's outline."""

    masks: Arrays
    annotated: list[int]
    labels: list[int]

    @classmethod
    def of(cls, masks: Arrays, names: Sequence[str]) -> MaskTruth:
        annotated = [index for index in range(len(masks)) if np.any(masks[index])]
        patches = crop_masks([masks[i] for i in annotated], [names[i] for i in annotated])
        labels = {label for patch in patches for label in labels_in(patch.labels)}
        return cls(masks, annotated, sorted(labels))

    def lines(self, index: int) -> list[Floats]:
        return [_closed(line) for line in Painted(self._mask(index)).lines]

    def start(self, index: int, mean: Floats, spacing: Floats) -> Floats:
        ends = [(line[:-1], line[1:]) for line in self.lines(index)]
        along = [np.linspace(a, b, int(np.hypot(*b - a)) + 2)[1:] for e in ends for a, b in zip(*e)]
        outline = np.vstack(along or [np.argwhere(self.masks[index])])
        return starts.onto_outline(mean, outline[:: len(outline) // 300 + 1] * spacing)

    def score(self, index: int, found: Placed | None, spacing: Floats) -> Scores:
        truth = self._mask(index)
        if found is None:
            missed = dict.fromkeys(np.unique(truth[truth != 0]).tolist(), MISSED)
            return _point_scores(np.inf, np.inf) | _region_scores(missed, self.labels)
        mask = self._relabelled(rasterise(found.template, found.landmarks, truth.shape))
        true_lines, distances = Painted(truth).lines, []
        for region in found.template.regions:
            points = found.landmarks[np.unique(np.concatenate(region.loops))] * spacing
            own = [line for line in true_lines if line.label == region.label or self._is_binary]
            if own and np.isfinite(points).all():
                to_each = [_distances(points, line.points * spacing) for line in own]
                distances += np.min(to_each, axis=0).tolist()
        error = float(np.mean(distances or np.inf))
        regions = scores.label_scores(mask, truth, spacing)
        return _point_scores(error, error) | _region_scores(regions, self.labels)

    def loss(self, index: int, scored: Scores, spacing: Floats) -> float:
        return 1 - scored["dice"]

    @property
    def _is_binary(self) -> bool:
        return len(self.labels) == 1

    def _mask(self, index: int) -> Array:
        return self._relabelled(np.asarray(self.masks[index]))

    def _relabelled(self, mask: Array) -> Array:
        """Binary masks come with 1 or with 255, and a set may have both."""
        return (mask != 0).view(np.uint8) if self._is_binary else mask


@dataclass(frozen=True)
class LandmarkTruth:
    """Landmarks. Their regions, if the template has any, are scored as masks too."""

    template: Template
    landmarks: dict[int, Floats]

    @classmethod
    def of(
        cls, landmarks: Arrays, template: Template | None, names: Sequence[str]
    ) -> LandmarkTruth:
        given = {
            i: own for i, own in enumerate(landmarks) if not np.isnan(np.array(own, float)).all()
        }
        usual = Counter(map(len, given.values())).most_common(1)
        template = template or Template(usual[0][0] if usual else 3)
        checked = {i: as_landmarks(own, template.count, names[i]) for i, own in given.items()}
        return cls(template, checked)

    @property
    def annotated(self) -> list[int]:
        return list(self.landmarks)

    @property
    def labels(self) -> list[int]:
        return sorted({region.label for region in self.template.regions})

    def lines(self, index: int) -> list[Floats]:
        return drawn(self.template, self.landmarks[index])

    def start(self, index: int, mean: Floats, spacing: Floats) -> Floats:
        return starts.onto_landmarks(mean, self.landmarks[index] * spacing)

    def score(self, index: int, found: Placed | None, spacing: Floats) -> Scores:
        truth = self.landmarks[index]
        points = found.landmarks if found else np.full_like(truth, np.nan)
        scored = _point_scores(
            scores.point_error(points, truth, spacing),
            scores.curve_error(points, truth, self.template.edges, spacing),
        )
        # An outline with a missing landmark doesn't say where its region ends.
        whole = [r for r in self.template.regions if np.isfinite(truth[np.hstack(r.loops)]).all()]
        if not whole:
            return scored
        regions = dict.fromkeys((region.label for region in whole), MISSED)
        if found:
            template = Template(self.template.count, regions=tuple(whole))
            masks = [rasterise(template, own, found.shape) for own in (points, truth)]
            regions |= scores.label_scores(masks[0], masks[1], spacing)
        return scored | _region_scores(regions, self.labels)

    def loss(self, index: int, scored: Scores, spacing: Floats) -> float:
        """The point error, up to the structure's own radius, which is what a failure costs."""
        truth = self.landmarks[index]
        return min(scored["point_error"], shape_size(truth[np.isfinite(truth[:, 0])] * spacing))


Truth = MaskTruth | LandmarkTruth


def drawn(template: Template, landmarks: Floats) -> list[Floats]:
    """The template's lines through these landmarks, and a line of one point for each free one."""
    free = np.delete(landmarks, template.edges.ravel(), axis=0)
    return [*(landmarks[list(chain)] for chain in template.chains), *free[:, None]]


def _closed(line: Line) -> Floats:
    return np.vstack([line.points, line.points[:1]])


def _distances(points: Floats, loop: Floats) -> Floats:
    corners = np.arange(len(loop))
    return distance_to_drawing(points, loop, np.column_stack([corners, np.roll(corners, 1)]))


def _point_scores(point_error: float, curve_error: float) -> Scores:
    return {"point_error": point_error, "curve_error": curve_error}


def _region_scores(regions: dict[int, scores.RegionScores], labels: list[int]) -> Scores:
    """The means over the labels, and each label's own scores if the set has several."""
    scored = dict(zip(MISSED._fields, np.mean([*regions.values()], axis=0).tolist()))
    for label, own in regions.items() if len(labels) > 1 else ():
        scored |= {f"{name}_label_{label}": value for name, value in own._asdict().items()}
    return scored
