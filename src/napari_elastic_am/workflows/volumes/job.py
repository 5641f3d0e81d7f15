"""Fitting a solid to one file of a batch, and writing its mask and surfaces."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ...backend.geometry.sections import section
from ...backend.geometry.surfaces import facets
from ...backend.geometry.template import Template
from ...backend.types import Array, Progress
from ...figures.overlay import draw_overlay
from ...io.pictures import write_png
from ...io.scan import Scan, Slices
from ...io.views import Turned
from ..job import FOUND, Job, Outcome, Task, why_not_found
from ..results import Record
from .fit import VolumeFit
from .grid import Grid
from .model import VolumeModel


@dataclass(frozen=True)
class VolumeJob(Job):
    """Each frame of a series of volumes is fitted on its own."""

    model: VolumeModel

    def _fit_file(self, task: Task, scan: Scan, progress: Progress | None) -> Outcome:
        grid = Grid.of(scan, self.options.spacing, self.options.depth)
        fits, records = [], []
        for frame, stack in enumerate(scan.stacks):
            volume = grid.upright(scan.volume(frame))
            fit = self.model.fit(volume, spacing=grid.spacing, search=self.options.search)
            position = None, scan.position(stack.start)[1]
            record = Record(task.specimen, position, fit.status, fit.quality)
            if fit.status in FOUND:
                self._write_views(task, record, grid, volume, fit)
                records.append(_measured(record, scan, grid, fit))
            else:
                records.append(
                    replace(record, cause=why_not_found(volume.reshape(len(volume), -1)))
                )
            fits.append(fit)
        if not any(fit.status in FOUND for fit in fits):
            return Outcome(records)
        dtype = np.min_scalar_type(max(region.label for region in self.model.template.regions))

        @lru_cache(maxsize=1)
        def mask(frame: int) -> Array:
            fit = fits[frame]
            return grid.shown(fit.labels if fit.status in FOUND else np.zeros(fit.shape, dtype))

        name, count = task.stem + scan.mask_suffix, scan.shape[0]
        slices = Slices(lambda index: mask(index // count)[index % count], range(len(scan)))
        scan.write_mask(self.folder.masks / name, slices, dtype)
        return Outcome(records, name)

    def _write_views(
        self, task: Task, record: Record, grid: Grid, volume: Array, fit: VolumeFit
    ) -> None:
        frame = record.position[1]
        prefix = "" if frame is None else f"frame{frame:03}-"
        for suffix in self.options.surfaces:
            fit.save_surfaces(self.folder.surfaces / task.specimen, suffix, grid.world, prefix)
        if self.options.overlays:
            triangles = facets(fit.template).corners
            middle = fit.landmarks.mean(axis=0).round().clip(0, np.subtract(fit.shape, 1))
            plane = int(middle[0])
            ends = section(fit.landmarks, triangles, 0, plane).reshape(-1, 3)[:, 1:]
            if len(ends):
                outline = Template(len(ends), tuple((k, k + 1) for k in range(0, len(ends), 2)))
                pixel = fit.spacing and (fit.spacing[1], fit.spacing[2])
                parts = np.asarray(volume[plane]), outline, ends, ends, triangles[:0]
                picture = draw_overlay(*parts, spacing=pixel or None, doubtful=fit.status != "ok")
                position = (None, None) if frame is None else (plane, frame)
                write_png(self.folder.overlay(task.specimen, task.stem, position), picture)


def _measured(record: Record, scan: Scan, grid: Grid, fit: VolumeFit) -> Record:
    """With the landmarks and the voxel's size in the file's own axes."""
    landmarks, voxel = grid.to_shown(fit.landmarks), grid.voxel
    if isinstance(scan, Turned):
        landmarks = scan.stored_voxels(landmarks)
        voxel = voxel and tuple(voxel[axis] for axis in scan.turn.inverse.axes)
    surfaces = fit.surfaces(grid.world)
    return replace(
        record,
        landmarks=landmarks,
        spacing=voxel,
        areas={label: surface.area for label, surface in surfaces.items()},
        volumes={label: surface.volume for label, surface in surfaces.items()},
    )
