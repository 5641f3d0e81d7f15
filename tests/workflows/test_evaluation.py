import csv
import threading
from dataclasses import replace

import numpy as np
import pytest

from napari_elastic_am import Cancelled, Disturbance, InputError, Settings, Template, evaluate
from napari_elastic_am.backend.geometry.correspondence import outline_masks
from napari_elastic_am.workflows.evaluation import trials
from napari_elastic_am.workflows.evaluation.result import Step
from napari_elastic_am.workflows.sample import make_sample

QUICK = {"settings": Settings(learned=False, scales=(32, 64)), "curve": False}


@pytest.fixture(scope="module")
def sample():
    return make_sample(8)


@pytest.fixture(scope="module")
def points(sample):
    return outline_masks(sample.masks, np.ones((8, 2)), list("abcdefgh"))[1]


@pytest.fixture(scope="module")
def evaluation(sample):
    options = QUICK | {"curve": True, "names": ["=1+1", r"$\bad{$ 脳", *"cdefgh"]}
    return evaluate(sample.images, masks=sample.masks, spacing=0.9, folds=4, **options)


@pytest.fixture
def models(monkeypatch):
    """Each model that is trained, by the names of its images."""
    seen, train = {}, trials.train

    def watch(images, **options):
        seen[tuple(options["names"])] = model = train(images, **options)
        return model

    monkeypatch.setattr(trials, "train", watch)
    return seen


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_every_image_is_held_out_once_and_found(evaluation):
    assert [case.index for case in evaluation.cases] == list(range(8))
    assert sorted(case.fold for case in evaluation.cases) == [1, 1, 2, 2, 3, 3, 4, 4]
    assert evaluation.values("dice").mean() > 0.85
    assert np.median(evaluation.values("point_error")) < 1
    assert [step.images for step in evaluation.curve] == [1, 2, 3, 6]


def test_a_held_out_image_changes_nothing_in_its_folds_model(sample, models):
    def run(images, masks):
        models.clear()
        evaluate(images, masks=masks, names=list("abcd"), folds=2, **QUICK | {"settings": None})
        return {
            names: (model.mean_shape.tolist(), model.fit(sample.images[7]).vertices.tolist())
            for names, model in models.items()
        }

    before = run(sample.images[:4], sample.masks[:4])
    after = run(sample.images[[5, 1, 2, 3]], sample.masks[[5, 1, 2, 3]])
    assert len(before) == 2
    for names in before:
        assert (before[names] == after[names]) == ("a" not in names)


def test_leaving_one_out_keeps_subjects_together_also_on_the_curve(sample, models):
    subjects, names = list("xyzxyzxy"), list("abcdefgh")
    options = QUICK | {"curve": True, "names": names, "subjects": subjects, "folds": "loo"}
    found = evaluate(sample.images, masks=sample.masks, **options)
    assert len({(case.subject, case.fold) for case in found.cases}) == 3
    for trained in models:
        seen = {subjects[names.index(name)] for name in trained}
        assert len(trained) == sum(map(subjects.count, seen)) < 8
    for case in found.cases:
        assert tuple(n for n, s in zip(names, subjects) if s != case.subject) in models


def test_stacks_stay_whole_and_a_single_one_is_split(sample, models):
    masks = sample.masks.copy()
    masks[2] = 0
    options = QUICK | {"masks": masks, "names": list("abcdefgh"), "blanks": "unannotated"}
    two = evaluate(sample.images, stacks=[4, 4], **options)
    assert set(models) == {tuple("abcd"), tuple("efgh")}
    assert len(two.cases) == 7
    assert "1 of the 1 blank slices" in str(two)
    one = evaluate(sample.images, stacks=[8], folds=2, **options)
    assert {case.fold for case in one.cases} == {1, 2}
    assert "split by slice" in str(one)


def test_a_failure_stays_in_every_statistic(sample, tmp_path):
    images = sample.images.astype(float)
    images[3] = np.random.default_rng(0).normal(images.mean(), images.std(), images[3].shape)
    found = evaluate(images, masks=sample.masks, folds=4, **QUICK)
    assert [case.index for case in found.failures] == [3]
    assert "1 failed" in found.headline
    assert found.worst[0].index == 3
    found.save(tmp_path)
    summary = {row["score"]: row for row in rows(tmp_path / "summary.csv")}
    assert [summary["dice"][key] for key in ("count", "failed", "min")] == ["8", "1", "0"]
    assert summary["point_error"]["mean"] == summary["point_error"]["max"] == "inf"
    assert float(summary["point_error"]["median"]) < 2


def test_landmark_errors_are_in_millimetres_only_where_all_are_known(sample, points):
    options = QUICK | {"landmarks": points, "template": Template.outline(points.shape[1])}
    for spacing, unit, factor in (0.5, "mm", 0.5), ([(1, 1)] * 7 + [None], "px", 1):
        found = evaluate(sample.images, spacing=spacing, folds=2, **options)
        assert found.unit == unit
        for case, truth in zip(found.cases, points):
            pixels = np.linalg.norm(case.found.landmarks - truth, axis=1).mean()
            assert case.scores["point_error"] == pytest.approx(factor * pixels)
            assert case.scores["curve_error"] < case.scores["point_error"]


@pytest.mark.parametrize("kind", ["masks", "landmarks"])
def test_disturbed_starts_find_a_structure_that_the_search_would_miss(sample, points, kind):
    images, masks, turned = sample.images.copy(), sample.masks.copy(), points.copy()
    images[0], masks[0] = images[0, ::-1, ::-1], masks[0, ::-1, ::-1]
    turned[0] = np.subtract(images.shape[1:], 1) - points[0]
    given = {kind: masks if kind == "masks" else turned}
    near = evaluate(images, **given, folds=2, disturbance=Disturbance(), **QUICK)
    alone = evaluate(images, **given, folds=2, **QUICK)
    assert near.cases[0].scores["curve_error"] < 3 < alone.cases[0].scores["curve_error"]


def test_labels_are_scored_apart_and_binary_values_may_differ(sample):
    masks = (sample.masks > 0).astype(np.uint8)
    mixed = masks * np.array([1, 255] * 4, np.uint8)[:, None, None]
    assert evaluate(sample.images, masks=mixed, folds=2, **QUICK).values("dice").min() > 0.7
    masks[:, :, 110:] *= 5
    scores = evaluate(sample.images, masks=masks, folds=2, **QUICK).cases[0].scores
    assert scores["dice"] == pytest.approx((scores["dice_label_1"] + scores["dice_label_5"]) / 2)


@pytest.mark.parametrize(
    ("factors", "verdict"),
    [([2] * 8, "probably help:"), ([1] * 8, "help little"), ([0.2, 1.8] * 4, "can't tell")],
)
def test_the_advice_follows_the_curve(evaluation, factors, verdict):
    whole = [replace(case, loss=0.1) for case in evaluation.cases]
    half = [replace(case, loss=0.1 * factor) for case, factor in zip(whole, factors)]
    assert verdict in replace(evaluation, curve=[Step(3, half), Step(6, whole)]).advice


def test_saving_keeps_names_as_text_and_never_overwrites_unasked(evaluation, tmp_path):
    evaluation.save(tmp_path)
    table = rows(tmp_path / "scores.csv")
    assert list(table[0])[:3] == ["specimen", "point_error", "dice"]
    assert table[0]["specimen"] == "'=1+1"
    assert [float(row["dice"]) for row in table] == pytest.approx(evaluation.values("dice"))
    with pytest.raises(InputError, match="exists"):
        evaluation.save(tmp_path)
    named = [replace(case, specimen=r"$\bad{$ 脳") for case in evaluation.cases]
    replace(evaluation, cases=named, curve=[]).save(tmp_path, overwrite=True)
    assert {path.name for path in tmp_path.glob("*.png")} == {"histograms.png", "worst_cases.png"}


def test_cancelling_stops_every_fold(sample, models):
    def cancel(done, total):
        raise Cancelled

    threads = threading.active_count()
    with pytest.raises(Cancelled):
        evaluate(sample.images, masks=sample.masks, folds="loo", progress=cancel)
    assert len(models) < 8
    assert threading.active_count() == threads


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "2 or more"),
        ({"subjects": "ab"}, "2 subjects"),
        ({"subjects": "a" * 8}, "at least 2 annotated subjects"),
        ({"subjects": [*"abcdefg", float("nan")]}, "Image 7 has no subject"),
        ({"subjects": "abababab", "stacks": [4, 4]}, "several subjects"),
        ({"stacks": [4, 3]}, "stacks of"),
        ({"masks": np.zeros((8, 4, 4))}, "at least 2 annotated images"),
        ({"masks": None}, "either masks or landmarks"),
    ],
)
def test_bad_input_is_named(sample, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(sample.images, **{"masks": sample.masks} | options)
