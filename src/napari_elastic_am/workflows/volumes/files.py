"""Gathering labelled volumes from folders and projects."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ...backend.errors import InputError
from ...backend.types import Array, Progress
from ...io.images import Source, mixed_series
from ...io.landmarks import describe
from ...io.masks import read_labels
from ...io.scan import Scan, Spacing
from ...io.views import open_mask, open_scan
from ...project import Annotation
from ..folders import open_whole, pair_masks
from .examples import Labelled
from .grid import Grid


@dataclass(frozen=True)
class LabelledVolumes:
    """What `train_on` takes, the file that each specimen's mask is, and what was passed over."""

    examples: list[Labelled]
    pairs: dict[str, str]
    unannotated: list[str]
    unmatched: Sequence[str] = ()
    notes: Sequence[str] = ()


def gather_volumes(
    images: Path,
    masks: Path,
    spacing: Spacing | None = None,
    depth: float | None = None,
    progress: Progress | None = None,
) -> LabelledVolumes:
    """Pair volumes with label volumes by name. Each labelled frame of a series is an example."""
    sources, mask_of, unmatched = pair_masks(images, masks)
    examples, pairs = [], {}
    for done, (name, mask) in enumerate(mask_of.items(), start=1):
        reopen = partial(open_scan, sources[name])
        scan = reopen()
        grid, opened = Grid.of(scan, spacing, depth), open_mask(mask, scan)
        if opened.shape != scan.shape:
            raise InputError(f"The mask {opened.path} is not the size of {scan.path}.")
        for frame, stack in enumerate(scan.stacks):
            if any(read_labels(opened, index).any() for index in stack):
                called = describe(name, (None, scan.position(stack.start)[1]))
                read_mask = partial(_labels, mask, reopen, stack)
                examples.append(Labelled(called, grid, partial(_voxels, reopen, frame), read_mask))
                pairs[name] = str(opened.path)
        if progress:
            progress(done, len(mask_of))
    if not examples:
        raise InputError(f"Every mask in {masks} that has an image is empty.")
    unannotated = [name for name in sources if name not in pairs]
    return LabelledVolumes(examples, pairs, unannotated, unmatched, mixed_series(sources.values()))


def gather_project_volumes(
    path: Path, template: str | None, spacing: Spacing | None = None, depth: float | None = None
) -> LabelledVolumes:
    """The accepted masks of a 3D project."""
    project = open_whole(path)
    chosen = project.template(template)
    if project.ndim != 3 or chosen.kind != "masks":
        raise InputError(f"A solid is learned from the masks of a 3D project, not {chosen.name}.")
    examples, unannotated = [], []
    for annotation in project.annotations(chosen.name):
        record = annotation.specimen
        accepted = [index for index, status in annotation.statuses.items() if status == "accepted"]
        if not (accepted and record.original):
            unannotated.append(record.name)
            continue
        reopen = partial(project.scan, record)
        grid = Grid.of(reopen(), spacing, depth)
        for index in accepted:
            frame = index[0] if index else None
            name, voxels = (
                describe(record.name, (None, frame)),
                partial(_voxels, reopen, frame or 0),
            )
            examples.append(Labelled(name, grid, voxels, partial(_marked, annotation, index)))
    if not examples:
        raise InputError(f"No volume in {path} has an accepted mask of {chosen.name}.")
    return LabelledVolumes(examples, {}, unannotated)


def _voxels(reopen: Callable[[], Scan], frame: int) -> Array:
    return reopen().volume(frame)


def _labels(source: Source, reopen: Callable[[], Scan], stack: range) -> Array:
    mask = open_mask(source, reopen())
    return np.stack([read_labels(mask, index) for index in stack])


def _marked(annotation: Annotation, index: tuple[int, ...]) -> Array:
    return np.asarray(annotation[index].mask)
