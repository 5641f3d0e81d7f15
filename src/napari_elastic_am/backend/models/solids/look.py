"""How much the volume within a mesh looks like the training volumes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy

from ...geometry.mesh import Mesh
from ...types import Floats
from ..likeness import USUAL_CORRELATION, against_mean
from .block import Block

ZOOM = 32


class Look(NamedTuple):
    """The training mean of `contrasts`, and a usual volume's correlation with it."""

    mean: Floats
    usual: float

    def likeness(self, mesh: Mesh, block: Block, vertices: Floats) -> float:
        """About 1 where the mesh lies on the object."""
        return float(contrasts(mesh, block, vertices) @ self.mean) / self.usual


def contrasts(mesh: Mesh, block: Block, vertices: Floats) -> Floats:
    """How much brighter each tetrahedron is than its surroundings, as a unit vector."""
    pose = mesh.pose(vertices)
    centres = pose.inverse(vertices)[mesh.simplices].mean(axis=1)
    low = centres.min(axis=0) - 2 / ZOOM
    window = block.window(pose, low, centres.max(axis=0) + 2 / ZOOM, ZOOM)
    detail = window - scipy.ndimage.uniform_filter(window, 7, mode="nearest")
    values = scipy.ndimage.map_coordinates(detail, (centres - low).T * ZOOM, order=1).astype(float)
    values -= values.mean()
    return values / (np.linalg.norm(values) + 1e-3)


def learn_look(examples: Floats) -> Look:
    """Learn from the (n, t) `contrasts` of the training volumes."""
    count, total = len(examples), examples.sum(axis=0)
    pairwise = max((total @ total - count + 2 * USUAL_CORRELATION) / (count**2 - count + 2), 0.05)
    return Look(total / (np.linalg.norm(total) + 1e-9), against_mean(pairwise, count))
