"""The result of fitting one volume."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...backend.geometry.surfaces import region_volumes, surface_areas, voxelise
from ...backend.types import Array, Floats
from ...io.scan import transform
from ...io.surfaces import Surface
from ..fit import Fit
from .grid import Grid


@dataclass(frozen=True, eq=False)
class VolumeFit(Fit):
    """Tetrahedra in a volume. Points, `shape` and `spacing` are (plane, row, column).

    The landmarks are the points of the regions' surfaces. Each region of the template lists its
    surface's triangles as its `loops`.
    """

    @property
    def labels(self) -> Array:
        """The surfaces as a label volume. It isn't kept, so that many fits take little memory."""
        return voxelise(self.template, self.landmarks, self.shape)

    @property
    def areas(self) -> dict[int, float]:
        """Each label's surface area: in the spacing's units, or in voxels' faces."""
        return surface_areas(self.template, self._physical[: self.template.count])

    @property
    def volumes(self) -> dict[int, float]:
        """Each label's volume: in the spacing's units, or in voxels."""
        return region_volumes(self.template, self._physical[: self.template.count])

    @property
    def surface_strain(self) -> Floats:
        """At each landmark, the mean strain of the tetrahedra that meet there."""
        corners = self.simplices.ravel()
        totals = np.bincount(corners, np.repeat(self.strain, 4))
        return (totals / np.bincount(corners))[: self.template.count]

    def surfaces(self, world: Floats | None = None) -> dict[int, Surface]:
        """Each label's closed surface.

        `world` is the 4 × 4 matrix from array indices to x, y, z. Without it, x is the column, y
        the row and z the plane, each times its spacing.
        """
        world = Grid(self.shape, self.spacing).world if world is None else np.asarray(world)
        points, strain = transform(world, self.landmarks), self.surface_strain
        outward = 1 if np.linalg.det(world) > 0 else -1
        surfaces = {}
        for region in self.template.regions:
            own, triangles = np.unique(region.loops, return_inverse=True)
            triangles = triangles.reshape(-1, 3)[:, ::outward]
            surfaces[region.label] = Surface(points[own], triangles, strain[own])
        return surfaces

    def save_surfaces(
        self, folder: str | Path, suffix: str = "ply", world: Floats | None = None, prefix: str = ""
    ) -> None:
        """Write `label1.ply` and so on. The suffix may also be stl or vtk."""
        for label, surface in self.surfaces(world).items():
            surface.save(Path(folder, f"{prefix}label{label}.{suffix}"))
