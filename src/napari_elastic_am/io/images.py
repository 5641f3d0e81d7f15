"""Finding image files, and opening them whatever their format."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from ..backend.errors import InputError
from .scan import Scan, Spacing, reading

# By name, so that a format's library is imported only when one of its files turns up.
FORMATS = {
    ".png": ("pictures", "Picture"),
    ".jpg": ("pictures", "Picture"),
    ".jpeg": ("pictures", "Picture"),
    ".tif": ("tiff", "Tiff"),
    ".tiff": ("tiff", "Tiff"),
    ".nii": ("nifti", "Nifti"),
    ".nii.gz": ("nifti", "Nifti"),
    ".dcm": ("dicom", "Dicom"),
}
FORMAT_NAMES = "PNG, JPEG, TIFF, NIfTI or DICOM"


@dataclass(frozen=True)
class Series:
    """The DICOM files of one scan. `path` is their folder, or a name below it if they share it."""

    path: Path
    files: tuple[Path, ...]
    shares_folder: bool = False


@dataclass(frozen=True)
class Calibrated:
    """An image of a project, with the plane and the sizes in millimetres that it has there."""

    path: Path
    plane: str | None
    spacing: Spacing | None
    depth: float | None


Source = Path | Series | Calibrated


def image_suffix(name: str) -> str:
    """The lower-case suffix that makes this the name of an image, or an empty string."""
    return next((suffix for suffix in FORMATS if name.lower().endswith(suffix)), "")


def image_stem(name: str) -> str:
    """The name without its image suffix."""
    stem = name[: len(name) - len(image_suffix(name))]
    return stem[:-4] if name.lower().endswith((".ome.tif", ".ome.tiff")) else stem


def files_of(source: Source) -> tuple[Path, ...]:
    if isinstance(source, Calibrated):
        return (source.path,)
    return source.files if isinstance(source, Series) else (source,)


def is_dicom(path: Path) -> bool:
    """Scanners name their files anything, so the content decides where the suffix doesn't."""
    if suffix := image_suffix(path.name):
        return suffix == ".dcm"
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"


def open_image(source: Source) -> Scan:
    """Open an image or a stack as it is stored, leaving its pixels on disk."""
    if isinstance(source, Calibrated):
        return open_image(source.path)
    if isinstance(source, Series):
        from .dicom import Dicom

        return Dicom(source.path, source.files)
    if source.is_dir():
        first, *others = found = find_images(source)
        if others:
            raise InputError(
                f"{source} holds {len(found)} series or images, such as {first} and {others[0]}."
            )
        return open_image(found[first])
    module, name = FORMATS[_format(source)]
    scan_class = getattr(import_module(f".{module}", __package__), name)
    with reading(source):
        return scan_class(source)


def find_images(root: Path, *, skip: Iterable[Path] = ()) -> dict[str, Source]:
    """The images at or below `root`, in natural order, named by their paths below it.

    Hidden files, other kinds of file, and the files and folders in `skip` are passed over.
    """
    if root.is_file():
        _format(root)
        return {root.name: root}
    found: dict[str, Source] = {}
    skipped = {path.resolve() for path in skip}

    def visit(folder: Path, prefix: str, above: set[Path]) -> None:
        real = folder.resolve()
        if real in above:  # a link that leads back up
            return
        with reading(folder), os.scandir(folder) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(".")]
        left_out = {path.name for path in skipped if path.parent == real}
        dicom_files = []
        for entry in sorted(entries, key=lambda entry: _natural(entry.name)):
            if entry.name in left_out:
                continue
            if entry.is_dir():
                visit(Path(entry), f"{prefix}{entry.name}/", above | {real})
            elif is_dicom(Path(entry)):
                dicom_files.append(Path(entry))
            elif image_suffix(entry.name):
                found[prefix + entry.name] = Path(entry)
        for name, source in dicom_sources(dicom_files):
            name = prefix + name if name else prefix[:-1] or real.name
            while name in found:
                name += "~"
            found[name] = source

    visit(root, "", set())
    if not found:
        raise InputError(f"{root} holds no {FORMAT_NAMES} file.")
    return found


def dicom_sources(files: list[Path]) -> Iterator[tuple[str, Source]]:
    """The scans in a folder's DICOM files, with their names in it. A sole series has none."""
    if not files:
        return
    from .dicom_headers import group_series

    series = group_series(files)
    uses: Counter[int] = Counter()
    for number, members in series:
        folder = members[0].parent
        if len(members) == 1:
            yield members[0].name, members[0]
        elif len(series) == 1:
            yield "", Series(folder, tuple(members))
        else:
            uses[number] += 1
            name = f"series-{number}" + (f"-{uses[number]}" if uses[number] > 1 else "")
            yield name, Series(folder / name, tuple(members), shares_folder=True)


def mixed_series(sources: Iterable[Source]) -> list[str]:
    """A sentence for each folder whose DICOM files were told apart into several scans."""
    shared = (s.path.parent for s in sources if isinstance(s, Series) and s.shares_folder)
    return [
        f"{folder} holds mixed DICOM series. Each is taken as a scan of its own."
        for folder in dict.fromkeys(shared)
    ]


def _format(path: Path) -> str:
    if suffix := image_suffix(path.name) or ".dcm" * is_dicom(path):
        return suffix
    raise InputError(f"{path} is not a {FORMAT_NAMES} file.")


def _natural(name: str) -> tuple[list[str | int], str]:
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
