"""The inside of shapes: their area, and the strain that takes the mean onto each."""

from __future__ import annotations

import numpy as np
from scipy.spatial import ConvexHull, Delaunay, QhullError
from skimage.measure import points_in_poly

from ...errors import InputError
from ...geometry.mesh import build_mesh
from ...geometry.procrustes import align
from ...geometry.simplices import basis_gradients, deformation_gradients, signed_volumes
from ...geometry.strain import strain, to_vectors
from ...geometry.template import Template
from ...types import Floats, Indices

MOST_EXAMPLES = 200
FLAT = "The mean shape is flat, so it has no inside."


def area(shape: Floats, template: Template | None = None) -> float:
    """The area within the template's outlines, or else the convex hull's area or volume."""
    if template is None or not template.regions or shape.shape[1] != 2:
        try:
            return float(ConvexHull(shape).volume)
        except QhullError:
            raise InputError(FLAT) from None
    total = 0.0
    for region in template.regions:
        loops = [shape[list(loop)] for loop in region.loops]
        for loop in loops:
            depth = sum(points_in_poly(loop[:1], other)[0] for other in loops if other is not loop)
            rows, columns = loop.T
            enclosed = abs(rows @ np.roll(columns, 1) - columns @ np.roll(rows, 1)) / 2
            total += -enclosed if depth % 2 else enclosed
    return total


def area_gradient(mean: Floats, axes: Floats, template: Template) -> Floats:
    """How fast the area grows along each of (k, p * d) axes."""
    steps = 1e-5 * np.ptp(mean) * axes.reshape(-1, *mean.shape)
    rises = [area(mean + step, template) - area(mean - step, template) for step in steps]
    return np.asarray(np.array(rises) / (2e-5 * np.ptp(mean)))


def inner_mesh(mean: Floats, shapes: Floats, template: Template) -> tuple[Floats, Indices]:
    """Vertices at the mean, and the simplices within its outlines or else within its hull."""
    if mean.shape[1] == 3:
        try:
            simplices = Delaunay(mean).simplices
        except QhullError:
            raise InputError(FLAT) from None
        volumes = np.abs(signed_volumes(mean, simplices))
        return mean, simplices[volumes > 1e-6 * volumes.mean()]
    mesh = build_mesh(template, shapes[:: len(shapes) // MOST_EXAMPLES + 1], context=False)
    centres = mesh.vertices[mesh.simplices].mean(axis=1)
    inside = np.full(len(centres), not template.regions)
    for region in template.regions:
        loops = [points_in_poly(centres, mesh.vertices[list(loop)]) for loop in region.loops]
        inside |= np.sum(loops, axis=0) % 2 == 1
    return align(mesh.vertices, mean), mesh.simplices[inside]


def strains(shapes: Floats, vertices: Floats, simplices: Indices) -> Floats:
    """(n, t, 3 or 6) Hencky strains from the mesh onto each shape, as `to_vectors` gives them."""
    gradients = basis_gradients(vertices, simplices)
    return to_vectors(strain(deformation_gradients(shapes, simplices, gradients)))
