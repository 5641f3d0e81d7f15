"""Whether an engine's arrays fit together. The kernels check no bounds, so a file's must."""

from collections.abc import Iterator
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from ..geometry.mesh import Mesh
from ..models.elastic import ElasticPrior
from ..models.finder import Look
from ..models.locator import Locator
from ..models.solids.locator import SurfaceLocator
from ..models.solids.texture import SolidProbe
from ..models.spotter import Spotter
from ..models.texture import Probe, Samples, Texture
from ..types import Array
from .engine import Engine
from .linear import LinearPrior
from .solids.engine import SolidEngine
from .solids.stages import SurfaceStage, VoxelStage
from .stages import TextureStage

CHANNELS = {"edges": 5, "grey": 1, "colour": 3}


def check_engine(engine: Engine | SolidEngine) -> None:
    """Raise a ValueError unless every part suits the mesh."""
    if not all(_suits(part, engine.mesh) for part in _parts(engine)):
        raise ValueError("The model's parts don't fit together.")


def _parts(whole: Any) -> Iterator[Any]:
    """Every part, after those that it holds."""
    if is_dataclass(whole):
        inner = tuple(getattr(whole, name) for name in whole.__dataclass_fields__)
    else:
        inner = whole if isinstance(whole, tuple) else ()
    for part in inner:
        yield from _parts(part)
    yield whole


def _suits(part: Any, mesh: Mesh) -> bool:
    triangles, vertices, landmarks = len(mesh.simplices), len(mesh.vertices), mesh.template.count
    axes = mesh.vertices.shape[-1]
    strains = axes * (axes + 1) // 2
    match part:
        case np.ndarray() | float():
            return bool(np.isfinite(part).all())
        case Mesh(_, points, simplices, border):
            return (
                (points.shape[1:], simplices.shape[1:], border.shape[1:])
                == ((axes,), (axes + 1,), (axes,))
                and landmarks <= vertices
                and np.array_equal(np.unique(simplices), np.arange(vertices))
                and _indexes(border, vertices)
                and mesh.lies_flat(points)
            )
        case ElasticPrior(mean, whitening, modes):
            found = mean.shape, whitening.shape, len(modes), modes.ndim
            return found == ((triangles, strains), (triangles, strains, strains), mean.size, 2)
        case Samples(owner, weights):
            return weights.shape == (*owner.shape, axes + 1) and _indexes(owner, triangles)
        case Texture(samples, mean, precision, modes):
            shapes = mean.shape[1:], precision.shape, modes.shape[1:]
            return shapes == (samples.owner.shape, mean.shape, (mean.size,))
        case Probe(channels, zoom):
            return channels in CHANNELS and 1 <= zoom <= 512
        case TextureStage(probe, texture):
            return len(texture.mean) == CHANNELS[probe.channels] and 0 < part.steps <= 100
        case LinearPrior(mean, axes):
            return mean.shape == axes.shape[1:] == (vertices, 2)
        case Look(field, shape):
            return field.ndim == 3 and min(field.shape) >= 2 and shape.shape == (vertices, 2)
        case Locator(network, steering, zoom):
            return steering.shape == (len(network.last), landmarks) and 1 <= zoom <= 512
        case Spotter(_, share):
            return 1e-3 < share <= 1
        case SurfaceLocator(_, steering, zoom):
            return steering.shape == (2, landmarks, landmarks) and 1 <= zoom <= 128
        case SurfaceStage() | VoxelStage():
            return 0 < part.rounds <= 100
        case SolidProbe(zoom):
            return 1 <= zoom <= 128
        case Engine() | SolidEngine():
            return axes == (2 if isinstance(part, Engine) else 3)
    return True


def _indexes(indices: Array, length: int) -> bool:
    return indices.dtype.kind == "i" and bool(((indices >= 0) & (indices < length)).all())
