"""Gathering annotated images from folders and projects, for training and whatever else."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from ..backend.errors import InputError
from ..backend.geometry.template import Template
from ..backend.types import Array, Floats, Progress
from ..io.formats import LandmarkSet, image_name, read_landmarks
from ..io.images import Source, find_images, mixed_series
from ..io.landmarks import describe
from ..io.masks import read_labels
from ..io.names import ImageIndex, is_mask_name
from ..io.placing import on_slice, pair, table_voxels
from ..io.scan import Position, Scan, Slices, Spacing
from ..io.views import open_mask, open_scan
from ..project import Annotation, Project, is_project
from ..project.exporting import as_stored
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
    template: Template | None = None
    """How the project or the landmark file joins the landmarks."""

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


def find_sources(images: Path, *, skip: Iterable[Path] = ()) -> dict[str, Source]:
    """The images in a folder, or those of a project as they now are."""
    if not is_project(images):
        return find_images(images, skip=skip)
    project = open_whole(images)
    records = [each for each in map(project.records.get, project.specimens) if each.original]
    if not records:
        raise InputError(f"The project {images} has no images.")
    return {each.name: project.calibrated(each) for each in records}


def project_landmarks(
    path: Path, template: str | None = None
) -> tuple[LandmarkSet, dict[str, Source] | None]:
    """A project's accepted landmarks and their images, as `write_landmarks` takes them."""
    project = open_whole(path)
    return as_stored(project, project.landmark_set(template, statuses=["accepted"]))


def gather_project(
    project: Project | Path,
    template: str | None = None,
    *,
    specimens: Iterable[str] | None = None,
    spacing: Spacing | None = None,
    progress: Progress | None = None,
) -> TrainingSet:
    """The accepted annotations of a project's template, on its images as they now are."""
    project = project if isinstance(project, Project) else open_whole(project)
    chosen, names = project.template(template), list(specimens or project.specimens)
    if project.ndim == 3:
        raise InputError(f"{project.path} is a 3D project, and this job models 2D slices.")
    reopen = lru_cache(maxsize=core_count() + 1)(project.scan)

    def read_stacks(annotation: Annotation) -> list[list[Example]]:
        record, statuses = annotation.specimen, annotation.statuses
        accepted = [index for index, status in statuses.items() if status == "accepted"]
        if not (accepted and record.original):
            return []
        image, drawn = project.scan(record), {}
        for index in accepted:
            mark = annotation[index]
            values = mark.mask if mark.landmarks is None else mark.landmarks.copy()
            if values is not None and mark.landmarks is not None:
                values[list(mark.unchecked)] = np.nan
            if values is not None and np.nan_to_num(values).any():
                drawn[int(np.ravel_multi_index(index, record.stack_shape))] = values
        pixel, source = spacing or image.spacing, f"the template {chosen.name}"
        stacks = _stacks(record.name, image, drawn, source, pixel, partial(reopen, record.name))
        if len(accepted) == len(statuses):
            return stacks
        # A slice that is still proposed, or was rejected, may well show the structure.
        return [[example] for example in chain(*stacks) if not example.is_blank]

    stacks = []
    for done, annotation in enumerate(project.annotations(chosen.name, names), start=1):
        stacks += read_stacks(annotation)
        if progress:
            progress(done, len(names))
    if not stacks:
        raise InputError(f"No image in {project.path} has an accepted annotation of {chosen.name}.")
    planes = {project.records[stack[0].specimen].plane for stack in stacks} - {None}
    if len(planes) > 1:
        raise InputError(f"The volumes in {project.path} are cut in different planes.")
    has_masks = chosen.kind == "masks"
    joins = None if has_masks else chosen.joins
    plane = next(iter(planes), None)
    return TrainingSet(stacks, has_masks, _without(names, stacks), [], plane, (), joins)


def pair_masks(images: Path, masks: Path) -> tuple[dict[str, Source], dict[str, Source], list[str]]:
    """All the images, the mask of each that has one, and the masks that belong to none."""
    image_files = find_sources(images, skip=[masks])
    mask_files = find_images(masks, skip=[images])
    if images.resolve() == masks.resolve():
        image_files = {name: path for name, path in mask_files.items() if not is_mask_name(name)}
        mask_files = {name: path for name, path in mask_files.items() if is_mask_name(name)}
    if masks.is_file() and (images.is_file() or [*image_files] == [images.resolve().name]):
        pairs, unmatched = dict(zip(image_files, mask_files)), list[str]()
    else:
        pairs, unmatched = pair(mask_files, ImageIndex(image_files).for_mask, masks)
    if not pairs:
        raise InputError(
            f"No mask in {masks} is named after an image in {images}. "
            "The mask of a.jpg can be a.png, a_mask.png, a_seg.png or a_gt.png."
        )
    return image_files, {name: mask_files[mask] for name, mask in pairs.items()}, unmatched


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
    image_files, pairs, unmatched = pair_masks(images, masks)

    def drawn_axis(specimen: str, image: Scan) -> int | None:
        mask = open_mask(pairs[specimen], image)
        volumes = map(mask.volume, range(len(mask.stacks)))
        return next((outlined_axis(volume) for volume in volumes if volume.any()), None)

    def read(specimen: str, image: Scan) -> tuple[dict[int, Array], Path]:
        mask = open_mask(pairs[specimen], image)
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
    """Pair the images at `images` with the specimens of a landmark file by name."""
    image_files = find_sources(images)
    found = read_landmarks(table, image_files)
    annotated: dict[str, dict[Position, Floats]] = {}
    unmatched, is_matched = list(found.unmatched), False
    for name, position, points in zip(found.names, found.positions, found.points):
        if (image := name if name in image_files else image_name(name)) not in image_files:
            unmatched.append(name)
            continue
        is_matched = True
        if not np.isnan(points).all():
            annotated.setdefault(name, {})[position] = points
            image_files[name] = image_files[image]
    unmatched = list(dict.fromkeys(unmatched))
    if not is_matched:
        raise InputError(
            f"No specimen of {table}, such as {unmatched[0]}, is an image in {images}."
        )

    def drawn_axis(specimen: str, image: Scan) -> int | None:
        _, voxels = table_voxels(image, *next(iter(annotated[specimen].items())), table)
        return int(np.nanstd(voxels, axis=0).argmin())

    def read(specimen: str, image: Scan) -> tuple[dict[int, Array], Path]:
        by_index = dict(on_slice(image, *shape, table) for shape in annotated[specimen].items())
        if len(by_index) < len(annotated[specimen]):
            raise InputError(f"{table} has two sets of landmarks for one slice of {specimen}.")
        return by_index, table

    stacks, plane = _gather(image_files, annotated, read, drawn_axis, plane, spacing, progress)
    if not stacks:
        raise InputError(f"{table} has only missing landmarks for the images in {images}.")
    notes, passed = (
        [*mixed_series(image_files.values()), *found.notes],
        _without(image_files, stacks),
    )
    return TrainingSet(stacks, False, passed, unmatched, plane, notes, found.template)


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
        pixel = image.spacing_with(None if spacing == image.spacing else spacing)
        return _stacks(specimen, image, annotations, str(source), pixel, partial(reopen, specimen))

    stacks = []
    for done, found in enumerate(in_parallel(read_stacks, specimens), start=1):
        stacks += found
        if progress:
            progress(done, len(specimens))
    return stacks, plane


def _stacks(
    specimen: str,
    image: Scan,
    annotations: dict[int, Array],
    source: str,
    pixel: Spacing | None,
    reopen: Callable[[], Scan],
) -> list[list[Example]]:
    def example(index: int) -> Example:
        is_blank = index not in annotations
        # An annotated slice is taken now, since it may be asked for in any order.
        is_kept = (image.stack_shape or image.stored is not image) and not is_blank
        get = image.read(index).copy if is_kept else lambda: reopen().read(index)
        annotation = (
            _blank_like(*islice(annotations.values(), 1)) if is_blank else annotations[index]
        )
        return Example(specimen, image.position(index), pixel, get, annotation, source, is_blank)

    return [[*map(example, each)] for each in image.stacks if annotations.keys() & set(each)]


def open_whole(path: Path) -> Project:
    """A project of which no specimen is left out for being damaged."""
    project = Project(path)
    for problem in project.problems:
        raise InputError(problem)
    return project


def _blank_like(annotation: Array) -> Array:
    blank = np.array(np.nan if annotation.dtype.kind == "f" else 0, annotation.dtype)
    return np.broadcast_to(blank, annotation.shape)


def _without(images: Iterable[str], stacks: list[list[Example]]) -> list[str]:
    annotated = {stack[0].specimen for stack in stacks}
    return [name for name in images if name not in annotated]
