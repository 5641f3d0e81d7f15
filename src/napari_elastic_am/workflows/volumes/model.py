"""A trained model of a solid: it fits volumes, and is saved and loaded."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...backend.fitting.placement import Search
from ...backend.fitting.solids.engine import SolidEngine
from ...backend.models.solids.block import Block
from ...backend.types import Array, Floats
from ..fit import Fit
from ..inputs import Spacing, as_click, as_pins, as_spacing, as_volume
from ..starts import mesh_at
from ..threads import serial_blas
from ..trained import USUAL_SEARCH, Trained
from .fit import VolumeFit


@dataclass(frozen=True, eq=False, repr=False)
class VolumeModel(Trained):
    """What `train(volume=True)` returns. It never changes, and many threads may fit at once."""

    engine: SolidEngine

    def fit(
        self,
        volume: Array,
        start: Fit | Floats | None = None,
        *,
        near: Sequence[float] | Floats | None = None,
        pinned: Mapping[int, Sequence[float] | Floats] | None = None,
        spacing: Spacing = None,
        search: Search = USUAL_SEARCH,
        on_step: Callable[[Floats], object] | None = None,
    ) -> VolumeFit:
        """Fit the mesh to one (planes, rows, columns) volume. The rest is as in `Model.fit`."""
        volume, known = as_volume(volume), as_spacing(spacing, 3)
        if known is None and isinstance(start, Fit) and start.shape == volume.shape:
            known = as_spacing(start.spacing, 3)
        voxel = np.ones(3) if known is None else known
        engine, block = self.engine, Block(volume, voxel)
        pins = as_pins(pinned or {}, self.template.count, 3) * voxel
        watch = (lambda vertices: on_step(vertices / voxel)) if on_step else None
        with serial_blas():
            if start is None:
                point = None if near is None else as_click(near, volume, 3) * voxel
                first = engine.place(block, search.diameters(engine, known), search.degrees, point)
            else:
                first = mesh_at(engine, start, voxel)
            vertices = engine.refine(block, first, pins, watch)
            quality = engine.quality(block, vertices)
        unmet = np.flatnonzero(np.abs(vertices[: len(pins)] - pins).max(axis=1) > 0)
        sizes = None if known is None else tuple(known.tolist())
        return VolumeFit(
            vertices / voxel, quality, volume.shape, sizes, engine.mesh, tuple(unmet.tolist())
        )
