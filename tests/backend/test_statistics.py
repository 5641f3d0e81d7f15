"""The statistics on arrays, against closed forms, SciPy and their own error rates."""

import numpy as np
import pytest
from scipy import stats

from napari_elastic_am import InputError, Template
from napari_elastic_am.backend.analysis.statistics import classifier, regions, spread
from napari_elastic_am.backend.analysis.statistics.alignment import (
    Procrustes,
    fit_better_mirrored,
    mirrored,
    superimpose,
)
from napari_elastic_am.backend.analysis.statistics.anova import anova
from napari_elastic_am.backend.analysis.statistics.comparisons import (
    difference,
    directional_asymmetry,
    hotelling,
)
from napari_elastic_am.backend.analysis.statistics.covariation import partial_least_squares
from napari_elastic_am.backend.analysis.statistics.design import Term
from napari_elastic_am.backend.analysis.statistics.permutations import (
    Permutations,
    false_discovery_rates,
    holm,
    p_value,
)
from napari_elastic_am.backend.analysis.statistics.semilandmarks import (
    bending_energies,
    slide,
    sliders_of,
)
from napari_elastic_am.backend.geometry.procrustes import rotation

TRIALS = 300
ROWS = np.arange(30)
SECOND = ROWS >= 12


def rejections(test):
    """The share of seeded data sets on which `test(rng, permutations)` gives p ≤ 0.05."""
    p = [test(np.random.default_rng([7, seed]), Permutations(39, seed)) for seed in range(TRIALS)]
    return np.mean(np.array(p) <= 0.05)


def plain(rng, permutations):
    return anova(rng.normal(size=(30, 100)), [Term.of("g", SECOND)], ROWS, permutations)[0].p


def confounded(rng, permutations):
    age = rng.normal(size=30) + 2 * SECOND
    values = rng.normal(size=(30, 5)) + 3 * age[:, None]
    return anova(values, [Term.of("age", age), Term.of("g", SECOND)], ROWS, permutations)[1].p


def slices(rng, permutations):
    subjects = np.repeat(np.arange(12), rng.integers(1, 9, 12))
    values = rng.normal(size=(12, 5))[subjects] + 0.2 * rng.normal(size=(len(subjects), 5))
    return anova(values, [Term.of("g", subjects < 6)], subjects, permutations)[0].p


def visits(rng, permutations):
    scans = np.repeat(np.arange(20), 4)
    values = 5 * rng.normal(size=(10, 1, 3))[scans // 2] + rng.normal(size=(20, 1, 3))[scans]
    values += 0.1 * rng.normal(size=values.shape)
    return difference(values, scans % 2 == 1, [], scans // 2, permutations).p[0]


def anywhere(rng, permutations):
    return difference(rng.normal(size=(30, 40, 3)), SECOND, [], ROWS, permutations).family_p.min()


def blocks(rng, permutations):
    return p_value(partial_least_squares(*rng.normal(size=(2, 15, 40)), permutations).rv)


def sides(rng, permutations):
    return p_value(directional_asymmetry(rng.normal(size=(15, 40)), permutations))


@pytest.mark.parametrize("test", [plain, confounded, slices, visits, anywhere, blocks, sides])
def test_random_labels_are_rejected_one_time_in_twenty(test):
    assert 0.02 <= rejections(test) <= 0.085  # 99% of binomial counts lie within these.


def test_a_difference_in_one_variable_is_students_t():
    values = np.random.default_rng(0).normal(size=30) + SECOND
    found = difference(values[:, None, None], SECOND, [], ROWS, Permutations(4999))
    expected = stats.ttest_ind(values[SECOND], values[~SECOND])
    assert found.t[0] == pytest.approx(expected.statistic)
    assert found.p[0] == pytest.approx(expected.pvalue, abs=0.005)
    assert (found.size + found.margin)[0] == pytest.approx(expected.confidence_interval().high)
    paired = difference(values[:, None, None], ROWS >= 15, [], ROWS % 15, Permutations())
    assert paired.t[0] == pytest.approx(stats.ttest_rel(values[15:], values[:15]).statistic)


def test_a_map_finds_the_site_that_differs():
    values = np.random.default_rng(0).normal(size=(30, 40, 3))
    values[SECOND, 7] += 1.5
    values[:, 9] = 1.0
    found = difference(values, SECOND, [], ROWS, Permutations())
    assert np.flatnonzero(found.family_p <= 0.05).tolist() == [7]
    assert (found.family_p >= found.p).all()
    assert (found.p[9], found.cohen_d[9]) == (1, 0)


def test_corrections():
    p = np.array([0.04, 0.01, 0.03, 0.5])
    assert holm(p) == pytest.approx([0.09, 0.04, 0.09, 0.5])
    assert false_discovery_rates(p) == pytest.approx(stats.false_discovery_control(p))


def test_a_held_out_specimen_does_not_change_its_folds_model():
    values, groups = np.random.default_rng(0).normal(size=(30, 10)), SECOND.astype(int)
    changed = values.copy()
    changed[0] += 50
    one, other = (
        [model for _, model in classifier.fold_models(each, groups, ROWS, ROWS, None)]
        for each in (values, changed)
    )
    assert np.array_equal(one[0].components.axes, other[0].components.axes)
    assert np.array_equal(one[0].squared_distances(values), other[0].squared_distances(values))
    assert not np.allclose(one[1].components.axes[0], other[1].components.axes[0])


def test_noise_with_more_variables_than_specimens_is_classified_at_chance():
    groups, right = ROWS % 2, []
    for values in np.random.default_rng(0).normal(size=(25, 30, 100)):
        right.append(classifier.cross_validate(values, groups, ROWS, ROWS).argmin(axis=1) == groups)
    assert 0.42 < np.mean(right) < 0.58
    overfitted = classifier.discriminant(values, groups, ROWS, 28)
    assert (overfitted.squared_distances(values).argmin(axis=1) == groups).all()
    with pytest.raises(InputError, match="singular"):
        hotelling(values[:, :29], SECOND)


def test_folds_keep_subjects_together_and_groups_apart():
    subjects = np.repeat(np.arange(300), 3)
    folds = classifier.deal(subjects % 30, subjects, seed=0)
    assert (folds.reshape(-1, 3) == folds[::3, None]).all()
    assert (np.bincount(subjects % 30 * 10 + folds) == 3).all()


def test_a_mirror_image_stays_apart_unless_reflection_is_asked_for():
    triangle = np.array([(0.0, 0), (4, 0), (0, 3)])
    both = np.array([triangle, mirrored(triangle)])
    for reflect, distance in (False, 0.943), (True, 0):
        aligned = superimpose(both, Procrustes(reflect=reflect))[1]
        assert np.linalg.norm(aligned[0] - aligned[1]) == pytest.approx(distance, abs=5e-4)
    assert fit_better_mirrored(both, triangle).tolist() == [1]


def test_each_part_of_the_alignment_can_be_switched_off():
    shape = np.random.default_rng(0).normal(size=(6, 2))
    shape -= shape.mean(axis=0)
    moves = {"scale": 2 * shape, "rotate": shape @ rotation(40), "translate": shape + 3}
    for off in moves:
        for move, moved in moves.items():
            aligned = superimpose(np.array([shape, moved]), Procrustes(**{off: False}))[1]
            assert np.allclose(aligned[0], aligned[1]) == (move != off)


def test_symmetric_and_asymmetric_parts_are_orthogonal_and_add_up():
    rng, partners = np.random.default_rng(0), np.array([1, 0, 3, 2, 4])
    face = np.array([(0.0, -1), (0, 1), (2, -2), (2, 2), (4, 0)])
    shapes = (face + 0.1 * rng.normal(size=(20, 5, 2))) @ rotation(70)
    shapes[0] = face * [1.2, 1]
    frame, aligned = superimpose(shapes, Procrustes(partners=partners))
    symmetric, asymmetric = frame.parts(aligned)
    assert symmetric + asymmetric == pytest.approx(frame.coordinates(aligned))
    assert np.abs(symmetric @ asymmetric.T).max() < 1e-10
    assert np.abs(asymmetric[0]).max() < 1e-10 < np.abs(asymmetric[1]).max()


@pytest.mark.parametrize("criterion", ["bending", "distance"])
def test_sliding_undoes_uneven_spacing(criterion):
    def arch(steps):
        return np.column_stack([np.sin(steps), np.cos(steps)])

    even = np.linspace(0, 3, 15)
    uneven = arch(even + 0.04 * np.sin(np.pi * even))[None]
    slid = slide(uneven, arch(even), sliders_of(Template.path(15)), criterion)
    assert np.abs(slid - arch(even)).max() < 0.1 * np.abs(uneven - arch(even)).max()
    assert bending_energies(slid, arch(even)) < 0.02 * bending_energies(uneven, arch(even))


def test_strain_and_area_of_a_stretched_outline():
    corner = np.array([(0.0, 0), (0, 2), (1, 2), (1, 1), (2, 1), (2, 0)])
    template = Template.outline(6)
    assert (regions.area(corner, template), regions.area(corner)) == pytest.approx((3, 3.5))
    assert regions.area_gradient(corner, corner.reshape(1, -1), template) == pytest.approx([6])
    vertices, triangles = regions.inner_mesh(corner, corner[None], template)
    stretched = (corner * [2, 1] @ rotation(30))[None]
    expected = np.tile([np.log(2), 0, 0], (1, 4, 1))
    assert regions.strains(stretched, vertices, triangles) == pytest.approx(expected, abs=1e-9)


def test_ellipses_and_density_levels_hold_their_share():
    points = np.random.default_rng(0).normal(size=(5000, 2)) @ [[2, 1], [0, 0.5]]
    centre, axes = spread.ellipsoid(points)
    inside = np.linalg.norm((points - centre) @ np.linalg.inv(axes), axis=1) < 1
    assert inside.mean() == pytest.approx(0.95, abs=0.01)
    _, values, level = spread.density(points, 60, 0.5)
    assert values[values >= level].sum() / 5000 == pytest.approx(0.5, abs=0.02)
