"""NIfTI images, volumes and series of volumes."""

import gzip
import math
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

import nibabel
import numpy as np
from nibabel.arrayproxy import ArrayProxy
from nibabel.orientations import inv_ornt_aff, io_orientation, ornt_transform
from numpy.lib.recfunctions import structured_to_unstructured

from ..backend.errors import InputError
from ..backend.types import Array
from .atomic import replacing
from .scan import Scan, valid_spacing

BLOCK_VOXELS = 2**23
MILLIMETRES = {1: 1e3, 3: 1e-3}  # by the header's code for metres and micrometres

# A mask gets these fields of its image and no others: the text fields can name a patient.
GRID_FIELDS = (
    *("dim", "pixdim", "xyzt_units", "toffset"),
    *("qform_code", "quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
    *("sform_code", "srow_x", "srow_y", "srow_z"),
)


class Nifti(Scan):
    """Slices as stored: voxel (i, j, k, t) is column i and row j of slice k in frame t."""

    mask_suffix = ".nii.gz"

    def __init__(self, path: Path, volume: Any = None) -> None:
        super().__init__(path)
        self._volume = cast(Any, volume or nibabel.load(path, mmap=False))
        shape, header = self._volume.shape, self._volume.header
        plane = [axis for axis, size in enumerate(shape[:3]) if size > 1][:2]
        if len(plane) < 2 or math.prod(shape[4:]) > 1 or header.get_data_dtype().kind == "c":
            raise InputError(f"{path} is not a 2D, 3D or 4D image of real numbers.")

        frames, slices = math.prod(shape[3:]), math.prod(shape[plane[1] + 1 : 3])
        self.stack_shape = (frames, slices) if frames > 1 else (slices,) if slices > 1 else ()
        unit = MILLIMETRES.get(int(header["xyzt_units"]) % 8, 1.0)
        column, row = (float(header["pixdim"][axis + 1]) * unit for axis in plane)
        self.spacing = valid_spacing(row, column)

        flat, voxels = (shape[plane[0]], shape[plane[1]], len(self)), self._volume.dataobj
        self._voxels: Any
        if isinstance(voxels, np.ndarray):
            self._voxels = voxels.reshape(flat, order="F")
        else:  # The proxy's own reshape() would go back to reopening the file at every read.
            layout = (flat, voxels.dtype, voxels.offset, voxels.slope, voxels.inter)
            self._voxels = ArrayProxy(str(path), layout, mmap=False, keep_file_open=True)
        self._blocks: dict[int, Array] = {}
        self._lock = threading.Lock()

    def _read(self, index: int) -> Array:
        # A gzip file can only be read forwards, and threads ask for slices slightly out of order.
        length = max(1, BLOCK_VOXELS // math.prod(self._voxels.shape[:2]))
        start = index - index % length
        with self._lock:
            if start not in self._blocks:
                self._blocks = dict(list(self._blocks.items())[-1:])
                self._blocks[start] = self._voxels[:, :, start : start + length].T
            pixels = self._blocks[start][index - start].copy()
        return structured_to_unstructured(pixels) if pixels.dtype.names else pixels

    def as_mask_of(self, image: Scan) -> Scan:
        """Follow the image's axes, if this is its grid stored with flipped or swapped ones."""
        if not isinstance(image, Nifti) or len(self._volume.shape) < 3:
            return self
        own, wanted = self._volume.affine, image._volume.affine
        if not abs(np.linalg.det(own) * np.linalg.det(wanted)) > 0:
            return self
        change = ornt_transform(io_orientation(own), io_orientation(wanted))
        if np.allclose(own @ inv_ornt_aff(change, self._volume.shape), wanted, atol=1e-2):
            return Nifti(self.path, self._volume.as_reoriented(change))
        return self

    def write_mask(self, path: Path, slices: Iterable[Array], dtype: np.dtype) -> None:
        header = self._volume.header_class()
        for field in GRID_FIELDS:
            header[field] = self._volume.header[field]
        header.set_data_dtype(dtype)
        with (
            replacing(path) as temporary,
            temporary.open("wb") as file,
            gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as stream,
        ):
            header.write_to(stream)
            for labels in slices:
                stream.write(labels.astype(dtype, copy=False).tobytes())
