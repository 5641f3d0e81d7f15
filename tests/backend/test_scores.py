import numpy as np
import pytest
from scipy.spatial.distance import cdist

from napari_elastic_am import Template
from napari_elastic_am.backend.analysis import scores

SQUARE = np.array([[0.0, 0], [0, 10], [10, 10], [10, 0]])


def box(top, left, height, width):
    mask = np.zeros((40, 40), bool)
    mask[top : top + height, left : left + width] = True
    return mask


def test_area_scores_of_two_rectangles():
    pair = box(0, 0, 10, 10), box(0, 7, 10, 5)
    assert scores.dice(*pair) == 60 / 150
    assert scores.jaccard(*pair) == 30 / 120
    assert scores.overlap(*pair) == 30 / 50


@pytest.mark.parametrize("score", [scores.dice, scores.jaccard, scores.overlap])
def test_an_empty_mask_agrees_only_with_another(score):
    empty = box(0, 0, 0, 0)
    assert score(empty, empty) == 1
    assert score(empty, box(0, 0, 3, 3)) == score(box(0, 0, 3, 3), empty) == 0


def test_surface_distances_use_each_axis_spacing():
    assert scores.surface_distances(box(5, 5, 1, 9), box(8, 5, 1, 9), (2, 0.5)) == (6, 6)
    assert scores.surface_distances(box(5, 5, 9, 1), box(5, 8, 9, 1), (2, 0.5)) == (1.5, 1.5)
    assert scores.surface_distances(box(0, 0, 0, 0), box(5, 8, 9, 1)) == (np.inf, np.inf)


def test_surface_distances_pool_both_borders():
    between = cdist(
        np.argwhere(box(2, 2, 20, 30) ^ box(3, 3, 18, 28)),
        np.argwhere(box(5, 4, 6, 6) ^ box(6, 5, 4, 4)),
    )
    pooled = [*between.min(axis=0), *between.min(axis=1)]
    found = scores.surface_distances(box(2, 2, 20, 30), box(5, 4, 6, 6))
    assert found == pytest.approx((np.mean(pooled), np.percentile(pooled, 95)))


def test_each_label_is_scored_alone():
    truth = 2 * box(0, 0, 10, 10) + 7 * box(20, 20, 4, 4)
    found = 2 * box(0, 0, 10, 10) + 9 * box(20, 20, 4, 4)
    missed = (0, 0, 0, np.inf, np.inf)
    assert scores.label_scores(found, truth) == {2: (1, 1, 1, 0, 0), 7: missed, 9: missed}
    assert scores.label_scores(0 * found, 0 * truth) == {}


def test_point_error_passes_over_unknown_truth_but_not_over_a_missing_result():
    partial = np.where([[1], [1], [0], [1]], SQUARE, np.nan)
    assert scores.point_error(SQUARE + np.array([1.5, 8]), partial, (2, 0.5)) == 5
    assert scores.point_error(partial, SQUARE) == np.inf


def test_sliding_along_an_outline_is_no_curve_error():
    edges = Template.outline(4).edges
    slid = 0.7 * SQUARE + 0.3 * np.roll(SQUARE, 1, axis=0)
    assert scores.curve_error(slid, SQUARE, edges) == pytest.approx(0)
    assert scores.curve_error(0.6 * SQUARE + 2, SQUARE, edges, 0.5) == pytest.approx(1)


def test_a_point_is_measured_to_its_own_line_only():
    swapped = SQUARE[::-1]
    assert scores.curve_error(swapped, SQUARE, Template(4, ((0, 1), (2, 3))).edges) == 10
    assert scores.curve_error(swapped, SQUARE, Template(4).edges) == 10
