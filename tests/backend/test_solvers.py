import numpy as np
import pytest
from scipy.optimize import minimize, rosen, rosen_der
from scipy.spatial import Delaunay

from napari_elastic_am.backend.fitting.cholesky import factorise, find_pattern, solve
from napari_elastic_am.backend.fitting.lbfgs import LONGEST_STEP, lbfgs


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("rank", [0, 5])
def test_sparse_solve_matches_a_dense_one(dimensions, rank):
    random = np.random.default_rng(0)
    simplices = Delaunay(random.random((25, dimensions))).simplices.astype(np.intp)
    pattern, size = find_pattern(simplices), 25 * dimensions
    entries, dense = np.zeros(len(pattern.rows)), np.zeros((size, size))
    for simplex, slots in zip(simplices, pattern.slots):
        root, upper = random.normal(size=slots.shape), np.triu_indices(len(slots))
        own = (dimensions * simplex[:, None] + np.arange(dimensions)).ravel()
        dense[np.ix_(own, own)] += root @ root.T
        entries[slots[upper]] += (root @ root.T)[upper]
    # Columns that take away nine tenths of the stiffness in some directions.
    directions = np.linalg.qr(random.normal(size=(size, size)))[0][:, :rank]
    low_rank, force = np.linalg.cholesky(dense) @ directions * 0.95, random.normal(size=size)
    columns = np.empty((size, rank + 1))
    columns[pattern.rank.ravel()] = np.column_stack([low_rank, force])

    factorise(pattern, entries)
    found = solve(pattern, entries, columns)[pattern.rank.ravel()]
    expected = np.linalg.solve(dense - low_rank @ low_rank.T, force)
    np.testing.assert_allclose(found, expected, atol=1e-10)


def rosenbrock(point):
    return rosen(point), rosen_der(point)


def bowl(point):
    random = np.random.default_rng(1)
    matrix, target = random.normal(size=(12, len(point))), random.normal(0, 4, 12)
    residuals = matrix @ point - target
    return residuals @ residuals, 2 * residuals @ matrix


@pytest.mark.parametrize("objective", [rosenbrock, bowl])
@pytest.mark.parametrize("limit", [np.inf, 0.8, 0.3])
def test_lbfgs_reaches_scipys_minimum(objective, limit):
    start, bounds = np.zeros(6), [(-limit, limit)] * 6
    path = lbfgs(objective, start, 0.2, limit, steps=500, tolerance=1e-14)
    known = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-14)
    np.testing.assert_allclose(path[-1], known.x, atol=1e-4)
    assert np.abs(path).max() <= limit
    assert (np.diff([objective(point)[0] for point in path]) < 0).all()


def test_lbfgs_backs_away_from_an_infinite_wall():
    def barrier(x):
        return (100 * x[0] - np.log(x[0]), 100 - 1 / x) if x[0] > 0 else (np.inf, 0 * x)

    assert lbfgs(barrier, np.ones(1), 3.0, tolerance=1e-12)[-1] == pytest.approx(0.01, rel=1e-4)


def test_lbfgs_keeps_to_the_valley_that_it_starts_in():
    def wells(x):
        near, far = np.sqrt(0.01 + (x - 2) ** 2), np.abs(x - 60) / 10 - 20
        return (near[0], (x - 2) / near) if x < 5 else (far[0], np.sign(x - 60) / 10)

    path = lbfgs(wells, np.zeros(1), 0.2)
    assert path[-1] == pytest.approx(2, abs=0.01)
    assert np.abs(np.diff(path, axis=0)).max() <= 0.2 * LONGEST_STEP + 1e-12
