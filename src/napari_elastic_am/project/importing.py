"""Taking landmarks, masks and metadata from files into a project."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..backend.errors import InputError
from ..backend.geometry.template import Template
from ..backend.types import Floats, Progress
from ..io.formats import LandmarkSet, Space, image_name, read_landmarks
from ..io.formats.assembly import some
from ..io.formats.landmark_set import MILLIMETRES
from ..io.images import find_images
from ..io.landmarks import describe
from ..io.masks import read_labels
from ..io.metadata import read_metadata
from ..io.names import ImageIndex
from ..io.placing import on_slice, pair, table_voxels
from ..io.scan import Scan
from ..io.views import open_mask
from .annotation import Annotation, Index, Mark, Status
from .exporting import STATUS
from .folder import Folder
from .images import Report, counting, refreshing
from .processing import rendered
from .records import Specimen, Step, as_affine
from .shelf import normal
from .template import ProjectTemplate

DrawnOn = Literal["originals", "processed"]


@dataclass(frozen=True)
class Import:
    """What importing landmarks and importing masks have in common."""

    project: Folder
    path: Path
    template: str | None
    status: Status
    drawn_on: DrawnOn | None
    overwrite: bool
    progress: Progress | None

    def landmarks(self, joins: Template | str | Path | None) -> Report:
        records = self._with_images()
        sources = {name: self.project.source(record) for name, record in records.items()}
        found = read_landmarks(self.path, sources or None)
        found = found if sources else _without_images(found)
        rows: dict[str, list[int]] = defaultdict(list)
        for row in np.flatnonzero(~np.isnan(found.points).all(axis=(1, 2))).tolist():
            rows[normal(found.names[row])].append(row)
        hosts = {name: records.get(name) or records.get(image_name(name)) for name in rows}
        rows = {name: own for name, own in rows.items() if hosts[name] or not sources}
        self._check([hosts[name] for name in rows], "specimen")
        if found.points.shape[2] < self.project.ndim or (
            found.points.shape[2] > self.project.ndim and not sources
        ):
            raise InputError(
                f"{self.path} has {found.points.shape[2]}D landmarks, "
                f"and {self.project.path} is a {self.project.ndim}D project."
            )
        placed = {name: self._place(found, own, hosts[name]) for name, own in rows.items()}
        first = next(iter(placed))
        template = self._landmark_template(found, joins, hosts[first], placed[first])

        with refreshing(self.project) as report:
            report.notes += found.notes
            report.unmatched += dict.fromkeys(
                [*found.unmatched, *(n for n in hosts if n not in rows)]
            )
            kept: list[str] = []
            for name in counting(placed, self.progress):
                record = self._specimen(name, hosts[name], found, rows[name][0])
                is_saved = self._save(template, record, placed[name])
                (report.done if is_saved else kept).append(name)
            report.notes += _kept_note(kept)
            old = {} if self.overwrite else self.project.metadata
            columns = {
                title: {name: cells[own[0]] for name, own in rows.items() if cells[own[0]]}
                | old.get(title, {})
                for title, cells in found.metadata.items()
                if title != STATUS
            }
            self.project.set_metadata(columns)
        return report

    def masks(self) -> Report:
        records, files = self._with_images(), find_images(self.path, skip=[self.project.path])
        pairs, unmatched = pair(files, ImageIndex(records).for_mask, self.path)
        self._check([records[name] for name in pairs], "mask")
        template = self._template(ProjectTemplate(name=self.template or "masks", kind="masks"))
        report, kept = Report(unmatched=unmatched), []
        for name in counting(pairs, self.progress):
            try:
                mask = open_mask(files[pairs[name]], self.project.scan(records[name]))
                marks = {index: Mark(mask=m, status=self.status) for index, m in self._masks(mask)}
                changed = self._changed(template, records[name], marks)
            except InputError as error:
                report.notes.append(f"{pairs[name]}: {error}")
                continue
            if changed is not None:
                report.done.append(self.project.save(changed).specimen.name)
            elif marks:
                kept.append(name)
        report.notes += _kept_note(kept)
        return report

    def _masks(self, mask: Scan) -> Iterable[tuple[Index, Any]]:
        is_solid = self.project.ndim == 3
        parts = mask.stacks if is_solid else [range(at, at + 1) for at in range(len(mask))]
        for number, part in enumerate(parts):
            if (labels := np.stack([read_labels(mask, at) for at in part])).any():
                yield self._index(mask, number), labels if is_solid else labels[0]

    def _index(self, scan: Scan, number: int) -> Index:
        sizes = scan.stack_shape[: -1 if self.project.ndim == 3 else None]
        return tuple(map(int, np.unravel_index(number, sizes)))

    def _with_images(self) -> dict[str, Specimen]:
        """The specimens that have an image, as they were when the file was drawn."""
        records = (self.project.records[name] for name in self.project.specimens)
        return {each.name: self._as_drawn(each) for each in records if each.original}

    def _as_drawn(self, record: Specimen) -> Specimen:
        if self.drawn_on == "originals" and record.processed:
            return record.replace(processed=None, steps=record.steps[:1])
        return record

    def _check(self, matched: list[Specimen | None], noun: str) -> None:
        if not matched:
            raise InputError(f"No {noun} of {self.path} is named after one in {self.project.path}.")
        processed = [record.name for record in matched if record and record.processed]
        if processed and self.drawn_on is None:
            raise InputError(
                f"Some images have been processed: {some(processed)}. Say whether {self.path} was "
                "drawn on the originals or on the processed images."
            )

    def _place(
        self, found: LandmarkSet, rows: list[int], host: Specimen | None
    ) -> dict[Index, Mark]:
        marks = {}
        scan = self.project.scan(host) if host else None
        for row in rows:
            index: Index = ()
            points = found.points[row]
            if scan is not None:
                locate = table_voxels if self.project.ndim == 3 else on_slice
                number, points = locate(scan, found.positions[row], points, self.path)
                index = self._index(scan, number)
            stated: Any = found.metadata[STATUS][row] if STATUS in found.metadata else None
            is_doubted = stated in ("proposed", "rejected")
            marks[index] = Mark(points, status=stated if is_doubted else self.status)
        return marks

    def _landmark_template(
        self,
        found: LandmarkSet,
        joins: Template | str | Path | None,
        guide: Specimen | None,
        marks: dict[Index, Mark],
    ) -> ProjectTemplate:
        from ..io.templates import read_template

        count, (index, mark) = found.points.shape[1], next(iter(marks.items()))
        if isinstance(joins, str | Path):
            joins = read_template(joins, count)
        names = [each.name for each in self.project.templates.values() if each.kind == "landmarks"]
        if self.template is None and len(names) > 1:
            raise InputError(f"Say which template {self.path} is for: {some(names)}, or a new one.")
        positions = mark.landmarks
        if guide and guide.steps != self.project.records[guide.name].steps:
            guide, positions = None, None
        wanted = ProjectTemplate.of(
            self.template or next(iter(names), "landmarks"),
            joins or found.template or Template(count),
            names=found.landmark_names,
            secondary=range(found.fixed_count, count),
            positions=positions,
            guide=guide and guide.name,
            guide_index=index,
        )
        template = self._template(wanted)
        ours, theirs = ([point.name for point in each.points] for each in (template, wanted))
        if len(ours) != count or (all(ours) and ours != theirs and set(ours) == set(theirs)):
            what = f"{len(ours)}" if len(ours) != count else "them in another order"
            raise InputError(
                f"{self.path} has {count} landmarks, and the template {template.name} has {what}. "
                "Name a new template."
            )
        return template

    def _template(self, wanted: ProjectTemplate) -> ProjectTemplate:
        template = self.project.templates.get(wanted.name) or self.project.templates.save(wanted)
        if template.kind != wanted.kind:
            raise InputError(f"The template {template.name} is for {template.kind}. Name another.")
        return template

    def _specimen(self, name: str, host: Specimen | None, found: LandmarkSet, row: int) -> Specimen:
        """The row's specimen, made if need be, and given the file's scale if it has none."""
        records = self.project.records
        if (record := records.get(name)) is None:
            base = records[host.name] if host else Specimen(name=name)
            record = rendered(self.project, base.replace(name=name, revision=""))
        sizes = found.spacing[row] * MILLIMETRES.get(found.units[row], 1)
        changed = record
        if (sizes[-2:] > 0).all() and not any(step.spacing for step in record.steps):
            unit = "mm" * (found.units[row] in MILLIMETRES)
            drawn = (host or record).state
            steps = [_with_spacing(step, drawn, sizes[-2:], unit) for step in record.steps]
            depth = sizes[0] if len(sizes) == 3 and sizes[0] > 0 else record.depth
            changed = record.replace(steps=steps, depth=depth)
        if changed is not record or not record.revision:
            changed = records.save(changed)
        return self._as_drawn(changed)

    def _save(self, template: ProjectTemplate, record: Specimen, marks: dict[Index, Mark]) -> bool:
        if (changed := self._changed(template, record, marks)) is not None:
            self.project.save(changed)
        return changed is not None

    def _changed(
        self, template: ProjectTemplate, record: Specimen, marks: dict[Index, Mark]
    ) -> Annotation | None:
        annotation = self.project.annotation_of(record, template)
        taken = {} if self.overwrite else annotation.statuses
        new = {at: mark for at, mark in marks.items() if taken.get(at, "proposed") == "proposed"}
        return annotation.with_marks(new) if new else None


def import_metadata(project: Folder, path: Path) -> Report:
    sheet = read_metadata(path, project.specimens)
    absent = set(sheet.without_row)
    project.set_metadata(
        {
            title: {
                name: cell for name, cell in zip(project.specimens, cells) if name not in absent
            }
            for title, cells in sheet.columns.items()
        }
    )
    notes = [f"{path} has no row for {some(sheet.without_row)}."] * bool(absent)
    return Report(
        [name for name in project.specimens if name not in absent], sheet.unused_rows, notes
    )


def _kept_note(kept: list[str]) -> list[str]:
    return [f"Kept the annotations that the project has for {some(kept)}."] * bool(kept)


def _with_spacing(step: Step, drawn: Step, sizes: Floats, unit: str) -> Step:
    back = as_affine(drawn.matrix).matrix @ as_affine(step.matrix).inverse.matrix
    return step.replace(spacing=np.linalg.norm(sizes[:, None] * back, axis=0).tolist(), unit=unit)


def _without_images(found: LandmarkSet) -> LandmarkSet:
    """The shapes the right way up for a viewer, each slice as a specimen of its own."""
    names = [describe(*each) for each in zip(found.names, found.positions)]
    if found.space in (Space.IMAGE, Space.Y_UP):
        turn = (1, -1 if found.space == Space.Y_UP else 1, 1)[-found.points.shape[2] :]
        return replace(found, names=names, points=found.points * turn)
    points, unit = found.physical()
    return replace(found, names=names, points=points, spacing=np.ones(1), units=[unit] * len(names))
