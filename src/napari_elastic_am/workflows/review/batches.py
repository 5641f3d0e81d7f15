"""Reviewing the output folder of `fit`. A decision rewrites the specimen's mask and its rows."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pydantic import TypeAdapter

from ...backend.errors import InputError
from ...backend.geometry.midplane import Midplane
from ...backend.geometry.raster import region_areas
from ...backend.geometry.template import Template
from ...backend.types import Array, Floats, Progress
from ...io.images import Source
from ...io.names import output_stems
from ...io.placing import on_slice
from ...io.scan import Position, Scan, Spacing, reading
from ...io.views import open_mask, open_scan
from ..annotation import Placed
from ..folders import find_sources
from ..journal import open_journal
from ..results import Record, ResultFolder, record_of
from ..source import remembered_images
from ..threads import core_count
from .cases import Entry
from .store import Decision

REJECTED = "Rejected in review."


class MissingImages(InputError):
    """A batch's images are no longer where they were."""


def is_batch(path: Path) -> bool:
    return ResultFolder(path).description.is_file()


class BatchStore:
    """The journal holds the truth, and a second one holds the fits that decisions replaced."""

    has_masks = False

    def __init__(self, path: Path, images: Path | None = None) -> None:
        self.path, self._folder = path, ResultFolder(path)
        self._replaced = path / ".unreviewed.sqlite"
        if not self._folder.journal.exists():
            raise InputError(f"{path} has lost {self._folder.journal.name}, which review needs.")
        with reading(self._folder.description):
            told = json.loads(self._folder.description.read_bytes())
            if told.get("is_solid"):
                raise InputError(f"{path} holds solids, and review takes images and slices.")
            self._template = TypeAdapter(Template).validate_python(told["template"])
            self._view = told["plane"], Midplane(**told["adjust"])
            self._spacing = told["spacing"] and tuple(told["spacing"])
        self.template: Template | None = self._template
        self._images = images or remembered_images(self._folder)
        self._sources: dict[str, Source] = {}
        self._records: dict[str, dict[Position, Record]] = {}
        self._originals: dict[str, dict[Position, Record]] = {}
        self._written: dict[str, bytes] = {}
        self._is_stale = False
        self._scan = lru_cache(maxsize=core_count() + 1)(self._open)

    def read(self, progress: Progress | None) -> dict[Entry, Decision]:
        self._finished, self._records = _read_journal(self._folder.journal)
        self._originals = _read_journal(self._replaced)[1] if self._replaced.exists() else {}
        if self._images and self._images.exists():
            self._sources = find_sources(
                self._images, skip=[self._folder.masks, self._folder.overlays]
            )
        if not self._sources.keys() & self._records.keys():
            raise MissingImages(f"The images that {self.path} was made from are not there now.")
        self._records = {
            name: self._records[name]
            for name in (*self._sources, *self._records)
            if name in self._records
        }
        self._stems, entries = output_stems(self._records), {}
        for done, records in enumerate(self._records.values(), start=1):
            for record in records.values():
                if record.status != "absent":
                    entries[self._entry(record)] = self.decision(record)
            if progress:
                progress(done, len(self._records))
        return entries

    def state(self, entry: Entry) -> Record:
        return self._records[entry.specimen][entry.position]

    def original(self, entry: Entry) -> Record:
        return self._original(self.state(entry))

    def decided(self, entry: Entry, decision: Decision, annotation: Array | None) -> Record:
        record = self.state(entry)
        if decision == "rejected":
            return replace(record, status="failed", cause=REJECTED, landmarks=None, areas={})
        if annotation is None:
            record = self._shown(record)
            if record.landmarks is None:
                raise InputError(f"{entry.name} has no result that could be accepted.")
            return record if record.status == "corrected" else replace(record, status=decision)
        scan = self._scan(entry.specimen)
        placed = record_of(entry.specimen, scan, _index(scan, entry.position), annotation)
        areas = region_areas(self._present(annotation), annotation * (entry.spacing or 1))
        return replace(
            placed,
            status=decision,
            quality=math.nan,
            spacing=self._spacing or placed.spacing,
            areas={r.label: areas.get(r.label, 0.0) for r in self._template.regions},
        )

    def decision(self, state: Record) -> Decision:
        decisions: dict[str, Decision] = {"accepted": "accepted", "corrected": "corrected"}
        return "rejected" if state.cause == REJECTED else decisions.get(state.status, "")

    def annotation(self, entry: Entry) -> Array:
        return self._landmarks(self._shown(self.state(entry)))

    def put(self, states: Mapping[Entry, Record]) -> None:
        changes: dict[str, dict[Position, Record]] = {}
        for entry, record in states.items():
            changes.setdefault(entry.specimen, {})[entry.position] = record
        self._written = self._written or self._digests_of_tables()
        with open_journal(self._folder.journal) as journal, open_journal(self._replaced) as kept:
            for specimen, new in changes.items():
                old, (stamp, mask) = self._records[specimen], self._finished[specimen]
                if repr([*journal.records(specimen)]) != repr([*old.values()]):
                    raise InputError(f"{specimen} has changed since the check. Check again.")
                self._originals[specimen] = {at: self._original(own) for at, own in old.items()}
                kept.add(specimen, stamp, mask, [*self._originals[specimen].values()])
                moved = [r for at, r in new.items() if not _lie_alike(r, old[at])]
                if moved:
                    mask = self._rewrite_mask(specimen, moved, old | new, mask)
                journal.add(specimen, stamp, mask, [*(old | new).values()])
                self._records[specimen] = {r.position: r for r in journal.records(specimen)}
                self._finished[specimen], self._is_stale = (stamp, mask), True

    def flush(self) -> None:
        """A table that someone has edited is kept under another name."""
        if not self._is_stale:
            return
        for table in (self._folder.landmarks, self._folder.measurements):
            if table.exists() and _digest(table) != self._written[table.name]:
                names = (table.with_stem(f"{table.stem} before review {n}") for n in count(1))
                table.rename(next(name for name in names if not name.exists()))
        self._written, self._is_stale = self._write_tables(self._folder), False

    def _digests_of_tables(self) -> dict[str, bytes]:
        with TemporaryDirectory() as folder:
            return self._write_tables(ResultFolder(Path(folder)))

    def _write_tables(self, folder: ResultFolder) -> dict[str, bytes]:
        with open_journal(self._folder.journal) as journal:
            records = list(chain(*map(journal.records, self._records)))
            folder.write_tables(self._template, lambda: records)
        return {table.name: _digest(table) for table in (folder.landmarks, folder.measurements)}

    def _rewrite_mask(
        self, specimen: str, moved: list[Record], records: dict[Position, Record], name: str | None
    ) -> str | None:
        """The mask's name, or None if nothing is left of it. Other slices stay as they are."""
        stem = self._stems[specimen]
        for record in moved:
            self._folder.overlay(specimen, stem, record.position).unlink(missing_ok=True)
        if (
            all(record.status == "failed" for record in records.values())
            or not self._template.regions
        ):
            if name:
                (self._folder.masks / name).unlink(missing_ok=True)
            return None
        scan = self._scan(specimen)
        path = self._folder.masks / (name or stem + scan.mask_suffix)
        dtype = np.min_scalar_type(max(region.label for region in self._template.regions))
        slices = [np.zeros(scan.shape[1:], dtype)] * len(scan)
        if path.exists():
            slices = list(map(open_mask(path, scan).read, range(len(scan))))
        for record in moved if path.exists() else records.values():
            landmarks = self._landmarks(record)
            placed = Placed(self._present(landmarks), landmarks, (scan.shape[1], scan.shape[2]))
            slices[_index(scan, record.position)] = placed.mask
        scan.write_mask(path, slices, dtype)
        return name or stem + scan.mask_suffix

    def _present(self, landmarks: Floats) -> Template:
        regions = zip(self._template.regions, self._template.own_landmarks)
        return self._template.without(
            {r.label for r, own in regions if np.isnan(landmarks[own]).all()}
        )

    def _original(self, record: Record) -> Record:
        kept = self._originals.get(record.specimen, {}) if self.decision(record) else {}
        return kept.get(record.position, record)

    def _shown(self, record: Record) -> Record:
        return self._original(record) if record.cause == REJECTED else record

    def _entry(self, record: Record) -> Entry:
        record, spacing = self._shown(record), None
        if record.status != "failed" or record.spacing:
            is_flat = record.position == (None, None) and record.midplane is None
            scan = None if is_flat else self._scan(record.specimen)
            spacing = scan.spacing_with(self._spacing) if scan else _pair(record.spacing)
        image = partial(self._image, record.specimen, record.position)
        found = record.status, record.quality, record.cause
        return Entry(
            record.specimen, self._landmarks(record), image, spacing, record.position, *found
        )

    def _landmarks(self, record: Record) -> Floats:
        """On the slice as it was fitted, which may be turned from the file's."""
        if record.landmarks is None:
            return np.full((self._template.count, 2), np.nan)
        scan = self._scan(record.specimen) if record.specimen in self._sources else None
        if scan is None or scan.stored is scan:
            return record.landmarks
        return on_slice(scan, record.position, record.landmarks, self._folder.landmarks)[1]

    def _open(self, specimen: str) -> Scan:
        if specimen not in self._sources:
            raise InputError(f"{specimen} is no longer in {self._images}.")
        return open_scan(self._sources[specimen], *self._view)

    def _image(self, specimen: str, position: Position) -> Array:
        scan = self._scan(specimen)
        return scan.read(_index(scan, position))


def _index(scan: Scan, position: Position) -> int:
    return next((index for index in range(len(scan)) if scan.position(index) == position), 0)


def _pair(sizes: tuple[float, ...] | None) -> Spacing | None:
    return (sizes[0], sizes[1]) if sizes else None


def _lie_alike(one: Record, other: Record) -> bool:
    if one.landmarks is None or other.landmarks is None:
        return one.landmarks is other.landmarks
    return np.array_equal(one.landmarks, other.landmarks, equal_nan=True)


def _read_journal(
    path: Path,
) -> tuple[dict[str, tuple[str, str | None]], dict[str, dict[Position, Record]]]:
    with open_journal(path) as journal:
        finished = journal.finished()
        return finished, {name: {r.position: r for r in journal.records(name)} for name in finished}


def _digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()
