"""NIfTI images, volumes and series of volumes."""

import gzip
import math
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, cast

import nibabel
import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from ..backend.errors import InputError
from ..backend.types import Array, Floats
from .atomic import replacing
from .orientation import voxel_size
from .scan import Scan, valid_spacing

BYTES_IN_MEMORY = 2**24
MILLIMETRES = {1: 1e3, 3: 1e-3}  # by the header's code for metres and micrometres
RAS = np.diag([-1.0, -1, 1, 1])  # to and from DICOM's directions

# A mask gets these fields of its image and no others: the text fields can name a patient.
GRID_FIELDS = (
    *("dim", "pixdim", "xyzt_units", "toffset"),
    *("qform_code", "quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
    *("sform_code", "srow_x", "srow_y", "srow_z"),
)


class Nifti(Scan):
    """Slices as stored: voxel (i, j, k, t) is column i and row j of slice k in frame t."""

    mask_suffix = ".nii.gz"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        volume = cast(Any, nibabel.load(path, mmap=False))
        self._header, self._voxels = header, voxels = volume.header, volume.dataobj
        shape = (*volume.shape, 1, 1)
        plane = [axis for axis, size in enumerate(shape[:3]) if size > 1][:2]
        if len(plane) < 2 or math.prod(shape[4:]) > 1 or voxels.dtype.kind == "c":
            raise InputError(f"{path} is not a 2D, 3D or 4D image of real numbers.")
        axes = [3 - sum(plane), *plane[::-1]]
        self.shape = tuple(shape[axis] for axis in axes)
        frames, slices = shape[3], self.shape[0]
        self.stack_shape = (frames, slices) if frames > 1 else (slices,) if slices > 1 else ()

        unit = MILLIMETRES.get(int(header["xyzt_units"]) % 8, 1.0)
        sizes = header["pixdim"][1:4][axes].astype(float)
        stated = (RAS @ volume.affine)[:, [*axes, 3]]
        is_stated = header["sform_code"] or header["qform_code"]
        if is_stated and np.isfinite(stated).all() and np.linalg.matrix_rank(stated) == 4:
            # A unit matrix gives directions only, and leaves the sizes to pixdim.
            if not (
                np.allclose(voxel_size(stated), 1) and np.isfinite(sizes).all() and sizes.all()
            ):
                sizes = voxel_size(stated)
            self.header_affine = np.diag([unit, unit, unit, 1]) @ stated
            self.affine = self.header_affine * [*(sizes / voxel_size(stated)), 1]
        depth, row, column = (sizes * unit).tolist()
        self.depth, self.spacing = depth if depth > 0 else None, valid_spacing(row, column)
        self._unzipped = _Unzipped(path) if path.suffix.lower() == ".gz" else None

    def _read(self, index: int) -> Array:
        voxels, count = self._voxels, math.prod(self.shape[1:])
        length = count * voxels.dtype.itemsize
        start = voxels.offset + index * length
        if self._unzipped:
            pixels = np.frombuffer(bytearray(self._unzipped.read(start, length)), voxels.dtype)
        else:
            pixels = np.fromfile(self.path, voxels.dtype, count, offset=start)
        if pixels.size < count:
            raise InputError(f"{self.path} is cut short: some of its pixels are missing.")
        pixels = pixels.reshape(self.shape[1:])
        if pixels.dtype.names:
            return structured_to_unstructured(pixels)
        if (voxels.slope, voxels.inter) == (1, 0):
            return pixels
        return pixels * np.float32(voxels.slope) + np.float32(voxels.inter)

    def write_mask(self, path: Path, slices: Sequence[Array], dtype: np.dtype) -> None:
        header = type(self._header)()
        for field in GRID_FIELDS:
            header[field] = self._header[field]
        _write(path, header, slices, dtype)


def write_nifti(path: Path, scan: Scan, slices: Sequence[Array], dtype: np.dtype) -> None:
    """Write labels on the grid of a scan in another format."""
    header: Any = nibabel.Nifti1Header()
    header.set_data_shape((*scan.shape[::-1], *scan.stack_shape[:-1]))
    header["pixdim"][1:4] = *(scan.spacing or (1, 1))[::-1], scan.depth or 1
    header.set_xyzt_units("mm" if scan.spacing else None)
    if scan.affine is not None:
        affine: Floats = RAS @ scan.affine[:, [2, 1, 0, 3]]
        header.set_sform(affine, "scanner")
        header.set_qform(affine, "scanner")
        if not np.allclose(header.get_qform(), affine, atol=1e-2):  # sheared by a tilted gantry
            header["qform_code"] = 0
    _write(path, header, slices, dtype)


def _write(path: Path, header: Any, slices: Sequence[Array], dtype: np.dtype) -> None:
    header.set_data_dtype(dtype)
    with (
        replacing(path) as temporary,
        temporary.open("wb") as file,
        gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as stream,
    ):
        header.write_to(stream)
        for labels in slices:
            stream.write(labels.astype(dtype, copy=False).tobytes())


class _Unzipped:
    """A gzip file can only be read forwards, so what is passed is kept in a temporary file."""

    def __init__(self, path: Path) -> None:
        self._stream = gzip.GzipFile(path)
        self._copy = SpooledTemporaryFile(BYTES_IN_MEMORY)  # noqa: SIM115
        self._lock = threading.Lock()
        for file in (self._stream, self._copy):
            weakref.finalize(self, file.close)

    def read(self, start: int, length: int) -> bytes:
        with self._lock:
            self._copy.seek(0, 2)
            # A byte too many takes the last slice to the file's end, where its checksum is tested.
            while self._copy.tell() <= start + length and (chunk := self._stream.read(2**20)):
                self._copy.write(chunk)
            self._copy.seek(start)
            return self._copy.read(length)
