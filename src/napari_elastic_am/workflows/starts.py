"""From the start that a caller gives to a mesh, in an image or a volume."""

from ..backend.fitting.engine import Engine
from ..backend.fitting.solids.engine import SolidEngine
from ..backend.fitting.starting import mesh_through
from ..backend.geometry.missing import complete
from ..backend.types import Floats
from .fit import Fit
from .inputs import as_landmarks


def mesh_at(engine: Engine | SolidEngine, start: Fit | Floats, pixel: Floats) -> Floats:
    """The physical vertices of a flat mesh."""
    mesh = engine.mesh
    if isinstance(start, Fit) and start.mesh is mesh and mesh.lies_flat(start.vertices):
        return start.vertices * pixel
    points = start.landmarks if isinstance(start, Fit) else start
    landmarks = as_landmarks(points, mesh.template.count, "The start", len(pixel)) * pixel
    return mesh_through(mesh, engine.body, engine.prior, complete(landmarks, mesh.landmarks))
