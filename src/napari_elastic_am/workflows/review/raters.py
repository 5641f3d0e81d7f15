"""Reading raters' annotation sets from files, and pairing them by specimen."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ...backend.errors import InputError
from ...backend.geometry.template import Template
from ...backend.types import Progress
from ...io.formats import read_landmarks
from ...io.formats.registry import SUFFIXES
from ...io.names import MASK_ENDING, image_stem
from ...io.scan import Position, Spacing
from ...io.templates import read_template
from ..folders import gather_landmarks, gather_masks
from .agreement import Agreement, rater_agreement
from .cases import Entry, entries_of
from .reading import bare_landmarks, bare_masks

MASK_SUFFIXES = (".png", ".tif", ".tiff", ".nii", ".nii.gz", ".jpg", ".jpeg")


class Rated(NamedTuple):
    entries: dict[tuple[str, Position], Entry]
    has_masks: bool
    template: Template | None = None
    frame: object = None
    """What the coordinates count, if there are no images to put them on."""
    unit: str = "px"


def compare_files(
    sets: Sequence[Path],
    images: Path | None = None,
    template: str | None = None,
    plane: str | None = None,
    spacing: Spacing | None = None,
    progress: Progress | None = None,
) -> Agreement:
    """Compare the images and slices that every set has annotated."""
    paths = [path.resolve() for path in sets]
    if len(paths) < 2 or len(set(paths)) < len(paths):
        raise InputError("Give at least two different sets of annotations.")
    rated = [_read(path, images, plane, spacing) for path in sets]
    first = rated[0]
    for path, own in zip(sets, rated):
        if own.has_masks != first.has_masks:
            raise InputError(f"Of {sets[0]} and {path}, one has masks and one has landmarks.")
        if (own.frame, own.unit) != (first.frame, first.unit):
            raise InputError(f"{sets[0]} and {path} count coordinates differently. Add --images.")
    shared = [key for key in first.entries if all(key in own.entries for own in rated)]
    if not shared:
        raise InputError(f"No specimen is annotated in all of {', '.join(map(str, sets))}.")
    root = os.path.commonpath(paths)
    given: Any = {
        path.relative_to(root).as_posix(): [own.entries[key].annotation for key in shared]
        for path, own in zip(paths, rated)
    }
    joins = first.template
    if template and not first.has_masks:
        joins = read_template(template, len(first.entries[shared[0]].annotation))
    found = rater_agreement(
        **{"masks" if first.has_masks else "landmarks": given},
        template=joins,
        spacing=[spacing or first.entries[key].spacing for key in shared],
        names=[first.entries[key].name for key in shared],
        progress=progress,
    )
    left = len(set().union(*(own.entries for own in rated))) - len(shared)
    notes = [f"Left out, as some set lacks them: {left}."] if left else []
    return replace(found, notes=notes, unit=found.unit if first.unit == "px" else first.unit)


def _read(path: Path, images: Path | None, plane: str | None, spacing: Spacing | None) -> Rated:
    files = [path] if path.is_file() else [*path.rglob("*")]
    masks = sum(file.name.lower().endswith(MASK_SUFFIXES) for file in files)
    has_masks = masks > sum(file.suffix.lower() in SUFFIXES for file in files)
    if images:
        gather = gather_masks if has_masks else gather_landmarks
        found = gather(images, path, plane=plane, spacing=spacing)
        entries = {(entry.specimen, entry.position): entry for entry in entries_of(found)}
        return Rated(entries, has_masks, found.template)
    if has_masks:
        return Rated(_by_stem(bare_masks(path, plane), path, is_one=path.is_file()), True)
    table = read_landmarks(path)
    if table.points.shape[2] != 2:
        raise InputError(f"{path} has 3D landmarks, and raters are compared on 2D ones.")
    shapes, unit = bare_landmarks(table)
    if spacing and unit != "px":
        raise InputError(f"{path} has a scale of its own, so it takes no --spacing.")
    return Rated(_by_stem(shapes, path, is_one=False), False, table.template, table.space, unit)


def _by_stem(entries: list[Entry], path: Path, is_one: bool) -> dict[tuple[str, Position], Entry]:
    """Raters' files may differ in their suffixes, and in endings such as _mask."""
    found: dict[tuple[str, Position], Entry] = {}
    for entry in entries:
        stem = "" if is_one else MASK_ENDING.sub("", image_stem(entry.specimen)).casefold()
        if (other := found.setdefault((stem, entry.position), entry)) is not entry:
            raise InputError(f"{path} has both {other.name} and {entry.name}. Add --images.")
    return found
