"""A scan as a viewer's layer, and what a layer's slices mean to a model. Nothing here needs Qt."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..backend.errors import InputError
from ..backend.geometry.midplane import Midplane
from ..backend.types import Array, Floats
from ..io.images import Source, image_stem
from ..io.masks import LARGEST_LABEL, read_labels
from ..io.names import ImageIndex, is_mask_name
from ..io.orientation import MID_SAGITTAL, Turn, directions, plane_across, slice_axis, upright
from ..io.scan import Scan, Slices
from ..io.views import UNADJUSTED, Section, open_mask, open_scan

LayerData = tuple[Any, dict[str, Any], str]
Place = tuple[Mapping[str, Any], Sequence[float], Sequence[float]]
"""A layer's metadata, scale and translation."""

KEY = "elastic_am"
MOST_LAYERS = 32
EAGER_BYTES = 2**26
CHUNK_BYTES = 2**20


@dataclass(frozen=True, eq=False)
class Origin:
    """Where a layer came from, kept in its metadata under `KEY`. It holds no header text.

    `shape` is that of its last three axes, or (1, rows, columns), and `affine` places them.
    """

    source: Source
    plane: str | None
    adjust: Midplane
    shape: tuple[int, ...]
    affine: Floats | None
    is_section: bool

    def open(self) -> Scan:
        return open_scan(self.source, self.plane, self.adjust)

    def view(self, across: int = 0) -> tuple[str | None, Turn]:
        """For the slices across one of the three axes: their plane, and what turns them upright."""
        if self.affine is None or self.shape[0] == 1:
            return MID_SAGITTAL if self.is_section else None, Turn()
        turn = upright(self.affine, across)
        axes = (0, 1, 2) if turn.axes[1] < turn.axes[2] else (0, 2, 1)
        return plane_across(self.affine, self.shape, across), Turn(axes, turn.steps)

    def is_cut_in(self, plane: str, across: int) -> bool:
        """Whether the slices across this axis are those that the commands cut for a plane."""
        if self.is_section or self.affine is None or self.shape[0] == 1:
            return not self.is_section or plane == MID_SAGITTAL
        return plane != MID_SAGITTAL and slice_axis(self.affine, self.shape, plane) == across


def origin_of(metadata: Mapping[str, Any]) -> Origin | None:
    return metadata.get(KEY)


def image_layer(name: str, source: Source, scan: Scan, plane: str | None = None) -> LayerData:
    """A layer of what `open_scan(source, plane)` gave. It is lazy if it is large."""
    first = scan.read()
    shape = (*scan.stack_shape, *first.shape)
    options = _placement(name, source, scan, plane) | {"rgb": first.ndim == 3}
    if first.ndim == 2:
        options["contrast_limits"] = _contrast_limits(scan)
    if first.nbytes * len(scan) <= EAGER_BYTES or not scan.stack_shape:
        frames = [scan.volume(frame) for frame in range(len(scan.stacks))]
        return np.reshape(frames, shape), options, "image"
    return _lazy(scan, first), options, "image"


def layers_of(sources: Mapping[str, Source]) -> tuple[list[LayerData], list[str]]:
    """A layer for each source that can be read, and the reasons why the others cannot.

    Those named as masks become labels, on the grid of their image if it is among them.
    """
    if len(sources) > MOST_LAYERS:
        raise InputError(f"These are {len(sources)} scans. Open up to {MOST_LAYERS} at a time.")
    images = ImageIndex(name for name in sources if not is_mask_name(name))
    layers, problems = [], []
    for name in sorted(sources, key=is_mask_name):
        try:
            if is_mask_name(name):
                layers.append(
                    _labels_layer(name, sources[name], sources[images.for_mask(name) or name])
                )
            else:
                layers.append(image_layer(name, sources[name], open_scan(sources[name])))
        except InputError as error:
            problems.append(str(error))
    if not layers:
        raise InputError(" ".join(problems) or "These DICOM files hold no image.")
    return layers, problems


def save_labels(path: Path, labels: Array, place: Place, others: Iterable[Place]) -> None:
    """Write labels as NIfTI, on the grid of the file whose layer they cover."""
    origins = [
        origin
        for metadata, *placement in (place, *others)
        if (origin := origin_of(metadata))
        and np.shape(placement) == np.shape(place[1:])
        and np.allclose(placement, place[1:])
        and (1, *labels.shape)[-3:] == origin.shape
    ]
    scans = [scan for origin in origins if (scan := origin.open()).mask_suffix == ".nii.gz"]
    scans = [scan for scan in scans if scan.stack_shape == labels.shape[:-2]]
    if not scans:
        raise InputError("These labels lie on no NIfTI or DICOM image that Elastic AM opened.")
    grids = [scan.stored.affine for scan in scans if scan.stored.affine is not None]
    if not origin_of(place[0]) and not all(np.allclose(grid, grids[0]) for grid in grids):
        raise InputError("These labels lie on several images. Close those that they are not for.")
    if not 0 <= labels.min() <= labels.max() <= LARGEST_LABEL:
        raise InputError(f"Labels must lie between 0 and {LARGEST_LABEL}.")
    flat = np.reshape(labels, (-1, *labels.shape[-2:]))
    slices = Slices(lambda index: np.asarray(flat[index]), range(len(flat)))
    scans[0].write_mask(path, slices, np.min_scalar_type(int(labels.max())))


def _contrast_limits(scan: Scan) -> tuple[float, float] | None:
    """A few bright pixels, of fat or flowing blood, would leave the rest dark."""
    samples = np.array([scan.read(index) for index in {0, scan.shape[0] // 2}], np.float32)
    values = samples[np.isfinite(samples)]
    low, high = map(float, np.quantile(values, [0, 0.998])) if values.size else (0, 0)
    return (low, high) if low < high else None


def _labels_layer(name: str, source: Source, image_source: Source) -> LayerData:
    image = open_scan(image_source)
    mask = open_mask(source, image)
    labels = np.stack([read_labels(mask, index) for index in range(len(mask))])
    options = _placement(name, image_source, image, None)
    return labels.reshape(*mask.stack_shape, *labels.shape[1:]), options, "labels"


def _placement(name: str, source: Source, scan: Scan, plane: str | None) -> dict[str, Any]:
    is_section = isinstance(scan, Section)
    adjust = scan.adjust if isinstance(scan, Section) else UNADJUSTED
    origin = Origin(source, plane, adjust, scan.shape, scan.affine, is_section)
    options: dict[str, Any] = {"name": image_stem(name), "metadata": {KEY: origin}}
    if scan.spacing:
        start = (0, 0, 0) if scan.affine is None else directions(scan.affine) @ scan.affine[:3, 3]
        axes = {
            "scale": (1.0, scan.depth or 1.0, *scan.spacing),
            "translate": (0.0, *map(float, start)),
            "units": ("pixel", "mm" if scan.depth else "pixel", "mm", "mm"),
        }
        options |= {key: values[-2 - len(scan.stack_shape) :] for key, values in axes.items()}
    return options


def _lazy(scan: Scan, first: Array) -> Any:
    import dask.array as da

    def block(block_info: Any) -> Array:
        bounds = block_info[None]["array-location"][: len(scan.stack_shape)]
        start = int(np.ravel_multi_index([low for low, _ in bounds], scan.stack_shape))
        count = math.prod(high - low for low, high in bounds)
        slices = [scan.read(index) for index in range(start, start + count)]
        return np.reshape(slices, block_info[None]["chunk-shape"])

    shape, length = (*scan.stack_shape, *first.shape), max(1, CHUNK_BYTES // first.nbytes)
    chunks = da.core.normalize_chunks((1, length)[-len(scan.stack_shape) :] + first.shape, shape)
    return da.map_blocks(
        block, chunks=chunks, dtype=first.dtype, meta=first[(None,) * len(scan.stack_shape)][:0]
    )
