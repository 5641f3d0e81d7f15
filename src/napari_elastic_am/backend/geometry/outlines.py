"""Moving landmarks along their outlines, and onto the outlines of a mask."""

from __future__ import annotations

import numpy as np

from ..types import Array, Floats
from .mesh import Mesh
from .raster import rasterise
from .template import Template

DRAWING_SIZE = 160


def slide_towards(mesh: Mesh, vertices: Floats, wanted: Floats) -> Floats:
    """A flat mesh with the outlines of `vertices`, and its landmarks abreast of the `wanted` ones.

    Ends and junctions stay, and so does everything if sliding would fold the mesh.
    """
    count, (before, after) = mesh.template.count, mesh.neighbours
    given, goal = vertices[:count] @ [1, 1j], wanted[:count] @ [1, 1j]
    points = given.copy()
    for chain in map(np.array, mesh.template.chains):
        arcs = np.append(0, np.abs(np.diff(given[chain])).cumsum())
        free, period = before[chain] != after[chain], arcs[-1] if chain[0] == chain[-1] else None
        shifts: Floats = np.zeros(len(chain))
        for _ in range(8):
            here, ahead, behind = (
                np.interp(arcs + shifts + step, arcs, given[chain], period=period)
                for step in np.array([0, 1, -1]) * arcs[-1] / len(chain)
            )
            along = np.exp(1j * np.angle(ahead - behind))
            shifts = _smoothed(shifts + ((goal[chain] - here) / along).real, free, bool(period))
        points[chain] = np.interp(arcs + shifts, arcs, given[chain], period=period)
    slid = mesh.with_context(np.column_stack([points.real, points.imag]))
    return slid if mesh.lies_flat(slid) else vertices


def _smoothed(shifts: Floats, free: Array, closed: bool) -> Floats:
    for _ in range(6):
        padded = np.r_[shifts[-2], shifts, shifts[1]] if closed else np.pad(shifts, 1)
        shifts = free * np.convolve(padded, [0.25, 0.5, 0.25], "valid")
    return shifts


def lay_on(template: Template, landmarks: Floats, mask: Array, pixel: Floats, name: str) -> Floats:
    """Move a template's physical landmarks to the corresponding places on a mask's outlines.

    Those on no outline, or on a border that the mask lacks, are NaN.
    """
    from .correspondence import outline_masks  # Fitting never needs its imports.

    size = np.ptp(landmarks, axis=0).max() / DRAWING_SIZE
    corner = landmarks.min(axis=0) - 2 * size
    drawing = rasterise(template, (landmarks - corner) / size, (DRAWING_SIZE + 5,) * 2)
    sizes = np.array([[size, size], pixel])
    shared, traced = outline_masks([drawing, mask], sizes, ["the model", name])
    own, other = (traced * sizes[:, None]) @ np.array([1, 1j])
    first, second = shared.edges.T
    offsets = ((landmarks - corner) @ [1, 1j])[:, None] - own[first]
    along = own[second] - own[first]
    shares = np.clip((offsets / along).real, 0, 1)
    edge = np.nanargmin(np.abs(offsets - shares * along), axis=1)
    share = shares[np.arange(len(edge)), edge]
    moved = other[first[edge]] * (1 - share) + other[second[edge]] * share
    on_outline = np.isin(range(template.count), [i for loop in template.loops for i in loop])
    return np.where(on_outline[:, None], np.column_stack([moved.real, moved.imag]), np.nan)
