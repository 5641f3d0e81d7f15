"""A generated short-axis cine of a beating ring, whose motion is known everywhere."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..backend.types import Array, Floats

RIGHT_VENTRICLE, WALL, CAVITY = 1, 2, 3


@dataclass(frozen=True)
class Heartbeat:
    """A wall that keeps its area while its cavity shrinks and it turns. Lengths are in mm.

    Attributes
    ----------
    inner, outer
        The wall's radii in frame 0, which is end-diastole.
    contraction, twist
        The share by which the inner radius shrinks, and the degrees by which the wall turns.
    texture, noise
        The contrast within the tissues, and that of the noise, as shares of the blood's brightness.
    """

    count: int = 20
    inner: float = 24.0
    outer: float = 33.0
    contraction: float = 0.3
    twist: float = 10.0
    texture: float = 0.08
    noise: float = 0.02
    spacing: tuple[float, float] = (1.0, 1.0)
    seed: int = 0

    def moved(self, points: Floats, frame: int) -> Floats:
        """Where the tissue at these array indices of frame 0 lies in another frame."""
        start, (loss, turn) = (points * self.spacing) @ [1, 1j] - self._centre, self._state(frame)
        end = np.sqrt(np.abs(start) ** 2 - loss) * np.exp(1j * (np.angle(start) + turn))
        return np.stack([(end + self._centre).real, (end + self._centre).imag], -1) / self.spacing

    def radii(self, frame: int) -> Floats:
        return np.sqrt(np.square([self.inner, self.outer]) - self._state(frame)[0])

    def mask(self, frame: int, right_ventricle: bool = False) -> Array:
        source = self._source(frame)
        beside = right_ventricle & (self._beside(source) < 0)
        parts = [np.abs(source) < self.inner, np.abs(source) < self.outer, beside]
        return np.select(parts, [CAVITY, WALL, RIGHT_VENTRICLE]).astype(np.uint8)

    @property
    def frames(self) -> Array:
        random = np.random.default_rng(self.seed)
        grain = ndimage.gaussian_filter(random.standard_normal((256, 256)), 2)
        grain *= self.texture / grain.std()
        frames = []
        for frame in range(self.count):
            source, radius = self._source(frame), np.abs(self._grid)
            inner, outer = self.radii(frame)
            image = 0.5 + 0.4 * _inside(self._beside(source))
            image += (0.25 - image) * _inside(radius - outer) + 0.65 * _inside(radius - inner)
            image += ndimage.map_coordinates(grain, [source.real + 128, source.imag + 128], order=3)
            frames.append(image + self.noise * random.standard_normal(image.shape))
        return (1000 * np.abs(frames)).astype(np.uint16)

    @property
    def _centre(self) -> complex:
        return 63.7 + 70.2j

    @property
    def _grid(self) -> Array:
        rows, columns = (np.arange(0, 128, size) for size in self.spacing)
        return np.asarray(rows[:, None] + 1j * columns - self._centre)

    def _state(self, frame: int) -> tuple[float, float]:
        """How much every squared radius has shrunk, and the angle turned."""
        phase = np.sin(np.pi * frame / self.count) ** 2
        loss = self.inner**2 * (1 - (1 - self.contraction * phase) ** 2)
        return loss, np.radians(self.twist) * phase

    def _source(self, frame: int) -> Array:
        """Where each pixel's tissue lay in frame 0. The blood is squeezed evenly."""
        (loss, turn), radius = self._state(frame), np.abs(self._grid)
        inner = self.radii(frame)[0]
        start = np.where(radius < inner, radius * self.inner / inner, np.sqrt(radius**2 + loss))
        return np.asarray(start * np.exp(1j * (np.angle(self._grid) - turn)))

    def _beside(self, source: Array) -> Floats:
        """The signed distance to a disc that the wall cuts into a crescent."""
        return np.asarray(np.abs(source + 0.8j * self.outer) - 0.85 * self.outer)


def _inside(distance: Floats) -> Floats:
    return np.asarray(1 - np.tanh(distance / 0.8)) / 2
