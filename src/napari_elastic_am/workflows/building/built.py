"""A built model: its linear models, its part for fitting, and where it came from."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from ...backend.errors import InputError
from ...backend.geometry.template import Template
from ...backend.models.linear import ShapeModel
from ...backend.models.pca import Components
from ...backend.types import Floats
from ...io.formats.assembly import some
from ...io.model_file import read_model, write_model
from ...project import Project, is_project
from ...project.folder import Location
from ...project.shelf import Part
from ..appearance import AppearanceModel
from ..model import Model
from ..shapes import ShapeSpace
from ..shapes.space import Sheets
from ..shapes.specimens import Photo, Specimen, Specimens
from .settings import BuildSettings
from .sources import described, photo_in


class Origin(Part, frozen=True):
    """What a model was built from.

    Attributes
    ----------
    point_ids
        Those of a project's template, as it then was.
    points
        The point set's indices in the source's template. Empty if every point is modelled.
    specimens
        Each one's name, slice and frame.
    fingerprints
        Of a project's annotations, by specimen.
    """

    source: str
    template: str | None = None
    point_ids: tuple[str, ...] = Field(default=(), repr=False)
    point_set: str | None = None
    points: tuple[int, ...] = ()
    image_list: str | None = None
    settings: BuildSettings
    specimens: tuple[tuple[str, int | None, int | None], ...]
    unit: str
    fingerprints: dict[str, str] = Field(default_factory=dict, repr=False)
    notes: tuple[str, ...] = ()

    @property
    def lines(self) -> list[str]:
        points = self.point_set or (f"{len(self.points)} points" if self.points else "all points")
        changed = self.settings.model_dump(exclude_defaults=True)
        named = self.source, self.template, points, self.image_list or "all specimens"
        settings = ", ".join(f"{key}={value}" for key, value in changed.items())
        return [f"From {', '.join(filter(None, named))}.", f"Settings: {settings or 'as usual'}."]


@dataclass(frozen=True, eq=False, repr=False)
class Statistics:
    """The part of a model file that has the modes."""

    origin: Origin
    template: Template
    shape: ShapeModel
    shapes: Floats
    spacings: Floats
    appearance: AppearanceModel | None

    def __post_init__(self) -> None:
        count, (points, axes) = len(self.origin.specimens), self.shape.reference.shape
        if (
            (self.shapes.shape, self.spacings.shape) != ((count, points, axes), (count, axes))
            or self.template.count != points
            or axes not in (2, 3)
        ):
            raise ValueError("The model's parts don't fit together.")


@dataclass(frozen=True, eq=False, repr=False)
class BuiltModel(Statistics):
    """What `build_model` and `load_built_model` return.

    Attributes
    ----------
    shapes, spacings
        The specimens' (n, p, d) physical landmarks, and their pixel sizes or NaN.
    appearance, fitter
        None if they were not asked for or need images, which `notes` then says.
    project, name
        Where the model is kept, if in a project.
    """

    fitter: Model | None = None
    project: Project | None = None
    name: str = ""

    @property
    def notes(self) -> tuple[str, ...]:
        return self.origin.notes

    @cached_property
    def parts(self) -> dict[str, Components]:
        """The components of shape, and with images those of appearance and of both combined."""
        parts = {"shape": self.shape.components}
        if looks := self.appearance:
            parts |= {"appearance": looks.texture, "combined": looks.combined.components}
        return parts

    @cached_property
    def varying(self) -> list[int]:
        """The landmarks that are not held at their mean."""
        is_held = self.origin.settings.in_context and self.origin.points
        return list(self.origin.points if is_held else range(self.template.count))

    @cached_property
    def aligned(self) -> Floats:
        """The specimens in the model's frame, with any held points at their mean."""
        aligned = np.tile(self.shape.mean, (len(self.shapes), 1, 1))
        aligned[:, self.varying] = [self.shape.aligned(own)[self.varying] for own in self.shapes]
        return aligned

    @cached_property
    def specimens(self) -> Specimens:
        """For `ShapeSpace`. A model in a project brings its images, metadata and groups."""
        rows = [Specimen(name, (slice_, frame)) for name, slice_, frame in self.origin.specimens]
        shapes = self.shapes
        if len(self.varying) < self.template.count:
            shapes = np.array([self.shape.pose(a)(b) for a, b in zip(shapes, self.aligned)])
        title = self.name or self.origin.source
        found = Specimens(title, rows, shapes, self.origin.unit, self.template, notes=self.notes)
        if self.project is None:
            return found
        if self.appearance:
            rows = [row._replace(photo=partial(self._photo, at)) for at, row in enumerate(rows)]
        return described(replace(found, rows=rows), self.project)

    @property
    def space_options(self) -> dict[str, Any]:
        """The arguments that give `ShapeSpace` the model's specimens and alignment."""
        alignment = self.origin.settings.model_dump(include={"scale", "rotate", "translate"})
        return {"source": self.specimens, **alignment}

    def shape_space(self, specimens: Sheets = None, **options: Any) -> ShapeSpace:
        """The arguments are those of `ShapeSpace`."""
        return ShapeSpace(specimens=specimens, **self.space_options | options)

    @property
    def comparable(self) -> list[str]:
        """The specimens that it learned, and then the others of its project."""
        others = self.project.specimens if self.project else ()
        return [*self.specimens.names, *(n for n in others if n not in self.specimens.rows_called)]

    @property
    def summary(self) -> str:
        count, points, axes = self.shapes.shape
        modes = ", ".join(f"{len(own.variances)} {part}" for part, own in self.parts.items())
        return f"{count} specimens, {points} landmarks in {axes}D. Modes: {modes}."

    def changes(self) -> list[str]:
        """What has changed in the model's project since it was built."""
        if self.project is None:
            return []
        return changes_since(self.project, self.name, self.origin.template)

    def save(self, path: Location) -> None:
        """Write one `.eam` file, which `load_model` and `load_built_model` both read."""
        own = {each.name: getattr(self, each.name) for each in fields(Statistics)}
        write_model(Path(path), self.fitter, Statistics(**own))

    def _photo(self, row: int) -> Photo:
        assert self.project and self.appearance
        name, slice_, frame = self.origin.specimens[row]
        now = self.project.annotation(name, self.origin.template).fingerprint
        if now != self.origin.fingerprints.get(name):
            raise InputError(f"{name} has changed since {self.name} was built. Build it again.")
        landmarks = self.appearance.landmarks[row]
        return photo_in(
            self.project, Specimen(name, (slice_, frame)), landmarks, self.spacings[row]
        )

    def __repr__(self) -> str:
        return f"BuiltModel({self.summary})"


def load_built_model(
    source: Project | Location, name: str | None = None, template: str | None = None
) -> BuiltModel:
    """Read a model file, or a project's model. Its only model needs no `name`."""
    if isinstance(source, Project) or is_project(source):
        project = source if isinstance(source, Project) else Project(source)
        template, names = project.template(template).name, list(project.models(template))
        if not names:
            raise InputError(f"{project.path} has no model of {template} yet. Build one.")
        if (name := name or (names[0] if len(names) == 1 else "")) not in names:
            raise InputError(f"Name one of the models of {project.path}: {some(names)}.")
        model = load_built_model(project.model_path(name, template))
        origin = model.origin.replace(template=template)
        return replace(model, origin=origin, project=project, name=name)
    path = Path(source)
    parts = vars(read_model(path, Statistics, "modes"))
    return BuiltModel(**parts, fitter=read_model(path, Model | None), name=path.stem)


def changes_since(project: Project, model: str, template: str | None = None) -> list[str]:
    """Sentences on how a model's annotations, list or point set now differ."""
    record, changes = project.models(template)[model], []
    if names := project.changed_since(model, template):
        changes.append(f"Annotations changed, added or removed ({len(names)}): {some(names)}.")
    points = project.point_sets(template).get(record.point_set) if record.point_set else None
    if points and list(points.points) != record.settings.get("points"):
        changes.append(f"The point set {points.name} has changed.")
    return changes
