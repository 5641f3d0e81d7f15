"""Reading what is to be measured: masks, or the folder that `fit` or `track` wrote."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from ...backend.errors import InputError
from ...backend.geometry.midplane import Midplane
from ...backend.geometry.template import Template
from ...backend.types import Array, Floats
from ...io.formats import read_landmarks
from ...io.images import Source, find_images, image_stem
from ...io.masks import read_labels
from ...io.names import ImageIndex, output_stems
from ...io.orientation import MID_SAGITTAL
from ...io.scan import Position, Scan, Spacing, reading
from ...io.sheets import read_sheet
from ...io.views import open_mask, open_scan
from ..annotation import Painted, Placed
from ..folders import find_sources
from ..results import ResultFolder
from .series import Outlined, Place, Series, drop_blank_frames

PHASE = re.compile(r"(?:^|(?<=[-_. /]))(ED|ES|frame\d+)(?=$|[-_. /])", re.IGNORECASE)


class _Tracked(BaseModel):
    over: str | None = None


class _Description(BaseModel):
    """What measuring needs of a result folder's `batch.json`."""

    plane: str | None = None
    adjust: Midplane = Midplane()
    spacing: Spacing | None = None
    template: Template | None = None
    tracked: _Tracked | None = None
    is_solid: bool = False


@dataclass(frozen=True)
class Files:
    """The results at `path`. `plane`, `spacing`, `depth` and `over` overrule what they say."""

    path: Path
    images: Path | None = None
    plane: str | None = None
    spacing: Spacing | None = None
    depth: float | None = None
    over: str | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def specimens(self) -> Collection[str]:
        return self._groups.keys()

    def read(self, specimen: str) -> Series:
        parts = [self._series(member) for member in self._groups[specimen]]
        return parts[0] if len(parts) == 1 else _joined(specimen, parts)

    @cached_property
    def _folder(self) -> ResultFolder | None:
        """None also for solids, which are measured by their masks."""
        return None if self._description.is_solid else self._results

    @cached_property
    def _results(self) -> ResultFolder | None:
        folder = ResultFolder(self.path)
        return folder if folder.measurements.is_file() and folder.description.is_file() else None

    @cached_property
    def _description(self) -> _Description:
        if not self._results:
            return _Description()
        with reading(self._results.description):
            return _Description.model_validate(json.loads(self._results.description.read_bytes()))

    @cached_property
    def _statuses(self) -> dict[str, dict[Position, str]]:
        statuses: dict[str, dict[Position, str]] = {}
        if self._folder:
            titles = {name: name for name in ("specimen", "status", "slice", "frame")}
            sheet = read_sheet(self._folder.measurements, titles, ("specimen", "status"))
            positions = zip(sheet.counts("slice"), sheet.counts("frame"))
            for name, at, status in zip(
                sheet.columns["specimen"], positions, sheet.columns["status"]
            ):
                statuses.setdefault(name, {})[at] = status
        return statuses

    @cached_property
    def _landmarks(self) -> dict[str, dict[Position, Floats]]:
        found: dict[str, dict[Position, Floats]] = {}
        for shape in read_landmarks(self._folder.landmarks).shapes() if self._folder else ():
            found.setdefault(shape.name, {})[shape.position] = shape.points
        return found

    @cached_property
    def _masks(self) -> dict[str, Source | None]:
        """By specimen. Results that are only landmarks have no mask."""
        if not self._folder:
            masks = self._results.masks if self._results else self.path
            return {**find_images(masks, skip=[self.images] if self.images else [])}
        found = find_images(self._folder.masks) if self._folder.masks.is_dir() else {}
        by_stem = {image_stem(name): source for name, source in found.items()}
        stems = output_stems(self._statuses)
        if failed := len(stems.keys() - self._landmarks.keys()):
            self.notes.append(f"Specimens with no result are left out ({failed}).")
        return {name: by_stem.get(stems[name]) for name in stems if name in self._landmarks}

    @cached_property
    def _groups(self) -> dict[str, list[str]]:
        """Files whose names differ only by ED and ES, or by a frame's number, are one specimen."""
        groups: dict[str, list[str]] = {}
        for name in self._masks:
            groups.setdefault(PHASE.sub("*", name, count=1), []).append(name)
        return {
            key if len(names) > 1 else names[0]: sorted(
                names, key=lambda name: _order(_phase(name))
            )
            for key, names in groups.items()
        }

    @cached_property
    def _images(self) -> tuple[dict[str, Source], ImageIndex]:
        found = find_sources(self.images, skip=[self.path]) if self.images else {}
        return found, ImageIndex(found)

    def _image(self, name: str) -> Scan | None:
        files, index = self._images
        if not files:
            return None
        match = index.for_specimen(name) if self._folder else index.for_mask(name)
        if match is None and not len(files) == len(self._masks) == 1:
            raise InputError(f"{name} has no image in {self.images}.")
        source = files[match or next(iter(files))]
        return open_scan(source, self.plane or self._description.plane, self._description.adjust)

    def _series(self, name: str) -> Series:
        described, source, image = self._description, self._masks[name], self._image(name)
        plane = self.plane or described.plane
        if image is None and (source is None or plane == MID_SAGITTAL):
            raise InputError(f"{name} can only be measured on its image. Add --images.")
        mask = None
        if source:
            mask = open_mask(source, image) if image else open_scan(source, plane).as_labels()
        grid = image if image is not None else mask
        assert grid is not None
        spacing = grid.spacing_with(self.spacing or described.spacing)
        depth = self.depth or grid.depth
        over = self.over or (described.tracked.over if described.tracked else None)
        is_film = len(grid.stack_shape) == 1 and (
            over == "frames" or (over is None and described.tracked is not None and not depth)
        )
        frames, slices = (len(grid), 1) if is_film else (1, 1, *grid.stack_shape)[-2:]
        follows = described.tracked is not None and (is_film or described.tracked.over != "slices")

        indices, outlined = {}, {}
        for index in range(len(grid)):
            slice_, frame = grid.position(index)
            place = (slice_ or 0, 0) if is_film else (frame or 0, slice_ or 0)
            indices[place] = index
            if found := self._outlined(name, grid, mask, index):
                outlined[place] = replace(found, track=name if follows else None)

        def read(place: Place) -> Array:
            return grid.read(indices[place])

        return Series(
            name,
            outlined if self._folder else drop_blank_frames(outlined),
            (frames, slices),
            spacing,
            "mm" if spacing else "px",
            np.arange(slices) * depth if depth and spacing and slices > 1 else None,
            None if image is None else read,
        )

    def _outlined(self, name: str, grid: Scan, mask: Scan | None, index: int) -> Outlined | None:
        if not self._folder:
            assert mask is not None
            return Outlined(Painted(read_labels(mask, index)))
        position, shape = grid.position(index), (grid.shape[1], grid.shape[2])
        status = self._statuses[name].get(position, "failed")
        if status == "failed":
            return None
        points = self._landmarks[name].get(position)
        if points is None:
            return Outlined(Painted(np.broadcast_to(np.uint8(0), shape)), status)
        if points.shape[1] == 2:
            points = np.insert(points, 0, position[0] or 0, axis=1)
        points = grid.from_stored(points)[:, 1:]
        if mask is None:
            return Outlined(Placed(Template(len(points)), points, shape), status)
        if self._description.tracked and (template := self._description.template):
            if template.count != len(points):
                raise InputError(f"{self._folder.landmarks} is not of this folder's results.")
            return Outlined(Placed(template, points, shape), status)
        return Outlined(Painted(read_labels(mask, index)), status, landmarks=points)


def _phase(name: str) -> str:
    return match[0].lower() if (match := PHASE.search(name)) else ""


def _order(phase: str) -> tuple[int, str]:
    return len(phase), phase


def _joined(name: str, parts: list[Series]) -> Series:
    """Files of one frame each, as a film."""
    first = parts[0]
    for part in parts:
        sizes = [np.r_[p.pixel, () if p.positions is None else p.positions] for p in (first, part)]
        if (
            part.shape != (1, first.shape[1])
            or len({*map(len, sizes)}) > 1
            or not np.allclose(sizes[0], sizes[1], rtol=1e-3)
        ):
            raise InputError(
                f"{first.name} and {part.name} are named as phases of one heart, but are not "
                "single frames on one grid."
            )

    def read(place: Place) -> Array:
        image = parts[place[0]].image
        assert image
        return image((0, place[1]))

    outlined = {
        (frame, slice_): replace(each, track=None)
        for frame, part in enumerate(parts)
        for (_, slice_), each in part.outlined.items()
    }
    is_pair = [_phase(part.name) for part in parts] == ["ed", "es"]
    return replace(
        first,
        name=name,
        outlined=outlined,
        shape=(len(parts), first.shape[1]),
        image=first.image and read,
        phases=(0, 1) if is_pair else None,
    )
