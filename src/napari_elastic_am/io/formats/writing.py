"""Writing landmarks in any format, whole or not at all."""

import shutil
import uuid
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...backend.errors import InputError
from ..atomic import PARTIAL, replacing
from ..landmarks import describe
from .landmark_set import LandmarkSet, Shape, Space
from .naming import file_stems
from .pixels import ImageFinder, Images, from_pixels, to_pixels
from .registry import Format, Holds, format_for


def write_landmarks(
    path: str | Path,
    landmarks: LandmarkSet,
    images: Images | None = None,
    *,
    format: str | None = None,
) -> list[str]:
    """Write a landmark file, and return what it could not hold, as sentences for the user.

    Parameters
    ----------
    path
        The file, which is replaced. Its suffix chooses the format. If that holds one specimen
        and there are several, this becomes a folder with a file for each.
    landmarks
        What to write.
    images
        A folder or file of images, with which coordinates become the format's own: y up for
        TPS, millimetres for 3D Slicer, pixels for ImageJ.
    format
        The name of a format, in place of the suffix's.
    """
    path = Path(path)
    kind = format_for(path, format)
    if not landmarks.points.size:
        raise InputError(f"There are no landmarks to write to {path}.")
    if landmarks.points.shape[2] == 3 and Holds.DEPTH not in kind.holds:
        raise InputError(f"{path} cannot hold 3D landmarks.")
    is_regular = Holds.MANY in kind.holds and Holds.RAGGED not in kind.holds
    shapes = list((replace(landmarks, originals={}) if is_regular else landmarks).shapes())
    if images is not None:
        shapes = _converted(shapes, kind, ImageFinder(images))
    notes = _check_space(path, shapes[0], kind) + _losses(path, shapes, kind)
    if Holds.SLICES not in kind.holds:
        shapes = [replace(each, name=describe(each.name, each.position)) for each in shapes]
    if len(shapes) > 1 and Holds.MANY not in kind.holds:
        _write_folder(path, shapes, kind)
    else:
        with replacing(path) as temporary:
            kind.write(temporary, shapes)
    return notes


def _wanted(shape: Shape, kind: Format) -> Space | None:
    """Only 3D Slicer's formats say what 3D coordinates mean."""
    return kind.space if shape.points.shape[1] == 2 or kind.space == Space.LPS else None


def _is_in(shape: Shape, space: Space | None) -> bool:
    return space in (None, shape.space) or (space == Space.LPS and shape.space.is_patient)


def _converted(shapes: list[Shape], kind: Format, finder: ImageFinder) -> list[Shape]:
    if _is_in(shapes[0], space := _wanted(shapes[0], kind)) or space is None:
        return shapes
    converted = []
    names = [shape.name for shape in shapes]
    for shape, found in zip(shapes, finder.pair(names, "", is_alone=True)):
        if not found:
            raise InputError(f"{shape.name} is none of the images, which {kind.name} needs.")
        scan = finder.open(found[0])
        converted.append(from_pixels(to_pixels(shape, scan), scan, space))
    return converted


def _check_space(path: Path, shape: Shape, kind: Format) -> list[str]:
    """Refuse coordinates that would be mistaken for good, and name those that others could be."""
    wanted = _wanted(shape, kind)
    if wanted is None:
        is_kept = Holds.SPACE in kind.holds or shape.space in (Space.IMAGE, Space.SCALED)
        return [] if is_kept else [f"{path} cannot say that its coordinates are '{shape.space}'."]
    if _is_in(shape, wanted):
        return []
    if Holds.SPACE not in kind.holds and (wanted, shape.space) != (Space.LPS, Space.IMAGE):
        raise InputError(
            f"The coordinates are '{shape.space}', and {path} needs '{wanted}'. "
            "Give the images, with --images."
        )
    return [
        f"{path} has the coordinates unchanged, while other programs take them as '{wanted}'. "
        "For them to lie on their images, give --images."
    ]


def _losses(path: Path, shapes: Sequence[Shape], kind: Format) -> list[str]:
    first = shapes[0]
    own_metadata = {"tps": {"ID", "COMMENT", "VARIABLES"}, "dlib": {"label"}}.get(kind.name, set())
    present = {
        Holds.PIXEL_SIZES: first.space != Space.SCALED and any(s.spacing for s in shapes),
        Holds.CURVES: any(shape.curves for shape in shapes),
        Holds.LINKS: bool(first.links),
        Holds.LANDMARK_NAMES: bool(first.landmark_names),
        Holds.METADATA: bool(first.metadata.keys() - own_metadata),
    }
    words = {Holds.CURVES: "which points are curves", Holds.LINKS: "which points are joined"}
    lost = [
        words.get(part, f"the {part.name}".lower().replace("_", " "))
        for part, is_present in present.items()
        if is_present and part not in kind.holds
    ]
    notes = [f"{path} cannot hold {', or '.join(lost)}."] * bool(lost)
    if kind.name == "tps" and any(np.ptp(shape.spacing or 0) for shape in shapes):
        notes.append(f"{path} has no SCALE where pixels are not square. Use --physical.")
    return notes


def _write_folder(path: Path, shapes: Sequence[Shape], kind: Format) -> None:
    own = kind.suffixes.split()[0]
    for each in path.rglob("*") if path.is_dir() else ():
        if each.is_file() and each.suffix.lower() != own:
            raise InputError(f"{path} holds {each.name}, which would be lost. Take a new name.")
    new, old = (path.with_name(f"{PARTIAL}{uuid.uuid4().hex[:8]}") for _ in range(2))
    try:
        for stem, shape in zip(file_stems(shapes), shapes):
            target = new / (stem + (".mrk.json" if own == ".json" else own))
            target.parent.mkdir(parents=True, exist_ok=True)
            kind.write(target, [shape])
        if path.exists():
            path.rename(old)
        new.rename(path)
    finally:
        if old.exists() and not path.exists():
            old.rename(path)
        for leftover in (new, old):
            shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink(missing_ok=True)
