"""What a project has to build from, and what has been built."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...backend.types import Floats
from ...project import ModelRecord, Project, ProjectTemplate
from ..shapes.specimens import Photo
from .built import changes_since
from .choosing import point_sets_of
from .sources import from_project


@dataclass(frozen=True, eq=False)
class BuildContents:
    """`example` is the first annotated specimen, to pick points on. `example_key` changes with it.

    `changes` says how each model's sources now differ.
    """

    template: ProjectTemplate | None = None
    templates: list[str] = field(default_factory=list)
    annotated: list[str] = field(default_factory=list)
    sets: dict[str, tuple[int, ...]] = field(default_factory=dict)
    lists: dict[str, tuple[str, ...]] = field(default_factory=dict)
    models: dict[str, ModelRecord] = field(default_factory=dict)
    changes: dict[str, list[str]] = field(default_factory=dict)
    example: Floats | None = None
    photo: Photo | None = None
    example_key: object = None

    @classmethod
    def of(cls, project: Project | None, name: str | None) -> BuildContents:
        if project is None or name is None:
            return cls()
        template, models = project.template(name), project.models(name).read_all()
        annotated = [each.specimen.name for each in project.annotations(name) if each.fingerprint]
        example, photo, key = None, None, None
        if annotated and template.kind == "landmarks":
            found = from_project(project, template, annotated[:1]).specimens
            key = template, annotated[0], project.annotation(annotated[0], name).fingerprint
            example, opener = found.shapes[0], found.rows[0].photo
            photo = opener() if opener and project.ndim == 2 else None
        return cls(
            template,
            list(project.templates),
            annotated,
            point_sets_of(project, template),
            {title: each.specimens for title, each in project.image_lists(name).read_all().items()},
            models,
            {model: changes_since(project, model, name) for model in models},
            example,
            photo,
            key,
        )

    def about(self, model: str) -> str:
        record = self.models[model]
        points = record.point_set or ("chosen points" if record.settings.get("points") else "")
        parts = points or "all points", record.image_list or "all specimens"
        when = record.when.astimezone().strftime("%Y-%m-%d %H:%M")
        return " ".join([f"From {' and '.join(parts)}, {when}.", *self.changes[model]])
