"""The stages of a fit in a volume. Each looks once, and then says where the vertices belong."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...geometry.mesh import Mesh
from ...geometry.procrustes import Affine
from ...models.channels import View
from ...models.solids.block import Block
from ...models.solids.locator import SurfaceLocator
from ...models.solids.patches import patch_view
from ...models.solids.texture import SolidProbe
from ...models.texture import Texture
from ...types import Array, Floats
from ..energy import Targets, discount
from ..gauss_newton import TEXTURE_CURVATURE

ANSWERS = 1500
"""How many independent answers those of all the landmarks count as."""


class VoxelStage(NamedTuple):
    """Gauss-Newton on the texture at one scale. A sample's curvature goes to its corners."""

    probe: SolidProbe
    texture: Texture
    rounds: int

    def view(self, mesh: Mesh, block: Block, pose: Affine, vertices: Floats) -> View:
        return self.probe.view(block, pose, vertices)

    def targets(self, mesh: Mesh, view: View, vertices: Floats) -> Targets:
        texture, (owner, weights) = self.texture, self.probe.samples
        seen = self.probe.read(view, vertices, mesh.simplices, 4) * texture.precision
        residuals = seen[0] - (texture.mean * texture.precision)[0]
        discount(residuals, texture.modes)

        def gathered(values: Floats) -> Array:
            corners = mesh.simplices[owner].ravel()
            return np.bincount(corners, (weights * values[:, None]).ravel(), len(vertices))

        slopes = np.array([gathered(own * residuals) for own in seen[1:]]).T
        curvatures = np.array([[gathered(a * b) for a in seen[1:]] for b in seen[1:]]).T
        precisions = np.ascontiguousarray(TEXTURE_CURVATURE * curvatures + 1e-3 * np.eye(3))
        steps = np.linalg.solve(precisions, slopes[..., None])[..., 0]
        return Targets(vertices - steps, precisions)


class SurfaceStage(NamedTuple):
    """Ask the locator where the landmarks belong."""

    locator: SurfaceLocator
    rounds: int

    def view(self, mesh: Mesh, block: Block, pose: Affine, vertices: Floats) -> View:
        return patch_view(block, pose, vertices[: mesh.template.count], self.locator.zoom)

    def targets(self, mesh: Mesh, view: View, vertices: Floats) -> Targets:
        count = mesh.template.count
        positions, precisions = self.locator.locate(view, vertices[:count])
        return Targets(positions, precisions * (ANSWERS / count))
