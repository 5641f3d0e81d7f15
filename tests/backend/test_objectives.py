"""Gradients against finite differences.

Textures are single precision and have a kink at each pixel's edge, so they are checked to 1%.
"""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.stats import multivariate_t

from napari_elastic_am.backend.fitting.energy import (
    Targets,
    elastic_term,
    target_term,
    texture_term,
)
from napari_elastic_am.backend.fitting.linear import POSE, LinearPrior
from napari_elastic_am.backend.fitting.paper import AppearanceStage, ElasticStage
from napari_elastic_am.backend.models.channels import View
from napari_elastic_am.backend.models.elastic import (
    coupled_prior,
    elastic_energy,
    hencky_residuals,
    paper_prior,
)
from napari_elastic_am.backend.models.locator import TAILS, loss_slope
from napari_elastic_am.backend.models.network import Network
from napari_elastic_am.backend.models.pca import principal_components
from napari_elastic_am.backend.models.texture import Probe, choose_samples, learn_texture, warp
from napari_elastic_am.backend.settings import METHODS

ZOOM = 30.0


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def mesh(oval_mesh):
    return oval_mesh


@pytest.fixture
def bent(mesh, random):
    return mesh.vertices + random.uniform(-0.01, 0.01, (7, *mesh.vertices.shape))


@pytest.fixture
def views(random):
    channels = 14 * gaussian_filter(random.normal(size=(7, 3, 60, 60)), (0, 0, 4, 4))
    return [View(own.astype(np.float32), np.full(2, -1.0), ZOOM) for own in channels]


@pytest.fixture
def probe(mesh):
    return Probe("colour", ZOOM, choose_samples(mesh, 1 / ZOOM))


@pytest.fixture
def values(mesh, probe, views):
    """What a model learns from: all the views but the first."""
    return np.array([warp(v, probe.samples, mesh.vertices, mesh.simplices)[0] for v in views[1:]])


def assert_close(found, expected, share):
    assert np.linalg.norm(found - expected) < share * np.linalg.norm(expected)


def totals(mesh):
    return np.zeros(mesh.vertices.shape), np.zeros((len(mesh.simplices), 6, 6))


def curvature(mesh, blocks, move):
    corners = move[mesh.simplices].reshape(-1, 6)
    symmetric = np.triu(blocks) + np.triu(blocks, 1).swapaxes(1, 2)
    return np.einsum("ti,tij,tj", corners, symmetric, corners)


def test_texture_term(mesh, bent, probe, views, values, random, differences):
    texture = learn_texture(probe.samples, values, 0.1)

    def term(vertices, *sums):
        return texture_term(texture, views[0], vertices, mesh.simplices, *sums or totals(mesh))

    def residuals(vertices):
        seen = warp(views[0], probe.samples, vertices, mesh.simplices)[0]
        return ((seen - texture.mean) * texture.precision).ravel()

    slope, blocks = totals(mesh)
    whitened, move = residuals(bent[0]), random.normal(size=bent[0].shape)
    expected = whitened @ whitened - np.square(texture.modes @ whitened).sum()
    assert term(bent[0], slope, blocks) == pytest.approx(expected, rel=1e-4)
    assert_close(2 * slope, differences(term, bent[0], 3e-4), 0.01)
    change = differences(lambda t: residuals(bent[0] + t * move), np.zeros(1), 1e-4)
    assert curvature(mesh, blocks, move) == pytest.approx(np.square(change).sum(), rel=0.01)


def test_elastic_term(mesh, bent, random, differences):
    prior = coupled_prior(mesh, bent[1:])

    def strains(vertices):
        return hencky_residuals(prior, vertices, mesh.simplices, mesh.gradients)

    def term(vertices, *sums):
        return elastic_term(prior, *strains(vertices), mesh.simplices, *sums or totals(mesh))

    (slope, blocks), move = totals(mesh), random.normal(size=bent[0].shape)
    general = elastic_energy(prior, mesh, bent[0], filtered=False)[0]
    assert term(bent[0], slope, blocks) == pytest.approx(general)
    assert_close(2 * slope, differences(term, bent[0]), 1e-6)
    change = differences(lambda t: strains(bent[0] + t * move)[0], np.zeros(1))
    assert curvature(mesh, blocks, move) == pytest.approx(np.square(change).sum())


def test_target_term(mesh, random, differences):
    roots = random.normal(size=(9, 2, 2))
    targets = Targets(random.normal(size=(9, 2)), roots.swapaxes(1, 2) @ roots)
    slope, gaps = totals(mesh)[0], mesh.landmarks - targets.positions
    value = target_term(targets, mesh.vertices, slope)
    assert value == pytest.approx(np.square(roots @ gaps[..., None]).sum())
    expected = differences(lambda v: target_term(targets, v, totals(mesh)[0]), mesh.vertices)
    assert_close(2 * slope, expected, 1e-6)


@pytest.mark.parametrize(
    "changes",
    [{}, {"scale_filter": False}, {"strain_order": 1}, {"parameter_weight": 0.02}, {"bound": 0.1}],
    ids=str,
)
def test_eam_objective(mesh, bent, probe, views, values, changes, differences):
    settings = METHODS["paper-eam"].model_copy(update=changes | {"elastic_weight": 0.5})
    texture = principal_components(values.reshape(len(values), -1))
    prior = paper_prior(mesh, bent[1:], settings.strain_order)
    stage = ElasticStage(probe, texture, prior, 1.0, settings)

    def objective(vertices):
        return stage.objective(mesh, views[0], vertices, growth=1.1)

    assert_close(objective(bent[0])[1], differences(lambda v: objective(v)[0], bent[0], 3e-4), 0.01)
    assert objective(bent[0] * [1, -1])[0] == np.inf


@pytest.fixture
def aam(mesh, probe, values, random):
    shape = LinearPrior(mesh.vertices, random.normal(0, 0.02, (3, *mesh.vertices.shape)), 2.5)
    textures = values.reshape(len(values), -1)
    settings = METHODS["paper-aam"].model_copy(update={"parameter_weight": 0.05})
    return AppearanceStage(probe, shape, textures[0], 0.2 * textures[1:4], settings)


def test_aam_objective(mesh, views, aam, random, differences):
    parameters = random.normal(size=POSE + 3)
    expected = differences(lambda p: aam.objective(mesh, views[0], p)[0], parameters, 5e-3)
    assert_close(aam.objective(mesh, views[0], parameters)[1], expected, 0.01)
    moves = np.moveaxis(differences(aam.shape.vertices, parameters), -1, 0)
    assert_close(aam.shape.jacobian(parameters), moves, 1e-6)


def test_the_papers_residual_ignores_gain_and_offset(mesh, views, aam):
    faint = views[0]._replace(channels=0.2 * views[0].channels + 1)
    plain, changed = (aam.objective(mesh, view, np.zeros(POSE + 3)) for view in (views[0], faint))
    assert changed[0] == pytest.approx(plain[0], rel=1e-4)
    assert_close(changed[1], plain[1], 1e-3)


@pytest.mark.parametrize("layer", Network._fields)
def test_network_gradient(layer, random, differences):
    shapes = (4, 6), (3, 1, 6), (6, 5), (5,), (3, 5, 2), (3, 1, 2)
    network = Network(*(random.normal(size=shape) for shape in shapes))
    inputs, slope = random.normal(size=(3, 7, 4)), random.normal(size=(3, 7, 2))
    gradient = network.gradient(inputs, *network.activations(inputs)[:2], slope)

    def loss(weights):
        return np.vdot(slope, network._replace(**{layer: weights})(inputs))

    assert_close(getattr(gradient, layer), differences(loss, getattr(network, layer)), 1e-6)


def test_the_locator_descends_students_likelihood(random, differences):
    def loss(outputs, offset):
        root = np.array([[np.exp(outputs[2]), outputs[4]], [0, np.exp(outputs[3])]])
        return -multivariate_t(outputs[:2], np.linalg.inv(root.T @ root), TAILS).logpdf(offset)

    for outputs, offset in zip(random.uniform(-1, 1, (3, 5)), random.normal(0, 2, (3, 2))):
        expected = differences(lambda o, offset=offset: loss(o, offset), outputs)
        assert_close(loss_slope(outputs, offset), expected, 1e-6)
