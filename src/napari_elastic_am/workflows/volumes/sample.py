"""Generated volumes that look like MR scans of a small structure deep in different brains."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from ...backend.types import Array, Floats
from ..sample import FLUID, GREY, WHITE, paint

SHAPE, SPACING = (32, 64, 48), (1.25, 1.0, 1.0)
LABELLED = 4
HEAD, BODY = 1, 2

# Tubes, as (plane, row, column, radius) in millimetres from the middle of the volume.
HORN = [(-4, -15, -4, 5.5), (-4, -11, 1, 7.5), (-2, 0, 3, 5), (2, 10, 1, 4.4), (7, 18, -4, 3.2)]
VENTRICLE = [(1, -19, 3, 1.5), (1, -9, 9, 2), (2, 2, 9, 1.4), (7, 12, 6, 2.5), (12, 22, 0, 4)]
NUCLEUS = [(3, -25, -6, 5), (2, -23, -2, 6), (4, -24, 2, 4)]
CISTERN = [(-6, -28, -16, 4), (-3, -8, -13, 3), (2, 6, -10, 2.5), (4, 28, -16, 4)]
CORTEX = [(-15, -30, -6, 4), (-14, -8, -8, 4), (-9, 8, -8, 3.5), (-4, 30, -9, 4)]


@dataclass(frozen=True)
class VolumeSample:
    """Volumes, the true labels of each, those to give as labelled, and the voxel size in mm."""

    volumes: Array
    masks: Array
    labelled: tuple[int, ...]
    spacing: tuple[float, float, float]

    @property
    def outlines(self) -> Array:
        """The masks as a user would have them: blank but for the labelled volumes."""
        return self.masks * np.isin(range(len(self.masks)), self.labelled)[:, None, None, None]


def make_volume_sample(count: int = 10, seed: int = 0) -> VolumeSample:
    """Generate `count` volumes, each with a horn of two parts in its own shape and pose.

    A nucleus as grey as the horn touches its head, and nothing shows where its parts meet. The
    volumes have partial volume, a bias field, Rician noise and differing gain.
    """
    random = np.random.default_rng(seed)
    grid = (np.moveaxis(np.indices(SHAPE), 0, -1) - np.subtract(SHAPE, 1) / 2) * SPACING
    tubes = [_tube(knots, grid) for knots in (HORN, VENTRICLE, NUCLEUS, CISTERN, CORTEX)]
    volumes, masks = zip(*(_scan(tubes, grid, random) for _ in range(count)))
    labelled = np.unique(np.arange(LABELLED) * count // LABELLED)
    return VolumeSample(np.stack(volumes), np.stack(masks), tuple(labelled.tolist()), SPACING)


def _scan(tubes: list[Floats], grid: Floats, random: np.random.Generator) -> tuple[Array, Array]:
    pose = Rotation.from_rotvec(random.uniform(-0.14, 0.14, 3)).as_matrix()
    source = grid @ pose / random.uniform(0.9, 1.08) + random.uniform(-2, 2, 3)
    source += np.stack([1.3 * _field(random, 4) for _ in SHAPE], axis=-1)
    voxels = np.moveaxis(source / SPACING + np.subtract(SHAPE, 1) / 2, -1, 0)
    horn, ventricle, nucleus, cistern, cortex = (
        ndimage.map_coordinates(tube, voxels, order=1, mode="nearest") for tube in tubes
    )
    horn += 0.6 * np.tanh(_field(random, 6))
    folds = np.interp(abs(_field(random, 9)), [0, 0.15, 0.5, 0.8], [FLUID, GREY, 0.52, WHITE])
    image = paint(folds, (horn - 11) / 4, WHITE)
    for distance, tissue in (cortex, GREY), (nucleus, GREY), (cistern, FLUID), (ventricle, FLUID):
        image = paint(image, distance + random.uniform(-0.5, 0.5), tissue)
    image = paint(image, horn, GREY + 0.03 * _field(random, 16))
    image = ndimage.gaussian_filter(image, 0.5) * np.exp(0.1 * _field(random, 3))
    real, imaginary = random.uniform(0.025, 0.045) * random.standard_normal((2, *SHAPE))
    image = np.hypot(image + real, imaginary) * random.uniform(850, 1150)
    labels = np.where(source[..., 1] < -5, HEAD, BODY) * (horn < 0)
    return image.astype(np.uint16), labels.astype(np.uint8)


def _field(random: np.random.Generator, waves: int) -> Floats:
    """A smooth random volume with a variance of about 1."""
    field = random.normal(0, (2 / waves) ** 1.5, (waves,) * 3)
    for length in SHAPE:
        cosines = np.cos(np.outer(range(waves), np.linspace(0, np.pi, length)))
        field = np.tensordot(field, cosines, (0, 0))
    return field


def _tube(knots: object, grid: Floats) -> Floats:
    """Roughly the signed distance to a smooth tube."""
    points = np.asarray(knots)
    midline = CubicSpline(np.linspace(0, 1, len(points)), points)(np.linspace(0, 1, 40))
    distance = np.full(SHAPE, np.inf)
    for *centre, radius in midline:
        squares = sum((grid[..., axis] - centre[axis]) ** 2 for axis in range(3))
        distance = np.minimum(distance, np.sqrt(squares) - radius)
    return distance
