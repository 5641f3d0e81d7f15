"""A study's subjects. Pixels stay on disk, and outlines are held compressed."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...backend.errors import InputError
from ...backend.geometry.midplane import Midplane
from ...backend.types import Array, Progress
from ...io.images import Source, find_images
from ...io.masks import read_labels
from ...io.orientation import MID_SAGITTAL, Turn, plane_across
from ...io.scan import Scan
from ...io.views import UNADJUSTED, Section, Turned, open_mask, open_scan
from ..annotation import Painted
from ..drawings import Annotations
from ..planes import outlined_axis
from ..stack import Stack
from ..study import Example
from .pairing import Pairs, find_pairs, pair

OPEN_AT_ONCE = 3


class Packed(NamedTuple):
    content: bytes
    shape: tuple[int, ...]
    dtype: np.dtype

    @classmethod
    def of(cls, labels: Array) -> Packed:
        return cls(zlib.compress(labels.tobytes(), 1), labels.shape, labels.dtype)

    def unpack(self) -> Array:
        return np.frombuffer(zlib.decompress(self.content), self.dtype).reshape(self.shape)


@dataclass(eq=False)
class Subject:
    """One image or series, and the user's work on it.

    Attributes
    ----------
    painted
        The edited outlines: under True the mid-sagittal section's, and under False the volume's.
        Those lie in the file's own axes, so that they outlast a change of plane.
    drawn
        What reads the annotations of a layer that the user chose instead, by their stack's key.
    """

    name: str
    source: Source
    mask: tuple[str, Source] | None = None
    is_for_training: bool = True
    adjust: Midplane = UNADJUSTED
    midplane: Midplane | None = None
    painted: dict[bool, Packed] = field(default_factory=dict)
    drawn: dict[Hashable, Callable[[Progress], Annotations]] = field(default_factory=dict)
    edits: int = 0
    problem: str = ""

    @property
    def is_edited(self) -> bool:
        return bool(self.painted or self.drawn)

    @property
    def is_annotated(self) -> bool:
        return self.is_edited or self.mask is not None

    def cut(self, plane: str | None) -> Cut:
        return Cut(self, plane, self.adjust)


@dataclass(frozen=True)
class Cut:
    """A subject's slices in a plane. It is a stack's data that holds no pixels."""

    subject: Subject
    plane: str | None
    adjust: Midplane

    @property
    def scan(self) -> Scan:
        scan = _open(self.subject, self.plane)
        return scan.adjusted(self.adjust) if isinstance(scan, Section) else scan

    def __getitem__(self, selector: tuple[Any, ...]) -> Array:
        scan = self.scan
        return scan.read(flat_index(scan, selector[:-2]))[selector[-2:]]

    def stack(self) -> Stack:
        """Planes that give the same slices give the same key, and so share their results."""
        scan, view = self.scan, None
        if isinstance(scan, Section):
            view = MID_SAGITTAL
        elif scan.affine is not None and scan.shape[0] > 1:
            view = plane_across(scan.affine, scan.shape, 0)
        key = self.subject, isinstance(scan, Section), _turn(scan)
        shape, unit = (*scan.stack_shape, *scan.shape[1:]), "mm" if scan.spacing else "px"
        plane = len(shape) - 2, len(shape) - 1
        return Stack(key, self.subject.name, self, shape, plane, scan.spacing, unit, view)

    def outlines(self) -> Array:
        """The label array as the user left it, or else as the mask's file has it."""
        scan, subject = self.scan, self.subject
        shape = (*scan.stack_shape, *scan.shape[1:])
        if packed := subject.painted.get(isinstance(scan, Section)):
            return _turn(scan).apply(packed.unpack(), 1).reshape(shape).copy()
        if subject.mask is None:
            return np.zeros(shape, np.uint8)
        mask = open_mask(subject.mask[1], scan)
        labels = np.stack([read_labels(mask, index) for index in range(len(mask))])
        if labels.shape[1:] != shape[-2:]:
            raise InputError(f"The mask {mask.path} is not the size of {scan.path}.")
        return labels.reshape(shape)

    def keeper(self) -> Callable[[Array], None]:
        """What takes edited outlines. It needs no file, so it cannot fail."""
        scan, subject = self.scan, self.subject
        is_section, undo, shape = isinstance(scan, Section), _turn(scan).inverse, scan.shape

        def keep(labels: Array) -> None:
            subject.painted[is_section] = Packed.of(undo.apply(labels.reshape(-1, *shape), 1))
            subject.edits += 1

        return keep

    def annotations(self) -> Annotations:
        stack = self.stack()
        if read := self.subject.drawn.get(stack.key):
            return read(lambda done, total: None)
        labels = self.outlines()
        return {at: Painted(labels[at].copy()) for at in stack.indices if labels[at].any()}

    def outlined_plane(self) -> str | None:
        """The plane of the outlines, if they plainly lie across these slices."""
        scan = self.scan
        if scan.affine is None or scan.shape[0] == 1:
            return None
        frames = (frame for frame in self.outlines().reshape(-1, *scan.shape) if frame.any())
        axis = next(map(outlined_axis, frames), None)
        return plane_across(scan.affine, scan.shape, axis) if axis else None


@dataclass(eq=False)
class Cohort:
    """`notes` tell of files that were left over. `is_checked`: the user has seen the pairs."""

    root: Path | None = None
    subjects: list[Subject] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_checked: bool = False
    saved: object = None

    @classmethod
    def open(cls, root: Path) -> Cohort:
        pairs = find_pairs(root)
        cohort = cls(root, [Subject(*image) for image in pairs.images.items()])
        cohort.use(pairs)
        return cohort

    def pairs_with(self, folder: Path) -> Pairs:
        images = {subject.name: subject.source for subject in self.subjects}
        own = set(images.values())
        return pair(images, {n: mask for n, mask in find_images(folder).items() if mask not in own})

    def use(self, pairs: Pairs) -> None:
        self.notes = pairs.notes
        for subject in self.subjects:
            subject.mask = pairs.masks.get(subject.name)

    def include(self, name: str, source: Source) -> Subject:
        """The subject with these files, which is added if there is none."""
        for subject in self.subjects:
            if subject.source == source:
                return subject
        while any(subject.name == name for subject in self.subjects):
            name += "~"
        self.subjects.append(Subject(name, source))
        return self.subjects[-1]

    def examples(self, plane: str | None, progress: Progress) -> list[Example]:
        """The annotated slices of all the subjects that are for training."""
        chosen = [each for each in self.subjects if each.is_annotated and each.is_for_training]
        examples = []
        for done, subject in enumerate(chosen):
            progress(done, len(chosen))
            cut = subject.cut(plane)
            if not plane and (other := cut.outlined_plane()):
                raise InputError(f"{subject.name} has {other} outlines. Choose that Plane.")
            stack = cut.stack()
            examples += [Example(stack, *found) for found in sorted(cut.annotations().items())]
        if not examples:
            raise InputError("No subject is outlined. Paint one in Outlines, or choose Masks.")
        return examples


def subject_of(stack: Stack | None) -> Subject | None:
    return stack.data.subject if stack and isinstance(stack.data, Cut) else None


def flat_index(scan: Scan, index: tuple[int, ...]) -> int:
    return int(np.ravel_multi_index(index, scan.stack_shape)) if index else 0


def _turn(scan: Scan) -> Turn:
    return scan.turn if isinstance(scan, Turned) else Turn()


@lru_cache(maxsize=OPEN_AT_ONCE)
def _open(subject: Subject, plane: str | None) -> Scan:
    scan = open_scan(subject.source, plane)
    if isinstance(scan, Section):
        scan.found = subject.midplane
        subject.midplane = scan.midplane
    return scan
