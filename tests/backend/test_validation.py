import numpy as np
import pytest

from napari_elastic_am.backend.analysis.starts import Disturbance, onto_outline
from napari_elastic_am.backend.analysis.validation import deal_folds, error_reduction, percentiles
from napari_elastic_am.backend.geometry.procrustes import rotation, similarity

ANGLES = np.linspace(0, 2 * np.pi, 90, endpoint=False)
RADII = 1 + 0.3 * np.cos(2 * ANGLES) + 0.25 * np.sin(3 * ANGLES)
BLOB = np.column_stack([np.sin(ANGLES), np.cos(ANGLES)]) * RADII[:, None]


@pytest.mark.parametrize(("subjects", "folds"), [(11, 3), (4, 4), (3, 9)])
def test_folds_part_the_subjects_evenly(subjects, folds):
    dealt = deal_folds(subjects, folds, 0)
    assert sorted(np.concatenate([held for _, held in dealt])) == list(range(subjects))
    assert np.ptp([len(held) for _, held in dealt]) <= 1
    assert all(sorted([*rest, *held]) == list(range(subjects)) for rest, held in dealt)


def test_percentiles_rank_infinity_last():
    found = percentiles(np.array([4, np.inf, 1, 2, 3]), [0, 12.5, 75, 80, 100])
    assert found.tolist() == [1, 1.5, 4, np.inf, np.inf]


def test_copies_of_an_image_add_no_certainty():
    before, after = np.random.default_rng(0).uniform(1, 2, (2, 10))
    gain, low, high = error_reduction(before, after, np.arange(10))
    assert low < gain == pytest.approx(1 - after.sum() / before.sum())
    copied = (np.tile(values, 9) for values in (before, after, np.arange(10)))
    assert error_reduction(*copied) == pytest.approx((gain, low, high))


@pytest.mark.parametrize("degrees", [0, 25, 170])
def test_a_shape_is_aligned_to_its_unordered_copy(degrees):
    truth = 30 * BLOB @ rotation(degrees).T + 100
    aligned = onto_outline(BLOB, np.random.default_rng(0).permutation(truth))
    assert np.abs(aligned - truth).max() < 2.5


def test_disturbances_fill_their_limits():
    random, shape = np.random.default_rng(0), BLOB - BLOB.mean(axis=0)
    poses = [similarity(shape, Disturbance(0.1, 20, 0.3).apply(shape, random)) for _ in range(300)]
    reached = [
        max(np.abs(pose.shift).max() for pose in poses) / np.ptp(shape, axis=0).max(),
        max(abs(np.degrees(np.arctan2(*pose.matrix[::-1, 0]))) for pose in poses),
        max(abs(pose.scale - 1) for pose in poses),
    ]
    assert reached == pytest.approx([0.1, 20, 0.3], rel=0.03)
