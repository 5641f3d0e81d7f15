"""The mean of aligned label volumes, and a tetrahedral mesh of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull, KDTree

from ..errors import InputError
from ..types import Array, Floats, Indices
from .mesh import Mesh
from .procrustes import Affine, best_rotations, similarity
from .stuffing import lattice, stuff
from .surfaces import solid_mesh

USUAL_LANDMARKS, MOST_LANDMARKS = 500, 1500
POINTS_PER_CELL = 1.6
"""The landmarks that stuffing puts on a surface as large as a face of the lattice's cubes."""
BORDER_POINTS = 6000


@dataclass(frozen=True, eq=False)
class Solid:
    """The part of a label volume that holds its regions. Points are in physical units."""

    labels: Array
    corner: Floats
    spacing: Floats

    @classmethod
    def of(cls, mask: Array, spacing: Floats) -> Solid:
        box = ndimage.find_objects((mask != 0).view(np.uint8))[0]
        corner = np.array([axis.start - 1 for axis in box]) * spacing
        return cls(np.pad(mask[box], 1).astype(np.intp), corner, spacing)

    @cached_property
    def border(self) -> tuple[Floats, Indices, float]:
        """Points between unlike voxels, the greater and lesser label at each, and the area."""
        points, sides, areas = [], [], []
        for axis, step in enumerate(np.eye(3, dtype=int)):
            voxels = np.argwhere(np.diff(self.labels, axis=axis))
            pairs = np.column_stack([self.labels[*voxels.T], self.labels[*(voxels + step).T]])
            points.append(self.corner + (voxels + step / 2) * self.spacing)
            sides.append(np.sort(pairs)[:, ::-1])
            areas.append(len(voxels) * self.spacing.prod() / self.spacing[axis])
        some = np.random.default_rng(0).permutation(sum(map(len, points)))[:BORDER_POINTS]
        # The faces of voxels have half as much area again as the smooth surface through them.
        return np.vstack(points)[some], np.vstack(sides)[some], sum(areas) / 1.5

    @cached_property
    def pose(self) -> Affine:
        """From a frame in which the solid is centred, and its radius of gyration is 1."""
        points = self.corner + np.argwhere(self.labels) * self.spacing
        radius = np.sqrt((points.var(axis=0) + self.spacing**2 / 12).sum())
        return Affine(radius * np.eye(3), points.mean(axis=0))

    def at(self, points: Floats) -> Array:
        voxels = np.moveaxis((points - self.corner) / self.spacing, -1, 0)
        return ndimage.map_coordinates(self.labels, voxels, order=0)


def mean_mesh(solids: Sequence[Solid]) -> tuple[Mesh, list[Affine]]:
    """A mesh of the mean solid, 1 across, and the pose that lays it on each solid."""
    poses = _aligned(solids)
    outlines = [pose.inverse(solid.border[0]) for solid, pose in zip(solids, poses)]
    area = float(np.median([s.border[2] / pose.scale**2 for s, pose in zip(solids, poses)]))
    finest = np.sqrt(POINTS_PER_CELL * area / MOST_LANDMARKS)
    low, high = np.vstack(outlines).min(axis=0), np.vstack(outlines).max(axis=0)
    atlas = _Atlas.of(solids, poses, low - finest, high + finest, finest / 2.5)
    step = np.clip(atlas.thinnest, finest, np.sqrt(POINTS_PER_CELL * area / USUAL_LANDMARKS))

    vertices, tetrahedra = lattice(low - 2 * step, high + 2 * step, step)
    planes = ConvexHull(atlas.inner_points, qhull_options="QJ").equations
    near = (vertices @ planes[:, :3].T + planes[:, 3] < 0.3 * step).all(axis=1)
    fields = [partial(atlas.field, part) for part in range(len(atlas.labels) - 1)]
    vertices, tetrahedra, parts = stuff(vertices, tetrahedra[near[tetrahedra].any(axis=1)], fields)
    if len(lost := np.delete(atlas.labels, np.unique(parts))):
        raise InputError(
            f"Label {lost[0]} is too small, thin or scattered to be modelled as a solid beside "
            "the others. Model it on its own, or slice by slice."
        )
    mesh = solid_mesh(vertices, tetrahedra, atlas.labels[parts])
    diameter = np.linalg.norm(mesh.landmarks[:, None] - mesh.landmarks, axis=2).max()
    frame = Affine(diameter * np.eye(3), mesh.landmarks.mean(axis=0))
    placed = [Affine(pose.matrix * diameter, pose(frame.shift)) for pose in poses]
    return replace(mesh, vertices=frame.inverse(mesh.vertices)), placed


def _aligned(solids: Sequence[Solid]) -> list[Affine]:
    """Each solid's pose, turned onto the first one by iterated closest points."""
    first = solids[0].pose.inverse(solids[0].border[0][:400])
    turns = []
    for solid in solids:
        points = solid.pose.inverse(solid.border[0])
        turn: Floats = np.eye(3)
        tree = KDTree(points)
        for _ in range(12):
            fitted = similarity(first, points[tree.query(first @ turn.T)[1]])
            turn = fitted.matrix / fitted.scale
        turns.append(turn)
    usual = best_rotations(np.mean(turns, axis=0))
    return [Affine(s.pose.matrix @ turn @ usual.T, s.pose.shift) for s, turn in zip(solids, turns)]


@dataclass(frozen=True, eq=False)
class _Atlas:
    """How often each label, the background first, lies at the points of a grid."""

    labels: Indices
    shares: Floats
    corner: Floats
    step: float

    @classmethod
    def of(
        cls, solids: Sequence[Solid], poses: list[Affine], low: Floats, high: Floats, step: float
    ) -> _Atlas:
        labels = np.unique(np.concatenate([np.unique(solid.labels) for solid in solids]))
        shape = ((high - low) / step + 2).astype(int).tolist()
        grid = low + step * np.moveaxis(np.indices(shape), 0, -1)
        shares = np.zeros((len(labels), *grid.shape[:-1]), np.float32)
        for solid, pose in zip(solids, poses):
            shares += labels[:, None, None, None] == solid.at(pose(grid))
        shares = ndimage.gaussian_filter(shares / len(solids), (0, 1, 1, 1))
        # A vote would shrink a region that lies differently in each volume.
        due = shares.sum(axis=(1, 2, 3))
        for _ in range(20):
            won = np.bincount(shares.argmax(axis=0).ravel(), minlength=len(labels))
            shares *= ((due / (won + 0.3 * due) * 1.3) ** 0.5)[:, None, None, None]
        return cls(labels, shares, low, step)

    @property
    def inner_points(self) -> Floats:
        return self.corner + self.step * np.argwhere(self.shares.argmax(axis=0))

    @property
    def thinnest(self) -> float:
        """About how thick the thinnest region is."""
        winners = self.shares.argmax(axis=0)
        depths = [ndimage.distance_transform_edt(winners == k) for k in range(1, len(self.labels))]
        return float(3 * self.step * min(d.sum() / max(np.count_nonzero(d), 1) for d in depths))

    def field(self, part: int, points: Floats) -> Floats:
        """Positive where a label is likelier than all the later ones."""
        voxels = ((points - self.corner) / self.step).T
        own, *later = (
            ndimage.map_coordinates(shares, voxels, order=1, mode="nearest").astype(float)
            for shares in self.shares[part:]
        )
        return np.sqrt(own) - np.sqrt(np.max(later, axis=0)) + 1e-9
