"""Regions in space. A region's loops are the triangles of its surface, facing outward."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..types import Array, Floats, Indices
from .mesh import Mesh
from .raster import label_type
from .simplices import grid_points
from .template import Region, Template

OUTWARD_FACES = np.array([[1, 2, 3], [0, 3, 2], [0, 1, 3], [0, 2, 1]])


class Facets(NamedTuple):
    """Every triangle of a template once: (f, 3) landmarks, and (f, 2) labels behind and ahead."""

    corners: Indices
    sides: Indices

    def normals(self, points: Floats) -> Floats:
        """(f, 3), as long as the triangles are large."""
        a, b, c = points[self.corners.T]
        return np.cross(b - a, c - a) / 2

    def gathered(self, values: Floats, count: int) -> Floats:
        """For each of `count` landmarks, a third of the sum of its triangles' (f, ...) values."""
        totals = np.zeros((count, *values.shape[1:]))
        np.add.at(totals, self.corners, values[:, None] / 3)
        return totals


def facets(template: Template) -> Facets:
    found: dict[frozenset[int], list[int]] = {}
    for region in sorted(template.regions, key=lambda region: -region.label):
        for loop in region.loops:
            row = found.setdefault(frozenset(loop), [*loop, region.label, 0])
            row[4] = 0 if row[3] == region.label else region.label
    table = np.array(list(found.values()), np.intp)
    return Facets(table[:, :3], table[:, 3:])


def outer_faces(tetrahedra: Indices) -> Indices:
    """The faces that only one of these tetrahedra has."""
    faces = tetrahedra[:, OUTWARD_FACES].reshape(-1, 3)
    _, first, counts = np.unique(np.sort(faces), axis=0, return_index=True, return_counts=True)
    return faces[first[counts == 1]]


def solid_mesh(vertices: Floats, tetrahedra: Indices, labels: Indices) -> Mesh:
    """The mesh of labelled tetrahedra. Its landmarks are the vertices on the regions' surfaces."""
    surfaces = {
        label: outer_faces(tetrahedra[labels == label])
        for label in np.unique(labels[labels != 0]).tolist()
    }
    landmarks = np.unique(np.vstack(list(surfaces.values())))
    order = np.concatenate([landmarks, np.setdiff1d(tetrahedra, landmarks)])
    rank = np.zeros(len(vertices), np.intp)
    rank[order] = np.arange(len(order))
    regions = tuple(
        Region(label, tuple(map(tuple, rank[faces].tolist()))) for label, faces in surfaces.items()
    )
    template = Template(len(landmarks), regions=regions)
    return Mesh(template, vertices[order], rank[tetrahedra], outer_faces(rank[tetrahedra]))


def region_volumes(template: Template, landmarks: Floats) -> dict[int, float]:
    """Each label's exact volume, by the divergence theorem."""
    points = landmarks - landmarks.mean(axis=0)
    return {
        region.label: float(np.linalg.det(points[np.array(region.loops)]).sum() / 6)
        for region in template.regions
    }


def surface_areas(template: Template, landmarks: Floats) -> dict[int, float]:
    """Each label's whole surface, with the part that it shares with others."""
    triangles = facets(template)
    areas = np.linalg.norm(triangles.normals(landmarks), axis=1)
    return {
        region.label: float(areas[(triangles.sides == region.label).any(axis=1)].sum())
        for region in template.regions
    }


def voxelise(template: Template, landmarks: Floats, shape: tuple[int, ...]) -> Array:
    """The label volume: a voxel belongs to the region that holds its centre.

    Rays along the last axis count the triangles that they enter and leave. Two regions see their
    common triangles alike, so they leave no gap and never overlap.
    """
    labels = np.zeros(shape, label_type(template))
    if not np.isfinite(landmarks).all():
        return labels
    low = np.clip(np.floor(landmarks.min(axis=0)).astype(int), 0, shape)
    high = np.clip(np.ceil(landmarks.max(axis=0)).astype(int) + 1, low, shape)
    # The odd offsets keep rays off the triangles' edges.
    points, triangles = landmarks - low + [np.pi * 1e-5, np.e * 1e-5, 0], facets(template)
    facing = triangles.normals(points)[:, 2]
    crossable = np.flatnonzero(np.abs(facing) > 1e-9)
    owner, weights = grid_points(points[:, :2], triangles.corners[crossable], 1, once=False)
    owner = crossable[owner]
    hits = np.einsum("nk,nkd->nd", weights, points[triangles.corners[owner]])
    rays, depths = hits[:, :2].round().astype(int), np.ceil(hits[:, 2]).astype(int)
    size = high - low
    seen = ((rays >= 0) & (rays < size[:2])).all(axis=1)
    box = labels[*map(slice, low, high)]
    for region in template.regions:
        entered = (triangles.sides[owner] == region.label) @ [-1, 1] * np.sign(facing[owner])
        steps = np.zeros((*size[:2], size[2] + 1), np.int8)
        np.add.at(steps, (*rays[seen].T, depths[seen].clip(0, size[2])), entered[seen].astype(int))
        box[steps.cumsum(axis=2, dtype=np.int8)[..., :-1] > 0] = region.label
    return labels
