"""Paths through shape space: their spreadsheet, the walk along them, and its movie."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ...backend.errors import InputError
from ...backend.types import Array, Floats, Progress
from ...figures.movie import write_movie
from ...figures.shapes import walk_frames
from ...io.vectors import read_vectors
from .appearance import Appearance, staged
from .sources import Location
from .space import Space
from .terms import component_indices

MOST_FRAMES = 5000
PICTURE = 384


def path_of(space: Space, vectors: Location | ArrayLike) -> Floats:
    """(m, components) scores, from a `ShapeVectors` sheet or from rows of leading scores."""
    is_file = isinstance(vectors, str | Path)
    given = read_vectors(Path(str(vectors))) if is_file else np.asarray(vectors, float)
    count = space.scores.shape[1]
    if given.ndim != 2 or not np.isfinite(given).all() or given[:, count:].any():
        raise InputError(
            f"{vectors if is_file else 'A path'} needs vectors of up to {count} scores."
        )
    return np.pad(given[:, :count], [(0, 0), (0, max(count - given.shape[1], 0))])


def swing(space: Space, component: int, deviations: float = 2) -> Floats:
    """The path out along a component and back, to each side."""
    (index,), path = component_indices(space, [component]), np.zeros((4, space.scores.shape[1]))
    path[1:3, index] = np.array([1, -1]) * deviations * space.components.deviations[index]
    return path


def walk(path: Floats, frames: int) -> Floats:
    """Scores at an even pace along a path."""
    lengths = np.append(0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum())
    if not lengths[-1] > 0:
        raise InputError("A walk needs a path of two or more different points.")
    if not 2 <= frames <= MOST_FRAMES:
        raise InputError(f"A walk has 2 to {MOST_FRAMES} frames, not {frames}.")
    at = np.linspace(0, lengths[-1], frames)
    return np.column_stack([np.interp(at, lengths, scores) for scores in path.T])


def movie(
    space: Space,
    file: Location,
    path: Location | ArrayLike | int = 1,
    *,
    appearance: Appearance | None = None,
    frames: int = 100,
    fps: float = 25,
    progress: Progress | None = None,
) -> None:
    """Write an MP4 or GIF of the walk along a path, or along the component with this number."""
    steps = walk(swing(space, path) if isinstance(path, int) else path_of(space, path), frames)
    shapes = space.shapes_of(space.components.synthesise(steps))

    def pictures(appearance: Appearance) -> Iterator[tuple[Array, Floats]]:
        for scores, shape in zip(steps, shapes):
            landmarks = staged(space, shape, PICTURE)
            yield appearance.picture(scores @ appearance.slopes, landmarks, PICTURE), landmarks

    def counted() -> Iterator[Array]:
        drawn = walk_frames(shapes, space.template, pictures(appearance) if appearance else None)
        for done, frame in enumerate(drawn):
            if progress:
                progress(done, frames)
            yield frame

    write_movie(Path(file), counted(), fps)
