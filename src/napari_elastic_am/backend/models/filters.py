"""Filters and interpolation on float32 planes. Edges are repeated."""

import numpy as np

from ..jit import kernel
from ..types import Floats

f32 = np.float32


@kernel
def clamp(position: np.float32, length: int) -> np.float32:
    """The nearest position that lies before the last pixel. NaN gives 0, so no read strays."""
    last = f32(length - 1) * f32(1 - 1e-6)
    return (position if position < last else last) if position > 0 else f32(0)


@kernel
def bilinear(plane: Floats, y: np.float32, x: np.float32) -> np.float32:
    """The value at a position. The plane is at least 2 by 2."""
    y, x = clamp(y, plane.shape[0]), clamp(x, plane.shape[1])
    row, column = np.uint32(y), np.uint32(x)
    below, right = row + np.uint32(1), column + np.uint32(1)
    down, across = y - f32(row), x - f32(column)
    top = plane[row, column] + across * (plane[row, right] - plane[row, column])
    bottom = plane[below, column] + across * (plane[below, right] - plane[below, column])
    return f32(top + down * (bottom - top))


@kernel
def resample(plane: Floats, matrix: Floats, shift: Floats, rows: int, columns: int) -> Floats:
    """A new plane, whose pixel p is the old one's value at `matrix @ p + shift`."""
    result = np.empty((rows, columns), f32)
    dy, dx = f32(matrix[0, 1]), f32(matrix[1, 1])
    for row in range(rows):
        y, x = f32(matrix[0, 0] * row + shift[0]), f32(matrix[1, 0] * row + shift[1])
        for column in range(columns):
            result[row, column] = bilinear(plane, y + dy * f32(column), x + dx * f32(column))
    return result


@kernel
def halve(plane: Floats) -> Floats:
    """Shrink through the filter (1, 3, 3, 1). New pixel i lies at old position 2i + 0.5."""
    rows, columns = plane.shape
    result = np.empty((max((rows + 1) // 2, 2), max((columns + 1) // 2, 2)), f32)
    line = np.empty(2 * result.shape[1] + 2, f32)
    for row in range(len(result)):
        a, b = plane[max(2 * row - 1, 0)], plane[min(2 * row, rows - 1)]
        c, d = plane[min(2 * row + 1, rows - 1)], plane[min(2 * row + 2, rows - 1)]
        for i in range(columns):
            line[i + 1] = a[i] + f32(3) * (b[i] + c[i]) + d[i]
        line[0] = line[1]
        for i in range(columns + 1, len(line)):
            line[i] = line[columns]
        for i in range(result.shape[1]):
            inner = line[2 * i + 1] + line[2 * i + 2]
            result[row, i] = (line[2 * i] + f32(3) * inner + line[2 * i + 3]) * f32(1 / 64)
    return result


@kernel
def blur(plane: Floats, sigma: float) -> Floats:
    """A Gaussian blur, cut off at about two deviations."""
    rows, columns = plane.shape
    radius = int(2 * sigma + 0.6)
    taps, total = np.empty(2 * radius + 1, f32), 0.0
    for k in range(len(taps)):
        taps[k] = np.exp(-0.5 * ((k - radius) / sigma) ** 2)
        total += taps[k]
    result = np.zeros((rows, columns), f32)
    line = np.empty(columns + 2 * radius, f32)
    for row in range(rows):
        for i in range(len(line)):
            line[i] = 0
        for k in range(len(taps)):
            source = plane[min(max(row + k - radius, 0), rows - 1)]
            _add_scaled(line[radius:], f32(taps[k] / total), source, columns)
        for i in range(radius):
            line[i], line[radius + columns + i] = line[radius], line[radius + columns - 1]
        for k in range(len(taps)):
            _add_scaled(result[row], f32(taps[k] / total), line[k:], columns)
    return result


@kernel
def _add_scaled(total: Floats, factor: np.float32, values: Floats, count: int) -> None:
    for i in range(count):
        total[i] += factor * values[i]


@kernel
def wide_blur(plane: Floats) -> Floats:
    """A blur of about 4 pixels' deviation, done at a quarter of the size."""
    matrix, shift = np.zeros((2, 2)), np.zeros(2)
    for axis in range(2):
        matrix[axis, axis], shift[axis] = 0.25, -0.375
    return resample(blur(halve(halve(plane)), 0.9), matrix, shift, plane.shape[0], plane.shape[1])


@kernel
def gradient(plane: Floats) -> tuple[Floats, Floats]:
    """Central differences down and across; zero on the edge."""
    down, across = np.zeros(plane.shape, f32), np.zeros(plane.shape, f32)
    for row in range(1, len(plane) - 1):
        above, here, below = plane[row - 1], plane[row], plane[row + 1]
        for i in range(len(here) - 2):
            down[row, i + 1] = (below[i + 1] - above[i + 1]) * f32(0.5)
            across[row, i + 1] = (here[i + 2] - here[i]) * f32(0.5)
    return down, across
