import numpy as np
import pytest
from scipy.linalg import logm
from scipy.spatial import Delaunay
from scipy.stats import special_ortho_group

from napari_elastic_am.backend.geometry.mesh import Mesh
from napari_elastic_am.backend.geometry.simplices import signed_volumes
from napari_elastic_am.backend.geometry.strain import (
    strain,
    strain_pullback,
    to_tensors,
    to_vectors,
)
from napari_elastic_am.backend.geometry.template import Template
from napari_elastic_am.backend.models.elastic import (
    ElasticPrior,
    coupled_prior,
    elastic_energy,
    hencky_residuals,
    paper_prior,
)

ORDERS = [-1, 0, 0.5, 1]


@pytest.fixture(params=[2, 3])
def dimensions(request):
    return request.param


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def mesh(dimensions):
    """A unit square or cube, whose simplices all meet at its last vertex, off the centre."""
    corners = np.indices((2,) * dimensions).reshape(dimensions, -1).T
    vertices = np.vstack([corners, [0.45, 0.6, 0.52][:dimensions]])
    hull = Delaunay(vertices).convex_hull
    simplices = np.column_stack([hull, np.full(len(hull), len(corners))]).astype(np.intp)
    flipped = signed_volumes(vertices, simplices) < 0
    simplices[flipped, :2] = simplices[flipped, 1::-1]
    return Mesh(Template(len(vertices)), vertices, simplices, hull)


@pytest.fixture
def bent(mesh, random):
    """Seven deformed copies of the mesh."""
    return mesh.vertices + random.normal(0, 0.05, (7, *mesh.vertices.shape))


def test_strains_have_their_closed_forms(dimensions, random):
    unit = np.eye(dimensions)
    deformation = unit + random.normal(0, 0.2, unit.shape)
    cauchy_green = deformation.T @ deformation
    _, stretches, axes = np.linalg.svd(deformation)
    known = {
        1: (cauchy_green - unit) / 2,
        0.5: axes.T * stretches @ axes - unit,
        0: logm(cauchy_green) / 2,
        -1: (unit - np.linalg.inv(cauchy_green)) / 2,
    }
    for order, expected in known.items():
        np.testing.assert_allclose(strain(deformation, order), expected, atol=1e-12)
    np.testing.assert_allclose(strain(deformation, 1e-7), strain(deformation), atol=1e-7)


def test_strain_vectors_keep_the_norm(dimensions, random):
    tensor = strain(random.normal(size=(dimensions, dimensions)))
    assert np.linalg.norm(to_vectors(tensor)) == pytest.approx(np.linalg.norm(tensor))
    np.testing.assert_allclose(to_tensors(to_vectors(tensor)), tensor)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("spread", [0, 1e-9, 0.2], ids=["equal", "nearly equal", "distinct"])
def test_strain_gradient(dimensions, order, spread, random, differences):
    turn = special_ortho_group.rvs(dimensions, random_state=random)
    deformation = 1.3 * turn + spread * random.normal(size=turn.shape)
    stress = strain(random.normal(size=turn.shape))
    expected = differences(lambda f: np.vdot(stress, strain(f, order)), deformation)
    np.testing.assert_allclose(strain_pullback(deformation, stress, order), expected, atol=1e-6)


@pytest.mark.parametrize("filtered", [True, False])
@pytest.mark.parametrize("order", [*ORDERS, "coupled"])
def test_energy_gradient(mesh, bent, order, filtered, differences):
    prior = coupled_prior(mesh, bent[1:]) if order == "coupled" else paper_prior(mesh, bent, order)

    def energy(vertices):
        return elastic_energy(prior, mesh, vertices, 0 if order == "coupled" else order, filtered)

    vertices = 1.2 * bent[0]
    expected = differences(lambda v: energy(v)[0], vertices)
    np.testing.assert_allclose(energy(vertices)[1], expected, atol=1e-6 * np.abs(expected).max())


def test_energy_of_a_stretch_is_a_quarter_of_its_squared_distance(mesh, dimensions):
    count, entries = len(mesh.simplices), dimensions * (dimensions + 1) // 2
    prior = paper_prior(mesh, mesh.vertices[None], 0)
    assert prior.whitening.shape == (count, entries, entries)
    stretches = np.array([1.5, 0.8, 1.1][:dimensions])
    energy = elastic_energy(prior, mesh, mesh.vertices * stretches, filtered=False)[0]
    assert energy == pytest.approx(np.square(np.log(stretches) / 0.1).sum() / 4)


@pytest.mark.parametrize("order", ORDERS)
def test_energy_ignores_pose_and_with_the_filter_size(mesh, bent, dimensions, order, random):
    prior = paper_prior(mesh, bent[1:], order)
    moved = bent[0] @ special_ortho_group.rvs(dimensions, random_state=random) + 7

    def energy(vertices, filtered):
        return elastic_energy(prior, mesh, vertices, order, filtered)[0]

    assert energy(moved, False) == pytest.approx(energy(bent[0], False))
    assert energy(3 * moved, True) == pytest.approx(energy(bent[0], True))
    assert energy(3 * moved, False) > 5 * energy(bent[0], False)


def test_the_coupled_prior_all_but_ignores_size_without_the_filter(mesh, bent):
    prior = coupled_prior(mesh, bent[1:])
    small, large = (elastic_energy(prior, mesh, k * bent[0], 0, False)[0] for k in (1, 1.3))
    assert large == pytest.approx(small, rel=0.02)


@pytest.mark.parametrize("filtered", [True, False])
def test_only_hencky_energy_grows_without_bound_toward_a_fold(mesh, bent, filtered):
    def energy(height, order):
        vertices = mesh.vertices.copy()
        vertices[-1, 0] = height
        return elastic_energy(paper_prior(mesh, bent, order), mesh, vertices, order, filtered)[0]

    heights = 10.0 ** -np.arange(2, 7)
    gains = np.diff([energy(height, 0) for height in heights])
    assert gains[0] > 0
    assert (np.diff(gains) > 0).all()
    assert energy(heights[-1], 1) == pytest.approx(energy(heights[-2], 1), rel=1e-3)
    assert energy(0, 0) == energy(-0.1, 0) == np.inf


@pytest.mark.parametrize("spread", [0, 1e-5, 0.01])
def test_compiled_hencky_residuals_match_the_general_strain(oval_mesh, spread, random, differences):
    mesh, count = oval_mesh, len(oval_mesh.simplices)
    mean, whitening = random.normal(0, 0.1, (count, 3)), random.normal(size=(count, 3, 3))
    prior = ElasticPrior(mean, whitening, np.zeros((3 * count, 0)))
    vertices = 1.2 * mesh.vertices + spread * random.uniform(-1, 1, mesh.vertices.shape)

    def general(vertices):
        return np.einsum(
            "tij,tj->ti", whitening, to_vectors(strain(mesh.deformations(vertices))) - mean
        )

    residuals, jacobians = hencky_residuals(prior, vertices, mesh.simplices, mesh.gradients)
    np.testing.assert_allclose(residuals, general(vertices), atol=1e-9)
    every = differences(general, vertices)
    expected = [own[:, corners].reshape(3, 6) for own, corners in zip(every, mesh.simplices)]
    np.testing.assert_allclose(jacobians, expected, atol=1e-5)
