"""Every value that R's shapes, geomorph and MASS gave for six published data sets."""

import json
import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from napari_elastic_am import ShapeSpace
from napari_elastic_am.backend.analysis.statistics import classifier
from napari_elastic_am.workflows.shapes.groups import grouping

SHARED = Path(os.environ.get("ELASTIC_AM_SHARED", Path(__file__).parents[3] / "shared"))
REFERENCE = SHARED / "reference"
SETS = sorted(path.parent.name for path in REFERENCE.glob("*/expected.json"))

pytestmark = pytest.mark.skipif(not SETS, reason="the reference values are not beside the checkout")


def close(value, rel=1e-6):
    return pytest.approx(value, rel=rel, abs=0)


@cache
def expected(name):
    return json.loads((REFERENCE / name / "expected.json").read_text())


def having(key):
    return pytest.mark.parametrize("name", [name for name in SETS if key in expected(name)])


def space_of(name, **options):
    folder = REFERENCE / name
    return ShapeSpace(
        folder / "landmarks.csv", folder / "specimens.csv", permutations=19, **options
    )


@having("shape")
@pytest.mark.parametrize("kind", ["shape", "size_and_shape"])
def test_alignment_and_components(name, kind):
    space, truth = space_of(name, scale=kind == "shape"), expected(name)
    assert space.aligned.shape == (truth["specimens"], truth["landmarks"], truth["dimensions"])
    assert space.sizes == close(truth["centroid_size"])
    assert pdist(space.mean) == close(truth[kind]["mean_distances"])
    distances = np.linalg.norm(space.aligned - space.mean, axis=(1, 2))
    assert distances[:5] == close(truth[kind]["distance_to_mean"])
    assert space.percents[: len(truth[kind]["pca_percent"])] == close(truth[kind]["pca_percent"])


@having("bending_energy")
def test_bending_energy(name):
    assert space_of(name).bending_energies[0] == close(expected(name)["bending_energy"])


@having("anova")
def test_anova(name):
    for formula, terms in expected(name)["anova"].items():
        rows = {row["term"]: row for row in space_of(name).anova(formula)["anova"]}
        assert list(rows) == list(terms)
        for term, values in terms.items():
            assert {key: rows[term][key] for key in values} == close(values)


@having("disparity")
def test_disparity(name):
    table = space_of(name).disparity("group")["disparity"]
    assert {row["group"]: row["disparity"] for row in table} == close(expected(name)["disparity"])


@having("two_groups")
def test_goodall_and_hotelling(name):
    truth = expected(name)["two_groups"]
    table = space_of(name).pairwise("group", components=truth["hotelling"]["k"])["pairwise"]
    (row,) = [row for row in table if {row["base"], row["group"]} == set(truth["groups"])]
    assert row["hotelling_T2"] == close(truth["hotelling"]["T2"])
    for test in "hotelling", "goodall":
        assert row[f"{test}_F"] == close(truth[test]["F"])
        assert [row[f"{test}_df1"], row[f"{test}_df2"]] == truth[test]["df"]
        assert row[f"{test}_p"] == close(truth[test]["p"], 1e-4)


@having("lda")
def test_discriminants(name):
    space, truth = space_of(name), expected(name)["lda"]
    found = space.classify("group", against=truth["groups"], components=truth["k"])
    assert [row["eigenvalue"] for row in found["discriminants"]] == close(truth["cva_eigenvalues"])
    assert [[*row.values()][1:] for row in found["confusion"]] == truth["confusion_pca_per_fold"]

    groups, rows = grouping(space.specimens, "group"), np.arange(len(space))
    labels = np.array([truth["groups"].index(groups.names[at]) for at in groups.labels])
    once = classifier.cross_validate(space.scores[:, : truth["k"]], labels, rows, rows, truth["k"])
    assert classifier.confusion(labels, once.argmin(axis=1)).tolist() == truth["confusion_pca_once"]


@having("sliding")
@pytest.mark.parametrize(("rounds", "key"), [(1, "1_round"), (5, "5_rounds")])
def test_sliding(name, rounds, key):
    for slide, method in ("bending", "bending_energy"), ("distance", "procrustes_distance"):
        space = space_of(name, slide=slide, sliders=REFERENCE / name / "sliders.csv", rounds=rounds)
        assert space.percents[:5] == close(expected(name)["sliding"][method][f"pca_percent_{key}"])
