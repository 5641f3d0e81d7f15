"""Fitting every image of a folder: in bounded memory, on all cores or a cluster, and resumably."""

from __future__ import annotations

import hashlib
import json
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..backend.errors import InputError
from ..backend.fitting.placement import Search
from ..backend.geometry.midplane import Midplane
from ..backend.types import Progress
from ..io.atomic import replacing
from ..io.images import Calibrated, Source, files_of, mixed_series
from ..io.names import output_stems
from ..io.orientation import MID_SAGITTAL
from ..io.scan import Scan, Spacing, reading
from .cohort.pairing import masks_among, results_below
from .folders import find_sources
from .job import Job, Options, Outcome, SliceJob, Task
from .journal import Journal, open_journal
from .model import Model, load_model
from .results import Record, ResultFolder, program_version
from .source import remember_images
from .threads import in_parallel
from .trained import Trained
from .volumes.job import VolumeJob
from .volumes.model import VolumeModel

START_AGAIN = "Choose another folder, or add --overwrite."


@dataclass
class Summary:
    """How many images and slices ended in each status, and those that failed.

    `resumed` counts the files that an earlier run had finished.
    """

    counts: Counter[str] = field(default_factory=Counter)
    failures: list[Record] = field(default_factory=list)
    resumed: int = 0
    notes: list[str] = field(default_factory=list)


def fit_folder(
    model: Model | VolumeModel | Path,
    images: Path,
    out: Path,
    *,
    plane: str | None = None,
    adjust: Midplane | None = None,
    spacing: Spacing | None = None,
    depth: float | None = None,
    search: Search | None = None,
    surfaces: Sequence[str] = (),
    overlays: bool = False,
    overwrite: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Summary:
    """Fit the images at or below `images`, and write masks, landmarks and measurements to `out`.

    An image that cannot be fitted is recorded as failed, and the rest go on. A batch that was
    stopped goes on where it was, unless `overwrite` starts it again. `plane` overrules the
    model's, and `spacing` the files'. `scheduler` is the address of a Dask cluster. Progress counts
    bytes, which weighs a stack before it has been opened.

    With a model of a solid, `depth` overrules the files' distance between slices, and `surfaces`
    names the formats of the surfaces, in place of PLY.
    """
    loaded = model if isinstance(model, Trained) else load_model(model)
    formats, folder = tuple(sorted(set(surfaces))), ResultFolder(out)
    given = plane, adjust or Midplane(), spacing, search or Search(), overlays, depth, formats
    job = _job(loaded, folder, Options(*given))
    options, is_solid = job.options, isinstance(loaded, VolumeModel)
    if adjust and options.plane != MID_SAGITTAL:
        raise InputError("--adjust moves the mid-sagittal plane. Add --plane mid-sagittal.")
    if scheduler and not find_spec("distributed"):
        raise InputError("--scheduler needs Dask: install napari-elastic-am[dask].")
    folder.check_apart_from(images)
    if not overwrite and not folder.description.exists():
        folder.check_unused()
    found = find_sources(images, skip=[folder.masks, folder.overlays, *results_below(images)])
    masks = masks_among(found)
    files = {name: source for name, source in found.items() if name not in masks}
    description = {"version": program_version(), "model_sha256": _hash(model), **asdict(options)}
    description["template"] = asdict(loaded.template)
    description["is_solid"] = is_solid

    with open_journal(folder.journal) as journal:
        _begin(folder, journal, description, overwrite)
        batch = _Batch(job, files, journal, progress)
        tasks = batch.remaining()
        remember_images(folder, images)
        summary = Summary(resumed=len(files) - len(tasks), notes=mixed_series(files.values()))
        if masks:
            summary.notes.append(f"Passed over as masks: {len(masks)}, such as {min(masks)}.")
        if scheduler and tasks:
            from .cluster import run_on_cluster

            run_on_cluster(scheduler, batch.job, tasks, batch.finish_and_report)
        else:
            batch.run_here(tasks)

        def records() -> Iterable[Record]:
            return (record for specimen in files for record in journal.records(specimen))

        for record in records():
            summary.counts[record.status] += 1
            if record.status == "failed":
                summary.failures.append(record)
        if not folder.measurements.exists():
            folder.remove_partial_files()
            folder.write_tables(loaded.template, records, is_solid)
    return summary


def _job(model: Model | VolumeModel, folder: ResultFolder, options: Options) -> Job:
    if isinstance(model, Model):
        if options.depth or options.surfaces:
            raise InputError("--depth and --surfaces need a model that was trained with --volume.")
        return SliceJob(model, folder, replace(options, plane=options.plane or model.plane))
    if options.plane or options.adjust != Midplane():
        raise InputError("A model of a solid fits whole volumes, so it takes no plane.")
    return VolumeJob(model, folder, replace(options, surfaces=options.surfaces or ("ply",)))


def _begin(
    folder: ResultFolder, journal: Journal, description: dict[str, Any], overwrite: bool
) -> None:
    """Start a batch, or make sure that the one in the folder is this one."""
    text = json.dumps(description, indent=2)
    if not overwrite and folder.description.exists():
        with reading(folder.description):
            earlier = dict(json.loads(folder.description.read_bytes()))
        if changed := [key for key, value in json.loads(text).items() if earlier.get(key) != value]:
            names = ", ".join(changed).replace("_sha256", "")
            raise InputError(
                f"{folder.root} holds the results of another batch, which differs in: {names}. "
                + START_AGAIN
            )
        return
    # In this order, so that being killed never leaves old results under the new description.
    for path in (folder.description, folder.measurements, folder.landmarks):
        path.unlink(missing_ok=True)
    journal.clear()
    with replacing(folder.description) as temporary:
        temporary.write_text(text + "\n")


class _Batch:
    def __init__(
        self, job: Job, files: dict[str, Source], journal: Journal, progress: Progress | None
    ) -> None:
        self.job, self._files, self._journal, self._progress = job, files, journal, progress
        self._stamps, self._weights = {}, {}
        for specimen, source in files.items():
            found = [path.stat() for path in files_of(source) if path.exists()]
            facts: list[object] = [(each.st_size, each.st_mtime_ns) for each in found]
            facts += [source.spacing] if isinstance(source, Calibrated) else []
            self._stamps[specimen] = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
            self._weights[specimen] = 1 + sum(each.st_size for each in found)
        self._total, self._done = sum(self._weights.values()), 0
        self._lock = threading.Lock()

    def remaining(self) -> list[Task]:
        """The files that are new, have changed, or have lost their mask."""
        folder, finished = self.job.folder, self._journal.finished()
        stems = output_stems(self._files)

        def is_done(specimen: str) -> bool:
            stamp, mask = finished.get(specimen, (None, None))
            is_kept = not mask or (folder.masks / mask).exists()
            return stamp == self._stamps[specimen] and is_kept

        tasks = [Task(s, self._files[s], stems[s]) for s in self._files if not is_done(s)]
        if gone := finished.keys() - self._files.keys():
            raise InputError(
                f"{folder.root} holds results for other images, such as {min(gone)}. {START_AGAIN}"
            )
        # Finished tables may have been edited since, so they are never rewritten unasked.
        if tasks and folder.measurements.exists():
            raise InputError(
                f"{folder.measurements} exists, but {tasks[0].specimen} or its mask has changed "
                "since. Delete the table to bring the batch up to date, or add --overwrite."
            )
        self._done = self._total - sum(self._weights[task.specimen] for task in tasks)
        return tasks

    def run_here(self, tasks: list[Task]) -> None:
        """The cores share one stack's slices, or a run of single images."""

        def run(file: tuple[Task, Scan | InputError], progress: Progress | None = None) -> None:
            self._finish(file[0], self.job.run(*file, progress))

        opened = ((task, self.job.open(task)) for task in tasks)
        for is_stack, files in groupby(opened, lambda file: self.job.divides(file[1])):
            if is_stack:
                for file in files:
                    run(file, self._part(file[0]))
                    self._report()
            else:
                for _ in in_parallel(run, files):
                    self._report()

    def finish_and_report(self, task: Task, outcome: Outcome) -> None:
        self._finish(task, outcome)
        self._report()

    def _finish(self, task: Task, outcome: Outcome) -> None:
        self._journal.add(task.specimen, self._stamps[task.specimen], outcome.mask, outcome.records)
        with self._lock:
            self._done += self._weights[task.specimen]

    def _part(self, task: Task) -> Callable[[int, int], None]:
        return lambda done, total: self._report(self._weights[task.specimen] * done // total)

    def _report(self, more: int = 0) -> None:
        if self._progress:
            self._progress(self._done + more, self._total)


def _hash(model: Trained | Path) -> str:
    if isinstance(model, Trained):
        with TemporaryDirectory() as folder:
            model.save(path := Path(folder, "model.eam"))
            return _hash(path)
    return hashlib.sha256(model.read_bytes()).hexdigest()
