"""The entry under File > Open Sample."""

from typing import Any

from ..workflows.sample import make_sample
from ..workflows.volumes.sample import make_volume_sample
from .volumes import AS_SOLIDS


def sample_layers() -> list[tuple[Any, dict[str, Any], str]]:
    sample = make_sample()
    placement = {"scale": (1, *sample.spacing), "units": ("mm",) * 3}
    return [
        (sample.images, {"name": "Heads", "contrast_limits": (0, 1100), **placement}, "image"),
        (sample.outlines, {"name": "Outlines", "opacity": 0.5, **placement}, "labels"),
    ]


def volume_sample_layers() -> list[tuple[Any, dict[str, Any], str]]:
    sample = make_volume_sample()
    placement = {"scale": (1, *sample.spacing), "units": ("mm",) * 4}
    look = {"contrast_limits": (0, 1100), "metadata": {AS_SOLIDS: True}}
    return [
        (sample.volumes, {"name": "Brains", **look, **placement}, "image"),
        (sample.outlines, {"name": "Horns", "opacity": 0.5, **placement}, "labels"),
    ]
