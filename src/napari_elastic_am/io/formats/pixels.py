"""Between a file's coordinates and its images' array indices."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from ...backend.errors import InputError
from ...backend.types import Floats
from ..images import Source, find_images, open_image
from ..names import ImageIndex
from ..pictures import ORIENTATIONS, Picture
from ..scan import Scan, reading, transform
from .landmark_set import HALF_TURN, Shape, Space, image_name
from .naming import is_image_name

Images = str | Path | Mapping[str, Source]
"""A folder or file of images, or what `find_images` found."""
UPRIGHT = (False, 1, 1)


class ImageFinder:
    """The image that each specimen lies on."""

    def __init__(self, images: Images) -> None:
        self._sources = images if isinstance(images, Mapping) else find_images(Path(images))
        self._index = ImageIndex(self._sources)
        self.open: Callable[[str], Scan] = lru_cache(maxsize=1)(
            lambda name: open_image(self._sources[name])
        )

    def find(self, specimen: str) -> tuple[str, str] | None:
        """The image's name, and what follows it in the specimen's."""
        for name in dict.fromkeys([specimen, image_name(specimen)]):
            if image := self._index.for_specimen(name):
                return image, specimen[len(name) :]
        return None

    def pair(
        self, specimens: Sequence[str], stem: str, *, is_alone: bool
    ) -> list[tuple[str, str] | None]:
        """`find` for each of a file's specimens.

        If none names an image, they lie on the one that their file is named after. A file that
        is alone with one image lies on it whatever they are called.
        """
        found = {name: self.find(name) for name in set(specimens)}
        if any(found.values()) or any(map(is_image_name, found)):
            return [found[name] for name in specimens]
        is_sole = is_alone and len(self._sources) == 1
        return [self.find(stem) or ((min(self._sources), "") if is_sole else None)] * len(specimens)


def to_pixels(shape: Shape, scan: Scan, *, before_exif: bool = False) -> Shape:
    """The shape as indices of the scan's array, with the header's pixel size if it has none."""
    if shape.space == Space.SCALED:
        raise InputError(f"{shape.name} is in real units, which do not say where its pixels are.")
    points = shape.points.copy()
    if shape.space.is_patient:
        points = np.pad(points, [(0, 0), (3 - points.shape[1], 0)])
        points = (points * HALF_TURN if shape.space == Space.RAS else points)[:, ::-1]
        points = transform(np.linalg.inv(_affine(scan)), points).round(9)
        points = points if scan.stack_shape else points[:, 1:]
        shape = replace(shape, spacing=None)
    elif shape.space != Space.IMAGE or before_exif:
        size, (swap, *steps) = _header(scan)
        stored = size[::-1] if swap and before_exif else size
        if shape.space == Space.Y_UP:
            points[:, -2] = stored[0] - points[:, -2]
        elif shape.space == Space.FRACTION:
            points[:, -2:] *= stored
        if before_exif:
            turned = points[:, [-1, -2]] if swap else points[:, -2:]
            points[:, -2:] = np.where(np.less(steps, 0), np.subtract(size, 1) - turned, turned)
        if not shape.points.any():  # not digitised, which is how it has to stay
            points = shape.points
    shape = replace(shape, points=points, space=Space.IMAGE)
    if shape.spacing or not scan.spacing:
        return shape
    spacing = (scan.depth or np.nan, *scan.spacing)[-points.shape[1] :]
    return replace(shape, spacing=spacing, unit="mm")


def from_pixels(shape: Shape, scan: Scan, space: Space) -> Shape:
    """The inverse of `to_pixels`, for `IMAGE`, `Y_UP`, `FRACTION` or `LPS`."""
    points = shape.points.copy()
    if space == Space.Y_UP and points.any():
        points[:, -2] = image_size(scan)[0] - points[:, -2]
    elif space == Space.FRACTION:
        points[:, -2:] /= image_size(scan)
    elif space == Space.LPS:
        if points.shape[1] == 2:
            points = np.insert(points, 0, shape.position[0] or 0, axis=1)
        points = transform(_affine(scan), points)[:, ::-1]
        return replace(shape, points=points, space=space, spacing=None)
    return replace(shape, points=points, space=space)


def image_size(scan: Scan) -> tuple[int, ...]:
    """The rows and columns."""
    return _header(scan)[0]


def is_turned(scan: Scan) -> bool:
    return _header(scan)[1] != UPRIGHT


def is_outside(shape: Shape, scan: Scan) -> bool:
    points = shape.points[:, -2:]
    return bool((points < -1).any() or (points > image_size(scan)).any())


@lru_cache(maxsize=1)
def _header(scan: Scan) -> tuple[tuple[int, ...], tuple[bool, int, int]]:
    """The size as shown and the EXIF turn, without decoding a photograph."""
    if not isinstance(scan, Picture):
        return scan.shape[-2:], UPRIGHT
    with reading(scan.path), Image.open(scan.path, formats=["PNG", "JPEG"]) as picture:
        turn = ORIENTATIONS.get(picture.getexif().get(ExifTags.Base.Orientation, 1), UPRIGHT)
        return picture.size if turn[0] else picture.size[::-1], turn


def _affine(scan: Scan) -> Floats:
    """The header's affine, or the one that 3D Slicer gives an image without any."""
    if scan.affine is not None:
        if not abs(np.linalg.det(scan.affine)) > 0:
            raise InputError(f"The header of {scan.path} does not say where its voxels lie.")
        return scan.affine
    return np.diag([scan.depth or 1, *(scan.spacing or (1, 1)), 1.0])[[2, 1, 0, 3]]
