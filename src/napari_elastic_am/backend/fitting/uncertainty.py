"""How freely each landmark of a fit could move, from the inverse of the energy's Hessian."""

import numpy as np

from ..geometry.mesh import Mesh
from ..models.elastic import ElasticPrior, hencky_residuals
from ..types import Floats
from .energy import Targets
from .gauss_newton import DAMPING


def variances(mesh: Mesh, prior: ElasticPrior, vertices: Floats, targets: Targets) -> Floats:
    """(p,): each landmark's variance, summed over the axes, on a flat mesh.

    The Hessian is S - Z Zᵀ with S sparse, so Woodbury's identity gives its inverse.
    """
    from scipy.sparse import bsr_array, csr_array, eye_array  # Slow to import, and seldom needed.
    from scipy.sparse.linalg import splu

    (count, ndim), size = targets.positions.shape, vertices.size
    jacobians = hencky_residuals(prior, vertices, mesh.simplices, mesh.gradients)[1]
    simplices, strains, width = jacobians.shape
    columns = (ndim * mesh.simplices[..., None] + np.arange(ndim)).reshape(simplices, width)
    layout = columns.repeat(strains, axis=0).ravel(), np.arange(0, jacobians.size + 1, width)
    jacobian = csr_array((jacobians.ravel(), *layout), (simplices * strains, size))
    starts = np.minimum(np.arange(len(vertices) + 1), count)
    held = bsr_array((targets.precisions, np.arange(count), starts), (size, size))
    solve = splu((jacobian.T @ jacobian + held + DAMPING * eye_array(size)).tocsc()).solve
    modes = jacobian.T @ prior.modes
    reach = solve(modes)
    together = reach @ np.linalg.inv(np.eye(modes.shape[1]) - modes.T @ reach)
    diagonal = solve(np.eye(size, count * ndim)).diagonal()
    return (diagonal + (together * reach).sum(axis=1)[: count * ndim]).reshape(count, -1).sum(1)
