"""Telling the images below a study's folder from their masks, and pairing them by name."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ...backend.errors import InputError
from ...io.images import Source, find_images, mixed_series
from ...io.names import ImageIndex, is_mask_name
from ..results import ResultFolder

OUTLINES = "outlines"
MASK_FOLDER = re.compile(r"(?i)(?<![^/])(masks?|labels?(tr|ts)?|segs?|segmentations?|gt|outlines)/")
IMAGE_FOLDER = re.compile(r"(?i)(?<![^/])(images?(tr|ts)?|imgs?|scans?)/")
BIDS_EXTRAS = ("derivatives/", "sourcedata/")


class Pairs(NamedTuple):
    """Images by name, each one's mask with its name, and sentences on what was left over."""

    images: dict[str, Source]
    masks: dict[str, tuple[str, Source]]
    notes: list[str]
    claimed: set[str]
    """The masks that belong to an image, whether or not they are its first."""


def find_pairs(root: Path) -> Pairs:
    """A mask is named as one, or lies in a folder that is. Earlier results are neither."""
    images, masks = _split(find_images(root, skip=results_below(root)))
    images = {name: s for name, s in images.items() if not name.startswith(BIDS_EXTRAS)} or images
    if not images:
        raise InputError(f"{root} holds only masks, such as {next(iter(masks))}.")
    pairs = pair(images, masks)
    return pairs._replace(notes=mixed_series(images.values()) + pairs.notes)


def pair(images: dict[str, Source], masks: dict[str, Source]) -> Pairs:
    """Outlines that were saved from the viewer come before the masks that they began as."""
    short = {name: IMAGE_FOLDER.sub("", name) for name in images}
    uses = Counter(short.values())
    full = {brief if uses[brief] == 1 else name: name for name, brief in short.items()}
    index, pairs = ImageIndex(full), Pairs(images, {}, [], set())
    for name in sorted(masks, key=lambda name: OUTLINES not in name.split("/")):
        try:
            image = index.for_mask(IMAGE_FOLDER.sub("", MASK_FOLDER.sub("", name)))
        except InputError as error:
            pairs.notes.append(str(error))
            continue
        if image is None:
            pairs.notes.append(f"{name} belongs to no image.")
            continue
        pairs.claimed.add(name)
        if (used := pairs.masks.setdefault(full[image], (name, masks[name]))[0]) != name:
            pairs.notes.append(f"{name} is left out, as {full[image]} already has {used}.")
    return pairs


def masks_among(found: dict[str, Source]) -> set[str]:
    """The files that are the masks of others."""
    return pair(*_split(found)).claimed


def _split(found: dict[str, Source]) -> tuple[dict[str, Source], dict[str, Source]]:
    masks = {name: s for name, s in found.items() if is_mask_name(name) or MASK_FOLDER.search(name)}
    return {name: source for name, source in found.items() if name not in masks}, masks


def results_below(root: Path) -> list[Path]:
    folders = (ResultFolder(table.parent) for table in root.rglob("measurements.csv"))
    return [path for f in folders if f.root != root for path in (f.masks, f.overlays)]
