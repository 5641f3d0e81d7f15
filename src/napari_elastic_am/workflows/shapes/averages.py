"""Adding each group's mean shape and mean image to its project."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from ...backend.errors import InputError
from ...backend.geometry.procrustes import centred, centroid_sizes
from ...backend.geometry.splines import thin_plate_weights
from ...backend.types import Floats, Indices, Progress
from ...project.records import Specimen, Step
from .appearance import photo_of
from .groups import By, grouping
from .pictures import mean_shapes
from .sources import MEAN_OF
from .space import Space

LARGEST = {2: 512, 3: 96}
"""The most pixels across a mean shape."""
MARGIN = 0.15
KNOTS = {2: 64, 3: 16}


def add_group_means(space: Space, group: By, *, progress: Progress | None = None) -> list[str]:
    """Add a specimen for each group to the project, and return their names.

    They are proposed, so that no model learns from them, and statistics leave them out.
    """
    found, project = space.specimens, space.specimens.project
    if project is None or found.template_name is None:
        raise InputError("Group means can be added only to a project, with all of a template.")
    groups = grouping(found, group)
    names = [f"mean of {name}".replace("/", "_").replace("\\", "_") for name in groups.names]
    for name in names:
        if name in project.records or f"{name}.tif" in project.records:
            raise InputError(f"{project.path} already has the {name}. Rename the group.")
    added, unit = [], "mm" if found.unit == "mm" else ""
    for at, (name, shape) in enumerate(zip(names, mean_shapes(space, groups))):
        rows, dimensions = groups.members(at), shape.shape[1]
        shape = centred(shape) * space.sizes[rows].mean() / centroid_sizes(shape)
        shape += MARGIN * np.ptp(shape, axis=0).max() - shape.min(axis=0)
        owners = [project.records.get(found.rows[row].name) for row in rows]
        if all(record and record.original for record in owners):
            image, pixel = _mean_image(space, rows, shape, progress)
            name = project.add_array(f"{name}.tif", image, is_colour=image.ndim > dimensions)
            record = project.records[name]
        else:
            record, pixel = Specimen(name=name), 1.0
        if found.unit != "px":
            step: Step = record.state.replace(spacing=(pixel, pixel), unit=unit)
            record = record.replace(steps=[step], depth=pixel if dimensions == 3 else None)
        project.records.save(record)
        project.set_metadata({MEAN_OF: {name: groups.names[at]}})
        project.annotate(name, found.template_name, landmarks=shape / pixel, status="proposed")
        added.append(name)
    project.refresh()
    return added


def _mean_image(
    space: Space, rows: Indices, shape: Floats, progress: Progress | None
) -> tuple[Floats, float]:
    """The images, each bent onto a physical shape by a thin-plate spline, and the pixel size."""
    first, dimensions = photo_of(space, rows[0]), shape.shape[1]
    extent = shape.max(axis=0) + shape.min(axis=0)
    pixel = 1.0 if first.spacing is None else float(first.spacing.min())
    if (
        space.specimens.unit != "px"
    ):  # Without a pixel size, a coarser picture would lose the scale.
        pixel = max(pixel, float(np.ptp(shape, axis=0).max()) / LARGEST[dimensions])
    size, count = np.ceil(extent / pixel).astype(int) + 1, KNOTS[dimensions]
    knots = np.indices((count,) * dimensions).reshape(dimensions, -1).T * (size - 1) / (count - 1)
    weights = thin_plate_weights(shape / extent.max(), knots * pixel / extent.max(), 1e-9)
    total, is_colour = np.zeros((3, *size), np.float32), False
    for done, row in enumerate(rows):
        if progress:
            progress(done, len(rows))
        pixels, landmarks, _ = photo_of(space, row)
        coarse = (weights @ landmarks).T.reshape(dimensions, *(count,) * dimensions)
        places = [ndimage.zoom(axis, size / count, order=1, mode="nearest") for axis in coarse]
        is_colour |= pixels.ndim > dimensions
        planes = np.moveaxis(pixels, -1, 0)[:3] if pixels.ndim > dimensions else [pixels]
        total += [ndimage.map_coordinates(p, places, np.float32, 1, "nearest") for p in planes]
    image = np.moveaxis(total, 0, -1) if is_colour else total[0]
    image = image / len(rows)
    is_whole = first.pixels.dtype == np.uint8 and image.max() < 255.5
    return (image.round().astype(np.uint8) if is_whole else image), pixel
