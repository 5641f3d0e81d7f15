"""Reading a project's accepted annotations, to be measured."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...backend.errors import InputError
from ...io.images import Source
from ...io.scan import Scan
from ...project import Annotation, Project
from ..annotation import Painted, Placed
from ..folders import open_whole
from .files import Files
from .series import Outlined


@dataclass(frozen=True)
class ProjectFiles(Files):
    """`path` is a project, which has its own images. `template` says which annotations to take."""

    template: str | None = None

    def __post_init__(self) -> None:
        if self.images or self.plane:
            raise InputError("A project is measured on its own images, in their own plane.")

    @cached_property
    def _project(self) -> Project:
        return open_whole(self.path)

    @cached_property
    def _accepted(self) -> dict[str, Annotation]:
        found = {
            each.specimen.name: each
            for each in self._project.annotations(self.template)
            if "accepted" in each.statuses.values() and each.specimen.original
        }
        if self._project.ndim == 3 and self._project.template(self.template).kind != "masks":
            raise InputError(f"{self.path} has 3D landmarks, and measuring works on slices.")
        if left := len(self._project.specimens) - len(found):
            self.notes.append(
                f"Specimens with no image or accepted annotation are left out ({left})."
            )
        return found

    @cached_property
    def _masks(self) -> dict[str, Source | None]:
        return dict.fromkeys(self._accepted)

    def _image(self, name: str) -> Scan:
        return self._project.scan(name)

    def _outlined(self, name: str, grid: Scan, mask: Scan | None, index: int) -> Outlined | None:
        annotation, shape = self._accepted[name], (grid.shape[1], grid.shape[2])
        at = tuple(map(int, np.unravel_index(index, grid.stack_shape)))
        at, within = (at[:-1], at[-1:]) if annotation.ndim == 3 else (at, ())
        status = annotation.statuses.get(at)
        if status is None and annotation.template.kind == "masks":
            return Outlined(Painted(np.broadcast_to(np.uint8(0), shape)))
        if status != "accepted":
            return None
        mark = annotation[at]
        if mark.landmarks is None:
            return None if mark.mask is None else Outlined(Painted(mark.mask[within].copy()))
        mark.landmarks[list(mark.unchecked)] = np.nan
        return Outlined(Placed(annotation.template.joins, mark.landmarks, shape))
