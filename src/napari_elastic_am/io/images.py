"""Finding image files, and opening them whatever their format."""

import os
import re
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from ..backend.errors import InputError
from .scan import Scan, reading

# By name, so that a format's library is imported only when one of its files turns up.
FORMATS = {
    ".png": ("pictures", "Picture"),
    ".jpg": ("pictures", "Picture"),
    ".jpeg": ("pictures", "Picture"),
    ".tif": ("tiff", "Tiff"),
    ".tiff": ("tiff", "Tiff"),
    ".nii": ("nifti", "Nifti"),
    ".nii.gz": ("nifti", "Nifti"),
}
FORMAT_NAMES = "PNG, JPEG, TIFF or NIfTI"


def image_suffix(name: str) -> str:
    """The lower-case suffix that makes this the name of an image, or an empty string."""
    return next((suffix for suffix in FORMATS if name.lower().endswith(suffix)), "")


def image_stem(name: str) -> str:
    """The name without its image suffix."""
    stem = name[: len(name) - len(image_suffix(name))]
    return stem[:-4] if name.lower().endswith((".ome.tif", ".ome.tiff")) else stem


def is_picture(name: str) -> bool:
    """Whether the format holds one image, with no pixel size."""
    return FORMATS[image_suffix(name)][0] == "pictures"


def open_image(path: Path) -> Scan:
    """Open an image or a stack, leaving its pixels on disk."""
    if not (suffix := image_suffix(path.name)):
        raise InputError(f"{path} is not a {FORMAT_NAMES} file.")
    module, name = FORMATS[suffix]
    scan_class = getattr(import_module(f".{module}", __package__), name)
    with reading(path):
        return scan_class(path)


def find_images(root: Path, *, skip: Iterable[Path] = ()) -> dict[str, Path]:
    """The images at or below `root`, in natural order, named by their paths below it.

    Hidden files, other kinds of file, and the files and folders in `skip` are passed over.
    """
    if root.is_file():
        if not image_suffix(root.name):
            raise InputError(f"{root} is not a {FORMAT_NAMES} file.")
        return {root.name: root}
    found: dict[str, Path] = {}
    skipped = {path.resolve() for path in skip}

    def visit(folder: Path, prefix: str, above: set[Path]) -> None:
        real = folder.resolve()
        if real in above:  # a link that leads back up
            return
        with reading(folder), os.scandir(folder) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(".")]
        left_out = {path.name for path in skipped if path.parent == real}
        for entry in sorted(entries, key=lambda entry: _natural(entry.name)):
            if entry.name in left_out:
                continue
            if entry.is_dir():
                visit(Path(entry), f"{prefix}{entry.name}/", above | {real})
            elif image_suffix(entry.name):
                found[prefix + entry.name] = Path(entry)

    visit(root, "", set())
    if not found:
        raise InputError(f"{root} holds no {FORMAT_NAMES} file.")
    return found


def _natural(name: str) -> tuple[list[str | int], str]:
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
