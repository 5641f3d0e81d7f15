"""Fitting one file of a batch and writing its mask: the same on this machine and on a cluster."""

from __future__ import annotations

import errno
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..backend.errors import InputError
from ..backend.fitting.placement import Search
from ..backend.geometry.midplane import Midplane
from ..backend.types import Array, Progress
from ..io.images import Source
from ..io.scan import Scan, Slices, Spacing
from ..io.views import Section, open_scan
from .facing import either_way
from .fit import Fit
from .model import Model
from .results import Record, ResultFolder, record_of, write_overlay
from .trained import Trained

# These concern one image. Any other failure to write, such as a full disk, ends the batch.
UNUSABLE_NAME = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EISDIR, errno.EEXIST)
FOUND = ("ok", "doubtful")


class Task(NamedTuple):
    """A specimen, its files, and the stem of its results' names."""

    specimen: str
    source: Source
    stem: str


class Outcome(NamedTuple):
    """A specimen's rows, and the name of its mask if one was written."""

    records: list[Record]
    mask: str | None = None

    @classmethod
    def failure(cls, task: Task, cause: str) -> Outcome:
        return cls([Record(task.specimen, cause=cause)])


@dataclass(frozen=True)
class Options:
    """Everything but the model and the images that decides a batch's results."""

    plane: str | None
    adjust: Midplane
    spacing: Spacing | None
    search: Search
    overlays: bool
    depth: float | None = None
    surfaces: tuple[str, ...] = ()


@dataclass(frozen=True)
class Job(ABC):
    model: Trained
    folder: ResultFolder
    options: Options

    def open(self, task: Task) -> Scan | InputError:
        try:
            return open_scan(task.source, self.options.plane, self.options.adjust)
        except InputError as error:
            return error

    def run(self, task: Task, scan: Scan | InputError, progress: Progress | None = None) -> Outcome:
        """Whatever is wrong with this file alone ends in a failed record."""
        try:
            self.folder.forget(task.specimen, task.stem)
            if isinstance(scan, InputError):
                raise scan
            return self._fit_file(task, scan, progress)
        except InputError as error:
            return Outcome.failure(task, str(error))
        except MemoryError:
            return Outcome.failure(task, "The image is too large for memory.")
        except OSError as error:
            if error.errno not in UNUSABLE_NAME:
                raise
            return Outcome.failure(task, f"Its results cannot be written: {error.strerror}.")

    def divides(self, scan: Scan | InputError) -> bool:
        """Whether this file alone keeps all the cores busy."""
        return False

    @abstractmethod
    def _fit_file(self, task: Task, scan: Scan, progress: Progress | None) -> Outcome: ...


@dataclass(frozen=True)
class SliceJob(Job):
    model: Model

    def divides(self, scan: Scan | InputError) -> bool:
        return isinstance(scan, Scan) and len(scan) > len(scan.stacks)

    def _fit_file(self, task: Task, scan: Scan, progress: Progress | None) -> Outcome:
        def report(done: int, total: int) -> None:
            if progress:
                progress(len(fits) + done * scan.shape[0] // total, len(scan))

        fits: list[Fit] = []
        records = []
        for stack in scan.stacks:
            fits += self._fit_stack(scan, stack, report)
            records += [self._record(task, scan, index, fits[index]) for index in stack]
        records.sort(key=lambda record: [at or 0 for at in record.position[::-1]])

        labels = [region.label for region in self.model.template.regions]
        if not labels or all(fit.status == "failed" for fit in fits):
            return Outcome(records)
        dtype, name = np.min_scalar_type(max(labels)), task.stem + scan.mask_suffix

        def mask(index: int) -> Array:
            fit = fits[index]
            return fit.labels if fit.status in FOUND else np.zeros(fit.shape, dtype)

        scan.write_mask(self.folder.masks / name, Slices(mask, range(len(scan))), dtype)
        return Outcome(records, name)

    def _fit_stack(self, scan: Scan, stack: range, progress: Progress) -> list[Fit]:
        spacing, search = scan.spacing_with(self.options.spacing), self.options.search
        if isinstance(scan, Section):
            return [self._fit_either_way(scan.read(stack.start), scan.spacing)]
        if len(stack) == 1:
            return [self.model.fit(scan.read(stack.start), spacing=spacing, search=search)]
        slices = Slices(scan.read, stack)
        return self.model.fit_stack(slices, spacing=spacing, search=search, progress=progress)

    def _fit_either_way(self, image: Array, spacing: Spacing) -> Fit:
        fit = partial(self.model.fit, spacing=spacing, search=self.options.search)
        return either_way(lambda facing: fit(facing.image(image)), image.shape[:2])

    def _record(self, task: Task, scan: Scan, index: int, fit: Fit) -> Record:
        is_found = fit.status in FOUND
        record = record_of(task.specimen, scan, index, fit.landmarks if is_found else None)
        spacing = self.options.spacing or record.spacing
        record = replace(record, status=fit.status, quality=fit.quality, spacing=spacing)
        if fit.status == "failed":
            return replace(record, cause=why_not_found(scan.read(index)))
        if is_found and self.options.overlays:
            path = self.folder.overlay(task.specimen, task.stem, record.position)
            write_overlay(path, scan.read(index), fit)
        return replace(record, areas=fit.areas)


def why_not_found(image: Array) -> str:
    is_blank = not (np.fmin.reduce(image, axis=(0, 1)) < np.fmax.reduce(image, axis=(0, 1))).any()
    return "The image is constant or NaN." if is_blank else "The structure was not found."
