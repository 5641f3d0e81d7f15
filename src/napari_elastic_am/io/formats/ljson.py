"""LJSON 1 to 3, from menpo and landmarker.io: y x on images, and x y z on meshes."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from .landmark_set import Shape
from .text import File, chains, from_xy

MARK = r'\A\s*\{[\s\S]*"(connectivity|landmarks"\s*:\s*\{\s*"points)"\s*:'
Point = list[float | None] | None


class _Points(BaseModel):
    points: list[Point]
    connectivity: list[tuple[int, int]] | None = None


class _Group(BaseModel):
    landmarks: _Points


class _OldPoint(BaseModel):
    point: Point


class _OldGroup(BaseModel):
    landmarks: list[_OldPoint]
    connectivity: list[tuple[int, int]] | None = None


def read(file: File) -> list[Shape]:
    content = file.json("groups", "landmarks")
    groups = content.get("groups")
    points: list[Point] = []
    edges: list[tuple[int, int]] = []
    if isinstance(groups, list):
        for old in (file.checked(_OldGroup, group) for group in groups):
            edges += [(a + len(points), b + len(points)) for a, b in old.connectivity or ()]
            points += [landmark.point for landmark in old.landmarks]
    else:
        if isinstance(groups, dict) and groups:
            first, *others = groups
            content = groups[first]
            if others:
                file.note(f"the group {first} is read, and not {', '.join(others)}.")
        group = file.checked(_Group, content).landmarks
        points, edges = group.points, group.connectivity or []
    widths = {len(point) for point in points if point} or {2}
    if widths not in ({2}, {3}):
        raise file.error("the points do not all have 2, or all have 3, coordinates.")
    width = widths.pop()
    array = from_xy(
        np.array([point or [None] * width for point in points], float).reshape(-1, width)
    )
    array = array[:, ::-1] if width == 2 else array
    return [Shape(file.stem, array, links=chains(edges, len(array)))]


def write(path: Path, shapes: Sequence[Shape]) -> None:
    """Version 2, which both programs read."""
    (shape,) = shapes
    points = shape.points if shape.points.shape[1] == 2 else shape.points[:, ::-1]
    rows = [[None if np.isnan(value) else value for value in row] for row in points.tolist()]
    labels = [{"label": "all", "mask": list(range(len(rows)))}]
    landmarks = {"connectivity": shape.edges, "points": rows}
    path.write_text(json.dumps({"labels": labels, "landmarks": landmarks, "version": 2}, indent=1))
