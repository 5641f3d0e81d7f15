"""Training: from annotated pictures to an engine with the stages that the settings ask for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.mesh import Mesh, build_mesh
from ..geometry.procrustes import Affine
from ..models.channels import View
from ..models.elastic import ElasticPrior, coupled_prior, paper_prior, scale_filter
from ..models.finder import gradient_field, learn_finder
from ..models.likeness import learn_likeness
from ..models.linear import ShapeModel, learn_combined_model, learn_shape_model
from ..models.locator import learn_locator
from ..models.patches import patch_view
from ..models.pca import principal_components
from ..models.texture import Probe, choose_samples, learn_texture
from ..settings import Settings
from ..types import Floats
from .absence import with_absences
from .annotations import Annotations
from .engine import Engine, Stage
from .linear import LinearPrior, linear_prior
from .paper import AppearanceStage, ElasticStage
from .stacks import Pictures
from .stages import LocatorStage, TextureStage

WIDE_ZOOM, FINE_ZOOMS = 56.0, (100, 240)
"""The fine locator sees a little beyond the images' own resolution, within these sizes."""
VARIED = 0.75
"""Images that correlate less than this with their mean are too unlike for one mean to describe."""
IMAGES_PER_LOOK, MOST_LOOKS = 40, 5
COOTES_IMAGES = 30


def learn(
    settings: Settings,
    annotations: Annotations,
    pictures: Pictures,
    report: Callable[[float], object],
) -> Engine:
    """No picture is kept. `report` hears the share of the work that is done."""
    shapes = annotations.shapes
    mesh = build_mesh(annotations.template, shapes, settings.context)
    training = _Training(settings, mesh, shapes, [mesh.pose(shape) for shape in shapes])
    pixel_sizes = training.sizes / np.sqrt(annotations.spacings.prod(axis=1))
    fine_zoom = float(np.clip(1.3 * np.median(pixel_sizes), *FINE_ZOOMS))
    zooms = (WIDE_ZOOM, fine_zoom) if settings.learned else ()
    levels = [training.probe(level) for level in range(len(settings.scales))]
    judges = (
        Probe("edges", 48.0, choose_samples(mesh, 2 / 48)),
        Probe("edges", 96.0, choose_samples(mesh, 2 / 96, 600)),
    )

    readings, fields, patch_views = [], [], []
    level_views: list[list[View]] = []
    for seen in zip(map(pictures, annotations.indices), training.poses, training.meshes):
        readings.append([probe.read(*seen, mesh.simplices) for probe in (*judges, *levels)])
        fields.append(gradient_field(mesh, *seen[:2]))
        patch_views.append([patch_view(*seen, zoom) for zoom in zooms])
        if settings.optimiser == "cootes" and len(level_views) < COOTES_IMAGES:
            level_views.append([probe.view(*seen) for probe in levels])
        report(0.15 * len(readings) / len(shapes))
    values = [np.array(own) for own in zip(*readings)]
    layout, detail = map(learn_likeness, judges, values)
    looks = min(len(shapes) // IMAGES_PER_LOOK + 1, MOST_LOOKS) if layout.usual < VARIED else 1

    def locator_stage(which: int, spread: float, begin: float, end: float) -> LocatorStage:
        views = [own[which] for own in patch_views]
        landmarks = training.meshes[:, : mesh.template.count]
        part = part_of(report, begin, end)
        locator = learn_locator(mesh, views, landmarks, annotations.known, spread, part)
        return LocatorStage(locator, training.prior)

    stages = [
        training.stage(level, probe, values[2 + level], [views[level] for views in level_views])
        for level, probe in enumerate(levels)
    ]
    done = 0.7 if looks > 1 else 0.95
    if settings.learned and looks > 1:
        # A finer mean of such images shows nothing, so a locator with a wide view takes its place.
        wide = locator_stage(0, 2.2, 0.2, 0.45)
        stages = [stages[0], wide, wide, locator_stage(1, 1.2, 0.45, done)]
    elif settings.learned:
        stages.append(locator_stage(1, 1.2, 0.2, done))
    engine = Engine(
        settings,
        mesh,
        training.elastic_prior,
        tuple(stages),
        learn_finder(mesh, np.array(fields), training.meshes, training.poses, looks),
        layout,
        detail,
        range_of(training.sizes) if annotations.calibrated else None,
        range_of(pixel_sizes),
        len(shapes),
    )
    return with_absences(engine, annotations, pictures, part_of(report, done, 1))


def part_of(
    report: Callable[[float], object], begin: float, end: float
) -> Callable[[float], object]:
    return lambda share: report(begin + share * (end - begin))


@dataclass(frozen=True, eq=False)
class _Training:
    """The parts that stages share, each learned when first needed."""

    settings: Settings
    mesh: Mesh
    shapes: Floats
    poses: list[Affine]

    @cached_property
    def meshes(self) -> Floats:
        """(n, v, 2): each training mesh in the reference frame."""
        placed = self.mesh.with_context(self.shapes)
        return np.array([pose.inverse(vertices) for pose, vertices in zip(self.poses, placed)])

    @cached_property
    def sizes(self) -> Floats:
        return np.array([pose.scale for pose in self.poses])

    @cached_property
    def elastic_prior(self) -> ElasticPrior:
        return coupled_prior(self.mesh, self.meshes)

    @cached_property
    def shape_model(self) -> ShapeModel:
        model = learn_shape_model(self.shapes, self.mesh.landmarks)
        return model.truncated(variance=self.settings.variance)

    @cached_property
    def prior(self) -> ElasticPrior | LinearPrior:
        if self.settings.prior == "elastic":
            return self.elastic_prior
        linear = self.shape_model.components
        axes = linear.axes * linear.deviations[:, None]
        return linear_prior(self.mesh, linear.mean, axes, self.settings.bound)

    def probe(self, level: int) -> Probe:
        """The paper reads every pixel. Gauss-Newton reads a narrower band at each finer scale."""
        zoom = float(self.settings.scales[level])
        if self.settings.optimiser == "gauss-newton":
            samples = choose_samples(self.mesh, (1, 1.4, 1.4)[min(level, 2)] / zoom, 1800)
        else:
            samples = choose_samples(self.mesh, 1 / zoom)
        return Probe(self.settings.channels, zoom, samples)

    def stage(self, level: int, probe: Probe, values: Floats, views: list[View]) -> Stage:
        if self.settings.optimiser == "gauss-newton":
            texture = learn_texture(probe.samples, values, (0.1, 0.05, 0.05)[min(level, 2)])
            return TextureStage(probe, texture, self.prior, (8, 5, 3)[min(level, 2)])
        textures = values.reshape(len(values), -1)
        if self.settings.prior == "elastic":
            return self._elastic_stage(probe, textures)
        stage = self._appearance_stage(probe, textures)
        return stage.with_learned_update(self.mesh, views, self.meshes) if views else stage

    def _elastic_stage(self, probe: Probe, textures: Floats) -> ElasticStage:
        settings, size = self.settings, float(self.sizes.mean())
        factors = self.sizes / size
        if settings.scale_filter:
            factors = scale_filter(self.mesh, self.mesh.deformations(self.meshes))
        prior = paper_prior(self.mesh, self.meshes * factors[:, None, None], settings.strain_order)
        texture = principal_components(textures).truncated(variance=settings.variance)
        return ElasticStage(probe, texture, prior, size, settings)

    def _appearance_stage(self, probe: Probe, textures: Floats) -> AppearanceStage:
        settings = self.settings
        texture = principal_components(textures).truncated(variance=settings.variance)
        model = learn_combined_model(self.shape_model, texture, self.shapes, textures)
        model = model.truncated(variance=settings.variance)
        mean_shape, mean_texture = model.synthesise(np.zeros(0))
        moved = [model.synthesise(step) for step in np.diag(model.components.deviations)]
        shape_axes = np.array([shape - mean_shape for shape, _ in moved])
        axes = np.reshape([values - mean_texture for _, values in moved], (-1, len(mean_texture)))
        prior = linear_prior(self.mesh, mean_shape, shape_axes, settings.bound)
        return AppearanceStage(probe, prior, texture.mean, axes.astype(np.float32), settings)


def range_of(values: Floats) -> tuple[float, float]:
    return float(values.min()), float(values.max())
