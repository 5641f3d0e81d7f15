"""Whitened Hencky strains and their Jacobians: the kernels for triangles and for tetrahedra."""

import numpy as np

from ..jit import kernel
from ..types import Floats, Indices

# The entries of a symmetric matrix, in the order and with the weights of `to_vectors`.
ROWS, COLUMNS = np.triu_indices(3)
WEIGHTS = np.where(ROWS == COLUMNS, 1, np.sqrt(2))


@kernel
def in_plane(
    mean: Floats, whitening: Floats, vertices: Floats, triangles: Indices, gradients: Floats
) -> tuple[Floats, Floats]:
    """The (t, 3) whitened Hencky strains of a flat mesh, and their (t, 3, 6) Jacobians.

    In the plane, log U = log(det F) / 2 · I + atanh(q) / q · D, where C = FᵀF has the half trace
    h, and D = (C / h - I) / 2 has the eigenvalues ±q / 2.
    """
    residuals = np.empty((len(triangles), 3))
    jacobians = np.empty((len(triangles), 3, 6))
    root2 = np.sqrt(2.0)
    for t in range(len(triangles)):
        a = b = c = d = 0.0
        for k in range(3):
            y, x = vertices[triangles[t, k], 0], vertices[triangles[t, k], 1]
            a, b = a + y * gradients[t, k, 0], b + y * gradients[t, k, 1]
            c, d = c + x * gradients[t, k, 0], d + x * gradients[t, k, 1]
        determinant, half = a * d - b * c, (a * a + b * b + c * c + d * d) / 2
        stretch, shear = (a * a + c * c - half) / half, (a * b + c * d) / half
        q2, slack = stretch * stretch + shear * shear, (determinant / half) ** 2
        if q2 < 1e-6:
            gain, bend = 1 + q2 / 3, 2 / 3
        else:
            q = np.sqrt(q2)
            gain = np.log((1 + q) * half / determinant) / q
            bend = (1 / slack - gain) / q2
        dilation = np.log(determinant) / 2
        e0 = dilation + gain * stretch / 2 - mean[t, 0]
        e1 = gain * shear / root2 - mean[t, 1]
        e2 = dilation - gain * stretch / 2 - mean[t, 2]
        w = whitening
        for i in range(3):
            residuals[t, i] = w[t, i, 0] * e0 + w[t, i, 1] * e1 + w[t, i, 2] * e2
        for j in range(6):
            g0, g1 = gradients[t, j // 2, 0], gradients[t, j // 2, 1]
            u, v, cofactor = (c, d, a * g1 - b * g0) if j % 2 else (a, b, d * g0 - c * g1)
            d_half = u * g0 + v * g1
            d_stretch = (u * g0 - v * g1 - stretch * d_half) / half
            d_shear = (u * g1 + v * g0 - shear * d_half) / half
            d_gain = bend * (stretch * d_stretch + shear * d_shear)
            d_dilation = cofactor / (2 * determinant)
            d_difference = (d_gain * stretch + gain * d_stretch) / 2
            e0, e2 = d_dilation + d_difference, d_dilation - d_difference
            e1 = (d_gain * shear + gain * d_shear) / root2
            for i in range(3):
                jacobians[t, i, j] = w[t, i, 0] * e0 + w[t, i, 1] * e1 + w[t, i, 2] * e2
    return residuals, jacobians


@kernel
def in_space(
    mean: Floats, whitening: Floats, vertices: Floats, tetrahedra: Indices, gradients: Floats
) -> tuple[Floats, Floats]:
    """The (t, 6) whitened Hencky strains of a flat mesh, and their (t, 6, 12) Jacobians.

    With FᵀF = V Λ Vᵀ, the strain changes by V (K ∘ Vᵀ d(FᵀF) V) Vᵀ, where K holds the divided
    differences of log / 2 between the eigenvalues.
    """
    residuals = np.zeros((len(tetrahedra), 6))
    jacobians = np.zeros((len(tetrahedra), 6, 12))
    stretched, axes, turned = np.empty((3, 3)), np.empty((3, 3)), np.empty((4, 3))
    squares, logs, basis = np.empty(3), np.empty(3), np.empty(6)
    for t in range(len(tetrahedra)):
        for i in range(3):
            for j in range(3):
                stretched[i, j] = 0
                for k in range(4):
                    stretched[i, j] += vertices[tetrahedra[t, k], i] * gradients[t, k, j]
        _turn_to_principal_axes(stretched, axes)
        for j in range(3):
            squares[j] = _dot(stretched, j, stretched, j)
            logs[j] = np.log(squares[j]) / 2
            for k in range(4):
                turned[k, j] = _dot(gradients[t].T, k, axes, j)
        for e in range(6):
            a, b = ROWS[e], COLUMNS[e]
            if abs(squares[a] - squares[b]) < 1e-7 * squares[a]:
                gain = 1 / (2 * squares[a])
            else:
                gain = (logs[a] - logs[b]) / (squares[a] - squares[b])
            for m in range(6):
                i, j = ROWS[m], COLUMNS[m]
                mirrored = axes[i, b] * axes[j, a] if a != b else 0.0
                basis[m] = WEIGHTS[m] * (axes[i, a] * axes[j, b] + mirrored)
            for s in range(6):
                whitened = 0.0
                for m in range(6):
                    whitened += whitening[t, s, m] * basis[m]
                residuals[t, s] -= whitening[t, s, e] * mean[t, e]
                if a == b:
                    residuals[t, s] += whitened * logs[a]
                for k in range(4):
                    for i in range(3):
                        change = stretched[i, a] * turned[k, b] + stretched[i, b] * turned[k, a]
                        jacobians[t, s, 3 * k + i] += whitened * gain * change
    return residuals, jacobians


@kernel
def _turn_to_principal_axes(matrix: Floats, axes: Floats) -> None:
    """Replace F by F V, whose columns are orthogonal, by Jacobi's rotations. `axes` gets V."""
    for i in range(3):
        for j in range(3):
            axes[i, j] = i == j
    for turn in range(15):
        a, b = turn % 3, (turn + 1) % 3
        first, second = _dot(matrix, a, matrix, a), _dot(matrix, b, matrix, b)
        both = _dot(matrix, a, matrix, b)
        if both * both > 1e-24 * first * second:
            ratio = (second - first) / (2 * both)
            tangent = np.copysign(1.0, ratio) / (abs(ratio) + np.sqrt(1 + ratio * ratio))
            cos = 1 / np.sqrt(1 + tangent * tangent)
            for i in range(3):
                u, v = matrix[i, a], matrix[i, b]
                matrix[i, a], matrix[i, b] = cos * (u - tangent * v), cos * (v + tangent * u)
                u, v = axes[i, a], axes[i, b]
                axes[i, a], axes[i, b] = cos * (u - tangent * v), cos * (v + tangent * u)


@kernel
def _dot(first: Floats, a: int, second: Floats, b: int) -> float:
    """Of two matrices' columns."""
    return float(
        first[0, a] * second[0, b] + first[1, a] * second[1, b] + first[2, a] * second[2, b]
    )
