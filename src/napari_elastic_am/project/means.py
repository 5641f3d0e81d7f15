"""Adding each group's mean shape, filled with its mean image, as a specimen."""

from collections import defaultdict

import numpy as np

from ..backend.errors import InputError
from ..backend.geometry.missing import complete_all
from ..backend.geometry.procrustes import centred, centroid_sizes, consensus
from ..backend.geometry.splines import thin_plate_weights
from ..backend.types import Array, Floats, Progress
from ..io.formats import LandmarkSet
from .annotation import Mark
from .exporting import landmark_set
from .folder import Folder
from .images import Report, add_array, counting, refreshing
from .records import Specimen, Step

MARGIN = 0.15  # of the mean shape's extent
MOST_ACROSS = 1024
KNOTS_ACROSS = 64
"""The warp is exact on a grid this fine, and linear in between."""


def add_group_means(
    project: Folder, column: str | None, template: str | None, progress: Progress | None
) -> Report:
    chosen, groups = project.template(template), _groups(project, column)
    found = landmark_set(project, chosen.name, ["accepted"], None)
    with refreshing(project) as report:
        for group in counting(groups, progress):
            rows = [row for row, name in enumerate(found.names) if name in groups[group]]
            if not rows or np.isnan(found.points[rows]).all(axis=0).any():
                report.notes.append(f"{group} has too few accepted landmarks for a mean.")
                continue
            record, points = _add_mean(project, f"mean of {group}", found.select(rows))
            # A mean is no observation, so it stays out of models until someone accepts it.
            mark = Mark(points, status="proposed")
            project.save(project.annotation_of(record, chosen).with_mark(mark))
            report.done.append(record.name)
    return report


def _groups(project: Folder, column: str | None) -> dict[str, set[str]]:
    columns = project.metadata
    groups: dict[str, set[str]] = defaultdict(set)
    if column is None:
        groups |= {each.name: set(each.specimens) for each in project.groups.values()}
    for name, cell in columns.get(column, {}).items() if column else ():
        groups[cell].add(name)
    groups.pop("", None)
    if not groups:
        problem = f"no values in a column {column}" if column else "no groups"
        raise InputError(
            f"{project.path} has {problem}. Its metadata columns: {', '.join(columns) or 'none'}."
        )
    return groups


def _add_mean(project: Folder, name: str, members: LandmarkSet) -> tuple[Specimen, Floats]:
    physical, unit = members.physical()
    shapes = complete_all(physical)
    sizes = centroid_sizes(shapes)
    if not sizes.all():
        raise InputError(f"{members.names[sizes.argmin()]} has all its landmarks in one place.")
    mean = consensus(centred(shapes) / sizes[:, None, None]) * sizes.mean()
    records = [project.records[each] for each in members.names]
    if all(each.original and not each.stack_shape for each in records):
        extent = np.ptp(mean, axis=0).max()
        pixel = 1.0 if unit == "px" else float(np.median(members.spacing))
        pixel = max(pixel, extent * (1 + 2 * MARGIN) / MOST_ACROSS)
        points = (mean - mean.min(axis=0) + MARGIN * extent) / pixel
        shape = np.ceil(points.max(axis=0) + points.min(axis=0)).astype(int) + 1
        own = shapes if unit == "px" else shapes / members.spacing[:, None]
        image = _mean_image(project, records, own, points, shape)
        name = add_array(project, name, image, image.ndim == 3, None)
        record = project.records[name]
        step = record.steps[0].replace(
            spacing=None if unit == "px" else (pixel, pixel), unit="mm" * bool(unit)
        )
        if len(record.steps) > 1:
            raise InputError(f"{project.path} has the {name}, and it has been processed since.")
        return project.records.save(record.replace(steps=[step])), points
    step = Step() if unit == "px" else Step(spacing=(1, 1), unit="mm" * bool(unit))
    depth = 1 if step.spacing and project.ndim == 3 else None
    record = Specimen(name=name, steps=[step], depth=depth)
    return project.records.get(name) or project.records.save(record), mean


def _mean_image(
    project: Folder, records: list[Specimen], shapes: Floats, mean: Floats, shape: Array
) -> Array:
    from scipy import ndimage

    axes = [np.linspace(0, size - 1, KNOTS_ACROSS) for size in shape]
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
    origin, size = mean.mean(axis=0), np.ptp(mean, axis=0).max()
    weights = thin_plate_weights((mean - origin) / size, (grid - origin) / size, 1e-9)
    total, types = np.zeros((*shape, 1)), set()
    for record, points in zip(records, shapes):
        coarse = (weights @ points).T.reshape(2, KNOTS_ACROSS, KNOTS_ACROSS)
        places = [
            ndimage.zoom(each, shape / KNOTS_ACROSS, order=1, mode="nearest") for each in coarse
        ]
        image = np.atleast_3d(project.image(record))[..., :3]
        types.add(image.dtype)
        channels = [
            ndimage.map_coordinates(channel, places, order=1, mode="nearest")
            for channel in np.moveaxis(image.astype(np.float32), -1, 0)
        ]
        total = total + np.stack(channels, axis=-1) / len(records)
    dtype = np.result_type(*types)
    total = total if dtype.kind == "f" else total.round()
    return (total if total.shape[-1] == 3 else total[..., 0]).astype(dtype)
