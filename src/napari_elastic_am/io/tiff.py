"""TIFF images and stacks."""

import math
import threading
from collections.abc import Iterable
from copy import copy
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

from ..backend.errors import InputError
from ..backend.types import Array
from .atomic import replacing
from .pictures import write_png
from .scan import Scan, valid_spacing

# Inches are left out: that is how ImageJ records a photograph's DPI.
MILLIMETRES = {"m": 1e3, "meter": 1e3, "cm": 10.0, "mm": 1.0, "nm": 1e-6} | dict.fromkeys(
    ["µm", "μm", "um", "micron", "microns", "\\u00b5m"], 1e-3
)


class Tiff(Scan):
    """The file's own axes say what is colour and what is a stack."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._lock = threading.Lock()
        with tifffile.TiffFile(path) as self._file:
            self._pages, self._offset, sizes = self._layout()
            self._keyframe = self._pages[0].keyframe
            # ImageJ's palette is only a way of showing grey values.
            is_indexed = self._keyframe.photometric == tifffile.PHOTOMETRIC.PALETTE
            has_colours = is_indexed and not self._file.is_imagej
            self._palette = self._keyframe.colormap if has_colours else None
            depth, row, column = _voxel_size(self._file)
        self.depth, self.spacing = depth if depth > 0 else None, valid_spacing(row, column)

        numbers = np.arange(math.prod(size for _, size in sizes)).reshape([n for _, n in sizes])
        axes = "".join(axis for axis, _ in sizes)
        if "C" in axes and dict(sizes)["C"] <= 3 and "S" not in self._keyframe.axes:
            numbers, axes = np.moveaxis(numbers, axes.index("C"), -1), axes.replace("C", "")
        elif "C" in axes and len(axes) > 1:
            raise InputError(f"{path} has over 3 channels. Save those that show the structure.")
        else:
            numbers = numbers[..., None]
        if len(axes) > 2:
            raise InputError(f"{path} has more axes than frames, slices, rows and columns.")
        if axes == "ZT":
            numbers, axes = numbers.swapaxes(0, 1), "TZ"

        self.stack_shape = numbers.shape[:-1]
        self._channel_pages = numbers.reshape(len(self), -1)
        self._mask_axes = "TZYX" if len(axes) == 2 else "TYX" if axes == "T" else "ZYX"
        self.is_lossy = self._keyframe.compression == tifffile.COMPRESSION.JPEG
        self.mask_suffix = ".tif" if self.stack_shape else ".png"

    def _layout(self) -> tuple[Any, int | None, list[tuple[str, int]]]:
        """The pages, where their pixels start if they lie end to end, and the axes across them."""
        series = [each for each in self._file.series if not each.keyframe.is_reduced]
        if not series:
            raise InputError(f"{self.path} is damaged: it holds no image.")
        first = series[0]
        if len(series) > 1:
            if any(each.shape != first.keyframe.shape for each in series):
                raise InputError(f"{self.path} holds {len(series)} separate images or stacks.")
            return [each.keyframe for each in series], None, [("Z", len(series))]
        sizes = [(a, n) for a, n in zip(first.axes, first.shape) if a not in "YXS" and n > 1]
        if math.prod(n for _, n in sizes) * first.keyframe.size != first.size:
            raise InputError(f"{self.path} has pages that are not slices (axes {first.axes}).")
        # tifffile takes a cut-off ImageJ stack for whichever of its pages it can still find.
        if (self._file.imagej_metadata or {}).get("images", 1) * first.keyframe.size > first.size:
            raise InputError(f"{self.path} is cut short: some of its slices are missing.")
        offset = first.dataoffset
        return ([first.keyframe] if offset else list(first)), offset, sizes

    def as_labels(self) -> Scan:
        mask = copy(self)
        mask._palette = None
        return mask

    def _read(self, index: int) -> Array:
        channels = [self._read_page(int(number)) for number in self._channel_pages[index]]
        if len(channels) == 1:
            return channels[0]
        return np.dstack([*channels, np.zeros_like(channels[0])][:3])

    def _read_page(self, number: int) -> Array:
        key = self._keyframe
        if self._offset:
            dtype = key.dtype.newbyteorder(self._file.byteorder)
            start = self._offset + number * key.nbytes
            pixels = np.fromfile(self.path, dtype, key.size, offset=start)
            if pixels.size < key.size:
                raise InputError(f"{self.path} is cut short: some of its pixels are missing.")
        else:
            # Closed between reads, so that a training set of any size holds no file open.
            with self._lock:
                self._file.filehandle.open()
                try:
                    pixels = self._pages[number].asarray(maxworkers=1)
                finally:
                    self._file.filehandle.close()
        pixels = pixels.reshape(key.shape)
        if "S" not in key.axes:
            return pixels if self._palette is None else self._palette.T[pixels.astype(np.intp)]
        pixels = np.moveaxis(pixels, key.axes.index("S"), -1)
        if key.photometric == tifffile.PHOTOMETRIC.SEPARATED or pixels.shape[-1] > 4:
            raise InputError(f"{self.path} is neither grey nor RGB. Save it as one of those.")
        return pixels[..., 0] if pixels.shape[-1] == 2 else pixels

    def write_mask(self, path: Path, slices: Iterable[Array], dtype: np.dtype) -> None:
        pages = (labels.astype(dtype, copy=False) for labels in slices)
        if not self.stack_shape:
            (labels,) = pages
            return write_png(path, labels)
        metadata: dict[str, object] = {"axes": self._mask_axes}
        if self.spacing:
            metadata |= {"unit": "mm"} | ({"spacing": self.depth} if self.depth else {})
        with replacing(path) as temporary:
            tifffile.imwrite(
                temporary,
                pages,
                shape=(*self.stack_shape, self._keyframe.imagelength, self._keyframe.imagewidth),
                dtype=dtype,
                imagej=True,
                resolution=(1 / self.spacing[1], 1 / self.spacing[0]) if self.spacing else None,
                metadata=metadata,
                compression="zlib",
                compressionargs={"level": 1},
            )


def _voxel_size(file: Any) -> tuple[float, float, float]:
    """Millimetres between slices, rows and columns, NaN where the file gives none."""

    def length(value: Any, unit: object) -> float:
        return float(value) * MILLIMETRES.get(str(unit).lower(), math.nan)

    if file.is_ome:
        pixels = ElementTree.fromstring(file.ome_metadata).find(".//{*}Pixels")
        fields = {} if pixels is None else pixels.attrib
        depth, row, column = (
            length(fields.get(name, math.nan), fields.get(f"{name}Unit", "µm"))
            for name in ("PhysicalSizeZ", "PhysicalSizeY", "PhysicalSizeX")
        )
        return depth, row, column
    fields = file.imagej_metadata or {}
    unit = fields.get("unit")
    across, down = (1 / count if count else math.nan for count in file.pages.first.resolution)
    return (
        length(fields.get("spacing", math.nan), fields.get("zunit", unit)),
        length(down, fields.get("yunit", unit)),
        length(across, unit),
    )
