"""Between a file's coordinates and its images' array indices."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...backend.errors import InputError
from ...backend.types import Floats
from ..images import Source, find_images, open_image
from ..names import ImageIndex
from ..scan import Scan, transform
from .landmark_set import HALF_TURN, Shape, Space, image_name

Images = str | Path | Mapping[str, Source]
"""A folder or file of images, or what `find_images` found."""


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

    def pair(self, shapes: Sequence[Shape]) -> list[tuple[str, str] | None]:
        """`find` for each shape. A sole specimen lies on a sole image, whatever their names."""
        found = [self.find(shape.name) for shape in shapes]
        is_sole = len(self._sources) == 1 and len({shape.name for shape in shapes}) == 1
        is_nameless = is_sole and not any(found) and not Path(shapes[0].name).suffix
        return [(next(iter(self._sources)), "")] * len(shapes) if is_nameless else found


def to_pixels(shape: Shape, scan: Scan) -> Shape:
    """The shape as indices of the scan's stored array, with the header's pixel size if it has none."""
    points = shape.points.copy()
    if shape.space == Space.Y_UP:
        points[:, -2] = scan.shape[-2] - points[:, -2]
    elif shape.space == Space.FRACTION:
        points *= scan.shape[-points.shape[1] :]
    elif shape.space.is_patient:
        points = np.pad(points, [(0, 0), (3 - points.shape[1], 0)])
        points = (points * HALF_TURN if shape.space == Space.RAS else points)[:, ::-1]
        points = transform(np.linalg.inv(_affine(scan)), points)
        points = points if scan.stack_shape else points[:, 1:]
    shape = replace(shape, points=points, space=Space.IMAGE)
    if shape.spacing or not scan.spacing:
        return shape
    spacing = (scan.depth or np.nan, *scan.spacing)[-points.shape[1] :]
    return replace(shape, spacing=spacing, unit="mm")


def from_pixels(shape: Shape, scan: Scan, space: Space) -> Shape:
    """The inverse of `to_pixels`, for `Y_UP`, `FRACTION` or `LPS`."""
    points = shape.points.copy()
    if space == Space.Y_UP:
        points[:, -2] = scan.shape[-2] - points[:, -2]
    elif space == Space.FRACTION:
        points /= scan.shape[-points.shape[1] :]
    elif space == Space.LPS:
        if points.shape[1] == 2:
            points = np.insert(points, 0, shape.position[0] or 0, axis=1)
        points = transform(_affine(scan), points)[:, ::-1]
        return replace(shape, points=points, space=space, spacing=None)
    return replace(shape, points=points, space=space)


def _affine(scan: Scan) -> Floats:
    """The header's affine, or the one that 3D Slicer gives an image without any."""
    if scan.affine is not None:
        if not abs(np.linalg.det(scan.affine)) > 0:
            raise InputError(f"The header of {scan.path} does not say where its voxels lie.")
        return scan.affine
    return np.diag([scan.depth or 1, *(scan.spacing or (1, 1)), 1.0])[[2, 1, 0, 3]]
