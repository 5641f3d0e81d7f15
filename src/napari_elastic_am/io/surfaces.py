"""Closed surfaces of triangles, as PLY, STL or VTK files."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..backend.errors import InputError
from ..backend.types import Floats, Indices
from .atomic import replacing

FORMATS = {"ply": "ply", "stl": "stl", "vtk": "vtk42"}
"""meshio's writer for each suffix. Programs built on VTK 8 cannot read its later layout."""


class Surface(NamedTuple):
    """(p, 3) points as x, y, z; (t, 3) triangles that face outward; the strain at each point."""

    points: Floats
    triangles: Indices
    strain: Floats

    @property
    def volume(self) -> float:
        return float(np.linalg.det((self.points - self.points[0])[self.triangles]).sum() / 6)

    @property
    def area(self) -> float:
        a, b, c = self.points[self.triangles.T]
        return float(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2)

    def save(self, path: str | Path) -> None:
        """Write it in the format of the suffix. STL cannot hold the strain."""
        import meshio  # Only this needs its many imports.

        path = Path(path)
        if not (writer := FORMATS.get(path.suffix[1:].lower())):
            raise InputError(f"{path} must end in .ply, .stl or .vtk.")
        mesh = meshio.Mesh(
            self.points.astype(np.float32),
            [("triangle", self.triangles.astype(np.int32))],
            point_data={"strain": self.strain.astype(np.float32)},
        )
        with replacing(path) as temporary:
            mesh.write(temporary, writer, binary=True)
