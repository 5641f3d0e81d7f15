"""Learning from a project's accepted annotations, and proposing the others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ...backend.errors import InputError
from ...backend.fitting.quality import FAILED
from ...backend.geometry.following import ShapeOdds, by_spline
from ...backend.geometry.missing import complete_all
from ...backend.types import Array, Floats, Progress
from ...io.scan import Slices, Spacing
from ...project import Project, ProjectTemplate
from ..model import Model
from ..training import train
from . import design
from .correction import Correction
from .draft import EDITED, FITTED, Draft
from .places import Place, read_image

MOST_EXAMPLES = 150
"""More would slow each retraining down, and hardly improve the proposals."""


@dataclass(frozen=True, eq=False)
class Lesson:
    """What the accepted annotations teach."""

    model: Model
    odds: ShapeOdds

    def fitted(self, draft: Draft, image: Array, spacing: Spacing | None) -> Draft:
        """The draft with its free landmarks fitted. With no pins, the object is searched for.

        The search is spared if the user has moved the landmarks to where they fit well.
        """
        if draft.pins:
            fit = Correction(self.model, image, draft.fit or draft.points, spacing).fit(
                draft.pinned
            )
        else:
            starts = [draft.points, None] if draft.note == EDITED else [None]
            fits = (self.model.fit(image, start, spacing=spacing) for start in starts)
            if (fit := next(fits)).status != "ok":
                fit = max([fit, *fits], key=lambda each: each.quality)
        if not np.isfinite(fit.vertices).all():
            return draft
        doubts = Correction(self.model, image, fit, spacing).doubts(draft.pinned)
        return replace(draft.around_pins(fit.vertices), fit=fit, doubts=doubts)

    def proposal(self, draft: Draft, image: Array, spacing: Spacing | None) -> Draft:
        """A fit in place of a draft that nobody has worked on. One that failed is no proposal."""
        found = self.fitted(Draft(draft.points), image, spacing)
        is_found = found.fit is not None and found.fit.quality >= FAILED
        return replace(found, status="proposed", note=FITTED) if is_found else found


def learn(
    project: Project,
    template: ProjectTemplate,
    places: Sequence[Place],
    progress: Progress | None = None,
) -> Lesson | None:
    """Train on those of the places that are accepted. None if there is nothing to learn from."""
    if project.ndim == 3:
        return None  # A model of a solid is learned from masks, not from landmarks.
    read = lru_cache(1)(lambda name: project.annotation_of(project.records[name], template))
    chosen, shapes, spacings = [], [], []
    for at in np.linspace(0, len(places) - 1, min(len(places), MOST_EXAMPLES)).round().astype(int):
        annotation = read(places[at].specimen)
        mark = annotation.get(places[at].slice)
        if mark and mark.status == "accepted" and mark.landmarks is not None:
            mark.landmarks[list(mark.unchecked)] = np.nan
            if np.isfinite(mark.landmarks[:, 0]).sum() > 2:
                chosen.append(places[at])
                shapes.append(mark.landmarks)
                spacings.append(annotation.specimen.state.millimetres)
    if not chosen:
        return None
    landmarks = _with_unseen(np.array(shapes), design.positions(template, project.ndim))
    try:
        model = train(
            Slices(lambda at: read_image(project, chosen[at]), range(len(chosen))),
            landmarks=landmarks,
            template=template.joins,
            spacing=spacings,
            names=[*map(str, chosen)],
            progress=progress,
        )
    except InputError as error:
        raise InputError(f"The accepted annotations give no model. {error}") from error
    return Lesson(model, ShapeOdds(complete_all(landmarks)))


def _with_unseen(shapes: Floats, template: Floats) -> Floats:
    """Landmarks that are missing from every shape, where the template would have them."""
    unseen = np.isnan(shapes).all(axis=0)
    return np.array([np.where(unseen, by_spline(template, own), own) for own in shapes])


def unsureness(draft: Draft) -> float:
    """Ranks proposals by how much they need a person's eye."""
    if draft.fit is None or draft.doubts is None:
        return np.inf
    return float(draft.doubts.mean() / max(draft.fit.quality, FAILED))
