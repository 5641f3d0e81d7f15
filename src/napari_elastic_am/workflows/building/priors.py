"""Random shapes from the linear model and from the elastic prior, and where they fold."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ...backend.analysis.statistics.regions import inner_mesh
from ...backend.errors import InputError
from ...backend.fitting.draws import elastic_draws
from ...backend.geometry.mesh import Mesh, build_mesh
from ...backend.geometry.procrustes import align, centred, shape_size, similarity
from ...backend.geometry.simplices import signed_volumes
from ...backend.models.elastic import coupled_prior
from ...backend.types import Array, Floats, Progress
from ...figures.modes import Drawing, drawing_figure, parts_of, tiled
from ..shapes import Result
from .built import BuiltModel
from .stage import Stage, coloured

MOST_DRAWS, MOST_SPREAD, MOST_EXAMPLES = 1000, 5, 300
SHOWN, SIDE = 4, 320
TITLE = "Linear model above, elastic prior below. Shapes that fold come first, marked in red."
LINEAR, ELASTIC = "linear model", "elastic prior"


@dataclass(frozen=True, eq=False)
class Draws:
    """The (n, v, d) `vertices` of one mesh for each source of shapes, in the model's frame.

    The landmarks come first. The specimens themselves are a source too, as a yardstick.
    """

    model: BuiltModel
    mesh: Mesh
    vertices: dict[str, Floats]
    spread: float
    seed: int

    @cached_property
    def folds(self) -> dict[str, Array]:
        """(n, t): which simplices are inverted."""
        return {k: signed_volumes(v, self.mesh.simplices) <= 0 for k, v in self.vertices.items()}

    @property
    def summary(self) -> str:
        counts = [f"{k} {v.any(axis=1).sum()} of {len(v)}" for k, v in self.folds.items()]
        return f"Shapes that fold: {', '.join(counts)}."

    def draw(self) -> Drawing:
        """A few of each. Any that fold come first."""
        stage, looks = Stage(self.model, SIDE), self.model.appearance
        edges = np.unique(np.sort(parts_of(self.mesh.simplices, 2).reshape(-1, 2)), axis=0)

        def one(vertices: Floats, folds: Array) -> Drawing:
            shape, placed = vertices[: self.model.template.count], stage.place(vertices)
            drawing = stage.draw(shape, looks.texture.mean if looks else None)
            drawing = replace(drawing, lines=placed[edges[:0] if looks else edges])
            return coloured(
                drawing, placed, self.mesh.simplices[folds], np.ones(folds.sum()), "folds"
            )

        rows = []
        for source in LINEAR, ELASTIC:
            shown = np.argsort(~self.folds[source].any(axis=1), kind="stable")[:SHOWN]
            rows.append([*map(one, self.vertices[source][shown], self.folds[source][shown])])
        return tiled(rows, TITLE)

    def result(self) -> Result:
        method = "random shapes on one mesh; a shape folds if any simplex is inverted"
        settings: dict[str, object] = {"spread": self.spread, "seed": self.seed}
        result = Result("samples", [method], settings, [], [self.summary])
        result.tables["folds"] = [
            {"source": source, "shapes": len(own), "folded": int(own.any(axis=1).sum())}
            for source, own in self.folds.items()
        ]
        result.figures["samples"] = partial(drawing_figure, self.draw())
        return result


def draw_samples(
    model: BuiltModel,
    count: int = 100,
    *,
    spread: float = 1.0,
    seed: int = 0,
    progress: Progress | None = None,
) -> Draws:
    """Draw from the linear model, and from an elastic prior on the same specimens.

    `spread` multiplies the standard deviations of both.
    """
    if not (1 <= count <= MOST_DRAWS and 0 < spread <= MOST_SPREAD and seed >= 0):
        raise InputError(
            f"Draw 1 to {MOST_DRAWS} shapes, with a spread up to {MOST_SPREAD} and a seed from 0."
        )
    mean, modes, random = model.shape.mean, model.shape.components, np.random.default_rng(seed)
    shapes = model.aligned[:: len(model.aligned) // MOST_EXAMPLES + 1]
    mesh = _mesh(model, shapes)
    scores = spread * modes.deviations * random.standard_normal((count, len(modes.axes)))
    linear = modes.synthesise(scores).reshape(count, *mean.shape)

    examples = mesh.with_context(np.array([align(shape, mesh.landmarks) for shape in shapes]))
    held = align(mean, mesh.landmarks)
    held[model.varying] = np.nan
    elastic = []
    for done, vertices in zip(
        range(count), elastic_draws(mesh, coupled_prior(mesh, examples), held, spread, random)
    ):
        if progress:
            progress(done, count)
        elastic.append(similarity(vertices[: len(mean)], mean)(vertices))
    found = {
        LINEAR: mesh.with_context(linear),
        ELASTIC: np.array(elastic),
        "specimens": mesh.with_context(model.aligned),
    }
    return Draws(model, mesh, found, spread, seed)


def _mesh(model: BuiltModel, shapes: Floats) -> Mesh:
    if shapes.shape[2] == 2:
        return build_mesh(model.template, shapes)
    mean = centred(model.shape.mean) / shape_size(model.shape.mean) / 3
    simplices = inner_mesh(mean, shapes, model.template)[1].astype(np.intp)
    is_inverted = signed_volumes(mean, simplices) < 0
    simplices[is_inverted] = simplices[is_inverted][:, [1, 0, 2, 3]]
    mesh = Mesh(model.template, mean, simplices, np.empty((0, 3), np.intp))
    if len(np.unique(simplices)) < len(mean) or not mesh.lies_flat(mean):
        raise InputError("Some of the mean's landmarks coincide or lie in a plane, as no mesh can.")
    return mesh
