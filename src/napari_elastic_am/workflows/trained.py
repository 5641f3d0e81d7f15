"""What models of images and models of volumes have in common."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from ..backend.fitting.engine import Engine
from ..backend.fitting.placement import Search
from ..backend.fitting.solids.engine import SolidEngine
from ..backend.geometry.template import Template
from ..backend.types import Floats, Indices
from ..io.model_file import write_model

USUAL_SEARCH = Search()


@dataclass(frozen=True, eq=False, repr=False)
class Trained:
    engine: Engine | SolidEngine

    @property
    def template(self) -> Template:
        return self.engine.mesh.template

    @property
    def training_count(self) -> int:
        """How many annotated images it learned from."""
        return self.engine.training_count

    @property
    def mean_shape(self) -> Floats:
        """The (p, d) mean landmarks around the origin, in the training images' pixels."""
        return self.engine.mesh.landmarks * np.mean(self.engine.pixel_sizes)

    @property
    def simplices(self) -> Indices:
        """The (t, 3) triangles or (t, 4) tetrahedra, as indices of a fit's vertices."""
        return self.engine.mesh.simplices.copy()

    def save(self, path: str | PathLike[str]) -> None:
        """Write one `.eam` file, in place of any that is there."""
        write_model(Path(path), self)

    def __repr__(self) -> str:
        summary = f"{self.template.count} landmarks, from {self.training_count} images"
        return f"{type(self).__name__}({summary})"
