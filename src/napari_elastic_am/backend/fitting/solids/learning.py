"""Training: from label volumes to the engine of a solid."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ...geometry.atlas import Solid
from ...geometry.simplices import grid_points
from ...models.elastic import coupled_prior
from ...models.solids.block import Block
from ...models.solids.finder import SolidFinder, directions_at, finder_points
from ...models.solids.locator import learn_surface_locator, steering_of
from ...models.solids.patches import patch_view
from ...models.solids.texture import SolidProbe, learn_solid_likeness
from ...models.texture import Samples, learn_texture
from ..learning import part_of, range_of
from .correspondence import correspond
from .engine import SolidEngine
from .stages import SurfaceStage, VoxelStage

SCALES = ((20.0, 0.05), (36.0, 0.1))
"""The voxels across the object in each texture stage, and how much each of them counts."""
FINE_ZOOMS = 40, 64


def learn_solid(
    solids: Sequence[Solid],
    blocks: Callable[[int], Block],
    calibrated: bool,
    report: Callable[[float], object],
) -> SolidEngine:
    """`blocks` gives each solid's volume, by index. `report` hears the share that is done."""
    mesh, meshes = correspond(solids, part_of(report, 0, 0.5))
    count, points = mesh.template.count, finder_points(mesh)
    poses = [mesh.pose(vertices) for vertices in meshes]
    local = np.array([pose.inverse(vertices) for pose, vertices in zip(poses, meshes)])
    sizes = np.array([pose.scale for pose in poses])
    pixel_sizes = sizes / [np.cbrt(solid.spacing.prod()) for solid in solids]
    fine_zoom = float(np.clip(1.2 * np.median(pixel_sizes), *FINE_ZOOMS))

    probes = [
        SolidProbe(zoom, Samples(*grid_points(mesh.vertices, mesh.simplices, 1 / zoom)))
        for zoom, _ in SCALES
    ]
    views, fields, readings = [], [], []
    for index, pose in enumerate(poses):
        block, landmarks = blocks(index), local[index, :count]
        views.append(patch_view(block, pose, landmarks, fine_zoom))
        fields.append(directions_at(points, block, pose))
        readings.append(
            [probe.values(block, pose, local[index], mesh.simplices) for probe in probes]
        )
        report(0.5 + 0.05 * len(views) / len(poses))

    known = np.zeros((len(solids), count), bool)
    for region in mesh.template.regions:
        present = np.array([region.label in solid.labels for solid in solids])
        known[np.ix_(present, np.unique(region.loops))] = True
    steps = int(np.clip(280 * len(solids) ** 0.65, 900, 9000))
    locator = learn_surface_locator(
        steering_of(mesh), views, local[:, :count], known, steps, part_of(report, 0.55, 1)
    )
    values = [np.array(own) for own in zip(*readings)]
    textures = [
        VoxelStage(probe, learn_texture(probe.samples, own, weight), 3)
        for probe, own, (_, weight) in zip(probes, values, SCALES)
    ]
    return SolidEngine(
        mesh,
        coupled_prior(mesh, local),
        (*textures, SurfaceStage(locator, 4)),
        SolidFinder(points, np.mean(fields, axis=0)),
        learn_solid_likeness(probes[-1], values[-1]),
        range_of(sizes) if calibrated else None,
        range_of(pixel_sizes),
        len(solids),
    )
