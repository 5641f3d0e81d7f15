import numpy as np
import pytest

from napari_elastic_am.backend.geometry.mesh import build_mesh
from napari_elastic_am.backend.geometry.template import Template


@pytest.fixture(scope="session")
def differences():
    """Central differences of a function, with the point's axes last."""

    def differentiate(function, point, step=1e-6):
        nudges = step * np.eye(point.size).reshape(-1, *point.shape)
        slopes = np.array([function(point + d) - function(point - d) for d in nudges]) / (2 * step)
        return np.moveaxis(slopes, 0, -1).reshape(*slopes.shape[1:], *point.shape)

    return differentiate


@pytest.fixture(scope="session")
def oval_mesh():
    angles = np.linspace(0, 2 * np.pi, 9, endpoint=False)
    oval = np.column_stack([0.6 * np.sin(angles), np.cos(angles)])
    return build_mesh(Template.outline(9), oval[None])
