"""Gathering annotated images from folders, for training and for whatever else needs them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..backend.errors import InputError
from ..backend.types import Array, Progress
from ..io.images import find_images, open_image
from ..io.landmarks import describe, read_landmarks
from ..io.masks import read_labels
from ..io.names import ImageIndex, is_mask_name
from ..io.scan import Position, Scan, Spacing
from .threads import in_parallel


@dataclass(frozen=True)
class Example:
    """One annotated image, or one annotated slice of a stack."""

    specimen: str
    position: Position
    spacing: Spacing | None
    read_image: Callable[[], Array]
    annotation: Array
    """A label image, or (p, 2) landmarks."""
    source: str
    """The file that the annotation came from."""

    @property
    def name(self) -> str:
        return f"{describe(self.specimen, self.position)} (with {self.source})"


@dataclass(frozen=True)
class TrainingSet:
    """The annotated images of a folder, and what was passed over."""

    examples: list[Example]
    has_masks: bool
    unannotated: list[str]
    """Images with no annotation, or only a blank one."""
    unmatched: list[str]
    """Masks, or specimens of the table, that belong to no image."""

    def arguments(self) -> dict[str, Any]:
        """The keyword arguments that give `train` these examples."""
        return {
            "images": _Images(self.examples),
            "masks" if self.has_masks else "landmarks": [e.annotation for e in self.examples],
            "spacing": [example.spacing for example in self.examples],
            "names": [example.name for example in self.examples],
        }


class _Images(Sequence[Array]):
    def __init__(self, examples: list[Example]) -> None:
        self._examples = examples

    def __len__(self) -> int:
        return len(self._examples)

    def __getitem__(self, index: Any) -> Any:
        return self._examples[index].read_image()


def gather_masks(
    images: Path, masks: Path, *, spacing: Spacing | None = None, progress: Progress | None = None
) -> TrainingSet:
    """Pair the images at `images` with the masks at `masks` by name, and read the masks."""
    image_files = find_images(images, skip=[masks])
    mask_files = find_images(masks, skip=[images])
    if images.resolve() == masks.resolve():
        image_files = {name: path for name, path in mask_files.items() if not is_mask_name(name)}
        mask_files = {name: path for name, path in mask_files.items() if is_mask_name(name)}
    if images.is_file() and masks.is_file():
        pairs, unmatched = dict(zip(image_files, mask_files)), list[str]()
    else:
        pairs, unmatched = _pair(mask_files, ImageIndex(image_files).for_mask, masks)
    if not pairs:
        raise InputError(
            f"No mask in {masks} is named after an image in {images}. "
            "The mask of a.jpg can be a.png, a_mask.png, a_seg.png or a_gt.png."
        )

    def read(specimen: str) -> list[Example]:
        image = open_image(image_files[specimen])
        mask = open_image(mask_files[pairs[specimen]]).as_mask_of(image)
        if mask.stack_shape != image.stack_shape:
            raise InputError(
                f"The mask {mask.path} has {_slices(mask)}, but {image.path} has {_slices(image)}."
            )
        return [
            _example(specimen, image, index, spacing, labels, str(mask.path))
            for index in range(len(mask))
            if (labels := read_labels(mask, index)).any()
        ]

    examples = _read_all(read, [name for name in image_files if name in pairs], progress)
    if not examples:
        raise InputError(f"Every mask in {masks} that has an image is empty.")
    return TrainingSet(examples, True, _without(image_files, examples), unmatched)


def gather_landmarks(
    images: Path, table: Path, *, spacing: Spacing | None = None, progress: Progress | None = None
) -> TrainingSet:
    """Pair the images at `images` with the specimens of a landmark table by name."""
    image_files = find_images(images)
    shapes = read_landmarks(table)
    pairs, unmatched = _pair(shapes, ImageIndex(image_files).for_specimen, table)
    if not pairs:
        raise InputError(
            f"No specimen of {table}, such as {unmatched[0]}, is an image in {images}."
        )

    def read(specimen: str) -> list[Example]:
        annotated = {
            position: points
            for position, points in shapes[pairs[specimen]].items()
            if not np.isnan(points).all()
        }
        if not annotated:
            return []
        image = open_image(image_files[specimen])
        by_index = {_index(image, at, table): points for at, points in annotated.items()}
        if len(by_index) < len(annotated):
            raise InputError(f"{table} has two sets of landmarks for one slice of {specimen}.")
        return [
            _example(specimen, image, index, spacing, by_index[index], str(table))
            for index in sorted(by_index)
        ]

    examples = _read_all(read, [name for name in image_files if name in pairs], progress)
    if not examples:
        raise InputError(f"{table} has only missing landmarks for the images in {images}.")
    return TrainingSet(examples, False, _without(image_files, examples), unmatched)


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


def _read_all(
    read: Callable[[str], list[Example]], specimens: list[str], progress: Progress | None
) -> list[Example]:
    examples = []
    for done, found in enumerate(in_parallel(read, specimens), start=1):
        examples += found
        if progress:
            progress(done, len(specimens))
    return examples


def _example(
    specimen: str, image: Scan, index: int, spacing: Spacing | None, annotation: Array, source: str
) -> Example:
    # A single image can wait on disk. A slice is taken now, while its stack is open.
    read_image = image.read(index).copy if image.stack_shape else partial(_read_single, image.path)
    position = image.position(index)
    return Example(specimen, position, spacing or image.spacing, read_image, annotation, source)


def _read_single(path: Path) -> Array:
    return open_image(path).read()


def _index(image: Scan, position: Position, table: Path) -> int:
    sizes = (1, 1, *image.stack_shape)[-2:]
    slice_, frame = position
    for axis, at, size in zip(("frame", "slice"), (frame, slice_), sizes):
        if at is None and size > 1:
            raise InputError(f"{image.path} has {size} {axis}s, so {table} needs a {axis} column.")
        if at is not None and at >= size:
            raise InputError(f"{table} names {axis} {at}, but {image.path} has 0 to {size - 1}.")
    return (frame or 0) * sizes[1] + (slice_ or 0)


def _slices(scan: Scan) -> str:
    return f"{' × '.join(map(str, scan.stack_shape))} slices" if scan.stack_shape else "1 slice"


def _without(images: Iterable[str], examples: list[Example]) -> list[str]:
    annotated = {example.specimen for example in examples}
    return [name for name in images if name not in annotated]
