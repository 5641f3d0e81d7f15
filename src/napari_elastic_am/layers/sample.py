"""The entry under File > Open Sample."""

from typing import Any

from ..workflows.sample import make_sample


def sample_layers() -> list[tuple[Any, dict[str, Any], str]]:
    sample = make_sample()
    placement = {"scale": (1, *sample.spacing), "units": ("mm",) * 3}
    return [
        (sample.images, {"name": "Heads", "contrast_limits": (0, 1100), **placement}, "image"),
        (sample.outlines, {"name": "Outlines", "opacity": 0.5, **placement}, "labels"),
    ]
