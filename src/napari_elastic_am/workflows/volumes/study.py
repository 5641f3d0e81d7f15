"""The solids that were fitted in a viewer, and what the user made of them."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ...backend.errors import InputError
from ...backend.fitting.placement import Search
from ...backend.types import Array, Floats
from ...io.surfaces import Surface
from ...io.tables import write_table
from .examples import Labelled
from .fit import VolumeFit
from .grid import Grid
from .model import VolumeModel

UNSAFE = re.compile(r"[^\w -]")
Watch = Callable[[Floats], object]


@dataclass(frozen=True)
class Volume:
    """The last three axes of an array, at `index` along any others. `unit` is that of lengths."""

    key: Hashable
    index: tuple[int, ...]
    title: str = field(compare=False)
    grid: Grid = field(compare=False)
    unit: str = field(compare=False)
    data: Array = field(compare=False, repr=False)

    @property
    def name(self) -> str:
        return " ".join([self.title, *map(str, self.index)])

    def voxels(self) -> Array:
        return self.data[self.index]


@dataclass(frozen=True, eq=False)
class SolidResult:
    """A fit, and the model that made it. `pins` are upright, as the fit's points are."""

    volume: Volume
    model: VolumeModel
    fit: VolumeFit
    pins: Mapping[int, Floats] = field(default_factory=dict)
    accepted: bool = False
    in_training: bool = False
    unpinned: VolumeFit | None = None

    @classmethod
    def found(
        cls, volume: Volume, model: VolumeModel, search: Search, watch: Watch | None = None
    ) -> SolidResult:
        voxels, spacing = volume.grid.upright(volume.voxels()), volume.grid.spacing
        return cls(volume, model, model.fit(voxels, spacing=spacing, search=search, on_step=watch))

    @classmethod
    def unplaced(cls, volume: Volume, model: VolumeModel) -> SolidResult:
        """The mean mesh, which stands in for a fit that is on its way."""
        mesh, grid = model.engine.mesh, volume.grid
        return cls(volume, model, VolumeFit(mesh.vertices, 1, grid.shape, grid.spacing, mesh))

    def pinned(self, pins: Mapping[int, Floats], watch: Watch | None = None) -> SolidResult:
        """Refitted through these pins. With none, it is the model's own fit again."""
        own = self.unpinned or self.fit
        if not pins:
            return replace(self, fit=own, pins={}, unpinned=None)
        voxels = self.volume.grid.upright(self.volume.voxels())
        fit = self.model.fit(voxels, self.fit, pinned=pins, on_step=watch)
        return replace(self, fit=fit, pins=pins, unpinned=own)

    def reverted(self) -> SolidResult:
        return replace(self.pinned({}), accepted=False, in_training=False)

    def free_landmark_near(self, point: Floats) -> int:
        offsets = (self.fit.landmarks - point) * (self.fit.spacing or 1)
        distances = np.linalg.norm(offsets, axis=1)
        distances[list(self.pins)] = np.inf
        return int(distances.argmin())

    @property
    def status(self) -> str:
        return "corrected" if self.pins else "accepted" if self.accepted else self.fit.status

    @property
    def is_users(self) -> bool:
        """Whether the user has vouched for it, so that no refit may replace it."""
        return self.accepted or bool(self.pins)

    @property
    def counts(self) -> bool:
        """A doubtful fit is no result until it is accepted."""
        return self.is_users or self.status == "ok"

    @cached_property
    def surfaces(self) -> dict[int, Surface]:
        return self.fit.surfaces(self.volume.grid.world) if self.counts else {}

    def labels(self) -> Array:
        return self.volume.grid.shown(self.fit.labels)

    @property
    def example(self) -> Labelled:
        return Labelled(self.volume.name, self.volume.grid, self.volume.voxels, self.labels)


@dataclass(eq=False)
class SolidStudy:
    """A model and its results. Unless it was loaded, it learned `examples` from `sources`."""

    model: VolumeModel
    sources: frozenset[Hashable] = frozenset()
    examples: Mapping[Volume, Labelled] = field(default_factory=dict)
    results: dict[Volume, SolidResult] = field(default_factory=dict)

    def keep(self, result: SolidResult) -> None:
        self.results[result.volume] = result

    def record(self, result: SolidResult) -> None:
        """Take a new fit, unless the user has corrected or accepted the old one."""
        if self.is_open(result.volume):
            self.keep(result)

    def is_open(self, volume: Volume) -> bool:
        return volume not in self.results or not self.results[volume].is_users

    def with_additions(self, labelled: Mapping[Volume, Labelled]) -> list[Labelled]:
        """The examples to retrain on. A volume's result replaces its labels once it is added."""
        added = {v: result.example for v, result in self.results.items() if result.in_training}
        return list({**labelled, **added}.values())

    @property
    def ordered(self) -> list[SolidResult]:
        return sorted(self.results.values(), key=lambda r: (r.volume.title, r.volume.index))

    @property
    def labels(self) -> list[int]:
        regions = (r.fit.template.regions for r in self.results.values())
        return sorted({region.label for each in regions for region in each})

    def export(self, path: Path) -> None:
        labels = self.labels
        columns = ["specimen", "status", "quality", *(f"volume_{label}" for label in labels)]
        columns += ["volume_unit", *(f"surface_area_{label}" for label in labels), "area_unit"]
        rows = []
        for result in self.ordered:
            own, unit = [result.surfaces.get(label) for label in labels], result.volume.unit
            row: list[object] = [result.volume.name, result.status, round(result.fit.quality, 4)]
            row += [*(each and each.volume for each in own), f"{unit}3"]
            rows.append([*row, *(each and each.area for each in own), f"{unit}2"])
        write_table(path, columns, rows)

    def surface_files(self, folder: Path, suffix: str) -> dict[Path, Surface]:
        """Where each surface would be written."""
        files = {
            folder / f"{UNSAFE.sub('_', result.volume.name)} label{label}.{suffix}": surface
            for result in self.results.values()
            for label, surface in result.surfaces.items()
        }
        count = sum(len(result.surfaces) for result in self.results.values())
        if len({str(path).casefold() for path in files}) < count:
            raise InputError("Two layers would give their files one name. Rename one of them.")
        return files
