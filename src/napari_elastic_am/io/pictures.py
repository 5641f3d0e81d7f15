"""PNG and JPEG files."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from ..backend.errors import InputError
from ..backend.types import Array
from .atomic import replacing
from .scan import Scan

# An EXIF orientation as (swap the axes, then step through rows, through columns).
ORIENTATIONS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


class Picture(Scan):
    """One image, turned as its EXIF orientation says. Its DPI is for print and gives no scale."""

    def __init__(self, path: Path, *, palette_is_labels: bool = False) -> None:
        super().__init__(path)
        self.palette_is_labels = palette_is_labels
        self.is_lossy = path.suffix.lower() != ".png"

    def as_labels(self) -> Scan:
        return Picture(self.path, palette_is_labels=True)

    def _read(self, index: int) -> Array:
        try:
            picture = Image.open(self.path, formats=["PNG", "JPEG"])
        except UnidentifiedImageError:
            raise InputError(f"{self.path} is damaged, or is not a PNG or JPEG image.") from None
        except Image.DecompressionBombError:
            limit = 2 * (Image.MAX_IMAGE_PIXELS or 0) / 1e6
            raise InputError(f"{self.path} is over the limit of {limit:.0f} megapixels.") from None
        with picture:
            pixels = self._decode(picture)
            orientation = picture.getexif().get(ExifTags.Base.Orientation, 1)
        swap, row_step, column_step = ORIENTATIONS.get(orientation, (False, 1, 1))
        pixels = pixels.swapaxes(0, 1) if swap else pixels
        return np.ascontiguousarray(pixels[::row_step, ::column_step])

    def _decode(self, picture: Image.Image) -> Array:
        if _is_deep_colour(picture):
            from imagecodecs import png_decode  # Pillow would keep only the upper 8 bits.

            pixels = png_decode(self.path.read_bytes())
            return pixels[..., [0, 0, 0, 1]] if pixels.shape[-1] == 2 else pixels
        if picture.mode == "P" and self.palette_is_labels and _black_is_first(picture):
            return np.asarray(picture)
        if picture.mode in ("L", "I", "I;16", "RGB", "RGBA"):
            return np.asarray(picture)
        if picture.mode == "1":
            return np.asarray(picture.convert("L"))
        return np.asarray(picture.convert("RGBA" if picture.has_transparency_data else "RGB"))

    def write_mask(self, path: Path, slices: Iterable[Array], dtype: np.dtype) -> None:
        (labels,) = slices
        write_png(path, labels.astype(dtype, copy=False))


def write_png(path: Path, pixels: Array) -> None:
    """Write grey or RGB pixels, whole or not at all."""
    with replacing(path) as temporary:
        Image.fromarray(pixels).save(temporary, format="PNG", compress_level=1)


def _is_deep_colour(picture: Image.Image) -> bool:
    tiles = getattr(picture, "tile", [])
    return any(tile[3] in ("RGB;16B", "RGBA;16B", "LA;16B") for tile in tiles)


def _black_is_first(picture: Image.Image) -> bool:
    """Whether indices can be labels: programs that shrink files put the background anywhere."""
    indices = np.asarray(picture)
    is_black = np.asarray(picture.convert("RGB")).max(axis=-1) == 0
    return not is_black.any() or bool(is_black[indices == 0].any())
