"""Processed copies. Each is made afresh from the original, so blur never adds up."""

from collections.abc import Callable, Iterable

import numpy as np

from ..backend.errors import InputError
from ..backend.geometry.framing import corners, resample
from ..backend.types import Array, Progress
from .edits import Edit
from .folder import Folder
from .images import Report, counting, refreshing, write_tiff
from .records import Specimen, Step, as_affine
from .shelf import digest, file_key, writing

Steps = tuple[Step, ...]
SPLIT = "split"


def process(
    project: Folder, edit: Edit, specimens: Iterable[str], progress: Progress | None
) -> Report:
    return _change(project, lambda steps: (*steps, edit(steps[-1])), specimens, progress)


def undo(project: Folder, specimens: Iterable[str], progress: Progress | None) -> Report:
    records = [project.records[name] for name in dict.fromkeys(specimens)]
    pieces = {each.name: each.split_from for each in records if each.state.title == SPLIT}
    joined = _join(project, {*filter(None, pieces.values())}) if pieces else Report()
    others = [each.name for each in records if each.name not in pieces]
    report = _change(project, lambda steps: steps[:-1] or steps, others, progress)
    return Report(joined.done + report.done, notes=joined.notes + report.notes)


def _join(project: Folder, scans: set[str]) -> Report:
    """Put scans back in the place of their pieces, whose annotations stay on disk."""
    pieces: dict[str, list[Specimen]] = {name: [] for name in sorted(scans)}
    for record in map(project.records.__getitem__, project.specimens):
        if record.split_from in pieces:
            pieces[record.split_from].append(record)
    with refreshing(project) as report:
        for name, own in pieces.items():
            if later := [each.name for each in own if each.state.title != SPLIT]:
                report.notes.append(f"{name} stays split: undo the steps of {later[0]} first.")
            elif (whole := project.records.get(name)) is None:
                report.notes.append(f"{name} was split in another project.")
            else:
                report.done.append(project.records.save(whole.replace(is_removed=False)).name)
                for piece in own:
                    project.records.save(piece.replace(is_removed=True))
    return report


def _change(
    project: Folder,
    change: Callable[[Steps], Steps],
    specimens: Iterable[str],
    progress: Progress | None,
) -> Report:
    """A specimen that the step does not suit is noted, and the others go on."""
    report = Report()
    for record in map(project.records.__getitem__, counting(dict.fromkeys(specimens), progress)):
        try:
            if (steps := change(record.steps)) == record.steps:
                continue
            with writing(project.path):
                changed = rendered(project, record.replace(steps=steps))
        except InputError as error:
            if isinstance(error.__cause__, OSError) and project.source(record).exists():
                raise
            report.notes.append(f"{record.name}: {error}")
            continue
        project.records.save(changed)
        report.done.append(record.name)
        if record.processed and record.processed != changed.processed:
            with writing(project.path):
                (project.path / "processed" / record.processed).unlink(missing_ok=True)
    return report


def rendered(project: Folder, record: Specimen) -> Specimen:
    """The record with the processed copy that its steps call for."""
    first, last = (repr((s.matrix, s.shape, s.kept)) for s in (record.steps[0], record.state))
    if first == last:
        return record.replace(processed=None)
    file = f"{file_key(record.name)}-{digest(last.encode())}.tif"
    path = project.path / "processed" / file
    if not path.exists():
        original = project.image(record.replace(processed=None))
        is_colour = original.ndim - len(record.stack_shape) == 3
        planes = _render(
            np.moveaxis(original, -1, 0) if is_colour else original[None], record.state
        )
        write_tiff(path, np.moveaxis(planes, 0, -1) if is_colour else planes[0], is_colour)
    return record.replace(processed=file)


def background(channel: Array) -> float:
    """The usual value along the border of an image, or of a stack's slices."""
    edges = [channel[..., [0, -1], :].ravel(), channel[..., [0, -1]].ravel()]
    return float(np.median(np.nan_to_num(np.concatenate(edges))))


def _render(channels: Array, step: Step) -> Array:
    assert step.shape
    pixels = resample(channels, as_affine(step.matrix), step.shape)
    frame = corners((channels.shape[-2], channels.shape[-1])).tolist()
    is_blank = ~step.replace(kept=(*step.kept, frame)).visible()
    for channel, original in zip(pixels, channels):
        channel[..., is_blank] = background(original)
    return pixels
