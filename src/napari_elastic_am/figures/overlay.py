"""A fitted mesh drawn over its image, for checking results without a viewer."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from ..backend.geometry.template import Template
from ..backend.types import Array, Floats, Indices

SIDES = (512, 1536)  # an overlay's longer side is kept between these, in pixels
MESH = (80, 200, 255, 110)
OUTLINE = (255, 220, 0, 255)
DOUBTFUL = (255, 70, 70, 255)


def draw_overlay(
    image: Array,
    template: Template,
    landmarks: Floats,
    vertices: Floats,
    triangles: Indices,
    *,
    spacing: tuple[float, ...] | None = None,
    doubtful: bool = False,
) -> Array:
    """An RGB picture with square pixels. Its outline is yellow, or red for a doubtful fit."""
    extent = np.multiply(image.shape[:2], np.divide(spacing, min(spacing)) if spacing else 1.0)
    size = np.ceil(extent * np.clip(extent.max(), *SIDES) / extent.max()).astype(int)
    picture = Image.fromarray(_eight_bit(image)).resize((size[1], size[0])).convert("RGB")
    pen = ImageDraw.Draw(picture, "RGBA")

    def on_picture(points: Floats) -> Any:
        return ((points + 0.5) * size / image.shape[:2])[..., ::-1]

    colour = DOUBTFUL if doubtful else OUTLINE
    for corners in on_picture(vertices[triangles[:, [0, 1, 2, 0]]]):
        pen.line(corners.ravel().tolist(), fill=MESH)
    points = on_picture(landmarks)
    for ends in points[template.edges]:
        pen.line(ends.ravel().tolist(), fill=colour, width=2)
    for x, y in np.delete(points, template.edges.ravel(), axis=0).tolist():
        pen.ellipse((x - 3, y - 3, x + 3, y + 3), fill=colour)
    return np.asarray(picture)


def _eight_bit(image: Array) -> Array:
    pixels = image[..., :3] if image.ndim == 3 else image
    if pixels.dtype == np.uint8 and pixels.ndim == 3:
        return np.ascontiguousarray(pixels)
    pixels = pixels.astype(np.float32)
    known = pixels[np.isfinite(pixels)]
    low, high = np.percentile(known, [0.5, 99.5])
    if low == high:
        low, high = known.min(), known.max()
    shades = np.nan_to_num((pixels - low) / (high - low or 1))
    return (shades.clip(0, 1) * 255).astype(np.uint8)
