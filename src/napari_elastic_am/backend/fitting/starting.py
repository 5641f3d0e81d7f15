"""From a start's landmarks to a whole mesh that lies flat."""

import numpy as np

from ..geometry.mesh import Mesh
from ..geometry.procrustes import Affine, shape_size
from ..models.elastic import ElasticPrior
from ..types import Floats
from .energy import targets_at
from .gauss_newton import Body
from .stages import descend

START = 2.5e5
"""The precision that holds a start to a 500th of the object."""


def mesh_through(mesh: Mesh, body: Body, prior: ElasticPrior, landmarks: Floats) -> Floats:
    """A flat mesh whose landmarks lie at these, or as near as they can without a fold."""
    vertices = mesh.with_context(landmarks)
    if mesh.lies_flat(vertices):
        return vertices
    # A least-squares fit shrinks to nothing on a tangled shape, so only its angle is taken.
    pose = mesh.pose(landmarks)
    turn = pose.matrix / pose.scale if pose.scale > 0 else np.eye(landmarks.shape[1])
    pose = Affine(turn * shape_size(landmarks) / shape_size(mesh.landmarks), pose.shift)
    targets = targets_at(pose.inverse(landmarks), START)
    return pose(descend(body, prior, mesh.vertices, targets, 30, 1e-5)[-1])
