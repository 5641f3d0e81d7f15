"""The images of a project, one by one."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...backend.errors import InputError
from ...backend.types import Array
from ...project import Project, Specimen
from ...project.annotation import Index


class Place(NamedTuple):
    """A specimen, and one of its slices if it is a stack."""

    specimen: str
    slice: Index = ()

    def __str__(self) -> str:
        numbers = ", ".join(map(str, self.slice))
        return f"{self.specimen}, slice {numbers}" if self.slice else self.specimen


def indices_of(record: Specimen, ndim: int = 2) -> list[Index]:
    """A specimen's slices, or in 3D its volumes. One with no image has none."""
    sizes = record.stack_shape[:-1] if ndim == 3 else record.stack_shape
    return list(np.ndindex(*sizes)) if record.original else []


def places_of(project: Project) -> list[Place]:
    records = (project.records[name] for name in project.specimens)
    return [
        Place(record.name, index)
        for record in records
        for index in indices_of(record, project.ndim)
    ]


def read_image(project: Project, place: Place) -> Array:
    if place.slice not in indices_of(record := project.records[place.specimen], project.ndim):
        raise InputError(f"{project.name} has no image {place}. A stack needs a slice.")
    scan = project.scan(record)
    if project.ndim == 3:
        return scan.volume(*place.slice)
    return scan.read(int(np.ravel_multi_index(place.slice, scan.stack_shape)) if place.slice else 0)
