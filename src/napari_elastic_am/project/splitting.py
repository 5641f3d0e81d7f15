"""Splitting a scan of several specimens into one image each."""

from collections.abc import Sequence
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from ..backend.errors import InputError
from ..backend.types import Floats, Progress
from ..io.images import image_stem
from . import edits
from .annotation import Annotation
from .folder import Folder
from .images import Report, counting, refreshing
from .processing import SPLIT, background, rendered
from .records import Specimen, as_affine
from .shelf import writing

SEARCH_PIXELS = 1000


def split(
    project: Folder, name: str, regions: Sequence[ArrayLike] | None, progress: Progress | None
) -> Report:
    with refreshing(project) as report:
        report.done += _split(project, name, regions, progress)
    return report


def split_all(
    project: Folder,
    names: list[str],
    regions: Sequence[ArrayLike] | None,
    progress: Progress | None,
) -> Report:
    with refreshing(project) as report:
        for name in counting(names, progress):
            if len(names) > 1 and project.records[name].split_from:
                continue
            try:
                report.done += _split(project, name, regions, None)
            except InputError as error:
                report.notes.append(str(error))
    return report


def _split(
    project: Folder, name: str, regions: Sequence[ArrayLike] | None, progress: Progress | None
) -> list[str]:
    whole = project.records[name]
    polygons = _find(project, whole) if regions is None else [np.array(r, float) for r in regions]
    if not polygons:
        raise InputError(f"Nothing stands out from the background of {name}. Draw the regions.")
    stem = image_stem(name)
    if any(other != name and image_stem(other) == stem for other in project.specimens):
        stem = name
    names = (f"{stem}-{number}" for number in count(1))
    pieces = {}
    for polygon in polygons:
        piece = _piece(whole, polygon)
        # A split that was cut short or undone leaves pieces, whose names only they may take again.
        for free in names:
            old = project.records.get(free)
            if old is None or (old.split_from, old.steps) == (whole.name, piece.steps):
                pieces[free] = piece.replace(name=free)
                break
    annotations = [project.annotation(name, template) for template in project.templates]

    with writing(project.path):
        for piece in map(pieces.__getitem__, counting(pieces, progress)):
            project.records.save(rendered(project, piece), overwrite=True)
            for annotation in annotations:
                files = project.annotation_files(annotation.template.name)
                if piece.name not in files and (share := _share(annotation, piece)):
                    files.save(share.stored.replace(name=piece.name, revision=""))
        cells = {column: each[name] for column, each in project.metadata.items() if name in each}
        if cells:
            project.set_metadata({c: dict.fromkeys(pieces, cell) for c, cell in cells.items()})
        project.records.save(whole.replace(is_removed=True))
    return [*pieces]


def _find(project: Folder, whole: Specimen) -> list[Floats]:
    from ..backend.geometry.objects import object_regions

    if whole.stack_shape:
        raise InputError(f"{whole.name} is a stack. Draw the regions to split it into.")
    image = project.image(whole)
    step = -(-max(image.shape[:2]) // SEARCH_PIXELS)
    channels = np.moveaxis(np.atleast_3d(image[::step, ::step]), -1, 0).astype(np.float32)
    differences = [np.nan_to_num(channel - background(channel)) for channel in channels]
    return [step * each for each in object_regions(np.linalg.norm(differences, axis=0))]


def _piece(whole: Specimen, polygon: Floats) -> Specimen:
    kept = edits.keep(polygon)(whole.state)
    low, high = np.ceil(polygon.min(axis=0)), np.floor(polygon.max(axis=0))
    rows, columns = (high - low + 1).astype(int).tolist()
    step = edits.crop((rows, columns), (low + high) / 2)(kept).replace(title=SPLIT)
    steps = (*whole.steps, step)
    return whole.replace(revision="", steps=steps, is_removed=False, split_from=whole.name)


def _share(annotation: Annotation, piece: Specimen) -> Annotation:
    """The marks that lie on a piece."""
    from skimage.measure import points_in_poly

    share = Annotation(annotation.template, piece, annotation.ndim, annotation.stored)
    region = as_affine(piece.state.matrix)(np.array(piece.state.kept[-2]))
    for index, mark in dict(share).items():
        if mark.landmarks is not None:
            points = mark.landmarks[np.isfinite(mark.landmarks).all(axis=1), -2:]
            is_on = 2 * points_in_poly(points, region).sum() > len(points)
        else:
            is_on = mark.mask is not None and mark.mask.any()
        share = share if is_on else share.without(index)
    return share
