"""A generated heartbeat, in which the path of every bit of tissue is known."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from ..backend.types import Array, Floats

RIGHT_VENTRICLE, WALL, CAVITY = 1, 2, 3
FIELD = 128.0
"""The width of the images, in millimetres."""


@dataclass(frozen=True)
class Phantom:
    """A short-axis slice through one beat, with end-diastole in frame 0. The wall keeps its area.

    Attributes
    ----------
    inner, outer
        The wall's radii at end-diastole, in millimetres.
    contraction
        The share of the inner radius that is lost by end-systole, halfway through.
    twist
        The degrees that it has turned anticlockwise by then.
    grain, noise
        The deviations of the tissue's pattern and of each frame's noise. Blood has brightness 1.
    """

    frames: int = 20
    inner: float = 24.0
    outer: float = 34.0
    contraction: float = 0.3
    twist: float = 10.0
    spacing: tuple[float, float] = (1.0, 1.0)
    grain: float = 0.08
    noise: float = 0.01
    seed: int = 0

    @cached_property
    def images(self) -> Floats:
        rng = np.random.default_rng(self.seed)
        pattern = ndimage.gaussian_filter(rng.normal(size=(256, 256)), 1.5)
        pattern *= self.grain / pattern.std()
        images = []
        for frame in range(self.frames):
            origins = self._origins(frame, fineness=3)
            image = np.array([0.5, 0.9, 0.25, 1.0])[self._labels(origins)]
            image += ndimage.map_coordinates(
                pattern, [origins.real + 128, origins.imag + 128], order=1
            )
            images.append(ndimage.gaussian_filter(image, 1.2)[1::3, 1::3])
        return np.array(images + rng.normal(0, self.noise, np.shape(images)), np.float32)

    @cached_property
    def masks(self) -> Array:
        return np.array([self._labels(self._origins(frame)) for frame in range(self.frames)])

    def radii(self, frame: int) -> tuple[float, float]:
        lost = self._lost(frame)
        return float(np.sqrt(self.inner**2 - lost)), float(np.sqrt(self.outer**2 - lost))

    def strains(self, frame: int) -> dict[str, float]:
        """What measuring should find in each sector."""
        inner, outer = self.radii(frame)
        return {
            "radial_strain": (outer - inner) / (self.outer - self.inner) - 1,
            "circumferential_strain": (outer + inner) / (self.outer + self.inner) - 1,
            "inner_strain": inner / self.inner - 1,
            "outer_strain": outer / self.outer - 1,
            "rotation": self.twist * self._phase(frame),
        }

    def _phase(self, frame: int) -> float:
        return float(np.sin(np.pi * frame / self.frames) ** 2)

    def _lost(self, frame: int) -> float:
        """What each squared radius in the wall has lost."""
        return self.inner**2 * (1 - (1 - self.contraction * self._phase(frame)) ** 2)

    def _origins(self, frame: int, fineness: int = 1) -> Array:
        """Where each pixel's tissue was at end-diastole, as row + i column from the centre."""
        counts = [fineness * round(FIELD / size) for size in self.spacing]
        rows, columns = (
            (np.arange(count) - (count - 1) / 2) * size / fineness
            for count, size in zip(counts, self.spacing)
        )
        points = rows[:, None] + 1j * columns
        inner = self.radii(frame)[0]
        stretch = np.sqrt(1 + self._lost(frame) / np.maximum(np.abs(points), inner) ** 2)
        return np.asarray(
            points * stretch * np.exp(-1j * np.radians(self.twist * self._phase(frame)))
        )

    def _labels(self, origins: Array) -> Array:
        radius, is_beside = (
            np.abs(origins),
            np.abs(origins + 0.75j * self.outer) < 0.85 * self.outer,
        )
        regions = radius < self.inner, radius < self.outer, is_beside
        return np.select(regions, (CAVITY, WALL, RIGHT_VENTRICLE)).astype(np.uint8)
