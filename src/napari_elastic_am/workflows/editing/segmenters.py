"""Segmenting a project's images, so that secondary landmarks can fall on the outlines."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable
from importlib.metadata import entry_points

import numpy as np

from ...backend.errors import InputError
from ...backend.geometry import foreground
from ...backend.types import Array, Progress
from ...project import Mark, Project, ProjectTemplate, Report
from ...project.images import counting
from .places import Place, indices_of, read_image

Segmenter = Callable[[Array], Array]
"""From an image to a label image of its rows and columns."""

GROUP = "napari_elastic_am.segmenters"
MASKS = "segmentation"
"""The template that holds the masks."""

_registered: dict[str, Segmenter] = {
    "plain-background": foreground.on_plain_background,
    "bright": foreground.bright,
    "dark": foreground.dark,
}


def register_segmenter(name: str, segmenter: Segmenter) -> None:
    """Offer a function in the Annotate widget."""
    _registered[name] = segmenter


def segmenter_names() -> list[str]:
    return list(dict.fromkeys([*_registered, *sorted(entry_points(group=GROUP).names)]))


def segment_project(
    project: Project,
    segmenter: str | Segmenter = "plain-background",
    *,
    progress: Progress | None = None,
) -> Report:
    """Keep a proposed mask of every image. Masks that were accepted or rejected stay.

    `segmenter` is a function, the name of one, or "module:function".
    """
    function, report = _find(segmenter) if isinstance(segmenter, str) else segmenter, Report()
    if MASKS not in project.templates:
        project.current_template = project.current_template  # The new one must not take its place.
        project.templates.save(ProjectTemplate(name=MASKS, kind="masks"))
    for name in counting(project.specimens, progress):
        annotation, marks = project.annotation(name, MASKS), {}
        for index in indices_of(annotation.specimen):
            if annotation.statuses.get(index, "proposed") != "proposed":
                continue
            place = Place(name, index)
            try:
                marks[index] = Mark(
                    mask=_mask(function, read_image(project, place)), status="proposed"
                )
            except InputError as error:
                report.notes.append(f"{place}: {error}")
        if marks:
            project.save(annotation.with_marks(marks))
            report.done.append(name)
    return report


def mask_at(project: Project, place: Place) -> Array | None:
    """The segmenter's mask, or else one that was imported."""
    for template in sorted(project.templates.values(), key=lambda each: each.name != MASKS):
        if template.kind == "masks":
            mark = project.annotation(place.specimen, template.name).get(place.slice)
            if mark and mark.mask is not None and mark.status != "rejected":
                return mark.mask
    return None


def _find(name: str) -> Segmenter:
    if name in _registered:
        return _registered[name]
    offered = entry_points(group=GROUP, name=name)
    if not offered and ":" not in name:
        raise InputError(
            f"There is no segmenter {name}. Choose from {', '.join(segmenter_names())}."
        )
    try:
        return offered[name].load() if offered else pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"The segmenter {name} cannot be loaded: {error}") from error


def _mask(segmenter: Segmenter, image: Array) -> Array:
    try:
        mask = np.asarray(segmenter(image))
    except Exception as error:
        raise InputError(f"The segmenter failed with {type(error).__name__}: {error}") from error
    if mask.shape != image.shape[:2] or mask.dtype.kind not in "biu" or mask.min() < 0:
        raise InputError(
            f"The segmenter gave {mask.dtype} values of the shape {mask.shape}, "
            f"and not labels of the shape {image.shape[:2]}."
        )
    if not mask.any():
        raise InputError("The segmenter found nothing.")
    return mask.astype(np.min_scalar_type(int(mask.max())))
