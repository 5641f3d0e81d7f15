"""Fitting every image of a folder, on all cores and in bounded memory."""

from __future__ import annotations

import errno
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from ..backend.errors import InputError
from ..backend.fitting.placement import Search
from ..backend.types import Array, Progress
from ..io.images import find_images, is_picture, open_image
from ..io.names import output_stems
from ..io.scan import Scan, Spacing
from .fit import Fit
from .model import Model
from .results import Record, ResultFolder, write_overlay
from .threads import in_parallel

# These concern one image. Any other failure to write, such as a full disk, ends the batch.
UNUSABLE_NAME = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EISDIR, errno.EEXIST)


@dataclass
class Summary:
    """How many images and slices ended in each status, and those that failed."""

    counts: Counter[str] = field(default_factory=Counter)
    failures: list[Record] = field(default_factory=list)


def fit_folder(
    model: Model,
    images: Path,
    out: Path,
    *,
    spacing: Spacing | None = None,
    search: Search | None = None,
    overlays: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Summary:
    """Fit the images at or below `images`, and write masks, landmarks and measurements to `out`.

    An image that cannot be fitted is recorded as failed, and the rest go on. `spacing` overrules
    the files' own. Progress counts bytes, which weighs a stack before it has been opened.
    """
    folder = ResultFolder(out)
    folder.check_apart_from(images)
    if not overwrite:
        folder.check_unused()
    files = find_images(images, skip=[folder.masks, folder.overlays])
    weights = {name: _weight(path) for name, path in files.items()}
    total, done = sum(weights.values()), 0
    summary = Summary()

    def advance(specimen: str, share: float) -> None:
        if progress:
            progress(done + int(share * weights[specimen]), total)

    job = _Job(model, folder, output_stems(files), spacing, search or Search(), overlays)
    has_headers = not all(map(is_picture, files))
    with folder.tables(
        model.template, with_positions=has_headers, with_spacing=has_headers or bool(spacing)
    ) as add:
        for records in job.run(files, advance):
            for record in records:
                add(record)
                summary.counts[record.status] += 1
                if record.status == "failed":
                    summary.failures.append(record)
            advance(records[0].specimen, 1.0)
            done += weights[records[0].specimen]
    return summary


@dataclass(frozen=True)
class _Job:
    model: Model
    folder: ResultFolder
    stems: dict[str, str]
    spacing: Spacing | None
    search: Search
    overlays: bool

    def run(
        self, files: dict[str, Path], advance: Callable[[str, float], None]
    ) -> Iterator[list[Record]]:
        """Each file's records. The cores share one stack's slices, or a run of single images."""
        opened = ((specimen, _try_open(path)) for specimen, path in files.items())
        for is_stack, run in groupby(opened, lambda f: isinstance(f[1], Scan) and len(f[1]) > 1):
            if is_stack:
                yield from (self._try_file(*file, in_parallel, advance) for file in run)
            else:
                yield from in_parallel(lambda file: self._try_file(*file, map), run)

    def _try_file(self, specimen: str, *arguments: Any) -> list[Record]:
        try:
            return self._fit_file(specimen, *arguments)
        except OSError as error:
            if error.errno not in UNUSABLE_NAME:
                raise
            return [Record(specimen, cause=f"Its results cannot be written: {error.strerror}.")]

    def _fit_file(
        self,
        specimen: str,
        scan: Scan | InputError,
        map_: Callable[..., Iterator[Any]],
        advance: Callable[[str, float], None] | None = None,
    ) -> list[Record]:
        stem = self.stems[specimen]
        self.folder.forget(specimen, stem)
        if isinstance(scan, InputError):
            return [Record(specimen, cause=str(scan))]
        records, fits = [], []
        for stack in scan.stacks:
            slices = _Slices(scan, stack)

            def report(done: int, total: int, stack: range = stack) -> None:
                if advance:
                    advance(specimen, (stack.start + len(stack) * done / total) / len(scan))

            try:
                found = self._fit_stack(slices, report)
            except (InputError, MemoryError) as error:
                return [Record(specimen, cause=str(error) or "The image is too large for memory.")]
            for index, fit in zip(stack, found):
                records.append(self._record(specimen, scan, index, fit))
                fits.append(fit if fit.status in ("ok", "doubtful") else None)

        labels = [region.label for region in self.model.template.regions]
        if labels and (fitted := next(filter(None, fits), None)):
            masks = map_(lambda fit: fit.labels if fit else np.zeros_like(fitted.labels), fits)
            path = self.folder.masks / (stem + scan.mask_suffix)
            scan.write_mask(path, masks, np.min_scalar_type(max(labels)))
        return records

    def _fit_stack(self, slices: _Slices, progress: Progress) -> list[Fit]:
        spacing = self.spacing or slices.scan.spacing
        if not slices.scan.stack_shape:
            return [self.model.fit(slices[0], spacing=spacing, search=self.search)]
        return self.model.fit_stack(slices, spacing=spacing, search=self.search, progress=progress)

    def _record(self, specimen: str, scan: Scan, index: int, fit: Fit) -> Record:
        position, status = scan.position(index), str(fit.status)
        if status == "absent":
            return Record(specimen, position, status, fit.quality)
        if status == "failed":
            return Record(specimen, position, quality=fit.quality, cause=_cause(scan.read(index)))
        if self.overlays:
            path = self.folder.overlay(specimen, self.stems[specimen], position)
            write_overlay(path, scan.read(index), fit)
        return Record.of(specimen, position, fit)


class _Slices(Sequence[Array]):
    def __init__(self, scan: Scan, indices: range) -> None:
        self.scan, self._indices = scan, indices

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        return self.scan.read(self._indices[index])


def _cause(image: Array) -> str:
    is_blank = not (np.fmin.reduce(image, axis=(0, 1)) < np.fmax.reduce(image, axis=(0, 1))).any()
    return "The image is constant or NaN." if is_blank else "The structure was not found."


def _try_open(path: Path) -> Scan | InputError:
    try:
        return open_image(path)
    except InputError as error:
        return error


def _weight(path: Path) -> int:
    return 1 + (path.stat().st_size if path.exists() else 0)
