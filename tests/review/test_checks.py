import numpy as np
import pytest
from scipy import ndimage

from napari_elastic_am import InputError, Template, check_annotations
from napari_elastic_am.backend.analysis.checks.findings import numbered
from napari_elastic_am.backend.analysis.checks.masks import inspect_masks


def by_index(ranking):
    return {case.index: case for case in ranking}


def flagged(ranking):
    return {case.index: case.reason for case in ranking.flagged}


@pytest.fixture(scope="module")
def shapes():
    """A lopsided closed outline of 24 points, in every pose."""
    rng, angles = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 24, endpoint=False)
    radii = 1 + 0.3 * np.cos(2 * angles) + 0.2 * np.sin(3 * angles) + 0.15 * np.cos(angles + 1)
    waves = rng.normal(0, 0.02, (80, 3)) @ np.cos(np.outer([2, 3, 4], angles))
    points = (radii + waves + rng.normal(0, 0.004, (80, 24))) * np.exp(1j * angles)
    points *= 50 * np.exp(rng.normal(0, 0.05, (80, 1)) + 1j * rng.uniform(0, 7, (80, 1)))
    return np.stack([points.real, points.imag], axis=-1) + rng.uniform(90, 200, (80, 1, 2))


@pytest.mark.parametrize("template", [None, Template.outline(24)])
def test_shapes_alone_show_their_faults_and_reorderings_are_mended_exactly(shapes, template):
    wrong = shapes.copy()
    wrong[0, [4, 5]] = shapes[0, [5, 4]]
    wrong[1], wrong[2] = shapes[1, ::-1], np.roll(shapes[2], 1, axis=0)
    wrong[3, :, 1] *= -1
    wrong[4, 7] += 8
    wrong[5] *= 2
    wrong[6] = shapes[20]
    wrong[[2, 30], 11] = np.nan
    ranking = check_annotations(landmarks=wrong, template=template)
    assert flagged(ranking) == {
        0: "landmarks swapped",
        1: "order reversed",
        2: "order rotated",
        3: "mirrored",
        4: "landmark misplaced",
        5: "wrong scale",
        6: "duplicate",
        20: "duplicate",
    }
    cases = by_index(ranking)
    assert cases[0].detail == "landmarks 5 and 6"
    assert cases[4].detail.startswith("landmark 8 lies")
    np.testing.assert_allclose([cases[0].suggestion, cases[1].suggestion], shapes[:2])
    np.testing.assert_allclose(cases[2].suggestion, np.roll(wrong[2], -1, axis=0))
    np.testing.assert_allclose(cases[4].suggestion, shapes[4], atol=1)


def test_a_clean_set_is_left_alone_whatever_its_unit(shapes):
    large, small = (check_annotations(landmarks=shapes * unit) for unit in (1, 1e-4))
    assert not large.flagged
    np.testing.assert_allclose([c.score for c in large], [c.score for c in small], rtol=1e-4)


def test_a_tenth_with_the_same_fault_does_not_become_usual(shapes):
    wrong = shapes.copy()
    wrong[:8, 7] += 0.2 * (wrong[:8, 7] - wrong[:8].mean(axis=1))
    ranking = check_annotations(landmarks=wrong)
    assert {case.index for case in ranking.cases[:8]} == set(range(8))
    assert len(ranking.flagged) in (7, 8)


def test_images_show_what_shapes_cannot(heads, model, outlines):
    wrong = outlines.copy()
    wrong[0] += (0, 3)
    wrong[1] = outlines[1].mean(axis=0) + 1.08 * (outlines[1] - outlines[1].mean(axis=0))
    wrong[2] = outlines[20] + 1
    wrong[3] = outlines[21]
    ranking = check_annotations(heads.images, landmarks=wrong, template=model.template)
    assert len(ranking.flagged) <= 5
    assert {case.index: case.reason for case in ranking.cases[:4]} == {
        0: "shifted",
        1: "wrong scale",
        2: "belongs to another image",
        3: "duplicate",
    }
    cases = by_index(ranking)
    assert cases[0].detail.endswith("px right")
    assert cases[3].detail == "the same annotation as Image 21"
    for index in range(4):
        assert np.linalg.norm(cases[index].suggestion - outlines[index], axis=1).mean() < 1


def test_wrong_masks(heads):
    masks = heads.masks.copy()
    masks[0] = np.roll(masks[0], 3, axis=0)
    masks[1, :, 110:112] = 0
    masks[2] = masks[2, :, ::-1]
    masks[3, :, 100:112] = ndimage.binary_dilation(masks[3], iterations=4)[:, 100:112]
    ranking = check_annotations(heads.images, masks=masks)
    expected = {0: "shifted", 1: "broken mask", 2: "mirrored", 3: "outline off the edge"}
    assert flagged(ranking) == expected
    assert by_index(ranking)[1].detail.startswith("it has 2 pieces")


def test_a_mask_is_broken_only_beside_the_others(heads):
    masks = heads.masks[:20] * np.uint8(255)
    holed = masks.copy()
    for mask in holed:
        mask.flat[ndimage.distance_transform_edt(mask).argmax()] = 0
    assert not inspect_masks(holed).findings
    found = inspect_masks([holed[0], masks[1] // 255, masks[2] * 0, *masks[3:]])
    assert found.findings.keys() == {0, 2}
    assert found.findings[0].detail.startswith("it has 1 hole")
    assert found.untraceable == {2}


def test_what_cannot_be_used_is_a_finding_and_stops_nothing(heads, model, outlines, one_model):
    images, wrong = list(heads.images[:12]), list(outlines[:12].copy())
    images[0] = np.zeros(7)
    images[1] = images[1] * 0
    wrong[2] = wrong[2][:-1]
    wrong[3][1:] = np.nan
    wrong[4] += 5000
    wrong[5][0] = np.inf
    ranking = check_annotations(images, landmarks=wrong, template=model.template)
    assert {case.index for case in ranking.cases[:6]} == set(range(6))
    assert all(case.reason and case.detail for case in ranking.cases[:6])


def test_few_annotations_are_ranked_with_a_note(shapes):
    ranking = check_annotations(landmarks=shapes[:2])
    assert len(ranking) == 2
    assert "from 5 annotations" in ranking.notes[0]


def test_bad_arguments(shapes):
    for arguments in {}, {"landmarks": np.ones((6, 5, 4))}, {"landmarks": shapes, "names": ["a"]}:
        with pytest.raises(InputError):
            check_annotations(**arguments)


def test_numbering():
    assert numbered([11, 2, 3, 4, 0]) == "1, 3–5, 12"
