"""Gathering annotated images from folders, for training and for whatever else needs them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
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
            "images": _Images(slices),
            "masks" if self.has_masks else "landmarks": [e.annotation for e in slices],
            "spacing": [example.spacing for example in slices],
            "names": [example.name for example in slices],
        }
        if len(slices) > len(self.stacks) and whole_stacks:
            return arguments | {"stacks": list(map(len, self.stacks))}
        return arguments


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

    def read(specimen: str) -> list[list[Example]]:
        image = open_image(image_files[specimen])
        mask = open_image(mask_files[pairs[specimen]]).as_mask_of(image)
        if mask.stack_shape != image.stack_shape:
            raise InputError(
                f"The mask {mask.path} has {_slices(mask)}, but {image.path} has {_slices(image)}."
            )
        annotated = {i: labels for i in range(len(mask)) if (labels := read_labels(mask, i)).any()}
        return _stacks(specimen, image, reopen, spacing, annotated, str(mask.path))

    reopen = _reopener()
    stacks = _read_all(read, [name for name in image_files if name in pairs], progress)
    if not stacks:
        raise InputError(f"Every mask in {masks} that has an image is empty.")
    return TrainingSet(stacks, True, _without(image_files, stacks), unmatched)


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

    def read(specimen: str) -> list[list[Example]]:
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
        return _stacks(specimen, image, reopen, spacing, by_index, str(table))

    reopen = _reopener()
    stacks = _read_all(read, [name for name in image_files if name in pairs], progress)
    if not stacks:
        raise InputError(f"{table} has only missing landmarks for the images in {images}.")
    return TrainingSet(stacks, False, _without(image_files, stacks), unmatched)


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
    read: Callable[[str], list[list[Example]]], specimens: list[str], progress: Progress | None
) -> list[list[Example]]:
    stacks = []
    for done, found in enumerate(in_parallel(read, specimens), start=1):
        stacks += found
        if progress:
            progress(done, len(specimens))
    return stacks


def _reopener() -> Callable[[Path], Scan]:
    """Pixels wait on disk, and only the files that are being read stay open."""
    return lru_cache(maxsize=core_count() + 1)(open_image)


def _stacks(
    specimen: str,
    image: Scan,
    reopen: Callable[[Path], Scan],
    spacing: Spacing | None,
    annotated: dict[int, Array],
    source: str,
) -> list[list[Example]]:
    """All the slices of each frame that has an annotated one."""
    path = image.path

    def example(index: int) -> Example:
        annotation = annotated.get(index)
        if is_blank := annotation is None:
            other = next(iter(annotated.values()))
            annotation = np.broadcast_to(np.nan if other.dtype.kind == "f" else 0, other.shape)
        assert annotation is not None
        # An annotated slice is taken now, since it may be asked for in any order.
        is_kept = image.stack_shape and not is_blank
        read = image.read(index).copy if is_kept else lambda: reopen(path).read(index)
        at = image.position(index)
        return Example(specimen, at, spacing or image.spacing, read, annotation, source, is_blank)

    return [[*map(example, stack)] for stack in image.stacks if annotated.keys() & set(stack)]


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


def _without(images: Iterable[str], stacks: list[list[Example]]) -> list[str]:
    annotated = {stack[0].specimen for stack in stacks}
    return [name for name in images if name not in annotated]
