"""A scan as models and viewers see it, with the way back to its file's own grid."""

import threading
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage

from ..backend.errors import InputError
from ..backend.geometry.midplane import Midplane, find_midplane
from ..backend.types import Array, Floats
from .images import Calibrated, Source, open_image
from .orientation import MID_SAGITTAL, Turn, directions, slice_axis, upright, voxel_size
from .scan import Position, Scan, Slices, Spacing, transform

UNADJUSTED = Midplane()
SAME_PLACE = 0.1  # voxels


def open_scan(source: Source, plane: str | None = None, adjust: Midplane = UNADJUSTED) -> Scan:
    """Open an image, upright and cut in `plane` if its header says which way it lies.

    Without a plane, thick slices stay as acquired and other volumes are axial. `adjust` is added
    to the mid-sagittal plane that is found.
    """
    if isinstance(source, Calibrated):
        return _calibrated(source, plane or source.plane, adjust)
    return shown(open_image(source), plane, adjust)


def _calibrated(source: Calibrated, plane: str | None, adjust: Midplane) -> Scan:
    scan = shown(stored := open_image(source), source.plane, adjust)
    is_as_file = (scan.spacing, scan.depth) == (source.spacing, source.depth)
    if plane != source.plane and stored.affine is not None:
        if not is_as_file:
            raise InputError(f"{source.path} has a pixel size for another plane than {plane}.")
        return shown(stored, plane, adjust)
    scan.spacing, scan.depth = source.spacing, source.depth
    if isinstance(scan, Turned) and scan.spacing and not is_as_file:
        sizes = dict(zip(scan.turn.axes, (scan.depth, *scan.spacing)))
        if sizes[1] and sizes[2]:
            stored.depth, stored.spacing = sizes[0], (sizes[1], sizes[2])
    return scan


def shown(stored: Scan, plane: str | None = None, adjust: Midplane = UNADJUSTED) -> Scan:
    """`open_scan` for a file that is already open."""
    if stored.affine is None:
        return stored
    axis = slice_axis(stored.affine, stored.shape, "sagittal" if plane == MID_SAGITTAL else plane)
    turned = Turned(stored, upright(stored.affine, axis), stored.affine)
    return Section(turned, adjust) if plane == MID_SAGITTAL and turned.shape[0] > 1 else turned


def open_mask(source: Source, image: Scan) -> Scan:
    """Open a label image so that its slices lie on those of `image`, which `open_scan` gave."""
    mask = open_image(source).as_labels()
    if isinstance(image, Section) and len(mask) > len(image):
        return _SectionLabels(open_mask(source, image.base), image)
    if isinstance(image, Turned):
        affine = _mask_affine(mask, image.base)
        mask = Turned(mask, Turn.nearest(np.linalg.solve(affine, image.affine)), affine)
    if mask.stack_shape != image.stack_shape:
        raise InputError(
            f"The mask {mask.path} has {_slices(mask)}, but {image.path} has {_slices(image)}."
        )
    return mask


class _View(Scan):
    def __init__(self, base: Scan) -> None:
        super().__init__(base.path)
        self.base = base
        self.is_lossy, self.mask_suffix = base.is_lossy, base.mask_suffix
        self._lock = threading.RLock()
        self._held: dict[int, Array] = {}

    @property
    def stored(self) -> Scan:
        return self.base.stored

    def spacing_with(self, given: Spacing | None) -> Spacing | None:
        if given:
            raise InputError(
                f"{self.path} is cut across its stored slices, so --spacing is no use."
            )
        return self.spacing

    def _frame(self, frame: int) -> Array:
        with self._lock:
            if frame not in self._held:
                self._held.clear()
                self._held[frame] = self.base.volume(frame)
            return self._held[frame]

    def write_mask(self, path: Path, slices: Sequence[Array], dtype: np.dtype) -> None:
        count = self.base.shape[0]
        held: dict[int, Array | Sequence[Array]] = {}

        def base_slice(index: int) -> Array:
            frame, slice_ = divmod(index, count)
            if frame not in held:
                held.clear()
                held[frame] = self._on_base(Slices(slices.__getitem__, self.stacks[frame]), dtype)
            return held[frame][slice_]

        self.base.write_mask(path, Slices(base_slice, range(len(self.base))), dtype)

    @abstractmethod
    def _on_base(self, slices: Sequence[Array], dtype: np.dtype) -> Array | Sequence[Array]:
        """One frame's labels as slices of the base."""


class Turned(_View):
    """A scan with its axes swapped and flipped. No pixel is interpolated."""

    affine: Floats

    def __init__(self, base: Scan, turn: Turn, base_affine: Floats) -> None:
        super().__init__(base)
        self.turn, self._to_base = turn, turn.matrix(base.shape)
        self.affine = base_affine @ self._to_base
        self.shape = tuple(base.shape[axis] for axis in turn.axes)
        frames = base.stack_shape[:-1]
        self.stack_shape = (*frames, self.shape[0]) if frames or self.shape[0] > 1 else ()
        self.depth, row, column = voxel_size(self.affine).tolist()
        self.spacing = row, column

    def position(self, index: int) -> Position:
        slice_, frame = super().position(index)
        return (None if slice_ is None else self._stored_index(slice_)), frame

    def spacing_with(self, given: Spacing | None) -> Spacing | None:
        if given and not self.turn.axes[0]:
            return given[self.turn.axes[1] - 1], given[self.turn.axes[2] - 1]
        return super().spacing_with(given)

    def _stored_index(self, slice_: int) -> int:
        return slice_ if self.turn.steps[0] > 0 else self.shape[0] - 1 - slice_

    def _read(self, index: int) -> Array:
        frame, slice_ = divmod(index, self.shape[0])
        if self.turn.axes[0]:
            return self.turn.apply(self._frame(frame))[slice_].copy()
        pixels = self.base.read(index - slice_ + self._stored_index(slice_))
        return np.ascontiguousarray(self.turn.apply(pixels[None])[0])

    def volume(self, frame: int = 0) -> Array:
        return self.turn.apply(self.base.volume(frame))

    def _on_base(self, slices: Sequence[Array], dtype: np.dtype) -> Array | Sequence[Array]:
        undo = self.turn.inverse.apply
        if self.turn.axes[0]:
            return undo(np.stack([labels.astype(dtype, copy=False) for labels in slices]))
        return Slices(lambda at: undo(slices[self._stored_index(at)][None])[0], range(len(slices)))

    def to_stored(self, index: int, points: Floats) -> Floats:
        voxels = self.stored_voxels(np.insert(points, 0, index % self.shape[0], axis=1))
        return voxels if self.turn.axes[0] else voxels[:, 1:]

    def stored_voxels(self, voxels: Floats) -> Floats:
        return transform(self._to_base, voxels)

    def from_stored(self, voxels: Floats) -> Floats:
        return transform(np.linalg.inv(self._to_base), voxels)


class Section(_View):
    """The mid-sagittal plane of a head, with the nose to the left: one slice for each frame.

    The plane is found when first needed, in the first frame. Pixels are square and half as wide
    as the finest voxel, so that interpolating loses little.
    """

    base: Turned
    spacing: tuple[float, float]

    def __init__(self, base: Turned, adjust: Midplane = UNADJUSTED) -> None:
        super().__init__(base)
        self.adjust = adjust
        self.found: Midplane | None = None
        self._voxel = voxel_size(base.affine)
        pixel = float(self._voxel.min()) / 2
        self.spacing = pixel, pixel
        self.shape = (1, *(round(size) for size in (base.shape * self._voxel / pixel)[1:]))
        self.stack_shape = (base.stack_shape[0], 1) if len(base.stack_shape) == 2 else ()

    @property
    def midplane(self) -> Midplane:
        """The plane that is cut, with the adjustment."""
        with self._lock:
            if self.found is None:
                volume = self._frame(0)
                try:
                    grey = volume if volume.ndim == 3 else volume[..., :3].mean(axis=-1)
                    self.found = find_midplane(grey, self._voxel)
                except InputError as error:
                    raise InputError(f"{self.path} has no mid-sagittal plane: {error}") from None
            return self.found + self.adjust

    def adjusted(self, adjust: Midplane) -> "Section":
        """The same head with another adjustment, which is not read or searched again."""
        section = Section(self.base, adjust)
        section.found, section._held = self.found, dict(self._held)
        return section

    @property
    def to_base(self) -> Floats:
        """The homogeneous matrix from (distance, row, column), in pixels, to the base's voxels."""
        plane, matrix = self.midplane, np.eye(4)
        matrix[:3, :3] = plane.axes.T * self.spacing[0] / self._voxel[:, None]
        middle = (np.array(self.base.shape) - 1) / 2 + plane.offset * plane.axes[0] / self._voxel
        matrix[:3, 3] = middle - matrix[:3, :3] @ (np.array(self.shape) - 1) / 2
        return matrix

    def _read(self, index: int) -> Array:
        volume = self._frame(index)
        cut = partial(self.sample, order=1, output=np.float32)
        return (
            cut(volume) if volume.ndim == 3 else np.dstack([*map(cut, np.moveaxis(volume, 3, 0))])
        )

    def sample(self, volume: Array, order: int, output: type | None = None) -> Array:
        """The plane's pixels in an array with the base's shape."""
        return ndimage.affine_transform(
            volume, self.to_base, 0, self.shape, output, order, mode="grid-constant"
        )[0]

    def _on_base(self, slices: Sequence[Array], dtype: np.dtype) -> Array:
        """A sheet one voxel thick: in each line from right to left, the voxel on the plane."""
        to_section = np.linalg.inv(self.to_base)
        rows, columns = np.indices(self.base.shape[1:]).reshape(2, -1)
        _, per_row, per_column, start = -to_section[0] / to_section[0, 0]
        across = per_row * rows + per_column * columns + start
        _, *points = transform(to_section, np.column_stack([across, rows, columns])).T
        labels = ndimage.map_coordinates(slices[0], points, order=0, mode="grid-constant")
        across = across.round().astype(int)
        inside = (across >= 0) & (across < self.base.shape[0])
        volume = np.zeros(self.base.shape, dtype)
        volume[across[inside], rows[inside], columns[inside]] = labels[inside]
        return volume

    def to_stored(self, index: int, points: Floats) -> Floats:
        return self.base.stored_voxels(transform(self.to_base, np.insert(points, 0, 0, axis=1)))

    def from_stored(self, voxels: Floats) -> Floats:
        points = transform(np.linalg.inv(self.to_base), self.base.from_stored(voxels))
        return points * (0, 1, 1)


class _SectionLabels(_View):
    def __init__(self, base: Scan, section: Section) -> None:
        super().__init__(base)
        self._section, self.stack_shape = section, section.stack_shape
        if base.shape != section.base.shape:
            raise InputError(f"The mask {base.path} is not the size of {section.path}.")

    def _read(self, index: int) -> Array:
        volume = self.base.volume(index)
        if volume.ndim > 3:
            raise InputError(f"{self.path} is in colour. Save it as a label volume.")
        # An outline that is one voxel thick would slip through a slightly different plane.
        if np.count_nonzero(volume, axis=0).max() == 1:
            volume = np.broadcast_to(volume.max(axis=0), volume.shape)
        return self._section.sample(volume, order=0)

    def _on_base(self, slices: Sequence[Array], dtype: np.dtype) -> Array:
        return self._section._on_base(slices, dtype)


def _mask_affine(mask: Scan, image: Scan) -> Floats:
    """Where a mask's voxels lie on a stored image. Many programs write no real header."""
    assert image.affine is not None
    if mask.mask_suffix != image.mask_suffix:  # a picture or a TIFF, drawn over the image as shown
        return image.affine @ upright(
            image.affine, slice_axis(image.affine, image.shape, None)
        ).matrix(image.shape)
    if mask.affine is None:
        return image.affine
    for own, wanted in zip(_readings(mask), _readings(image)):
        to_mask = np.linalg.solve(own, wanted)
        turn = Turn.nearest(to_mask)
        corners = np.vstack([np.zeros(3), np.diag(image.shape)])
        if sorted(turn.axes) == [0, 1, 2]:
            exact = turn.matrix(mask.shape)
            if np.abs(transform(to_mask, corners) - transform(exact, corners)).max() < SAME_PLACE:
                return image.affine @ np.linalg.inv(exact)
    has_origin = mask.affine[:3, 3].any()
    if has_origin and not np.allclose(directions(mask.affine), directions(image.affine), atol=0.01):
        raise InputError(
            f"The header of the mask {mask.path} puts it on another grid than {image.path}. "
            "Resample it onto the image."
        )
    return image.affine


def _readings(scan: Scan) -> Iterator[Floats]:
    assert scan.affine is not None
    yield scan.affine
    yield scan.affine if scan.header_affine is None else scan.header_affine


def _slices(scan: Scan) -> str:
    return f"{' × '.join(map(str, scan.stack_shape))} slices" if scan.stack_shape else "1 slice"
