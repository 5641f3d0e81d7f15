"""Reading landmarks from a file of any format, or from a folder of them."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from ...backend.errors import InputError
from ..scan import reading
from .assembly import assemble, distinctly_named, some
from .columns import is_numeric
from .landmark_set import LandmarkSet, Shape, Space
from .naming import is_image_name, natural
from .pixels import ImageFinder, Images, is_outside, is_turned, to_pixels
from .registry import OWN_SUFFIXES, SUFFIXES, format_of
from .text import File, NotLandmarks


def read_landmarks(
    path: str | Path,
    images: Images | None = None,
    *,
    dimensions: int | None = None,
    y_up: bool = False,
    before_exif: bool = False,
) -> LandmarkSet:
    """Read a landmark file of any format, or all those in a folder.

    Parameters
    ----------
    path
        The file or folder.
    images
        A folder or file of images. With it, points become the images' array indices, and
        specimens take the images' names. Without it, coordinates are the file's own.
    dimensions
        2 or 3, for a file whose columns could be either.
    y_up
        Whether y counts from the bottom, in a file that does not say.
    before_exif
        Whether the points were placed on photographs as stored, not as their EXIF turns them.
    """
    path, notes, unmatched = Path(path), list[str](), list[str]()
    files = (
        _read_folder(path, dimensions, notes)
        if path.is_dir()
        else [_read(File(path, "", dimensions))]
    )
    notes += [note for file, _ in files for note in file.notes]
    if y_up:
        files = [(file, [_as_y_up(shape) for shape in shapes]) for file, shapes in files]
    if images is not None:
        finder = ImageFinder(images)
        files, unmatched = _on_images(path, files, finder, before_exif, notes)
    shapes = list(distinctly_named(_joined(files)))
    landmarks = assemble(shapes, path, list(dict.fromkeys(notes)))
    return replace(landmarks, unmatched=tuple(dict.fromkeys(unmatched)))


def holds_landmarks(path: Path) -> bool:
    """Whether a file is one of landmarks, if perhaps a damaged one, and not just any numbers."""
    try:
        file, shapes = _read(file := File(path))
    except InputError as error:
        is_foreign = isinstance(error, NotLandmarks) or isinstance(error.__cause__, BadZipFile)
        return path.suffix.lower() in OWN_SUFFIXES or not (is_foreign or file.is_bare)
    if not file.is_bare:
        return any(len(shape.points) for shape in shapes)
    name = shapes[0].name
    return name == file.stem or not (name == file.unnamed(0, len(shapes)) or is_numeric(name))


Files = list[tuple[File, list[Shape]]]


def _read(file: File) -> tuple[File, list[Shape]]:
    with reading(file.path), np.errstate(all="ignore"):
        shapes = list(format_of(file).read(file))
    for text in ("text", "plain_text", "lines"):  # a folder's texts need not stay in memory
        vars(file).pop(text, None)
    return file, shapes


def _read_folder(folder: Path, dimensions: int | None, notes: list[str]) -> Files:
    names = [
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES and path.is_file()
        if not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]
    files, passed = [], []
    for name in sorted(names, key=natural):
        try:
            files.append(_read(File(folder / name, name, dimensions)))
        except NotLandmarks:
            passed.append(name)
    if not files:
        raise NotLandmarks(f"{folder} holds no landmark files.")
    notes += [f"{folder}: no landmarks were found in {some(passed)}."] * bool(passed)
    return files


def _as_y_up(shape: Shape) -> Shape:
    return replace(shape, space=Space.Y_UP) if shape.space == Space.IMAGE else shape


def _on_images(
    path: Path, files: Files, finder: ImageFinder, before_exif: bool, notes: list[str]
) -> tuple[Files, list[str]]:
    """Shapes without an image are left out, unless they are in pixels already."""
    placed: Files = []
    unmatched, outside, turned, matched = [], [], [], 0
    for file, shapes in files:
        placed.append((file, []))
        pairs = finder.pair([shape.name for shape in shapes], file.stem, is_alone=len(files) == 1)
        for shape, found in zip(shapes, pairs):
            if not found:
                unmatched.append(shape.name)
                placed[-1][1].extend([shape] * (shape.space == Space.IMAGE))
                continue
            scan, name, matched = finder.open(found[0]), "".join(found), matched + 1
            is_foreign = file.path.suffix.lower() != ".csv" and not before_exif and is_turned(scan)
            shape = replace(to_pixels(shape, scan, before_exif=before_exif), name=name)
            placed[-1][1].append(shape)
            outside += [name] * is_outside(shape, scan)
            turned += [name] * is_foreign
    if unmatched and not matched:
        raise InputError(f"No specimen of {path}, such as {unmatched[0]}, is one of the images.")
    if outside:
        notes.append(f"{path}: {some(outside)}: some landmarks lie outside the image.")
    if turned:
        notes.append(
            f"{path}: {some(turned)}: the landmarks are taken to lie on the photograph as its "
            "EXIF turns it. If they do not fit, convert them with --before-exif."
        )
    return placed, unmatched


def _joined(files: Files) -> list[Shape]:
    """All the files' shapes. A name that several files use, such as 1, gets its file's name."""
    uses = Counter(key for _, shapes in files for key in {(s.name, s.position) for s in shapes})
    owners: dict[object, File] = {}
    joined = []
    for file, shapes in files:
        for shape in shapes:
            if uses[shape.name, shape.position] > 1 and not is_image_name(shape.name):
                name = file.stem if len(shapes) == 1 else f"{file.stem}/{shape.name}"
                shape = replace(shape, name=name)
            if (other := owners.setdefault((shape.name, shape.position), file)) is not file:
                raise InputError(f"{other.path} and {file.path} both hold {shape.name}. Keep one.")
            joined.append(shape)
    return joined
