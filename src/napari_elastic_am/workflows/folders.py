"""Gathering annotated images from folders, for training and for whatever else needs them."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from ..backend.errors import InputError
from ..backend.types import Array, Floats, Progress
from ..io.images import Source, find_images, mixed_series
from ..io.landmarks import describe, read_landmarks
from ..io.masks import read_labels
from ..io.names import ImageIndex, is_mask_name
from ..io.scan import Position, Scan, Slices, Spacing
from ..io.views import open_mask, open_scan
from .planes import common_plane, outlined_axis, suggested_plane
from .threads import core_count, in_parallel


@dataclass(frozen=True)
class Example:
    """One image, or one slice of a stack, with its annotation."""

    specimen: str
    position: Position
    spacing: Spacing | None
    read_image: Callable[[], Array]
    annotation: Array
    """A label image, or (p, 2) landmarks."""
    source: str
    """The file that the annotation came from."""
    is_blank: bool = False

    @property
    def name(self) -> str:
        return f"{describe(self.specimen, self.position)} (with {self.source})"


@dataclass(frozen=True)
class TrainingSet:
    """The annotated images of a folder, and what was passed over."""

    stacks: list[list[Example]]
    """Every slice, blank ones included, of each stack or single image that has an annotation."""
    has_masks: bool
    unannotated: list[str]
    """Images with no annotation, or only a blank one."""
    unmatched: list[str]
    """Masks, or specimens of the table, that belong to no image."""
    plane: str | None = None
    """The plane that volumes were cut in."""
    notes: Sequence[str] = ()

    @cached_property
    def examples(self) -> list[Example]:
        """The annotated images and slices."""
        return [example for stack in self.stacks for example in stack if not example.is_blank]

    @property
    def pairs(self) -> dict[str, str]:
        """The file that each specimen's annotation came from."""
        return {example.specimen: example.source for example in self.examples}

    def arguments(self, *, whole_stacks: bool = False) -> dict[str, Any]:
        """The keyword arguments that give `train` the examples, or the stacks that hold them."""
        slices = list(chain(*self.stacks)) if whole_stacks else self.examples
        arguments = {
            "images": Slices(lambda index: slices[index].read_image(), range(len(slices))),
            "masks" if self.has_masks else "landmarks": [e.annotation for e in slices],
            "spacing": [example.spacing for example in slices],
            "names": [example.name for example in slices],
        }
        if len(slices) > len(self.stacks) and whole_stacks:
            return arguments | {"stacks": list(map(len, self.stacks))}
        return arguments


def gather_masks(
    images: Path,
    masks: Path,
    *,
    plane: str | None = None,
    spacing: Spacing | None = None,
    progress: Progress | None = None,
) -> TrainingSet:
    """Pair the images at `images` with the masks at `masks` by name, and read the masks.

    Volumes are cut in `plane`, or else in the one that they were acquired or outlined in.
    """
    image_files = find_images(images, skip=[masks])
    mask_files = find_images(masks, skip=[images])
    if images.resolve() == masks.resolve():
        image_files = {name: path for name, path in mask_files.items() if not is_mask_name(name)}
        mask_files = {name: path for name, path in mask_files.items() if is_mask_name(name)}
    if masks.is_file() and (images.is_file() or [*image_files] == [images.resolve().name]):
        pairs, unmatched = dict(zip(image_files, mask_files)), list[str]()
    else:
        pairs, unmatched = _pair(mask_files, ImageIndex(image_files).for_mask, masks)
    if not pairs:
        raise InputError(
            f"No mask in {masks} is named after an image in {images}. "
            "The mask of a.jpg can be a.png, a_mask.png, a_seg.png or a_gt.png."
        )

    def drawn_axis(specimen: str, image: Scan) -> int | None:
        mask = open_mask(mask_files[pairs[specimen]], image)
        volumes = map(mask.volume, range(len(mask.stacks)))
        return next((outlined_axis(volume) for volume in volumes if volume.any()), None)

    def read(specimen: str, image: Scan) -> tuple[dict[int, Array], Path]:
        mask = open_mask(mask_files[pairs[specimen]], image)
        slices = ((index, read_labels(mask, index)) for index in range(len(mask)))
        return {index: labels for index, labels in slices if labels.any()}, mask.path

    stacks, plane = _gather(image_files, pairs, read, drawn_axis, plane, spacing, progress)
    if not stacks:
        raise InputError(f"Every mask in {masks} that has an image is empty.")
    notes = mixed_series(image_files.values())
    return TrainingSet(stacks, True, _without(image_files, stacks), unmatched, plane, notes)


def gather_landmarks(
    images: Path,
    table: Path,
    *,
    plane: str | None = None,
    spacing: Spacing | None = None,
    progress: Progress | None = None,
) -> TrainingSet:
    """Pair the images at `images` with the specimens of a landmark table by name."""
    image_files = find_images(images)
    shapes = read_landmarks(table, voxels=True)
    pairs, unmatched = _pair(shapes, ImageIndex(image_files).for_specimen, table)
    if not pairs:
        raise InputError(
            f"No specimen of {table}, such as {unmatched[0]}, is an image in {images}."
        )
    annotated = {
        specimen: known
        for specimen, name in pairs.items()
        if (known := {at: each for at, each in shapes[name].items() if not np.isnan(each).all()})
    }

    def drawn_axis(specimen: str, image: Scan) -> int | None:
        _, voxels = _voxels(image, *next(iter(annotated[specimen].items())), table)
        return int(np.nanstd(voxels, axis=0).argmin())

    def read(specimen: str, image: Scan) -> tuple[dict[int, Array], Path]:
        by_index = dict(_on_slice(image, *shape, table) for shape in annotated[specimen].items())
        if len(by_index) < len(annotated[specimen]):
            raise InputError(f"{table} has two sets of landmarks for one slice of {specimen}.")
        return by_index, table

    stacks, plane = _gather(image_files, annotated, read, drawn_axis, plane, spacing, progress)
    if not stacks:
        raise InputError(f"{table} has only missing landmarks for the images in {images}.")
    notes = mixed_series(image_files.values())
    return TrainingSet(stacks, False, _without(image_files, stacks), unmatched, plane, notes)


def _pair(
    annotations: Iterable[str], find_image: Callable[[str], str | None], source: Path
) -> tuple[dict[str, str], list[str]]:
    """The annotation of each image that has one, and the annotations left over."""
    pairs: dict[str, str] = {}
    unmatched = []
    for name in annotations:
        if (image := find_image(name)) is None:
            unmatched.append(name)
        elif (other := pairs.setdefault(image, name)) != name:
            raise InputError(f"{other} and {name} in {source} both belong to {image}. Keep one.")
    return pairs, unmatched


def _gather(
    files: dict[str, Source],
    annotated: Container[str],
    read: Callable[[str, Scan], tuple[dict[int, Array], Path]],
    drawn_axis: Callable[[str, Scan], int | None],
    plane: str | None,
    spacing: Spacing | None,
    progress: Progress | None,
) -> tuple[list[list[Example]], str | None]:
    """All the slices of each frame that has an annotated one, and the plane that they lie in."""
    specimens = [specimen for specimen in files if specimen in annotated]

    def suggest(specimen: str) -> str | None:
        image = open_scan(files[specimen])
        return suggested_plane(image, partial(drawn_axis, specimen, image))

    plane = plane or common_plane(dict(zip(specimens, in_parallel(suggest, specimens))))
    # Pixels wait on disk, and only the files that are being read stay open.
    reopen = lru_cache(maxsize=core_count() + 1)(lambda name: open_scan(files[name], plane))

    def read_stacks(specimen: str) -> list[list[Example]]:
        image = open_scan(files[specimen], plane)
        annotations, source = read(specimen, image)
        pixel = image.spacing_with(spacing)

        def example(index: int) -> Example:
            is_blank = index not in annotations
            # An annotated slice is taken now, since it may be asked for in any order.
            is_kept = (image.stack_shape or image.stored is not image) and not is_blank
            get = image.read(index).copy if is_kept else lambda: reopen(specimen).read(index)
            annotation = (
                _blank_like(*islice(annotations.values(), 1)) if is_blank else annotations[index]
            )
            at = image.position(index)
            return Example(specimen, at, pixel, get, annotation, str(source), is_blank)

        return [[*map(example, each)] for each in image.stacks if annotations.keys() & set(each)]

    stacks = []
    for done, found in enumerate(in_parallel(read_stacks, specimens), start=1):
        stacks += found
        if progress:
            progress(done, len(specimens))
    return stacks, plane


def _blank_like(annotation: Array) -> Array:
    blank = np.array(np.nan if annotation.dtype.kind == "f" else 0, annotation.dtype)
    return np.broadcast_to(blank, annotation.shape)


def _voxels(image: Scan, position: Position, points: Floats, table: Path) -> tuple[int, Floats]:
    """The frame of a table's shape, and its points as the image's slices, rows and columns."""
    frames, slices = (1, 1, *image.stored.stack_shape)[-2:]
    slice_, frame = position
    axes = [("frame", frame, frames), ("slice", slice_, slices)]
    for axis, at, size in axes if points.shape[1] == 2 else axes[:1]:
        if at is None and size > 1:
            raise InputError(f"{image.path} has {size} {axis}s, so {table} needs a {axis} column.")
        if at is not None and at >= size:
            raise InputError(f"{table} names {axis} {at}, but {image.path} has 0 to {size - 1}.")
    voxels = np.insert(points, 0, slice_ or 0, axis=1) if points.shape[1] == 2 else points
    return frame or 0, image.from_stored(voxels)


def _on_slice(image: Scan, position: Position, points: Floats, table: Path) -> tuple[int, Floats]:
    frame, voxels = _voxels(image, position, points, table)
    stack, slices = image.stacks[frame], np.unique(voxels[~np.isnan(voxels[:, 0]), 0].round())
    if len(slices) != 1 or not 0 <= slices[0] < len(stack):
        raise InputError(
            f"{table} has landmarks that do not lie in one slice of {image.path}. "
            "Choose their plane with --plane."
        )
    return stack[int(slices[0])], voxels[:, 1:]


def _without(images: Iterable[str], stacks: list[list[Example]]) -> list[str]:
    annotated = {stack[0].specimen for stack in stacks}
    return [name for name in images if name not in annotated]
