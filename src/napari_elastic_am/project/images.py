"""Taking images into a project."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from ..backend.errors import InputError
from ..backend.types import Array, Progress
from ..io.atomic import PARTIAL, replacing
from ..io.images import (
    Calibrated,
    Series,
    Source,
    files_of,
    find_images,
    image_suffix,
    mixed_series,
)
from ..io.scan import Spacing, reading
from ..io.views import open_scan
from .folder import Folder, Location
from .records import Specimen, Step
from .shelf import file_key, normal, writing


@dataclass
class Report:
    """The specimens that a job changed, names that matched none, and what else to know."""

    done: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def counting(names: Iterable[str], progress: Progress | None) -> Iterator[str]:
    names = list(names)
    for done, name in enumerate(names):
        if progress:
            progress(done, len(names))
        yield name
    if progress:
        progress(len(names), len(names))


@contextmanager
def refreshing(project: Folder) -> Iterator[Report]:
    """Whatever a job has added is listed, even if it ends early."""
    try:
        with writing(project.path):
            yield Report()
    finally:
        project.refresh()


def add_images(
    project: Folder, paths: Iterable[Location], plane: str | None, progress: Progress | None
) -> Report:
    found: list[tuple[str, Source]] = []
    for path in paths:
        found += find_images(Path(path), skip=[project.path]).items()
    with refreshing(project) as report:
        report.notes += mixed_series(source for _, source in found)
        for (name, source), _ in zip(found, counting(map(str, found), progress), strict=True):
            try:
                record = describe(project, name, source, plane)
            except InputError as error:
                report.notes.append(str(error))
                continue
            if added := add_described(project, record, source):
                report.done.append(added)
                if added != record.name:
                    report.notes.append(f"Another image is called {name}, so this is {added}.")
    return report


def describe(project: Folder, name: str, source: Source, plane: str | None) -> Specimen:
    """The record of an image that can be read. Its file's name has a digest of its content."""
    scan = open_scan(source, plane)
    if project.ndim == 3 and not scan.stack_shape:
        raise InputError(f"{scan.path} is a single image, and this is a project of volumes.")
    content = hashlib.sha256()
    for path in files_of(source):
        with reading(path), path.open("rb") as file:
            content.update(hashlib.file_digest(file, "sha256").digest())
    suffix = "" if isinstance(source, Series) else image_suffix(files_of(source)[0].name) or ".dcm"
    return Specimen(
        name=name,
        original=f"{file_key(name)}-{content.hexdigest()[:12]}{suffix}",
        plane=plane,
        stack_shape=scan.stack_shape,
        depth=scan.depth,
        steps=(Step(shape=(scan.shape[1], scan.shape[2]), spacing=scan.spacing),),
    )


def add_described(project: Folder, record: Specimen, source: Source) -> str | None:
    """Copy the image, then list it. Returns its name, or None if the project has it already."""
    name, copies = record.name, 1
    while old := project.records.get(name):
        if old.original == record.original:
            return None
        copies += 1
        stem = record.name[: len(record.name) - len(image_suffix(record.name))]
        name = f"{stem}~{copies}{record.name[len(stem) :]}"
    copy_source(source, project.path / "originals" / str(record.original))
    return project.records.save(record.replace(name=name)).name


def copy_source(source: Source, target: Path) -> None:
    """Copy a file or a series whole. The target's name stands for its content."""
    if target.exists():
        return
    source = source.path if isinstance(source, Calibrated) else source
    if isinstance(source, Path) and source.is_file():
        with replacing(target) as temporary:
            shutil.copyfile(source, temporary)
        return
    files = source.files if isinstance(source, Series) else sorted(source.glob("*.dcm"))
    if not files:
        raise InputError(f"{source} is missing.")
    target.parent.mkdir(exist_ok=True)
    with TemporaryDirectory(prefix=PARTIAL, dir=target.parent) as scratch:
        (series := Path(scratch) / "series").mkdir()
        for number, file in enumerate(files):
            shutil.copyfile(file, series / f"{number:05}.dcm")
        series.rename(target)


def add_array(
    project: Folder,
    name: str,
    pixels: Array,
    is_colour: bool,
    spacing: Spacing | None,
    depth: float | None = None,
) -> str:
    if not 2 <= pixels.ndim - is_colour <= 4:
        raise InputError(f"{name} must be an image or a stack, not an array of {pixels.shape}.")
    with writing(project.path), TemporaryDirectory(prefix=PARTIAL, dir=project.path) as scratch:
        write_tiff(file := Path(scratch) / "image.tif", pixels, is_colour)
        record = describe(project, normal(name), file, None)
        sizes = {"steps": [record.state.replace(spacing=spacing)], "depth": depth}
        return add_described(project, record.replace(**sizes), file) or record.name


def write_tiff(path: Path, pixels: Array, is_colour: bool) -> None:
    import tifffile

    axes = "TZYX"[is_colour - pixels.ndim :] + "S" * is_colour
    with replacing(path) as temporary:
        tifffile.imwrite(
            temporary,
            pixels.astype("uint8") if pixels.dtype == bool else pixels,
            photometric="rgb" if is_colour else "minisblack",
            metadata={"axes": axes},
            compression="zlib",
            compressionargs={"level": 1},
        )
