"""A specimen beside its reconstruction, from fewer components or from quantised parameters."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ...backend.errors import InputError
from ...backend.geometry.missing import complete
from ...backend.geometry.procrustes import shape_size
from ...backend.models.pca import Components
from ...backend.types import Array, Floats
from ...figures.modes import Drawing, arrows, curves_figure, drawing_figure, tiled
from ..inputs import Spacing, as_spacing
from ..shapes import Result
from .built import BuiltModel
from .sources import from_project
from .stage import REACH, Stage

STEPS = (0, 0.0625, 0.125, 0.25, 0.5, 1, 2, 4)
TITLE = "Specimen, reconstruction and difference"
LABELS = {
    "components": "Components",
    "step": "Quantising step (σ)",
    "point_error": "Point error (RMS)",
    "texture_error": "Texture error (RMS, in contrasts)",
}


@dataclass(frozen=True, eq=False)
class Comparison:
    """A physical shape and its texture. `compare_specimen` makes one.

    Shape and appearance each keep their first `components`, rounded to `step` standard deviations.
    """

    stage: Stage
    name: str
    shape: Floats
    texture: Floats | None
    shape_scores: Floats
    texture_scores: Floats
    components: int | None = None
    step: float = 0
    notes: tuple[str, ...] = ()

    def using(self, components: int | None = None, step: float = 0) -> Comparison:
        if (components is not None and components < 0) or not 0 <= step < np.inf:
            raise InputError("The number of components and the quantising step are 0 or more.")
        return replace(self, components=components, step=step)

    @cached_property
    def reconstruction(self) -> tuple[Floats, Floats | None]:
        """The shape, in the model's frame, and the texture."""
        model = self.stage.model
        shape = model.shape.synthesise(self._kept(model.shape.components, self.shape_scores))
        if (looks := model.appearance) is None:
            return shape, None
        return shape, looks.texture.synthesise(self._kept(looks.texture, self.texture_scores))

    @property
    def errors(self) -> dict[str, float]:
        """Root mean squares: of the points' distances, and of the standardised texture's values."""
        model, (shape, texture) = self.stage.model, self.reconstruction
        offsets = (model.shape.pose(self.shape)(shape) - self.shape)[model.varying]
        errors = {"point_error": float(np.sqrt(np.square(offsets).sum(axis=1).mean()))}
        if texture is not None and self.texture is not None:
            errors["texture_error"] = float(np.sqrt(np.square(texture - self.texture).mean()))
        return errors

    @property
    def summary(self) -> str:
        errors, unit = self.errors, self.stage.model.origin.unit or "px"
        text = f"{self.name}: points are {errors['point_error']:.3g} {unit} off"
        if "texture_error" in errors:
            text += f", and the texture {100 * errors['texture_error']:.1f}% of its contrast"
        return f"{text}."

    def draw(self) -> Drawing:
        stage, (shape, texture) = self.stage, self.reconstruction
        own, rest = stage.model.shape.aligned(self.shape), None
        if (looks := stage.model.appearance) and texture is not None and self.texture is not None:
            rest = self.texture - texture + np.mean(looks.levels)
        moves = arrows(stage.place(shape), stage.place(own))
        difference = replace(stage.draw(shape, rest), lines=moves)
        return tiled(
            [[stage.draw(own, self.texture), stage.draw(shape, texture), difference]], TITLE
        )

    def result(self) -> Result:
        """The picture, and the errors against the number of components and against the step."""
        most = max(len(self.shape_scores), len(self.texture_scores), 1)
        counts = np.unique(np.geomspace(1, most, 16).round().astype(int)).tolist()
        method = "reconstruction from the leading shape and appearance components"
        settings = {"components": self.components or "all", "step": self.step}
        result = Result("comparison", [method], dict(settings), list(self.notes), [self.summary])
        result.figures["comparison"] = partial(drawing_figure, self.draw())
        result.tables["components"] = [
            {"components": count} | self.using(count, self.step).errors for count in [0, *counts]
        ]
        parameters = sum(
            len(own[: self.components]) for own in (self.shape_scores, self.texture_scores)
        )
        result.tables["quantising"] = [
            {"step": step, "bits": parameters * np.log2(2 * (REACH // step) + 1) if step else None}
            | self.using(self.components, step).errors
            for step in STEPS
        ]
        for table, column in ("components", "components"), ("quantising", "step"):
            plots = [(column, error) for error in self.errors]
            result.figures[table] = partial(
                curves_figure, {self.name: result[table]}, plots, LABELS
            )
        return result

    def _kept(self, components: Components, scores: Floats) -> Floats:
        scores = scores[: self.components]
        steps = self.step * components.deviations[: len(scores)]
        return np.rint(scores / steps) * steps if self.step else scores


def compare_specimen(
    model: BuiltModel,
    specimen: str | Floats,
    image: Array | None = None,
    *,
    spacing: Spacing = None,
) -> Comparison:
    """Compare a specimen, by its name or by its landmarks and image, with its reconstruction.

    A name is that of one that the model learned, or of any annotated one in the model's project.
    """
    looks, texture = model.appearance, None
    notes: tuple[str, ...] = ()
    if isinstance(specimen, str):
        name = specimen
        shape, texture, notes = _named(model, specimen)
    else:
        name, landmarks = "The specimen", np.array(specimen, float)
        if landmarks.shape != model.shape.mean.shape:
            raise InputError(f"The model takes landmarks of the shape {model.shape.mean.shape}.")
        if looks and image is None:
            raise InputError("The model has appearance, so give the specimen's image too.")
        pixel = as_spacing(spacing, landmarks.shape[1])
        shape = landmarks if pixel is None else landmarks * pixel
        if looks and image is not None:
            texture = looks.texture_of(image, landmarks, spacing=spacing)
    shape = complete(shape, model.shape.reference / shape_size(model.shape.reference))
    scores = looks.texture.project(texture) if looks and texture is not None else np.empty(0)
    return Comparison(
        Stage(model), name, shape, texture, model.shape.project(shape), scores, notes=notes
    )


def _named(model: BuiltModel, name: str) -> tuple[Floats, Floats | None, tuple[str, ...]]:
    found, shapes, looks, project = model.specimens, model.shapes, model.appearance, model.project
    if name not in found.rows_called and project and name in project.specimens:
        template = project.template(model.origin.template)
        if template.kind == "masks":
            raise InputError(f"The model did not learn {name}, whose mask has no landmarks.")
        if template.ids != model.origin.point_ids:
            raise InputError(f"The points of {template.name} have changed. Build the model again.")
        found = from_project(project, template, [name]).specimens
        if model.origin.points and not model.origin.settings.in_context:
            found = found.of_points(model.origin.points)
        model.specimens.check_alike(found)
        shapes = found.shapes
    if len(rows := found.rows_called.get(name, [])) != 1:
        example = found.names[rows[0] if rows else 0]
        raise InputError(f"No one specimen is called {name}. One is {example}.")
    shape, photo = shapes[rows[0]], found.rows[rows[0]].photo
    if looks is None:
        return shape, None, ()
    if photo:
        pixels, landmarks, spacing = photo()
        return shape, looks.texture_of(pixels, landmarks, spacing=spacing), ()
    if found is not model.specimens:
        raise InputError(f"{name} has no image.")
    note = "No image is at hand, so the specimen's texture is that of all its stored scores."
    return shape, looks.texture.synthesise(looks.scores[rows[0]]), (note,)
