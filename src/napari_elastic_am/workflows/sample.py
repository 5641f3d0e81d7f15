"""A generated stack that looks and behaves like midline MR slices of different heads."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage
from scipy.interpolate import CubicSpline

from ..backend.types import Array, Floats

SHAPE = (192, 224)
SPACING = (0.9, 0.9)
OUTLINED = 5

# Tubes in the undeformed head, as (row, column, radius) along their midlines.
ARCH = [(103, 76, 2.5), (98, 66, 6), (85, 71, 5), (74, 92, 4.2), (71, 116, 3.8), (77, 137, 3.4),
        (88, 149, 6), (95, 149, 6.8)]  # fmt: skip
BUNDLE = [(112, 92, 1.5), (99, 98, 2.2), (86, 110, 2.6), (81, 123, 2.2), (84, 134, 1.4)]
VESSEL = [(114, 76, 1), (104, 57, 1.2), (84, 61, 1.2), (68, 82, 1), (63, 106, 0.6)]
STEM = [(122, 118, 7), (137, 119, 12), (155, 127, 8), (200, 138, 6)]
FLUID, GREY, WHITE, FAT = 0.14, 0.46, 0.76, 0.95


@dataclass(frozen=True)
class Sample:
    """Slices, the true mask of each, the slices to give as outlined, and the pixel size in mm."""

    images: Array
    masks: Array
    outlined: tuple[int, ...]
    spacing: tuple[float, float]

    @property
    def outlines(self) -> Array:
        """The masks as a user would have them: blank but for the outlined slices."""
        outlines = np.zeros_like(self.masks)
        outlines[list(self.outlined)] = self.masks[list(self.outlined)]
        return outlines


def make_sample(count: int = 40, seed: int = 0) -> Sample:
    """Generate `count` heads, each with an arched structure of its own shape and pose.

    A bundle as bright as the arch runs just below it and a vessel just above. The slices have
    partial volume, a bias field, Rician noise and differing gain.
    """
    random = np.random.default_rng(seed)
    folds = ndimage.gaussian_filter(random.standard_normal(SHAPE), 3, mode="wrap")
    folds = np.interp(abs(folds / folds.std()), [0, 0.3, 1, 1.6], [FLUID, GREY, 0.52, 0.7])
    face = ndimage.gaussian_filter(folds, 2.5) ** 2 + 0.1
    tubes = [_tube(knots) for knots in (ARCH, BUNDLE, VESSEL)]
    head, filled = (_head(tubes[0], face, cortex) for cortex in (0, 1))
    anatomy = np.stack([head, filled - head, *tubes]).astype(np.float32)
    images, masks = zip(*(_scan(anatomy, folds, random) for _ in range(count)), strict=True)
    outlined = np.unique(np.arange(OUTLINED) * count // OUTLINED)
    return Sample(np.stack(images), np.stack(masks), tuple(outlined.tolist()), SPACING)


def _head(arch: Floats, face: Floats, cortex: float) -> Floats:
    """The brightness of everything but the arch and its two close neighbours."""
    skull = _ellipse((100, 112), (80, 98))
    leaves = GREY + 0.16 * np.sin(14 * np.arctan2(*(np.indices(SHAPE).T - (140, 136)).T))
    parts: list[tuple[Floats, Floats | float]] = [
        (skull, FAT),
        (skull + 4, 0.08),
        (skull + 9, FLUID),
        (_ellipse((176, 84), (52, 62)), face),
        (np.maximum(skull + 11, -_ellipse((160, 100), (44, 90))), cortex),
        (arch - 9, GREY),
        (arch - 2, 0.33),
        (_ellipse((97, 108), (22, 39)), FLUID),
        (_ellipse((106, 118), (11, 16)), 0.6),
        (_ellipse((142, 158), (18, 22)), leaves),
        (_tube(STEM), 0.72),
    ]
    image: Floats = np.zeros(SHAPE)
    for distance, tissue in parts:
        image = paint(image, distance, tissue)
    return image


def _scan(anatomy: Floats, folds: Floats, random: np.random.Generator) -> tuple[Array, Array]:
    """One subject's image and mask."""
    turn, size = np.radians(random.uniform(-12, 12)), random.uniform(0.9, 1.06)
    pose = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) / size
    centre = np.reshape(SHAPE, (2, 1, 1)) / 2
    source = np.tensordot(pose, np.indices(SHAPE) - centre, 1) + centre
    softness = 0.6 + 0.04 * np.clip(55 - anatomy[2], 0, 50)
    source += random.uniform(-6, 6, (2, 1, 1)) + [softness * _field(random, 6) for _ in SHAPE]
    head, cortex, arch, bundle, vessel = _resample(anatomy, source)
    head += cortex * np.roll(folds, random.integers(SHAPE), (0, 1))
    arch += 0.8 * np.tanh(_field(random, 9))
    image = paint(head, bundle + random.uniform(-0.6, 0.6), WHITE)
    image = paint(image, vessel, random.uniform(GREY, FAT))
    image = ndimage.gaussian_filter(paint(image, arch, WHITE), 0.6)
    image *= np.exp(0.14 * _field(random, 3))
    real, imaginary = random.uniform(0.025, 0.05) * random.standard_normal((2, *SHAPE), np.float32)
    image = np.hypot(image + real, imaginary) * random.uniform(850, 1150)
    return image.astype(np.uint16), (arch < 0).astype(np.uint8)


def _resample(layers: Floats, source: Floats) -> Floats:
    """Bilinear samples. The layers share their weights, which `map_coordinates` cannot do."""
    source = np.clip(source, 0, np.reshape(SHAPE, (2, 1, 1)) - 1.001)
    row, column = whole = source.astype(np.intp)
    down, right = (source - whole).astype(np.float32)
    flat, corner = layers.reshape(len(layers), -1), row * SHAPE[1] + column
    a, b, c, d = (flat.take(corner + step, axis=1) for step in (0, 1, SHAPE[1], SHAPE[1] + 1))
    samples: Floats = (a + (b - a) * right) * (1 - down) + (c + (d - c) * right) * down
    return samples


def _field(random: np.random.Generator, waves: int) -> Floats:
    """A smooth random image with a variance of about 1."""
    rows, columns = (np.cos(np.outer(np.linspace(0, np.pi, n), range(waves))) for n in SHAPE)
    return rows @ random.normal(0, 2 / waves, (waves, waves)) @ columns.T


def paint(image: Floats, distance: Floats, tissue: Floats | float) -> Floats:
    """Put tissue where the signed distance is negative, mixing it into the border's pixels."""
    return image + np.clip(0.5 - distance, 0, 1) * (tissue - image)


def _ellipse(centre: tuple[int, int], radii: tuple[int, int]) -> Floats:
    """Roughly the signed distance to an ellipse."""
    distance: Floats = np.hypot(*((np.indices(SHAPE).T - centre) / radii).T) - 1
    return distance * min(radii)


def _tube(knots: ArrayLike) -> Floats:
    """The signed distance to a smooth tube."""
    points = np.asarray(knots)
    midline = CubicSpline(np.linspace(0, 1, len(points)), points)(np.linspace(0, 1, 100))
    rows, columns = np.ogrid[: SHAPE[0], : SHAPE[1]]
    distance = np.full(SHAPE, np.inf)
    for row, column, radius in midline:
        distance = np.minimum(
            distance, np.sqrt((rows - row) ** 2 + (columns - column) ** 2) - radius
        )
    return distance
