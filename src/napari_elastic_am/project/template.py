"""A project's template. Its points have lasting ids, so editing it rewrites no annotation."""

import uuid
from collections.abc import Collection, Iterable, Sequence
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ..backend.errors import InputError
from ..backend.geometry.template import Region, Template
from ..backend.types import Floats, Indices
from .shelf import Part, Record


class Point(Part, frozen=True):
    """`at` is its place in the template's guide image."""

    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:8])
    name: str = ""
    is_primary: bool = True
    at: tuple[float, ...] | None = None


class Area(Part, frozen=True):
    """A `Region` by point ids. Those of a template for masks have a name and no loops."""

    label: int = Field(default=1, ge=1, lt=2**16)
    name: str = ""
    loops: tuple[tuple[str, ...], ...] = ()


class ProjectTemplate(Record, frozen=True):
    """What is marked on each specimen: landmarks, or a mask.

    Paths, regions, `pairs` of mirror-image points and `edit_sets` refer to points by id. The guide
    image is the slice `guide_index` of the specimen `guide`.
    """

    kind: Literal["landmarks", "masks"] = "landmarks"
    points: tuple[Point, ...] = ()
    paths: tuple[tuple[str, ...], ...] = ()
    regions: tuple[Area, ...] = ()
    pairs: tuple[tuple[str, str], ...] = ()
    edit_sets: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    guide: str | None = None
    guide_index: tuple[int, ...] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        ids, paired = set(self.ids), [each for pair in self.pairs for each in pair]
        if len(ids) < len(self.points):
            raise ValueError("Two points have one id")
        loops = [loop for region in self.regions for loop in region.loops]
        if unknown := set(paired).union(*self.paths, *loops, *self.edit_sets.values()) - ids:
            raise ValueError(f"There is no point {min(unknown)}")
        if len(set(paired)) < len(paired):
            raise ValueError("A point can have only one partner")
        return self

    @classmethod
    def of(
        cls,
        name: str,
        joins: Template,
        *,
        names: Sequence[str] = (),
        secondary: Collection[int] = (),
        pairs: Iterable[tuple[int, int]] = (),
        positions: Floats | None = None,
        **fields: Any,
    ) -> Self:
        """A template from landmark indices, which count from 0."""
        if len(names) not in (0, joins.count):
            raise InputError(f"There are {len(names)} names for {joins.count} landmarks.")

        def ids(chain: Iterable[int]) -> tuple[str, ...]:
            return tuple(str(index + 1) for index in chain)

        def point(index: int) -> Point:
            is_placed = positions is not None and np.isfinite(positions[index]).all()
            return Point(
                id=str(index + 1),
                name=names[index] if names else "",
                is_primary=index not in secondary,
                at=positions[index].tolist() if positions is not None and is_placed else None,
            )

        return cls(
            name=name,
            points=tuple(map(point, range(joins.count))),
            paths=tuple(map(ids, joins.paths)),
            regions=tuple(Area(label=r.label, loops=(*map(ids, r.loops),)) for r in joins.regions),
            pairs=tuple((one, other) for one, other in map(ids, pairs)),
            **fields,
        )

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(point.id for point in self.points)

    def indices(self, ids: Iterable[str]) -> tuple[int, ...]:
        """Where these points are in an array of landmarks. Deleted ones are passed over."""
        places = {point.id: index for index, point in enumerate(self.points)}
        return tuple(places[each] for each in ids if each in places)

    @property
    def joins(self) -> Template:
        """The template as `train` takes it."""
        regions = [Region(r.label, tuple(map(self.indices, r.loops))) for r in self.regions]
        paths = tuple(map(self.indices, self.paths))
        return Template(len(self.points), paths, tuple(r for r in regions if r.loops))

    @property
    def mirrored(self) -> Indices:
        """The order of the landmarks in a mirror image."""
        order = np.arange(len(self.points))
        for one, other in map(self.indices, self.pairs):
            order[[one, other]] = other, one
        return order

    def means_the_same(self, other: "ProjectTemplate") -> bool:
        """Whether landmarks placed for one are right for the other, whatever their guides."""

        def meaning(each: ProjectTemplate) -> object:
            points = [(point.id, point.name, point.is_primary) for point in each.points]
            return each.kind, points, each.paths, each.regions, each.pairs

        return meaning(self) == meaning(other)
