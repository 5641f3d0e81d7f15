"""Training: from label volumes to the engine of a solid."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ...geometry.atlas import Solid
from ...models.elastic import coupled_prior
from ...models.solids.block import Block
from ...models.solids.finder import SolidFinder, directions_at, finder_points
from ...models.solids.locator import learn_surface_locator, steering_of
from ...models.solids.look import contrasts, learn_look
from ...models.solids.patches import patch_view
from ..learning import part_of, range_of
from .correspondence import correspond
from .engine import SolidEngine, SurfaceStage

WIDE_ZOOM, FINE_ZOOMS = 34.0, (40, 64)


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

    views, fields, looks = [], [], []
    for index, pose in enumerate(poses):
        block, landmarks = blocks(index), local[index, :count]
        views.append([patch_view(block, pose, landmarks, zoom) for zoom in (WIDE_ZOOM, fine_zoom)])
        fields.append(directions_at(points, block, pose))
        looks.append(contrasts(mesh, block, meshes[index]))
        report(0.5 + 0.05 * len(views) / len(poses))

    known = np.zeros((len(solids), count), bool)
    for region in mesh.template.regions:
        present = [region.label in solid.labels for solid in solids]
        known[np.ix_(present, np.unique(region.loops))] = True
    steering, steps = steering_of(mesh), int(np.clip(280 * len(solids) ** 0.65, 900, 9000))
    wide, fine = (
        learn_surface_locator(
            steering, own, local[:, :count], known, spread, length, part_of(report, *span)
        )
        for own, spread, length, span in zip(
            zip(*views), (3.0, 1.1), (steps // 3, steps), ((0.55, 0.65), (0.65, 1))
        )
    )
    return SolidEngine(
        mesh,
        coupled_prior(mesh, local),
        (SurfaceStage(wide, 3, 100), *[SurfaceStage(fine, 3, 1500)] * 2),
        SolidFinder(points, np.mean(fields, axis=0)),
        learn_look(np.array(looks)),
        range_of(sizes) if calibrated else None,
        range_of(pixel_sizes),
        len(solids),
    )
