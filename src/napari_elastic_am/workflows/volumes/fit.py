"""The result of fitting one volume."""

from __future__ import annotations

from dataclasses import dataclass

from ...backend.geometry.surfaces import region_volumes, surface_areas, voxelise
from ...backend.types import Array
from ..fit import Fit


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
