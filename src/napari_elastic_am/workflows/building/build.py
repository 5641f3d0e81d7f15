"""Building a model from a project, a landmark file or arrays."""

from __future__ import annotations

from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from ...backend.errors import InputError
from ...backend.geometry.mesh import build_mesh
from ...backend.geometry.procrustes import centroid_sizes, procrustes_mean
from ...backend.geometry.template import Template
from ...backend.models.appearance import MOST_ZOOM, TextureFrame
from ...backend.models.linear import ShapeModel, learn_shape_model
from ...backend.types import Floats, Progress
from ...project import Conflict, Project, is_project
from ..appearance import AppearanceModel, learn_appearance, stage
from ..folders import gather_project
from ..model import Model
from ..shapes.sources import Location, Source, read_specimens
from ..shapes.specimens import Points, Selection, Specimens
from ..specimens import gather
from ..training import train
from .built import BuiltModel, Origin
from .choosing import point_indices, with_landmarks
from .settings import BuildSettings
from .sources import Gathered, from_project

MOST_MESHED = 200
"""The mesh is chosen to suit an even spread of this many shapes."""
MOST_FITTED = 300
"""Training a fitter takes memory for every image, so it gets an even spread of this many."""
MOST_TRIED = 12
"""An even spread of this many images is searched for one in colour."""
THINNEST = 0.01
"""A mean shape that is thinner than this share of its length has no inside."""


def build_model(
    source: Source,
    name: str | None = None,
    *,
    template: Template | Location | None = None,
    point_set: Points | None = None,
    image_list: str | None = None,
    only: Selection | None = None,
    images: Location | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> BuiltModel:
    """Build shape, appearance and combined models, and a model that fits images.

    Parameters
    ----------
    source
        A project, a landmark file or a folder of them, a `LandmarkSet`, or (n, p, 2 or 3) points.
    name
        Keep the model in the project under this name.
    template
        How the landmarks are joined, as for `train`. For a project, the name of its template.
    point_set
        A set's name, numbers from 1 as text such as `1-5,8`, or indices from 0.
    image_list
        The name of one of the project's lists.
    only
        Keep the specimens with these values, as in `{"site": ["a", "b*"]}`.
    images
        The folder with a landmark file's images.
    options
        The fields of `BuildSettings`.
    """
    settings = BuildSettings(**options)
    if isinstance(source, str | PathLike) and is_project(source):
        source = Project(source)
    if not isinstance(source, Project):
        if name is not None or image_list is not None:
            raise InputError("Only a project has image lists, and keeps models by name.")
        found = read_specimens(source, template=template, images=images)
        return _build(Gathered(found), point_set, only, settings, progress)

    own = source.template(None if template is None else str(template))
    if name is not None and not name.strip():
        raise InputError("Give the model a name.")
    if name in source.models(own.name) and not overwrite:
        raise Conflict(f"{source.path} already has the model {name}.")
    if point_set is not None:
        with_landmarks(own)
    for problem in source.problems:
        raise InputError(problem)
    listed = set(source.image_lists(own.name)[image_list].specimens) if image_list else None
    names = [each for each in source.specimens if listed is None or each in listed]
    gathered = from_project(source, own, names, stage(progress, 0, 0.05))
    model = _build(gathered, point_set, only, settings, stage(progress, 0.05, 1), own.name)
    model = replace(model, origin=model.origin.replace(image_list=image_list, point_ids=own.ids))
    if name is None:
        return model
    points = [own.ids[index] for index in model.origin.points]
    source.add_model(
        name,
        model,
        own.name,
        sources=gathered.annotations,
        overwrite=overwrite,
        point_set=model.origin.point_set,
        image_list=image_list,
        settings=settings.model_dump() | {"points": points, "only": _plain(only)},
    )
    return replace(model, name=name)


def rebuild_model(
    project: Project, name: str, template: str | None = None, progress: Progress | None = None
) -> BuiltModel:
    """Build a project's model again, from its set, list and settings as they now are."""
    record = project.models(template)[name]
    options: dict[str, Any] = dict(record.settings)
    points = project.template(template).indices(options.pop("points", ()))
    return build_model(
        project,
        name,
        template=template,
        point_set=record.point_set or points or None,
        image_list=record.image_list,
        overwrite=True,
        progress=progress,
        **options,
    )


def _plain(only: Selection | None) -> dict[str, list[str]]:
    return {k: [v] if isinstance(v, str) else [*map(str, v)] for k, v in (only or {}).items()}


def _build(
    gathered: Gathered,
    point_set: Points | None,
    only: Selection | None,
    settings: BuildSettings,
    progress: Progress | None,
    template_name: str | None = None,
) -> BuiltModel:
    found, points = gathered.specimens, []
    if only:
        found = found.without(~found.matching(only), f"by {' and '.join(only)}")
    sets = {name: tuple(own) for name, own in found.point_sets.items()}
    if point_set is not None:
        points = point_indices(point_set, found.template.count, sets)
    is_cut = bool(points) and not settings.in_context
    if is_cut and len(points) < 3:
        raise InputError(
            f"A set of {len(points)} points has no shape of its own. "
            "Choose 3 or more, or model it in context."
        )
    found = found.of_points(points) if is_cut else found
    if len(found) < 2:
        raise InputError(f"A model needs 2 or more specimens, and there is only {found.names[0]}.")
    whole = found.completed("estimate")
    shape = _shape_model(whole.shapes, settings, points if settings.in_context else [])
    notes = list(whole.notes)
    if not len(shape.components.axes):
        notes.append("The specimens all have the same shape, so there are no shape modes.")

    appearance, fitter = None, None
    spacings = np.full((len(found), found.shapes.shape[2]), np.nan)
    has_looks, share = settings.appearance != "none", 0.4 if settings.fitting else 1
    if (has_looks or settings.fitting) and (reason := _without_images(found)):
        notes.append(f"There are shape modes only, with no appearance or fitting: {reason}.")
    elif has_looks or settings.fitting:
        arguments = gathered.arguments(found, stage(progress, 0, 0.05))
        spacings[:] = [np.full(2, np.nan) if own is None else own for own in arguments["spacing"]]
        if has_looks:
            appearance = _appearance(
                arguments, shape, settings, notes, stage(progress, 0.05, share)
            )
        if settings.fitting:
            kept = points if is_cut else None
            fitter = _fitter(found, template_name, kept, arguments, stage(progress, share, 1))
            notes += fitter.notes
            if fitter.training_count < len(found):
                notes.append(f"Fitting was learned from {fitter.training_count} of the specimens.")
    origin = Origin(
        source=found.origin,
        template=template_name,
        point_set=point_set if isinstance(point_set, str) and point_set in sets else None,
        points=tuple(points),
        settings=settings,
        specimens=tuple((row.name, *row.position) for row in found.rows),
        unit=found.unit,
        fingerprints={each.specimen.name: each.fingerprint for each in gathered.annotations},
        notes=tuple(notes),
    )
    parts = shape, whole.shapes, spacings, appearance, fitter
    return BuiltModel(origin, found.template, *parts, found.project)


def _shape_model(shapes: Floats, settings: BuildSettings, varying: list[int]) -> ShapeModel:
    """In the specimens' unit, at their mean size. Each mode has the sign of Shape Space's."""
    size = centroid_sizes(shapes).mean() / np.sqrt(shapes.shape[1])
    reference = procrustes_mean(shapes) * size
    if not settings.translate:
        reference += shapes.mean(axis=(0, 1))
    model = learn_shape_model(
        shapes, reference, settings.removed, np.array(varying) if varying else None
    )
    own = model.components
    own = own.truncated(count=int((own.deviations > 1e-9 * size).sum()))
    largest = np.take_along_axis(own.axes, np.abs(own.axes).round(9).argmax(1, keepdims=True), 1)
    return replace(model, components=replace(own, axes=own.axes * np.sign(largest)))


def _without_images(found: Specimens) -> str:
    lacking = np.array([row.photo is None for row in found.rows])
    if found.shapes.shape[2] == 3:
        return "the landmarks are 3D"
    if lacking.all():
        return "the specimens have no images"
    return f"there is no image of {found.named(lacking)}" if lacking.any() else ""


def _appearance(
    arguments: dict[str, Any],
    shape: ShapeModel,
    settings: BuildSettings,
    notes: list[str],
    progress: Progress,
) -> AppearanceModel | None:
    assert settings.appearance != "none"
    length, width = np.linalg.svd(shape.reference - shape.reference.mean(axis=0), compute_uv=False)
    if width < THINNEST * length:
        notes.append(
            "The landmarks lie on one line and enclose no pixels, so there is no appearance."
        )
        return None
    annotations, pictures = gather(**arguments)
    shapes = annotations.shapes
    mesh = build_mesh(
        annotations.template, shapes[:: len(shapes) // MOST_MESHED + 1], context=False
    )
    zoom = min(float(np.sqrt(settings.pixels / mesh.volumes.sum())), MOST_ZOOM)
    some = arguments["images"][:: len(shapes) // MOST_TRIED + 1]
    frame = TextureFrame(mesh, zoom, settings.colour and any(each.ndim == 3 for each in some))
    model = learn_appearance(
        pictures, shape, frame, settings.appearance, settings.coefficients, progress
    )
    texture = model.texture
    if not len(texture.variances):
        notes.append("The specimens all look the same, so there are no appearance modes.")
    elif (kept := texture.variances.sum() / texture.total) < 1 - 1e-5:
        notes.append(f"The appearance modes hold {100 * kept:.4g}% of the textures' variance.")
    return model


def _fitter(
    found: Specimens,
    template_name: str | None,
    kept: list[int] | None,
    arguments: dict[str, Any],
    progress: Progress,
) -> Model:
    """A project's is trained as `elastic-am train` would, so on whole stacks and on masks."""
    spread = slice(None, None, (len(found) - 1) // MOST_FITTED + 1)
    if found.project is None:
        some = {key: arguments[key][spread] for key in ("images", "landmarks", "spacing", "names")}
        return train(**some, template=found.template, progress=progress)
    names = list(dict.fromkeys(row.name for row in found.rows))[spread]
    examples = gather_project(found.project, template_name, specimens=names)
    arguments = examples.arguments(whole_stacks=True)
    if kept:
        arguments["landmarks"] = [own[kept] for own in arguments["landmarks"]]
    joins = None if examples.has_masks else found.template
    return train(**arguments, template=joins, plane=examples.plane, progress=progress)
