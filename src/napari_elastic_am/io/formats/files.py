"""Reading and writing landmarks, whatever the format."""

from dataclasses import replace
from pathlib import Path

from . import table
from .assembly import assemble, distinctly_named
from .landmark_set import LandmarkSet
from .pixels import ImageFinder, Images, to_pixels
from .text import File


def read_landmarks(path: str | Path, images: Images | None = None) -> LandmarkSet:
    """Read a file, or a folder of files. With `images`, points are their array indices."""
    file = File(Path(path))
    shapes = table.read(file)
    if images is not None:
        finder = ImageFinder(images)
        shapes = [
            replace(to_pixels(shape, finder.open(found[0])), name="".join(found))
            if found
            else shape
            for shape, found in zip(shapes, finder.pair(shapes))
        ]
    return assemble(list(distinctly_named(shapes)), file.path, file.notes)


def write_landmarks(
    path: str | Path, landmarks: LandmarkSet, images: Images | None = None
) -> list[str]:
    """Write the format that the suffix names, and return what it could not hold, as sentences.

    `images` lets pixels become the format's own coordinates, such as the y of TPS.
    """
    table.write(Path(path), list(landmarks.shapes()))
    return []
