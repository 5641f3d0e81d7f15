"""The folder that a batch writes: what its files are called, and what its tables hold."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ..backend.errors import InputError
from ..backend.geometry.template import Template
from ..backend.types import Array, Floats
from ..figures.overlay import draw_overlay
from ..io import landmarks as landmark_table
from ..io.pictures import write_png
from ..io.scan import Position, Spacing
from ..io.tables import table_writer

if TYPE_CHECKING:
    from .fit import Fit


@dataclass(frozen=True)
class Record:
    """What the tables say of one image or slice."""

    specimen: str
    position: Position = (None, None)
    status: str = "failed"
    quality: float = 0.0
    cause: str = ""
    landmarks: Floats | None = None
    areas: dict[int, float] = field(default_factory=dict)
    spacing: Spacing | None = None

    @classmethod
    def of(cls, specimen: str, position: Position, fit: Fit) -> Record:
        return cls(
            specimen, position, fit.status, fit.quality, "", fit.landmarks, fit.areas, fit.spacing
        )


class ResultFolder:
    """The one owner of the names below a batch's output folder."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.landmarks = root / "landmarks.csv"
        self.measurements = root / "measurements.csv"
        self.masks = root / "masks"
        self.overlays = root / "overlays"

    def check_apart_from(self, images: Path) -> None:
        """Refuse input that the results could replace."""
        for folder in (self.masks, self.overlays):
            if images.resolve().is_relative_to(folder.resolve()):
                raise InputError(f"The results would be written over {images}. Put them elsewhere.")

    def check_unused(self) -> None:
        """Refuse a folder that holds results."""
        for path in (self.measurements, self.landmarks, self.masks, self.overlays):
            if path.is_file() or any(below.is_file() for below in path.rglob("*")):
                raise InputError(f"{path} exists. Choose another folder, or add --overwrite.")

    def forget(self, specimen: str, stem: str) -> None:
        """Remove a specimen's earlier results, which would pass for new ones if it now fails."""
        masks = [self.masks / (stem + suffix) for suffix in (".png", ".tif", ".nii.gz")]
        slices = (self.overlays / specimen).glob("*slice[0-9]*.png")
        for path in (*masks, self.overlays / f"{stem}.png", *slices):
            path.unlink(missing_ok=True)

    def overlay(self, specimen: str, stem: str, position: Position) -> Path:
        slice_, frame = position
        if slice_ is None:
            return self.overlays / f"{stem}.png"
        prefix = "" if frame is None else f"frame{frame:03}-"
        return self.overlays / specimen / f"{prefix}slice{slice_:04}.png"

    @contextmanager
    def tables(
        self, template: Template, *, with_positions: bool, with_spacing: bool
    ) -> Iterator[Callable[[Record], None]]:
        """Give a function that adds a record. The tables exist only once the batch is whole."""
        labels = sorted({region.label for region in template.regions})
        axes = ["slice", "frame"] if with_positions else []
        scales = ["pixel_width_mm", "pixel_height_mm"] if with_spacing else []
        areas = [*(f"area_{label}" for label in labels), "area_unit"] if labels else []
        measures = ["specimen", "status", "quality", *axes, *areas, "cause"]

        def add(record: Record) -> None:
            at = record.position[: len(axes)]
            sizes: list[object] = [record.areas.get(label) for label in labels]
            if labels:
                sizes.append(("mm2" if record.spacing else "px2") if record.areas else None)
            quality = round(record.quality, 4)
            write_measures([record.specimen, record.status, quality, *at, *sizes, record.cause])
            if record.landmarks is not None:
                scale = (record.spacing or (None, None))[::-1][: len(scales)]
                for row in landmark_table.landmark_rows(record.specimen, record.landmarks):
                    write_landmark([*row, *at, *scale])

        # Earlier tables must not be left to describe masks that an interrupted run replaced.
        self.measurements.unlink(missing_ok=True)
        self.landmarks.unlink(missing_ok=True)
        with (
            table_writer(self.measurements, measures) as write_measures,
            table_writer(
                self.landmarks, [*landmark_table.COLUMNS, *axes, *scales]
            ) as write_landmark,
        ):
            yield add


def write_overlay(path: Path, image: Array, fit: Fit) -> None:
    """Save a picture of a fit that did not fail."""
    mesh = (fit.template, fit.landmarks, fit.vertices, fit.simplices)
    write_png(path, draw_overlay(image, *mesh, spacing=fit.spacing, doubtful=fit.status != "ok"))
