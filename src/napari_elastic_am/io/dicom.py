"""A DICOM file or series, as a volume or a series of volumes."""

import threading
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pydicom
from pydicom.pixels import apply_color_lut, apply_modality_lut, pixel_array
from pydicom.uid import ImplicitVRLittleEndian

from ..backend.errors import InputError
from ..backend.types import Array
from .dicom_headers import Frame, discreetly, read_frames
from .nifti import write_nifti
from .scan import Scan, valid_spacing

SAME_POSITION = 0.01  # millimetres
EVEN = 0.05  # of the distance between slices

_decoding = threading.Lock()  # GDCM keeps global state.


class Dicom(Scan):
    """Slices in order along their normal. Images that share a position are frames."""

    mask_suffix = ".nii.gz"

    def __init__(self, path: Path, files: Sequence[Path] = ()) -> None:
        super().__init__(path)
        frames = [frame for file in files or [path] for frame in read_frames(file)]
        frames = list({(f.instance, f.position, f.moment): f for f in frames}.values())
        first = frames[0]
        self.spacing = valid_spacing(*first.spacing) if len(first.spacing) == 2 else None
        self._check_alike(frames)
        if self.spacing and all((len(f.position), len(f.orientation)) == (3, 6) for f in frames):
            slices = self._arrange(frames, self.spacing)
        elif len({frame.file for frame in frames}) == 1:
            slices = [[frame] for frame in frames]
        else:
            raise InputError(f"{path} has slices whose position or pixel size is not given.")

        self._frames = [frame for volume in zip(*slices) for frame in volume]
        count, times = len(slices), len(slices[0])
        self.stack_shape = (times, count) if times > 1 else (count,) if count > 1 else ()
        self.shape = (count, *first.size[:2])
        self._is_rescaled = any(frame.rescale != (1, 0) for frame in frames)
        self._dataset = lru_cache(maxsize=1)(partial(pydicom.dcmread, force=True))

    def _check_alike(self, frames: list[Frame]) -> None:
        qualities = {"size": "sizes", "spacing": "pixel sizes", "orientation": "orientations"}
        for name, words in qualities.items():
            values = [getattr(frame, name) for frame in frames]
            if len(set(map(len, values))) > 1 or (np.ptp(values, axis=0) > 2e-3).any():
                raise InputError(f"{self.path} mixes images of different {words} in one series.")

    def _arrange(self, frames: list[Frame], spacing: tuple[float, float]) -> list[list[Frame]]:
        """Each slice's frames in order of time. Sets the affine."""
        right, down = np.reshape(frames[0].orientation, (2, 3))
        normal = np.cross(right, down)
        if not abs(np.linalg.norm(normal) - 1) < 0.01:
            raise InputError(f"{self.path} has an impossible orientation in its header.")
        frames = sorted(frames, key=lambda frame: normal @ frame.position)
        slices = [[frames[0]]]
        for previous, frame in pairwise(frames):
            if normal @ np.subtract(frame.position, previous.position) > SAME_POSITION:
                slices.append([])
            slices[-1].append(frame)
        self._check_frames(slices)

        positions = np.array([[frame.position for frame in each] for each in slices])
        origin, step = positions[0, 0], normal * (abs(sum(frames[0].thickness)) or 1)
        if len(slices) > 1:
            self._check_gaps(np.diff(positions[:, 0] @ normal))
            step = (positions[-1, 0] - origin) / (len(slices) - 1)
        errors = positions - origin - np.arange(len(slices))[:, None, None] * step
        if np.abs(errors @ normal).max() > 4 * EVEN * (step @ normal):
            raise InputError(f"{self.path} has uneven spacing: it drifts along the stack.")
        if np.abs(errors @ np.transpose([down, right]) / spacing).max() > 0.5:
            raise InputError(f"{self.path} has slices that are shifted against each other.")
        self.depth = float(step @ normal)
        self.affine = np.eye(4)
        self.affine[:3] = np.column_stack([step, down * spacing[0], right * spacing[1], origin])
        return [sorted(each, key=lambda frame: frame.moment) for each in slices]

    def _check_frames(self, slices: list[list[Frame]]) -> None:
        counts = [len(each) for each in slices]
        if min(counts) < max(counts):
            raise InputError(
                f"{self.path} has missing or extra images: slice {np.argmin(counts)} has "
                f"{min(counts)}, but slice {np.argmax(counts)} has {max(counts)}."
            )
        if any(len({frame.moment for frame in each}) < len(each) for each in slices):
            raise InputError(f"{self.path} has several images of one slice, in no stated order.")

    def _check_gaps(self, gaps: Array) -> None:
        least, widest = gaps.min(), int(gaps.argmax())
        if np.ptp(gaps) > EVEN * least + SAME_POSITION:
            is_multiple = np.abs(gaps / least - np.round(gaps / least)).max() < EVEN
            raise InputError(
                f"{self.path} has {'a missing slice' if is_multiple else 'uneven spacing'}: slices "
                f"{widest} and {widest + 1} are {gaps[widest]:.3g} mm apart, others {least:.3g}."
            )

    def _read(self, index: int) -> Array:
        frame = self._frames[index]
        with _decoding:
            with discreetly(frame.file, "it is damaged"):
                dataset = self._dataset(frame.file)
                syntax = dataset.file_meta.setdefault("TransferSyntaxUID", ImplicitVRLittleEndian)
                coding = (
                    syntax.value.name if syntax.value.is_transfer_syntax else "a private coding"
                )
            cause = f"its pixels are damaged, or no decoder is installed for {coding}"
            with discreetly(frame.file, cause):
                pixels = pixel_array(dataset, index=frame.number)
                if dataset.PhotometricInterpretation == "PALETTE COLOR":
                    return apply_color_lut(pixels, dataset)
                if dataset.get("ModalityLUTSequence"):
                    pixels = apply_modality_lut(pixels, dataset)
        if self._is_rescaled:
            pixels = pixels.astype(np.float32) * frame.rescale[0] + frame.rescale[1]
        if frame.white is None:
            return pixels
        slope, intercept = self._frames[0].rescale
        return np.float32(frame.white * slope + 2 * intercept) - pixels.astype(np.float32)

    def write_mask(self, path: Path, slices: Sequence[Array], dtype: np.dtype) -> None:
        write_nifti(path, self, slices, dtype)
