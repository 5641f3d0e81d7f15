"""Corresponding points on label volumes: one elastic mesh, drawn onto the borders of each."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ...geometry.atlas import Solid, mean_mesh
from ...geometry.mesh import Mesh
from ...geometry.procrustes import Affine
from ...geometry.surfaces import Facets, facets
from ...models.elastic import coupled_prior
from ...types import Floats
from ..energy import Targets
from ..gauss_newton import body_of
from ..stages import descend

PULLS = (3e4, 3e5, 3e6, 1e7, 2e7)
"""The precision of a whole surface in each step, which lets the mesh bend ever more finely."""
SLIDING = 0.03
"""The precision along a surface, as a share of that across it."""


def correspond(solids: Sequence[Solid], report: Callable[[float], object]) -> tuple[Mesh, Floats]:
    """The mean mesh, and its (n, v, 3) vertices on the solids, in their physical units."""
    mesh, poses = mean_mesh(solids)
    body, triangles = body_of(mesh), facets(mesh.template)
    prior = coupled_prior(mesh, mesh.vertices[None])
    meshes: list[Floats] = []
    for solid, pose in zip(solids, poses):
        report(len(meshes) / len(solids))
        borders, vertices = _borders(solid, pose, triangles), mesh.vertices
        for pull in PULLS:
            targets = _targets(triangles, vertices[: mesh.template.count], borders, pull)
            vertices = descend(body, prior, vertices, targets, 1, 0.0)[-1]
        meshes.append(pose(vertices))
    mean = np.mean([mesh.pose(own).inverse(own) for own in meshes], axis=0)
    return replace(mesh, vertices=mean) if mesh.lies_flat(mean) else mesh, np.array(meshes)


def _borders(solid: Solid, pose: Affine, triangles: Facets) -> list[tuple[np.ndarray, KDTree]]:
    """For each pair of labels that meet in both, the mesh's triangles and the solid's points."""
    points, sides, _ = solid.border
    pairs = [
        (np.flatnonzero((triangles.sides == pair).all(axis=1)), (sides == pair).all(axis=1))
        for pair in np.unique(triangles.sides, axis=0)
    ]
    return [(own, KDTree(pose.inverse(points[theirs]))) for own, theirs in pairs if theirs.any()]


def _targets(
    triangles: Facets, landmarks: Floats, borders: list[tuple[np.ndarray, KDTree]], pull: float
) -> Targets:
    """Each triangle is drawn to its nearest point, and by the points that it is nearest to.

    Drawing the landmarks themselves would leave the triangles inside a convex surface.
    """
    centres, normals = landmarks[triangles.corners].mean(axis=1), triangles.normals(landmarks)
    areas = np.linalg.norm(normals, axis=1)
    weights, moves = np.zeros(len(centres)), np.zeros(centres.shape)
    for own, points in borders:
        nearest = own[KDTree(centres[own]).query(points.data)[1]]
        drawn = np.concatenate([own, nearest])
        goals = np.vstack([points.data[points.query(centres[own])[1]], points.data])
        weight = np.concatenate([0.5 * areas[own], np.full(points.n, areas[own].sum() / points.n)])
        np.add.at(weights, drawn, weight)
        np.add.at(moves, drawn, weight[:, None] * (goals - centres[drawn]))
    normals /= areas[:, None]
    metrics = (normals[:, :, None] * normals[:, None] + SLIDING * np.eye(3)) * pull / areas.sum()
    precisions = triangles.gathered(weights[:, None, None] * metrics, len(landmarks))
    forces = triangles.gathered(metrics @ moves[..., None], len(landmarks))
    steps = np.linalg.solve(precisions + 1e-9 * np.eye(3), forces)[..., 0]
    return Targets(landmarks + steps, precisions)
