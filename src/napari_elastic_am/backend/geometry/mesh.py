"""The reference mesh: the mean landmarks, context vertices around them, and triangles."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..types import Array, Floats, Indices
from .folds import crossed_edges, lies_flat
from .procrustes import Affine, procrustes_mean, similarity
from .simplices import basis_gradients, deformation_gradients, signed_volumes
from .splines import thin_plate_weights
from .template import Template
from .triangulation import triangulate

# In units of the object's diameter.
MARGIN = 0.1
CONTEXT_SPACING = 0.14
CLEARANCE = 2e-4


@dataclass(frozen=True, eq=False)
class Mesh:
    """A mesh in the reference frame, where the landmarks are centred and 1 across.

    Attributes
    ----------
    vertices
        (v, d): the template's landmarks, then the context vertices.
    simplices
        (t, d + 1), all positive. Each of the template's edges is an edge of theirs.
    border
        (b, d): the outer facets.
    """

    template: Template
    vertices: Floats
    simplices: Indices
    border: Indices

    @property
    def landmarks(self) -> Floats:
        return self.vertices[: self.template.count]

    @cached_property
    def volumes(self) -> Floats:
        return signed_volumes(self.vertices, self.simplices)

    @cached_property
    def gradients(self) -> Floats:
        return basis_gradients(self.vertices, self.simplices)

    @cached_property
    def neighbours(self) -> Indices:
        """(2, p): each landmark's neighbours along an outline. At an end or a junction, itself."""
        edges = np.vstack([self.template.edges, self.template.edges[:, ::-1]])
        neighbours = np.tile(np.arange(self.template.count), (2, 1))
        for landmark in np.flatnonzero(np.bincount(edges[:, 0]) == 2):
            neighbours[:, landmark] = edges[edges[:, 0] == landmark, 1]
        return neighbours

    @cached_property
    def _carrier(self) -> Floats:
        return _context_weights(self.landmarks, self.vertices[self.template.count :])

    def with_context(self, landmarks: Floats) -> Floats:
        """All vertices for (..., p, d) landmarks. A smooth spline carries the context along."""
        return np.concatenate([landmarks, self._carrier @ landmarks], axis=-2)

    def pose(self, vertices: Floats) -> Affine:
        """The similarity transform from the reference frame to a mesh's, or to its landmarks'."""
        landmarks = vertices[: self.template.count]
        if landmarks.shape[1] == 3:
            return similarity(self.landmarks, landmarks)
        factor, shift = (self._planar_fit @ (landmarks[:, 0] + 1j * landmarks[:, 1])).tolist()
        matrix = np.array([[factor.real, -factor.imag], [factor.imag, factor.real]])
        return Affine(matrix, np.array([shift.real, shift.imag]))

    @cached_property
    def _planar_fit(self) -> Array:
        """In complex numbers a similarity is linear, so one product solves its least squares."""
        return np.linalg.pinv(np.vander(self.landmarks @ [1, 1j], 2))

    def lies_flat(self, vertices: Floats) -> bool:
        return lies_flat(vertices, self.simplices, self.border)

    def deformations(self, vertices: Floats) -> Floats:
        return deformation_gradients(vertices, self.simplices, self.gradients)


def build_mesh(template: Template, shapes: Floats, context: bool = True) -> Mesh:
    """A mesh on the mean of (n, p, 2) shapes. Without `context`, it ends at their convex hull."""
    mean = procrustes_mean(shapes)
    mean /= np.linalg.norm(mean[:, None] - mean, axis=-1).max()
    mean = _separate(mean, template.edges)
    ring, filling = _context(mean, template.edges) if context else (mean[:0], mean[:0])
    vertices = np.vstack([mean, ring, filling])
    on_ring = len(mean) + np.arange(len(ring))
    edges = np.vstack([template.edges, np.column_stack([on_ring, np.roll(on_ring, -1)])])
    examples = np.concatenate([shapes, _context_weights(mean, vertices[len(mean) :]) @ shapes], 1)
    triangles, border = triangulate(vertices, edges, examples)
    if len(np.unique(triangles)) < len(vertices):
        raise InputError("The landmarks lie on one line, so a model of them needs context.")
    return Mesh(template, vertices, triangles, border)


def distance_to_drawing(points: Floats, landmarks: Floats, edges: Indices) -> Floats:
    """Each point's distance from the nearest landmark or edge."""
    return np.asarray(
        _segment_distances(points, landmarks, _segments(landmarks, edges)).min(axis=1)
    )


def _segments(landmarks: Floats, edges: Indices) -> Indices:
    """The edges, and an edge of no length for each landmark that is on none."""
    alone = np.setdiff1d(np.arange(len(landmarks)), edges)
    return np.vstack([edges, np.column_stack([alone, alone])])


def _segment_distances(points: Floats, landmarks: Floats, segments: Indices) -> Floats:
    starts, ends = (landmarks @ [1, 1j])[segments.T]
    offsets, along = (points @ [1, 1j])[:, None] - starts, ends - starts
    share = np.clip((offsets * along.conj()).real / (np.abs(along) ** 2 + 1e-300), 0, 1)
    return np.asarray(np.abs(offsets - share * along))


def _separate(mean: Floats, edges: Indices) -> Floats:
    """Nudge apart landmarks that coincide and outlines that touch, which no mesh could hold."""
    segments = _segments(mean, edges)
    own = (segments == np.arange(len(mean))[:, None, None]).any(axis=2)

    def offenders(points: Floats) -> Indices:
        close = (_segment_distances(points, points, segments) < CLEARANCE) & ~own
        short = np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1) < CLEARANCE
        tangled = edges[crossed_edges(points, edges) | short]
        return np.concatenate([np.nonzero(close)[0], tangled.ravel()])

    rng, points, faults = np.random.default_rng(0), mean, offenders(mean)
    for reach in np.geomspace(5 * CLEARANCE, 0.03, 3000):
        if not len(faults):
            return points
        trial, moved = points.copy(), rng.choice(faults)
        trial[moved] = mean[moved] + rng.normal(0, reach, 2)
        if len(remaining := offenders(trial)) <= len(faults):
            points, faults = trial, remaining
    raise InputError(
        f"The mean outline crosses itself or another near landmark {faults.min() + 1}. "
        "Check that the landmarks come in the template's order."
    )


def _context(mean: Floats, edges: Indices) -> tuple[Floats, Floats]:
    """A convex ring around the landmarks, and a lattice in the empty spaces within it."""
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    heights = mean @ normals.T
    curve = mean[heights.argmax(axis=0)] + MARGIN * normals
    curve = np.vstack([curve, curve[:1]])
    along = np.concatenate([[0], np.linalg.norm(np.diff(curve, axis=0), axis=1).cumsum()])
    stops = np.linspace(0, along[-1], round(along[-1] / CONTEXT_SPACING), endpoint=False)
    ring = np.column_stack([np.interp(stops, along, axis) for axis in curve.T])

    rows, columns = np.mgrid[-12:13, -12:13].reshape(2, -1)
    lattice = CONTEXT_SPACING * np.column_stack([rows * np.sqrt(0.75), columns + rows % 2 / 2])
    lattice = lattice[(lattice @ normals.T < heights.max(axis=0) + MARGIN / 4).all(axis=1)]
    return ring, lattice[distance_to_drawing(lattice, mean, edges) > 0.7 * MARGIN]


def _context_weights(landmarks: Floats, context: Floats) -> Floats:
    return thin_plate_weights(landmarks, context, smoothing=3e-4)
