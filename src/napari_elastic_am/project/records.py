"""What a project stores, other than templates and annotations."""

import getpass
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import Field, JsonValue, PositiveFloat, PositiveInt, field_validator, model_validator

from ..backend.geometry.procrustes import Affine
from ..backend.geometry.template import Template
from ..backend.types import Array
from .shelf import FileName, Part, Record

FORMAT, VERSION = "napari-elastic-am project", 1

Matrix = tuple[tuple[float, float, float], tuple[float, float, float]]
"""From an original image's (row, column, 1) to a processed one's (row, column)."""
UNMOVED: Matrix = ((1, 0, 0), (0, 1, 0))
Polygon = tuple[tuple[float, float], ...]


def as_affine(matrix: Matrix) -> Affine:
    array = np.array(matrix, float)
    return Affine(array[:, :2], array[:, 2])


def user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return ""


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


class Header(Part, frozen=True):
    format: str
    version: int
    ndim: Literal[2, 3] = 2
    current_template: str | None = None


class Metadata(Part, frozen=True):
    """Each column's text, by specimen."""

    columns: dict[str, dict[str, str]] = Field(default_factory=dict)


class Step(Part, frozen=True):
    """An image's state after its import, or after one more step of processing.

    `unit` is that of `spacing`, and is empty for a scale whose file named none. Only what lies in
    all the `kept` polygons, which are in the original's pixels, is shown.
    """

    title: str = "import"
    matrix: Matrix = UNMOVED
    shape: tuple[PositiveInt, PositiveInt] | None = None
    spacing: tuple[PositiveFloat, PositiveFloat] | None = None
    unit: Literal["mm", ""] = "mm"
    kept: tuple[Polygon, ...] = ()

    @field_validator("matrix")
    @classmethod
    def _is_invertible(cls, matrix: Matrix) -> Matrix:
        if matrix[0][0] * matrix[1][1] == matrix[0][1] * matrix[1][0]:
            raise ValueError("The image would have no area")
        return matrix

    @property
    def millimetres(self) -> tuple[float, float] | None:
        return self.spacing if self.unit else None

    def visible(self) -> Array:
        """Which pixels are not blanked."""
        from ..backend.geometry.raster import rasterise

        assert self.shape
        shown = np.ones(self.shape, bool)
        for polygon in self.kept:
            points = as_affine(self.matrix)(np.array(polygon))
            shown &= rasterise(Template.outline(len(points)), points, self.shape) > 0
        return shown


class Specimen(Record, frozen=True):
    """An image, a stack or a volume. One that came from a bare landmark file has no `original`."""

    original: FileName | None = None
    processed: FileName | None = None
    plane: str | None = None
    stack_shape: tuple[PositiveInt, ...] = ()
    depth: PositiveFloat | None = None
    steps: tuple[Step, ...] = Field(default=(Step(),), min_length=1)
    is_removed: bool = False
    split_from: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        """Results are named after their images."""
        if self.original and (Path(self.name).anchor or ".." in re.split(r"[/\\]", self.name)):
            raise ValueError(f"The name {self.name} would lead out of a folder")
        return self

    @property
    def state(self) -> Step:
        return self.steps[-1]


class PointSet(Record, frozen=True):
    """Some of a template's points, by their ids."""

    points: tuple[str, ...]


class ImageList(Record, frozen=True):
    specimens: tuple[str, ...]


class Group(Record, frozen=True):
    specimens: tuple[str, ...]
    colour: str | None = None


class ModelRecord(Record, frozen=True):
    """Where a model came from. `sources` has the fingerprint of each annotation that it learned."""

    file: FileName
    point_set: str | None = None
    image_list: str | None = None
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    sources: dict[str, str] = Field(default_factory=dict)
    by: str = Field(default_factory=user)
    when: datetime = Field(default_factory=now)
