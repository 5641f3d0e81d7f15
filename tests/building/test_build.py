import os
from pathlib import Path

import numpy as np
import pytest

import napari_elastic_am as eam
from napari_elastic_am import InputError, Modes, Project, build_model, compare_specimen
from napari_elastic_am.backend.geometry.procrustes import centroid_sizes, rotation
from napari_elastic_am.project import ProjectTemplate
from napari_elastic_am.workflows.sample import make_sample

SHARED = Path(os.environ.get("ELASTIC_AM_SHARED", Path(__file__).parents[3] / "shared"))
QUICK = {"pixels": 600, "fitting": False}


def shapes(count=20, axes=2, seed=0):
    rng = np.random.default_rng(seed)
    return rng.uniform(-20, 20, (9, axes)) + rng.normal(size=(count, 9, axes))


def follows_size(model):
    scores = [model.shape.project(shape)[0] for shape in model.shapes]
    return abs(np.corrcoef(scores, centroid_sizes(model.shapes))[0, 1])


@pytest.mark.parametrize("kind", ["pixels", "patches", "wavelets"])
def test_all_components_give_back_a_training_specimen(built, tmp_path, kind):
    model = build_model(built.project, appearance=kind, coefficients=1, **QUICK)
    model.save(tmp_path / "model.eam")
    model = eam.load_built_model(tmp_path / "model.eam")
    image, points = built.project.image("s3.png"), built.project.annotation("s3.png")[()].landmarks
    whole = compare_specimen(model, points, image, spacing=0.5)
    assert whole.errors["point_error"] < 1e-10
    assert whole.errors["texture_error"] < 1e-5 < 0.01 < whole.using(2).errors["texture_error"]
    shape, texture = model.appearance.combined.reconstruct(whole.shape, whole.texture)
    assert shape == pytest.approx(whole.shape, abs=1e-4)
    assert texture == pytest.approx(whole.texture, abs=1e-4)


@pytest.mark.parametrize("kept", ["scale", "rotate", "translate"])
@pytest.mark.parametrize("axes", [2, 3])
def test_what_alignment_keeps_becomes_the_first_mode(kept, axes):
    given, amounts = shapes(axes=axes), np.random.default_rng(1).uniform(-1, 1, 20)
    for shape, amount in zip(given, amounts):
        if kept == "rotate":
            shape[:, -2:] = shape[:, -2:] @ rotation(30 * amount).T
        else:
            shape += amount * (0.5 * shape if kept == "scale" else 10)
    model, usual = build_model(given, **{kept: False}), build_model(given)
    for each, low, high in (model, 0.98, 1), (usual, 0, 0.6):
        scores = [each.shape.project(shape)[0] for shape in given]
        assert low < abs(np.corrcoef(scores, amounts)[0, 1]) < high
        assert each.shape.reconstruct(given[4]) == pytest.approx(given[4], abs=1e-9)


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the public data")
def test_only_an_allometric_model_of_passiflora_follows_size():
    leaves = eam.read_landmarks(SHARED / "data/passiflora/landmarks.txt").points[::4]
    # The published leaves are already superimposed, so they are given sizes again.
    leaves = leaves * np.random.default_rng(0).lognormal(0, 0.3, (len(leaves), 1, 1))
    assert follows_size(build_model(leaves, scale=False)) > 0.9
    assert follows_size(build_model(leaves)) < 0.1


@pytest.mark.parametrize("points", [[1, 4], [0, 1, 2, 3]])
def test_in_context_the_other_points_do_not_move(built, points):
    model = build_model(built.project, point_set=points, in_context=True, **QUICK)
    mean = Modes.of(model)
    for part in "shape", "combined":
        for number in range(1, len(mean.percents(part)) + 1):
            moves = mean.moved(part, number, 3).shape - mean.shape
            assert np.flatnonzero(moves.any(axis=1)).tolist() == points


def test_a_set_alone_is_a_model_of_those_points(built):
    model = build_model(built.project, point_set="1-6", pixels=600)
    alone = build_model(built.shapes[:, :6])
    assert model.shape.components.variances == pytest.approx(alone.shape.components.variances)
    assert model.fitter.template.count == model.appearance.template.count == 6


def test_one_file_serves_fitting_modes_and_shape_space(built):
    path, project = built.project.model_path("all"), built.project
    fit = eam.load_model(path).fit(project.image("s2.png"), spacing=0.5)
    assert np.abs(fit.landmarks - project.annotation("s2.png")[()].landmarks).mean() < 1
    model = eam.load_built_model(project.path)
    assert np.array_equal(Modes.of(model).draw().picture, Modes.of(built).draw().picture)
    space = model.shape_space()
    scores = [model.shape.project(shape)[0] for shape in model.shapes]
    assert np.corrcoef(space.scores[:, 0], scores)[0, 1] > 0.999
    assert space.appearance(model.appearance).scores == pytest.approx(
        model.appearance.scores, abs=1e-3
    )
    assert list(space.specimens.column("kind").cells[:2]) == ["thin", "thick"]


def test_a_model_records_its_origin_and_what_has_changed(ovals):
    eam.save_point_set(ovals, "top", "7-11")
    eam.save_image_list(ovals, "thin", eam.choose_specimens(ovals, where={"kind": "thin"}))
    build_model(ovals, "m", point_set="top", image_list="thin", scale=False, **QUICK)
    model = eam.load_built_model(ovals, "m")
    origin = model.origin
    assert (origin.template, origin.point_set, origin.image_list) == ("oval", "top", "thin")
    assert (origin.settings.scale, origin.unit, model.shapes.shape) == (False, "mm", (4, 5, 2))
    for name, expected in ("s1.png", 0), ("s2.png", 1):
        ovals.annotate(name, landmarks=ovals.annotation(name)[()].landmarks + 1, overwrite=True)
        assert len(model.changes()) == expected
    with pytest.raises(InputError, match=r"s2\.png has changed"):
        compare_specimen(model, "s2.png")
    assert compare_specimen(model, "s1.png").errors["point_error"] > 0.01
    eam.save_point_set(ovals, "top", "top", "12", overwrite=True)
    assert "point set top" in model.changes()[1]
    with pytest.raises(InputError, match="already has the model"):
        build_model(ovals, "m")
    again = eam.rebuild_model(ovals, "m")
    assert (again.changes(), again.shapes.shape) == ([], (4, 6, 2))
    assert again.origin.settings == origin.settings


def test_only_accepted_annotations_are_learned(ovals):
    ovals.save(ovals.annotation("s0.png").with_status("proposed"))
    model = build_model(ovals, appearance="none", fitting=False)
    assert len(model.shapes) == 7
    assert "s0.png" in model.notes[0]


def test_masks_are_traced(tmp_path):
    project, sample = Project.create(tmp_path / "heads"), make_sample(3)
    project.templates.save(ProjectTemplate(name="arch", kind="masks"))
    for at, (image, mask) in enumerate(zip(sample.images, sample.masks)):
        project.annotate(project.add_array(f"{at}", image), mask=mask)
    model = build_model(project, "arch", **QUICK)
    assert [len(part.variances) for part in model.parts.values()] == [2, 2, 2]
    assert compare_specimen(model, "1").errors["texture_error"] < 1e-5
    with pytest.raises(InputError, match="has masks"):
        build_model(project, point_set="1-5")


def test_a_3d_project_has_shape_modes_and_says_so(tmp_path):
    project = Project.create(tmp_path / "skulls", 3)
    project.templates.save(ProjectTemplate.of("skull", eam.Template(9)))
    for at, shape in enumerate(shapes(4, 3)):
        name = project.add_array(f"{at}", np.zeros((5, 8, 8), np.uint8))
        project.annotate(name, landmarks=shape)
    model = build_model(project, "m")
    assert list(model.parts) == ["shape"]
    assert "3D" in model.notes[0]
    with pytest.raises(InputError, match="without fitting"):
        eam.load_model(project.model_path("m"))


def test_specimens_are_chosen_by_hand_name_or_metadata(built):
    def chosen(*names, **tests):
        return [int(name[1]) for name in eam.choose_specimens(built.project, names, **tests)]

    assert chosen("s5.png", "s1.png") == [1, 5]
    assert chosen(wildcard="S[0-2].*") == [0, 1, 2]
    assert chosen(regex=r"[4-7]\.", where={"Kind": "thick"}) == [5, 7]
    for test, cause in [
        ({"wildcard": "x*"}, r"No specimen matches x\*"),
        ({"regex": "^x"}, r"No specimen matches \^x"),
        ({"regex": "("}, "not a regular expression"),
        ({"where": {"kind": "round"}}, "kind has only thick, thin"),
        ({"where": {"site": "a"}}, "no column called site"),
    ]:
        with pytest.raises(InputError, match=cause):
            chosen(**test)


def test_sets_are_imported_from_the_same_template_only(ovals, tmp_path):
    other = Project.create(tmp_path / "other")
    other.templates.save(ProjectTemplate.of("line", eam.Template.path(12)))
    eam.save_point_set(other, "end", "1-3")
    with pytest.raises(InputError, match="no template with the points"):
        eam.import_point_sets(ovals, other)
    other.templates.save(ProjectTemplate.of("egg", eam.Template.outline(12)))
    eam.save_point_set(other, "end", "4-6", template="egg")
    eam.save_point_set(ovals, "end", [0])
    for _ in range(2):
        assert eam.import_point_sets(ovals, other) == ["other/end"]
    assert eam.save_point_set(ovals, "both", "end", "other/end").points == ("1", "4", "5", "6")


def test_two_specimens_give_one_mode_and_one_is_refused(built):
    model = build_model(built.project, only={"specimen": "s[01]*"}, **QUICK)
    assert [len(part.variances) for part in model.parts.values()] == [1, 1, 1]
    assert eam.draw_samples(model, 2).folds["elastic prior"].sum() == 0
    with pytest.raises(InputError, match="3 or more subjects"):
        eam.model_quality(model)
    with pytest.raises(InputError, match="2 or more specimens"):
        build_model(built.project, only={"specimen": "s0.png"})


@pytest.mark.parametrize("kind", ["pixels", "patches", "wavelets"])
def test_identical_specimens_give_their_mean_and_no_modes(built, tmp_path, kind):
    project, points = Project.create(tmp_path / "p"), built.appearance.landmarks[0]
    project.templates.save(ProjectTemplate.of("oval", built.template))
    for name in "abc":
        project.add_array(name, built.project.image("s0.png"), is_colour=True)
        project.annotate(name, landmarks=points)
    model = build_model(project, appearance=kind, **QUICK)
    assert [len(part.variances) for part in model.parts.values()] == [0, 0, 0]
    assert "same shape" in model.notes[0]
    assert "look the same" in model.notes[1]
    assert Modes.of(model).showing("strain").draw().picture.any()
    assert max(compare_specimen(model, "b").errors.values()) < 1e-5
    assert eam.model_quality(model).notes[-1] == "There are no appearance modes."


def test_collinear_points_have_shape_modes_and_no_appearance(ovals):
    for at, name in enumerate(ovals.specimens):
        along = 10 + 40 * np.linspace(0, 1, 12) ** (1 + at / 10)
        ovals.annotate(name, landmarks=np.column_stack([along, along]), overwrite=True)
    model = build_model(ovals, point_set="1-8")
    assert "on one line" in model.notes[0]
    assert np.isfinite(Modes.of(model).moved("shape", 1, 2).showing("grid").draw().lines).all()
    with pytest.raises(InputError, match="one line"):
        Modes.of(model).showing("strain").draw()


def test_bad_requests_name_their_cause(built, tmp_path):
    for options, cause in [
        ({"point_set": "1,2"}, "set of 2 points .* in context"),
        ({"point_set": "tip"}, "no point set tip"),
        ({"point_set": []}, "empty"),
        ({"image_list": "few"}, "no image list called few"),
        ({"only": {"kind": "round"}}, "round is empty"),
        ({"pixels": 10**9}, "pixels"),
        ({"colur": True}, "colur"),
    ]:
        with pytest.raises(InputError, match=cause):
            build_model(built.project, **options)
    built.fitter.save(tmp_path / "plain.eam")
    with pytest.raises(InputError, match="fitting only"):
        eam.load_built_model(tmp_path / "plain.eam")
