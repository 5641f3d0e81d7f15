"""The folder that a batch writes: what its files are called, and what its tables hold."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from ..backend.errors import InputError
from ..backend.geometry.template import Template
from ..backend.types import Array, Floats
from ..figures.overlay import draw_overlay
from ..io import landmarks as landmark_table
from ..io.atomic import PARTIAL
from ..io.pictures import write_png
from ..io.scan import Position, Scan
from ..io.tables import table_writer
from ..io.views import Section

if TYPE_CHECKING:
    from .fit import Fit

REMARKS = ("absent", "accepted", "corrected")
"""Statuses that `measurements.csv` gives as ok, with this word in its `remark` column."""


@dataclass(frozen=True)
class Record:
    """What the tables say of one image or slice. Points and spacing are in the file's axes."""

    specimen: str
    position: Position = (None, None)
    status: str = "failed"
    quality: float = 0.0
    cause: str = ""
    landmarks: Floats | None = None
    areas: dict[int, float] = field(default_factory=dict)
    spacing: tuple[float, ...] | None = None
    midplane: tuple[float, ...] | None = None
    volumes: dict[int, float] = field(default_factory=dict)
    """Those of a solid, whose `areas` are its surfaces'."""


Records = Callable[[], Iterable[Record]]


def record_of(specimen: str, scan: Scan, index: int, landmarks: Floats | None = None) -> Record:
    """Where a slice, and any landmarks on it, lie in the file."""
    stored = scan.stored
    spacing: tuple[float, ...] | None = stored.spacing
    if landmarks is not None:
        landmarks = scan.to_stored(index, landmarks)
        if landmarks.shape[1] == 3:
            assert stored.depth and stored.spacing
            spacing = (stored.depth, *stored.spacing)
    midplane = astuple(scan.midplane) if isinstance(scan, Section) else None
    position = scan.position(index)
    return Record(specimen, position, landmarks=landmarks, spacing=spacing, midplane=midplane)


@cache
def program_version() -> str:
    return version("napari-elastic-am")


class ResultFolder:
    """The one owner of the names below a batch's output folder."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.landmarks = root / "landmarks.csv"
        self.measurements = root / "measurements.csv"
        self.description = root / "batch.json"
        self.journal = root / ".journal.sqlite"
        self.masks = root / "masks"
        self.overlays = root / "overlays"
        self.surfaces = root / "surfaces"

    def check_apart_from(self, images: Path) -> None:
        """Refuse input that the results could replace."""
        for folder in (self.masks, self.overlays):
            if images.resolve().is_relative_to(folder.resolve()):
                raise InputError(f"The results would be written over {images}. Put them elsewhere.")

    def check_unused(self) -> None:
        """Refuse a folder that holds results."""
        for path in (self.measurements, self.landmarks, self.masks, self.overlays, self.surfaces):
            if path.is_file() or any(below.is_file() for below in path.rglob("*")):
                raise InputError(f"{path} exists. Choose another folder, or add --overwrite.")

    def forget(self, specimen: str, stem: str) -> None:
        """Remove a specimen's earlier results, which would pass for new ones if it now fails."""
        masks = [self.masks / (stem + suffix) for suffix in (".png", ".tif", ".nii.gz")]
        slices = (self.overlays / specimen).glob("*slice[0-9]*.png")
        surfaces = (self.surfaces / specimen).glob("*label[0-9]*.???")
        for path in (*masks, self.overlays / f"{stem}.png", *slices, *surfaces):
            path.unlink(missing_ok=True)

    def overlay(self, specimen: str, stem: str, position: Position) -> Path:
        slice_, frame = position
        if slice_ is None:
            return self.overlays / f"{stem}.png"
        prefix = "" if frame is None else f"frame{frame:03}-"
        return self.overlays / specimen / f"{prefix}slice{slice_:04}.png"

    def remove_partial_files(self) -> None:
        """Remove what a process was writing when it was killed."""
        pattern = f"{PARTIAL}*"
        folders = self.masks, self.overlays, self.surfaces
        below = [path for folder in folders for path in folder.rglob(pattern)]
        for path in (*self.root.glob(pattern), *below):
            path.unlink(missing_ok=True)

    def write_tables(self, template: Template, records: Records, is_solid: bool = False) -> None:
        """Write both tables. `measurements.csv` appears last, as the sign of a finished batch."""
        write_landmarks(self.landmarks, records)
        write_sizes = write_volumes if is_solid else write_measurements
        write_sizes(self.measurements, {r.label for r in template.regions}, records)


def write_landmarks(path: Path, records: Records) -> None:
    """Write a landmark table with the columns that apply."""
    has_positions = has_spacing = has_z = False
    for record in records():
        has_positions |= record.position != (None, None)
        has_spacing |= record.spacing is not None
        has_z |= record.landmarks is not None and record.landmarks.shape[1] == 3
    axes = ["slice", "frame"] * has_positions
    scales = ["pixel_width_mm", "pixel_height_mm"] * has_spacing + ["pixel_depth_mm"] * has_z
    points = [*landmark_table.COLUMNS, *["z"] * has_z]
    with table_writer(path, [*points, *axes, *scales]) as write:
        for record in records():
            if record.landmarks is not None:
                scale = [f"{size:.7g}" for size in (record.spacing or ())[::-1]]
                tail = (*record.position[: len(axes)], *_padded(scale, scales))
                for row in landmark_table.landmark_rows(record.specimen, record.landmarks):
                    write([*_padded(row, points), *tail])


def write_measurements(path: Path, labels: Iterable[int], records: Records) -> None:
    """Write each record's status and areas, with the columns that apply."""
    has_positions = has_midplanes = has_remarks = False
    for record in records():
        has_remarks |= record.status in REMARKS
        has_positions |= record.position != (None, None)
        has_midplanes |= record.midplane is not None
    labels, axes = sorted(labels), ["slice", "frame"] * has_positions
    areas = [*(f"area_{label}" for label in labels), "area_unit"] if labels else []
    planes = ["plane_offset_mm", "plane_yaw", "plane_roll"] * has_midplanes
    columns = ["specimen", "status", "quality", *axes, *areas, *planes]
    columns += [*["remark"] * has_remarks, "cause"]
    with table_writer(path, columns) as write:
        for record in records():
            sizes: list[object] = [record.areas.get(label) for label in labels]
            if labels:
                sizes.append(("mm2" if record.spacing else "px2") if record.areas else None)
            plane = _padded([round(value, 2) for value in record.midplane or ()], planes)
            remark = record.status if record.status in REMARKS else None
            head = (record.specimen, "ok" if remark else record.status, round(record.quality, 4))
            tail = (*[remark] * has_remarks, record.cause)
            write([*head, *record.position[: len(axes)], *sizes, *plane, *tail])


def write_volumes(path: Path, labels: Iterable[int], records: Records) -> None:
    """Write each solid's status, volumes and surface areas."""
    labels, has_frames = sorted(labels), any(each.position[1] is not None for each in records())
    columns = ["specimen", "status", "quality", *["frame"] * has_frames]
    columns += [*(f"volume_{label}" for label in labels), "volume_unit"]
    columns += [*(f"surface_area_{label}" for label in labels), "area_unit", "cause"]
    with table_writer(path, columns) as write:
        for record in records():
            row: list[object] = [record.specimen, record.status, round(record.quality, 4)]
            row += [record.position[1]] * has_frames
            unit = "mm" if record.spacing else "px"
            for sizes, power in (record.volumes, 3), (record.areas, 2):
                row += [*map(sizes.get, labels), f"{unit}{power}" if sizes else None]
            write([*row, record.cause])


def _padded(cells: Sequence[object], columns: list[str]) -> list[object]:
    return [*cells, *[None] * (len(columns) - len(cells))]


def write_overlay(path: Path, image: Array, fit: Fit) -> None:
    """Save a picture of a fit that did not fail."""
    mesh = (fit.template, fit.landmarks, fit.vertices, fit.simplices)
    write_png(path, draw_overlay(image, *mesh, spacing=fit.spacing, doubtful=fit.status != "ok"))
