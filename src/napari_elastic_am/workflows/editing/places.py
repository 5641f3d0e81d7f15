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


def indices_of(record: Specimen) -> list[Index]:
    """A specimen's slices. One with no image has none."""
    return list(np.ndindex(*record.stack_shape)) if record.original else []


def places_of(project: Project) -> list[Place]:
    if project.ndim != 2:
        raise InputError(f"{project.name} is a 3D project, and only images can be edited here.")
    records = (project.records[name] for name in project.specimens)
    return [Place(record.name, index) for record in records for index in indices_of(record)]


def read_image(project: Project, place: Place) -> Array:
    if place.slice not in indices_of(record := project.records[place.specimen]):
        raise InputError(f"{project.name} has no image {place}. A stack needs a slice.")
    scan = project.scan(record)
    return scan.read(int(np.ravel_multi_index(place.slice, scan.stack_shape)) if place.slice else 0)
