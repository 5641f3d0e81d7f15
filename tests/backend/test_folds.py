import numpy as np

from napari_elastic_am.backend.geometry.folds import crossed_edges


def test_the_edges_along_a_straight_line_do_not_cross():
    edges = np.column_stack([np.arange(29), np.arange(1, 30)])
    for start, step in np.random.default_rng(0).normal(size=(200, 2, 2)):
        assert not crossed_edges(start + np.linspace(0, 1, 30)[:, None] * step, edges).any()
