"""An image, seen through windows of any position, angle and resolution."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ..geometry.procrustes import Affine
from ..types import Array, Floats
from .filters import f32, halve, resample

LUMINANCE = np.array([0.2125, 0.7154, 0.0721], f32)
REACH = 0.3
"""How far a fit can wander from where it starts, in units of the object's extent."""


class Picture:
    """A grey or colour image as a pyramid, addressed in physical coordinates.

    Given points that it lies `around`, it reads only that part of the image.
    """

    def __init__(self, image: Array, spacing: Floats, around: Floats | None = None) -> None:
        self.spacing = spacing
        self.shape = np.array(image.shape[:2])
        low, high = np.zeros(2, int), self.shape
        if around is not None:
            least, most = around.min(axis=0), around.max(axis=0)
            margin = REACH * (most - least).max()
            low = np.minimum(np.maximum((least - margin) / spacing, 0), high - 2).astype(int)
            high = np.minimum(np.maximum((most + margin) / spacing + 2, low + 2), high).astype(int)
        self._image, self._corner = image, low
        self._pixels = np.asarray(image[low[0] : high[0], low[1] : high[1]])
        self._grey = [_grey(self._pixels)]

    @property
    def is_blank(self) -> bool:
        return bool(self._grey[0].min() == self._grey[0].max())

    @property
    def extent(self) -> Floats:
        """The whole image's height and width."""
        return self.shape * self.spacing

    def whole(self) -> Picture:
        return Picture(self._image, self.spacing)

    def mirrored(self, around: Floats) -> Picture:
        """The part around some points as a new picture, with left and right swapped."""
        part = Picture(self._grey[0], self.spacing, around - self._corner * self.spacing)
        return Picture(part._grey[0][:, ::-1], self.spacing)

    @property
    def box(self) -> tuple[Floats, Floats]:
        """The corners of the part that was read."""
        return self._corner * self.spacing, (self._corner + self._grey[0].shape - 1) * self.spacing

    def share_in_view(self, points: Floats) -> float:
        """The share of the points that lie in the image, or within two pixels of it."""
        pixels = points / self.spacing
        return float(((pixels > -2.5) & (pixels < self.shape + 1.5)).all(axis=1).mean())

    def window(self, pose: Affine, low: Floats, high: Floats, zoom: float) -> Floats:
        """The box from `low` to `high` in a pose's frame, in grey, at `zoom` pixels to the unit."""
        return self._cut(self._grey, pose, low, high, zoom)

    def colour_window(self, pose: Affine, low: Floats, high: Floats, zoom: float) -> Floats:
        """The same window as red, green and blue planes."""
        return np.array([self._cut(pyramid, pose, low, high, zoom) for pyramid in self._colours])

    @cached_property
    def _colours(self) -> list[list[Floats]]:
        if self._pixels.ndim == 2:
            return [self._grey] * 3
        return [[plane] for plane in tamed(np.moveaxis(self._pixels[..., :3], 2, 0))]

    def _cut(
        self, pyramid: list[Floats], pose: Affine, low: Floats, high: Floats, zoom: float
    ) -> Floats:
        matrix = pose.matrix / (zoom * self.spacing[:, None])
        (a, b), (c, d) = matrix.tolist()
        level = max(int(np.log2(abs(a * d - b * c)) / 2 + 0.4), 0)
        while len(pyramid) <= level:
            pyramid.append(halve(pyramid[-1]))
        shift = (pose(low) / self.spacing - self._corner + 0.5) / 2**level - 0.5
        rows, columns = ((high - low) * zoom).tolist()
        return resample(pyramid[level], matrix / 2**level, shift, int(rows) + 2, int(columns) + 2)


def _grey(pixels: Array) -> Floats:
    return tamed(pixels if pixels.ndim == 2 else pixels[..., :3] @ LUMINANCE)


def tamed(values: Array) -> Floats:
    """Float32 values that are safe to square. Those that aren't finite take a neighbour's."""
    if values.dtype.kind in "biu" and values.itemsize <= 2:
        return values.astype(f32, order="C")
    low, high = float(values.min()), float(values.max())
    if not np.isfinite(high - low):
        return tamed(_filled(values))
    tame = np.subtract(values, low, order="C", dtype=np.promote_types(values.dtype, f32))
    tame /= (high - low) or 1
    return tame.astype(f32, copy=False)


def _filled(values: Array) -> Array:
    from scipy.ndimage import distance_transform_edt  # Slow to import, and seldom needed.

    missing = ~(np.abs(values) < np.float64(1e300))
    if missing.all():
        return np.zeros(values.shape, np.uint8)
    return values[tuple(distance_transform_edt(missing, None, False, True))]
