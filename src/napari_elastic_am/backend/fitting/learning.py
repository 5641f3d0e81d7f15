"""Training: from annotated pictures to an engine."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ..geometry.mesh import Mesh, build_mesh
from ..geometry.procrustes import Affine
from ..geometry.template import Template
from ..models import likeness
from ..models.channels import View, view_of
from ..models.elastic import learn_elastic_prior
from ..models.locator import learn_locator
from ..models.patches import patch_view
from ..models.picture import Picture
from ..models.texture import Samples, choose_samples, learn_texture, warp
from ..settings import Settings
from ..types import Array, Floats
from .engine import Engine, Stage
from .placement import gradient_field, learn_finder
from .stages import LocatorStage, TextureStage


class Example(NamedTuple):
    """What training keeps of one image."""

    textures: list[Floats]
    likeness: Floats
    field: Floats
    patches: View


def learn(
    settings: Settings,
    template: Template,
    shapes: Floats,
    known: Array,
    spacings: Floats,
    calibrated: bool,
    pictures: Iterable[Picture],
    report: Callable[[float], object],
) -> Engine:
    """Learn from (n, p, 2) physical `shapes`, of which the landmarks not `known` are estimates."""
    mesh = build_mesh(template, shapes)
    poses = [mesh.pose(shape) for shape in shapes]
    meshes = np.array([pose.inverse(v) for pose, v in zip(poses, mesh.with_context(shapes))])
    sizes = np.array([pose.scale for pose in poses])
    pixel_sizes = sizes / np.sqrt(spacings.prod(axis=1))
    patch_zoom = float(np.clip(1 * np.median(pixel_sizes), 100, 240))
    samples = [
        choose_samples(mesh, (1.4 if i else 1) / zoom, (2000, 1500, 2000)[i])
        for i, zoom in enumerate(settings.scales)
    ]
    likeness_samples = choose_samples(mesh, 1.4 / likeness.ZOOM)

    examples = []
    for picture, pose, vertices in zip(pictures, poses, meshes):

        def sample(samples: Samples, zoom: float, kind: str) -> Floats:
            view = view_of(picture, pose, vertices, zoom, kind)
            return warp(view, samples, vertices, mesh.simplices)[0].copy()

        examples.append(
            Example(
                [sample(*level, settings.channels) for level in zip(samples, settings.scales)],
                sample(likeness_samples, likeness.ZOOM, "edges"),
                gradient_field(mesh, picture, pose),
                patch_view(picture, pose, vertices, patch_zoom),
            )
        )
        report(0.25 * len(examples) / len(shapes))

    trust = len(shapes) ** 0.85
    prior = learn_elastic_prior(mesh, meshes, 10 * trust, 24)
    stages: list[Stage] = []
    for level, zoom in enumerate(settings.scales):
        values = np.array([example.textures[level] for example in examples])
        texture = learn_texture(samples[level], values, (0.1, 0.05, 0.05)[level], 10)
        stages.append(
            TextureStage(float(zoom), settings.channels, texture, prior, (8, 6, 5)[level])
        )
    if settings.learned:
        views = [example.patches for example in examples]
        locator = learn_locator(
            mesh, views, meshes[:, : template.count], known, lambda done: report(0.3 + 0.7 * done)
        )
        stages.append(LocatorStage(locator, learn_elastic_prior(mesh, meshes, 10 * trust, 32)))
    return Engine(
        settings,
        mesh,
        prior,
        tuple(stages),
        learn_finder(mesh, np.array([example.field for example in examples]), poses),
        likeness.learn_likeness(likeness_samples, np.array([e.likeness for e in examples])),
        (float(sizes.min()), float(sizes.max())) if calibrated else None,
        (float(pixel_sizes.min()), float(pixel_sizes.max())),
        len(shapes),
    )
