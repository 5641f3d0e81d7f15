"""Writing a study's results as `elastic-am fit` does, with the user's corrections and outlines."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from math import prod
from pathlib import Path

import numpy as np

from ...backend.errors import InputError
from ...backend.types import Array, Progress
from ...io.images import files_of
from ...io.names import output_stems
from ...io.scan import Scan, Slices
from ..annotation import Annotation, Placed
from ..results import Record, ResultFolder, record_of, write_landmarks, write_measurements
from ..segmentation import Result
from ..stack import Index
from ..study import Study
from .pairing import OUTLINES
from .subjects import Cohort, Cut, flat_index

NOT_SAVED = "Not saved:"
Results = Mapping[Hashable, Mapping[Index, Result]]
"""Each stack's results, by its key."""


def check_destination(cohort: Cohort, out: Path) -> bool:
    """Refuse a folder that must not be written to, and say whether it holds earlier results."""
    folder = ResultFolder(out)
    if folder.description.exists():
        raise InputError(f"{out} holds a batch of elastic-am fit. Choose another folder.")
    if cohort.root and out.resolve() == cohort.root.resolve():
        raise InputError(f"{out} is the study itself. Make a folder for the results.")
    for subject in cohort.subjects:
        folder.check_apart_from(files_of(subject.source)[0])
        if subject.mask:
            folder.check_apart_from(files_of(subject.mask[1])[0])
    try:
        folder.check_unused()
    except InputError:
        return True
    return any(out.glob(f"{OUTLINES}*"))


def save_cohort(
    cohort: Cohort,
    plane: str | None,
    results: Results,
    study: Study | None,
    out: Path,
    progress: Progress,
) -> list[str]:
    """Write masks, tables and edited outlines, and give sentences on what was left out."""
    folder, stems = ResultFolder(out), output_stems(each.name for each in cohort.subjects)
    fitted = {key[0] for key, found in results.items() if found and isinstance(key, tuple)}
    records, marked, notes = list[Record](), list[Record](), list[str]()
    unmatched = 0
    for done, subject in enumerate(cohort.subjects):
        progress(done, len(cohort.subjects))
        cut, stem = subject.cut(plane), stems[subject.name]
        if subject.problem:
            records.append(Record(subject.name, cause=subject.problem))
        if subject not in fitted and not subject.is_edited:
            continue
        try:
            scan, found = cut.scan, results.get(cut.stack().key, {})
            if subject.is_edited:
                marked += _write_outlines(cut, out / OUTLINES / (stem + scan.mask_suffix))
        except InputError as error:
            notes.append(f"{NOT_SAVED} {error}")
            continue
        if subject in fitted and not found:
            notes.append(f"{NOT_SAVED} the results of {subject.name} lie in another plane.")
        shown = {at: result.annotation for at, result in found.items() if result.annotation}
        if any(annotation.areas for annotation in shown.values()):
            _write_mask(scan, shown, folder.masks / (stem + scan.mask_suffix))
        elif found:
            folder.forget(subject.name, stem)
        for at, result in sorted(found.items()):
            record = _record(subject.name, scan, at, result)
            if record.landmarks is not None and study and not study.corresponds(result):
                record, unmatched = replace(record, landmarks=None), unmatched + 1
            records.append(record)
    if records:
        labels = {label for record in records for label in record.areas}
        write_landmarks(folder.landmarks, lambda: records)
        write_measurements(folder.measurements, labels, lambda: records)
    if marked:
        write_landmarks(out / f"{OUTLINES}.csv", lambda: marked)
    if unmatched:
        notes.append(f"Left out of landmarks.csv, as another model fitted them: {unmatched}.")
    return notes


def _record(specimen: str, scan: Scan, at: Index, result: Result) -> Record:
    annotation, fit = result.annotation, result.fit
    landmarks = None
    if isinstance(annotation, Placed) and annotation.present.any():
        landmarks = annotation.landmarks
    areas = dict.fromkeys((region.label for region in fit.template.regions) if fit else (), 0.0)
    pixel = prod(scan.spacing or (1, 1))
    return replace(
        record_of(specimen, scan, flat_index(scan, at), landmarks),
        status=result.status,
        quality=fit.quality if fit and not result.correction else np.nan,
        cause=result.problem if result.status == "failed" else "",
        areas=areas | {k: a * pixel for k, a in annotation.areas.items()} if annotation else {},
    )


def _write_outlines(cut: Cut, path: Path) -> list[Record]:
    """Write outlines as a mask, or give the records of landmarks."""
    scan, name, annotations = cut.scan, cut.subject.name, cut.annotations()
    placed = {at: own for at, own in annotations.items() if isinstance(own, Placed)}
    if not placed:
        _write_mask(scan, annotations, path)
    return [record_of(name, scan, flat_index(scan, at), p.landmarks) for at, p in placed.items()]


def _write_mask(scan: Scan, annotations: Mapping[Index, Annotation], path: Path) -> None:
    by_index = {flat_index(scan, at): own for at, own in annotations.items()}
    dtype = np.min_scalar_type(max((k for own in by_index.values() for k in own.areas), default=0))

    def mask(index: int) -> Array:
        return by_index[index].mask if index in by_index else np.zeros(scan.shape[1:], dtype)

    scan.write_mask(path, Slices(mask, range(len(scan))), dtype)
