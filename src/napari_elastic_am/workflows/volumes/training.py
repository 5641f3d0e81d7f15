"""From a caller's volumes and label volumes to a model of a solid."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ...backend.errors import InputError
from ...backend.fitting.solids.learning import learn_solid
from ...backend.geometry.atlas import Solid
from ...backend.models.solids.block import Block
from ..inputs import Spacing, as_spacings, as_volume
from ..specimens import Arrays
from ..threads import serial_blas
from .model import VolumeModel

MOST_LABELS, FEWEST_VOXELS = 20, 27


def train_on_volumes(
    volumes: Arrays,
    masks: Arrays,
    spacing: Spacing | Sequence[Spacing],
    names: Sequence[str] | None,
    report: Callable[[float], object],
) -> VolumeModel:
    """A blank mask counts as not annotated. No more than one volume is held at a time."""
    if len(masks) != len(volumes):
        raise InputError(f"There are {len(volumes)} volumes, but {len(masks)} masks.")
    called = names if names is not None else [f"Volume {i}" for i in range(len(volumes))]
    spacings = as_spacings(spacing, len(volumes), 3)
    solids, shapes = {}, {}
    for index, voxel in enumerate(spacings):
        report(0)
        mask = np.asarray(as_volume(masks[index], f"The mask of {called[index]}"))
        if mask.any():
            _check_labels(mask, called[index])
            solids[index] = Solid.of(mask, np.ones(3) if voxel is None else voxel)
            shapes[index] = mask.shape
    if not solids:
        raise InputError("Every mask is empty. Label the structure in at least one volume.")
    chosen = list(solids)

    def blocks(row: int) -> Block:
        index, solid = chosen[row], solids[chosen[row]]
        name, volume = called[index], as_volume(volumes[index], called[index])
        if volume.shape != shapes[index]:
            raise InputError(f"{name} has size {volume.shape}, but its mask has {shapes[index]}.")
        block = Block(volume, solid.spacing)
        if not np.ptp(block.window(solid.pose, -np.ones(3), np.ones(3), 8)) > 1e-4:
            raise InputError(f"{name} is constant or NaN all around its annotation.")
        return block

    for row in range(len(chosen)):  # Finds a faulty volume before the long work.
        report(0)
        blocks(row)
    calibrated = all(spacings[index] is not None for index in chosen)
    with serial_blas():
        engine = learn_solid(list(solids.values()), blocks, calibrated, report)
    report(1)
    return VolumeModel(engine)


def _check_labels(mask: np.ndarray, name: str) -> None:
    values = mask[mask != 0]
    labels = np.unique(values).astype(float)
    if len(labels) > MOST_LABELS or not ((labels % 1 == 0) & (labels > 0)).all():
        raise InputError(
            f"The mask of {name} must hold at most {MOST_LABELS} labels: positive whole numbers."
        )
    if len(values) < FEWEST_VOXELS:
        raise InputError(f"The mask of {name} has only {len(values)} voxels, too few for a solid.")
