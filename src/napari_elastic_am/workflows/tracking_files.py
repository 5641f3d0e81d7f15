"""Tracking through image files, into a folder like that of a batch."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from ..backend.errors import InputError
from ..backend.fitting.tracking import Tracker
from ..backend.geometry.correspondence import outline_masks
from ..backend.geometry.mesh import Mesh, build_mesh
from ..backend.geometry.missing import complete_all
from ..backend.geometry.template import Template
from ..backend.types import Array, Floats, Progress
from ..io.atomic import replacing
from ..io.names import output_stems
from ..io.scan import Position, Scan, Slices, Spacing
from ..io.views import open_scan
from .batch import Summary
from .fit import Fit
from .folders import Example, TrainingSet, find_sources
from .job import FOUND
from .model import Model
from .results import Record, ResultFolder, program_version, write_overlay
from .threads import serial_blas
from .tracking import carry, track

FORMAT = 1


@dataclass(frozen=True)
class Tracking:
    """How to track. `over` is "frames" or "slices", and by default frames where a file has both."""

    outlined: TrainingSet
    template: Template | None = None
    model: Model | None = None
    over: str | None = None
    cyclic: bool = False
    spacing: Spacing | None = None
    overlays: bool = False

    def run(self, images: Path, out: Path, progress: Progress | None = None) -> Summary:
        """Track each file that has an outline, in place of any results that `out` holds."""
        folder, examples = ResultFolder(out), self.outlined.examples
        files = find_sources(images, skip=[folder.masks, folder.overlays])
        keys: dict[str, dict[Position, Example]] = {}
        for example in examples:
            keys.setdefault(example.specimen, {})[example.position] = example
        scans = {name: open_scan(files[name], self.outlined.plane) for name in keys}
        for scan in scans.values():
            if len(scan) == 1:
                raise InputError(f"{scan.path} is one image. Tracking needs a stack or a film.")
        records: list[Record] = []
        with serial_blas():
            follow = self._follower()
            for path in folder.description, folder.measurements, folder.landmarks, folder.journal:
                path.unlink(missing_ok=True)
            for done, (name, stem) in enumerate(output_stems(keys).items()):
                scan = scans.pop(name)
                at = {scan.position(index): index for index in range(len(scan))}
                given = {at[position]: example for position, example in keys[name].items()}
                fits: dict[int, Fit] = {}
                runs = [run for run in self._runs(scan) if given.keys() & set(run)]
                for number, run in enumerate(runs):
                    report = _part(progress, done + number / len(runs), 1 / len(runs), len(keys))
                    own = {run.index(index): given[index] for index in given if index in run}
                    fits |= zip(run, follow(Slices(scan.read, run), own, report))
                records += self._write(folder, name, stem, scan, fits, given)
        template = next(iter(fits.values())).template
        self._describe(folder, template)
        folder.write_tables(template, lambda: records)
        failures = [record for record in records if record.status == "failed"]
        return Summary(Counter(record.status for record in records), failures)

    def _runs(self, scan: Scan) -> list[range]:
        """The flat indices of each sequence to track through."""
        if len(scan.stack_shape) < 2 or self.over == "slices":
            return scan.stacks
        return [range(first, len(scan), scan.shape[0]) for first in range(scan.shape[0])]

    def _follower(self) -> Callable[[Slices, Mapping[int, Example], Progress], list[Fit]]:
        """Masks are traced together, so that all results have the same landmarks."""
        is_traced = self.outlined.has_masks and not self.model
        mesh, points = _trace(self.outlined.examples) if is_traced else (None, {})

        def follow(frames: Slices, given: Mapping[int, Example], report: Progress) -> list[Fit]:
            first = next(iter(given.values()))
            try:
                if mesh:
                    tracker = Tracker(mesh, np.array(first.spacing or (1.0, 1.0)))
                    keys = {index: points[example.name] for index, example in given.items()}
                    is_known = first.spacing is not None
                    return carry(tracker, frames, keys, keys, self.cyclic, is_known, report)
                own = {index: example.annotation for index, example in given.items()}
                masks, landmarks = (own, None) if self.outlined.has_masks else (None, own)
                options = self.template, self.model, self.cyclic, first.spacing
                return track(frames, masks, landmarks, *options, report)
            except InputError as error:
                raise InputError(f"{first.name}: {error}") from None

        return follow

    def _write(
        self,
        folder: ResultFolder,
        name: str,
        stem: str,
        scan: Scan,
        fits: Mapping[int, Fit],
        given: Mapping[int, Example],
    ) -> list[Record]:
        folder.forget(name, stem)
        template = next(iter(fits.values())).template
        if labels := [region.label for region in template.regions]:
            dtype = np.min_scalar_type(max(labels))

            def mask(index: int) -> Array:
                if index in given and self.outlined.has_masks:
                    drawn = given[index].annotation
                    return (drawn != 0) * dtype.type(labels[0]) if len(labels) == 1 else drawn
                is_found = index in fits and fits[index].status in FOUND
                return fits[index].labels if is_found else np.zeros(scan.shape[1:], dtype)

            path = folder.masks / (stem + scan.mask_suffix)
            scan.write_mask(path, Slices(mask, range(len(scan))), dtype)
        records = []
        for index, fit in fits.items():
            record = Record(name, scan.position(index), fit.status, fit.quality)
            if fit.status == "failed":
                record = replace(record, cause="The structure was lost.")
            elif fit.status in FOUND:
                landmarks, stored = scan.to_stored(index, fit.landmarks), scan.stored
                size: tuple[float, ...] | None = self.spacing or stored.spacing
                if landmarks.shape[1] == 3 and size and stored.depth:
                    size = (stored.depth, *size)
                record = replace(record, landmarks=landmarks, areas=fit.areas, spacing=size)
                if self.overlays:
                    path = folder.overlay(name, stem, record.position)
                    write_overlay(path, scan.read(index), fit)
            records.append(record)
        return sorted(records, key=lambda record: [at or 0 for at in record.position[::-1]])

    def _describe(self, folder: ResultFolder, template: Template) -> None:
        tracked = {"format": FORMAT, "over": self.over or ("frames" if self.cyclic else None)}
        description = {
            "version": program_version(),
            "tracked": tracked | {"cyclic": self.cyclic},
            "plane": self.outlined.plane,
            "spacing": self.spacing,
            "template": asdict(template),
        }
        with replacing(folder.description) as temporary:
            temporary.write_text(json.dumps(description, default=int) + "\n")


def _trace(examples: list[Example]) -> tuple[Mesh, dict[str, Floats]]:
    """One mesh for all masks, and each one's physical landmarks by its name."""
    names = [example.name for example in examples]
    pixels = np.array([example.spacing or (1.0, 1.0) for example in examples])
    template, points = outline_masks([example.annotation for example in examples], pixels, names)
    points = points * pixels[:, None]
    return build_mesh(template, complete_all(points)), dict(zip(names, points))


def _part(progress: Progress | None, begin: float, share: float, whole: int) -> Progress:
    def report(done: int, total: int) -> None:
        if progress:
            progress(round(1000 * (begin + share * done / max(total, 1))), 1000 * whole)

    return report
