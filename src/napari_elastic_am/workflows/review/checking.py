"""Checking a set of annotations: alone, then by shape, then against models of the images."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial

import numpy as np

from ...backend.analysis.checks.duplicates import copies
from ...backend.analysis.checks.findings import CERTAIN, FLAGGED, Finding, Reason
from ...backend.analysis.checks.judging import FEWEST, judge
from ...backend.analysis.checks.opinions import Opinion
from ...backend.analysis.checks.space import judge_in_space
from ...backend.analysis.checks.spread import FOLDS
from ...backend.errors import InputError
from ...backend.geometry.template import Template
from ...backend.types import Floats, Indices, Progress
from ...io.subjects import subject_in_name
from ..inputs import Spacing, as_spacings
from ..model import Model
from ..specimens import Arrays
from ..threads import in_parallel, serial_blas
from .cases import Case, Entry
from .opinions import CrossFitting
from .ranking import Ranking
from .screening import Glance, given_shapes, glance, traced_shapes

REORDERED = (Reason.SWAPPED, Reason.REVERSED, Reason.ROTATED, Reason.MIRRORED)
OF_THE_WHOLE = (Reason.SCALED, Reason.SHIFTED, Reason.MIRRORED, Reason.DUPLICATE)
"""These say more than that an annotation has a speck, or leaves its image."""


def check_annotations(
    images: Arrays | None = None,
    *,
    masks: Arrays | None = None,
    landmarks: Arrays | None = None,
    template: Template | None = None,
    spacing: Spacing | Sequence[Spacing] = None,
    names: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> Ranking:
    """Rank annotations, worst first, and say what is wrong with each that is flagged.

    The arguments are those of `train`. Without `images`, only the shapes are checked.
    """
    given = landmarks if masks is None else masks
    if given is None or (masks is not None and landmarks is not None):
        raise InputError("Give either masks or landmarks to check.")
    if masks is not None and template is not None:
        raise InputError("A template goes with landmarks. Masks give their own.")
    for noun, others in (("images", images), ("names", names)):
        if others is not None and len(others) != len(given):
            raise InputError(f"There are {len(others)} {noun}, but {len(given)} annotations.")
    axes = 3 if masks is None and len(given) and np.shape(given[0])[-1:] == (3,) else 2
    entries = [
        Entry(
            f"Image {index}" if names is None else names[index],
            np.asarray(given[index], float if masks is None else None),
            None if images is None else partial(images.__getitem__, index),
            None if pixel is None else (float(pixel[-2]), float(pixel[-1])),
            depth=None if pixel is None or axes == 2 else float(pixel[0]),
        )
        for index, pixel in enumerate(as_spacings(spacing, len(given), axes))
    ]
    return check_entries(entries, masks is not None, template, progress)


def check_entries(
    entries: Sequence[Entry],
    has_masks: bool,
    template: Template | None = None,
    progress: Progress | None = None,
) -> Ranking:
    if not entries:
        raise InputError("There are no annotations to check.")
    with serial_blas():
        return _Check(entries, has_masks, template, progress).run()


class _Check:
    """`plain` holds the findings that need no statistics, and `judged` the others, by row."""

    def __init__(
        self,
        entries: Sequence[Entry],
        has_masks: bool,
        template: Template | None,
        progress: Progress | None,
    ) -> None:
        self.entries, self.has_masks, self.progress = entries, has_masks, progress
        self._part(0, 0)(0)
        shapes = traced_shapes(entries) if has_masks else given_shapes(entries, template)
        self.template, self.landmarks, self.plain = shapes
        self.ndim = next((points.shape[1] for points in self.landmarks.values()), 2)
        self.has_images = self.ndim == 2 and all(entry.read_image for entry in entries)
        self.pixels = np.array([entry.voxel[-self.ndim :] for entry in entries])
        self.judged: dict[int, Finding] = {}
        self.opinions: dict[int, Floats] = {}
        self.notes: list[str] = []
        self.model: Model | None = None

    def run(self) -> Ranking:
        glances = self._glances() if self.has_images else []
        rows = [row for row in self.landmarks if not glances or glances[row].fingerprint]
        repeats = self._repeats(rows, glances)
        if len(rows) < FEWEST:
            self.notes.append(f"Shapes and images are compared from {FEWEST} annotations on.")
        else:
            self._judge(rows, self._part(0.15, 0.2 if self.has_images else 1))
            if self.has_images:
                self._consult(rows, glances, {row for _, same in repeats for row in same})
            elif self.ndim == 3:
                self.notes.append("In 3D, only the shapes are checked.")
            else:
                self.notes.append("There are no images, so only the shapes were checked.")
        for noun, same in repeats:
            self._mark_repeats(noun, same)
        self._part(1, 1)(1)
        cases = sorted(map(self._case, range(len(self.entries))), key=lambda case: -case.score)
        return Ranking(cases, self.template, self.has_masks, self.notes, self.model)

    def _glances(self) -> list[Glance]:
        def look(row: int) -> Glance:
            return glance(self.entries[row], self.landmarks.get(row), self.has_masks)

        glances, report = [], self._part(0.02, 0.15)
        for row, one in enumerate(in_parallel(look, range(len(self.entries)))):
            glances.append(one)
            if one.finding:
                self.plain[row] = one.finding
            report(row / len(self.entries))
        return glances

    def _repeats(self, rows: list[int], glances: list[Glance]) -> list[tuple[str, list[int]]]:
        """The sets of rows that have the same annotation, or the same image."""
        firsts = copies(np.array([self.landmarks[row] for row in rows])).tolist() if rows else []
        found = [("annotation", same) for same in _alike(zip(firsts, rows))]
        prints = ((glances[row].fingerprint, row) for row in rows if glances)
        return found + [("image", same) for same in _alike(prints)]

    def _mark_repeats(self, noun: str, same: list[int]) -> None:
        """The one that suits its image best is taken for the original."""
        findings = {row: self.judged.get(row, Finding(0)) for row in same}
        original = min(same, key=lambda row: (round(max(findings[row].score, FLAGGED), 1), row))
        first = self.entries[original]
        if not self.opinions and findings[original].score < FLAGGED and noun == "annotation":
            # Without the images, either may be the copy.
            copy = self.entries[next(row for row in same if row != original)]
            if copy.specimen != first.specimen:
                detail = f"the same annotation as {copy.name}"
                self.judged[original] = Finding(FLAGGED, Reason.DUPLICATE, detail)
        for row, own in findings.items():
            # Neighbouring slices may well have the same outline.
            is_excused = own.score < FLAGGED and self.entries[row].specimen == first.specimen
            if row == original or is_excused or (noun == "image" and own.score >= FLAGGED):
                continue
            score = max(own.score, CERTAIN if noun == "annotation" else 1.5 * FLAGGED)
            self.judged[row] = Finding(score, Reason.DUPLICATE, f"the same {noun} as {first.name}")

    def _consult(self, rows: list[int], glances: list[Glance], repeated: set[int]) -> None:
        assert self.template
        mends = [
            self.judged[row].mend if self.judged[row].reason in REORDERED else None for row in rows
        ]
        starts = [self.landmarks[row] if m is None else m for row, m in zip(rows, mends)]
        trusted = [
            self.judged[row].score < 1.5 * FLAGGED
            and not (row in self.plain or row in repeated or self.entries[row].status == "doubtful")
            for row in rows
        ]
        others = [r for r, one in enumerate(glances) if one.fingerprint and r not in self.landmarks]
        entries = [self.entries[row] for row in rows]
        fitting = CrossFitting(
            entries, self.template, np.array(starts), np.array(trusted), self._groups(rows)
        )
        try:
            found, unstarted, self.model = fitting.opinions(
                [self.entries[row] for row in others], self._part(0.2, 0.9)
            )
        except InputError as error:
            self.notes.append(f"Only the shapes were checked, as no model can be trained: {error}")
            return
        self.opinions = {
            row: one.landmarks / self.pixels[row]
            for row, one in zip(rows + others, [*found, *unstarted])
            if one
        }
        self._judge(rows, self._part(0.9, 1), opinions=found)

    def _judge(
        self,
        rows: list[int],
        report: Callable[[float], object],
        opinions: list[Opinion] | None = None,
    ) -> None:
        assert self.template
        shapes = np.array([self.landmarks[row] for row in rows]) * self.pixels[rows, None]
        findings = (
            judge_in_space(shapes, report)
            if self.ndim == 3
            else judge(
                self.template,
                shapes,
                self._groups(rows),
                traced=self.has_masks,
                opinions=opinions,
                pixels=self.pixels[rows] if self.has_images or self.has_masks else None,
                report=report,
            )
        )
        self.judged = {
            row: one if one.mend is None else one._replace(mend=one.mend / self.pixels[row])
            for row, one in zip(rows, findings)
        }

    def _groups(self, rows: list[int]) -> Indices:
        """A subject's images and slices are held out together, if there are enough subjects."""
        names = [subject_in_name(self.entries[row].specimen) for row in rows]
        groups = np.unique(names, return_inverse=True)[1]
        return groups if groups.max() + 1 >= FOLDS else np.arange(len(rows))

    def _case(self, row: int) -> Case:
        entry, landmarks = self.entries[row], self.landmarks.get(row)
        finding, plain = self.judged.get(row, Finding(0.0)), self.plain.get(row)
        if entry.status == "failed":
            finding = Finding(2 * CERTAIN, Reason.FAILED, entry.cause)
        elif plain and finding.reason not in OF_THE_WHOLE:
            mend = landmarks if plain.reason == Reason.BROKEN else None
            finding = plain._replace(score=max(plain.score, finding.score), mend=mend)
        elif entry.status == "doubtful":
            score = max(finding.score, FLAGGED * (1 + 3 * (1 - entry.quality)))
            finding = Finding(score, Reason.DOUBTFUL, f"its quality is {entry.quality:.2f}")
        return Case(row, entry, finding, landmarks, self.opinions.get(row))

    def _part(self, begin: float, end: float) -> Callable[[float], object]:
        progress = self.progress
        return lambda share: (
            progress and progress(round(1000 * (begin + share * (end - begin))), 1000)
        )


def _alike(pairs: Iterable[tuple[Hashable, int]]) -> list[list[int]]:
    """The rows that share a key, where several do."""
    rows = defaultdict(list)
    for key, row in pairs:
        rows[key].append(row)
    return [same for same in rows.values() if len(same) > 1]
