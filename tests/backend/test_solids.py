import numpy as np
import pytest

from napari_elastic_am.backend.geometry.simplices import signed_volumes
from napari_elastic_am.backend.geometry.strain import strain, to_vectors
from napari_elastic_am.backend.geometry.stuffing import lattice, stuff
from napari_elastic_am.backend.geometry.surfaces import (
    region_volumes,
    solid_mesh,
    surface_areas,
    voxelise,
)
from napari_elastic_am.backend.models.elastic import coupled_prior, hencky_residuals


@pytest.fixture(scope="module")
def halved_ball():
    fields = [lambda points: np.linalg.norm(points, axis=1) - 1, lambda points: points[:, 0]]
    whole = lattice(np.full(3, -1.21), np.full(3, 1.2), 0.24)
    vertices, tetrahedra, parts = stuff(*whole, fields)
    assert signed_volumes(vertices, tetrahedra).sum() == pytest.approx(
        signed_volumes(*whole).sum(), rel=0.01
    )
    return solid_mesh(vertices, tetrahedra, parts)


def test_stuffing_follows_the_borders_with_positive_tetrahedra(halved_ball):
    mesh = halved_ball
    assert mesh.volumes.min() > 0
    for label in 1, 2:
        assert region_volumes(mesh.template, mesh.landmarks)[label] == pytest.approx(
            2 / 3 * np.pi, rel=0.03
        )
        assert surface_areas(mesh.template, mesh.landmarks)[label] == pytest.approx(
            3 * np.pi, rel=0.03
        )


def test_voxels_are_labelled_by_their_centres_also_at_the_edge(halved_ball):
    centre = np.array([10.3, 4, 12])
    labels = voxelise(halved_ball.template, 10 * halved_ball.landmarks + centre, (25, 20, 18))
    offsets = np.moveaxis(np.indices(labels.shape), 0, -1) - centre
    radii = np.linalg.norm(offsets, axis=-1)
    clear = (np.abs(radii - 10) > 0.5) & (np.abs(offsets[..., 0]) > 0.5)
    assert (labels == np.where(offsets[..., 0] > 0, 1, 2) * (radii < 10))[clear].all()
    assert labels[radii < 9].all()


@pytest.mark.parametrize("spread", [0, 0.08])
def test_compiled_strain_of_tetrahedra_matches_the_general_one(spread, differences):
    vertices, tetrahedra = lattice(np.zeros(3), np.zeros(3), 1)
    mesh = solid_mesh(vertices, tetrahedra, np.ones(len(tetrahedra), int))
    rng = np.random.default_rng(0)
    prior = coupled_prior(mesh, rng.normal(mesh.vertices, 0.05, (5, *mesh.vertices.shape)))
    bent = rng.normal(mesh.vertices, spread)

    def general(points):
        deviations = to_vectors(strain(mesh.deformations(points))) - prior.mean
        return np.einsum("tij,tj->ti", prior.whitening, deviations)

    residuals, jacobians = hencky_residuals(prior, bent, mesh.simplices, mesh.gradients)
    slopes = differences(general, bent)
    expected = [own[:, corners].reshape(6, 12) for own, corners in zip(slopes, mesh.simplices)]
    np.testing.assert_allclose(residuals, general(bent), atol=1e-9)
    np.testing.assert_allclose(jacobians, expected, atol=1e-5)
