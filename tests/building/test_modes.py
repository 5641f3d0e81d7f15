import csv
import sys

import av
import numpy as np
import pytest
from PIL import Image

import napari_elastic_am as eam
from napari_elastic_am import InputError, Modes, build_model, compare_specimen
from napari_elastic_am.backend.analysis.model_quality import generalisation, specificity
from napari_elastic_am.backend.geometry.procrustes import rotation
from napari_elastic_am.backend.models.textures import learn_patches, learn_pixels, learn_wavelets
from napari_elastic_am.cli.app import main

TEXTURES = np.random.default_rng(0).normal(size=(9, 3 * 1600)).astype(np.float32)
CELLS = np.indices((40, 40)).reshape(2, -1).T


def run(*arguments, status=0):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as exit_:
        patch.setattr(sys, "argv", ["elastic-am", *map(str, arguments)])
        main()
    assert exit_.value.code == status


def test_pixels_and_all_wavelets_have_the_singular_values_of_the_textures():
    expected = np.linalg.svd(TEXTURES - TEXTURES.mean(axis=0), compute_uv=False)[:8] ** 2 / 8
    for model, scores in learn_pixels(TEXTURES), learn_wavelets(TEXTURES, CELLS, 1):
        assert model.variances == pytest.approx(expected, rel=1e-4)
        assert model.project(TEXTURES) == pytest.approx(scores, abs=1e-3)


def test_a_tenth_of_the_wavelets_holds_smooth_textures():
    smooth = np.array([np.sin(CELLS @ (0.02 * at, 0.1)) for at in range(20)], np.float32)
    model, _ = learn_wavelets(smooth, CELLS, 0.1)
    assert model.axes.shape[1] == 160
    assert 0.95 < model.variances.sum() / model.total <= 1


def test_a_patch_mode_changes_one_triangle():
    owner = np.repeat([0, 2, 3], [100, 700, 800])
    model, scores = learn_patches(TEXTURES, owner)
    assert scores.var(axis=0, ddof=1) == pytest.approx(model.variances, rel=1e-4)
    assert model.truncated(count=3).project(TEXTURES) == pytest.approx(scores[:, :3], abs=1e-3)
    for parameters in np.eye(24):
        changed = (model.synthesise(parameters) != model.mean).reshape(3, -1).any(axis=0)
        assert len(set(owner[changed])) == 1


@pytest.mark.parametrize("part", ["shape", "appearance", "combined"])
def test_a_slider_is_in_standard_deviations(built, part):
    view, looks = Modes.of(built).moved(part, 2, -1.5), built.appearance
    scores = {
        "shape": built.shape.components.project(view.shape.ravel()),
        "appearance": looks.texture.project(view.texture),
        "combined": looks.combined.project(view.shape, view.texture),
    }[part]
    assert (scores / built.parts[part].deviations)[:3] == pytest.approx([0, -1.5, 0], abs=0.02)
    assert view.percents(part).sum() == pytest.approx(100)


def test_growth_is_shown_alike_by_arrows_grid_and_maps():
    base = np.random.default_rng(0).uniform(-20, 20, (7, 2))
    model = build_model([(base - base.mean(0)) * size for size in (0.9, 1, 1.1)], scale=False)
    mean = Modes.of(model)
    view = mean.moved("shape", 1, 2)
    growth = np.ptp(view.shape) / np.ptp(mean.shape)
    assert abs(growth - 1) == pytest.approx(0.2)
    assert view.showing("area").draw().values == pytest.approx(2 * np.log2(growth), abs=1e-6)
    assert view.showing("strain").draw().values == pytest.approx(abs(np.log(growth)) * 2**0.5)
    sides = np.linalg.norm(np.diff(view.showing("grid").draw().lines, axis=1), axis=2)
    assert sides == pytest.approx(np.ptp(view.landmarks, axis=0).max() / 36, rel=1e-5)
    shafts = view.showing("arrows").draw().lines[:7]
    assert shafts == pytest.approx(np.stack([mean.landmarks, view.landmarks], axis=1))


def test_a_painted_picture_replaces_the_mean(built, tmp_path):
    view = Modes.of(built)
    view.save_picture(path := tmp_path / "mean.png")
    pixels = np.array(Image.open(path))
    pixels[:, : pixels.shape[1] // 2, 1] = 0
    Image.fromarray(pixels).save(path)
    row, left = pixels.shape[0] // 2, pixels.shape[1] // 3
    greens = [view.with_mean(path, weight=w).draw().picture[row, left, 1] for w in (0, 0.5, 1)]
    assert greens[0] == view.draw().picture[row, left, 1]
    assert greens[0] > greens[1] > greens[2]


def test_quantising_rounds_each_parameter_to_its_step(built):
    whole = compare_specimen(built, "s1.png")
    shape, _ = whole.using(step=0.5).reconstruction
    modes = built.shape.components
    steps = modes.project(shape.ravel()) / modes.deviations / 0.5
    assert steps == pytest.approx(np.rint(whole.shape_scores / modes.deviations / 0.5), abs=1e-9)
    errors = [row["texture_error"] for row in whole.result()["quantising"]]
    assert errors[0] < 1e-5 < errors[1] < errors[-1]


def test_the_linear_model_of_a_hinge_folds_and_the_elastic_prior_does_not():
    arm = np.array([[2.0, 4], [2, 10], [2, 16], [-2, 16], [-2, 10], [-2, 4]])
    base = np.array([[-2.0, -4], [-2, -25], [2, -25], [2, -4]])
    hinges = [np.vstack([arm @ rotation(angle).T, base]) for angle in range(-40, 41, 10)]
    draws = eam.draw_samples(build_model(hinges, template=eam.Template.outline(10)), 30, spread=3)
    assert draws.folds["linear model"].any()
    assert all(map(draws.mesh.lies_flat, draws.vertices["elastic prior"]))
    spreads = [draws.vertices[k][:, :10].std(axis=0).mean() for k in draws.vertices]
    assert 0.5 < spreads[1] / spreads[0] < 2


def test_a_3d_model_is_drawn_and_sampled(tmp_path):
    rng = np.random.default_rng(0)
    model = build_model(rng.uniform(-20, 20, (8, 3)) + rng.normal(size=(6, 8, 3)))
    for change in "arrows", "grid", "area":
        drawing = Modes.of(model).moved("shape", 1, 2).showing(change).draw()
        assert np.concatenate([drawing.lines, drawing.faces[:, :2]]).std(axis=0).min() > 0
    draws = eam.draw_samples(model, 3)
    assert not draws.folds["elastic prior"].any()
    draws.result().save(tmp_path, formats=["svg"])


def test_quality_curves_match_their_definitions():
    vectors = np.random.default_rng(0).normal(size=(8, 5)) * [5, 3, 1, 1, 1]
    folds = [(np.delete(np.arange(8), at), np.array([at])) for at in range(8)]
    errors = []
    for learned, (at,) in folds:
        offset = vectors[at] - (mean := vectors[learned].mean(axis=0))
        axes = np.linalg.svd(vectors[learned] - mean)[2][:2]
        errors.append(np.linalg.norm(offset - axes @ offset @ axes))
    assert generalisation(vectors, folds, 3)[1] == pytest.approx(np.mean(errors))
    grid = np.linspace(-9, 9, 4001)  # Draws have the deviation √2, and the vectors lie at ±1.
    expected = np.average(abs(abs(grid) - 1), weights=np.exp(-(grid**2) / 4))
    assert specificity(np.array([[-1.0], [1]]), 1, 20_000, 0) == pytest.approx(expected, rel=0.03)


def test_kinds_are_compared_on_held_out_specimens(built):
    last = {row["kind"]: row for row in eam.compare_kinds(built)["kinds"]}
    assert last["wavelets"]["numbers"] < last["pixels"]["numbers"] / 2
    assert 1 < last["patches"]["held_out_error"] < last["pixels"]["held_out_error"]


def test_bad_views_name_their_cause(built):
    view = Modes.of(built)
    for request, cause in [
        (lambda: view.moved("shape", 99, 1), "no mode 99"),
        (lambda: view.moved("shape", 1, np.nan), "not to nan"),
        (lambda: view.walk(step=1e-9), "longer steps"),
        (lambda: view.sized(10**6), "64 to 4096"),
        (lambda: compare_specimen(built, "nobody"), "called nobody"),
    ]:
        with pytest.raises(InputError, match=cause):
            request()


def test_the_commands(ovals, tmp_path, capsys):
    root, model = ovals.path, tmp_path / "oval.eam"
    run("project", "point-set", root, "top", "7-11")
    run("project", "image-list", root, "most", "--regex", "[0-5]")
    run("project", "image-list", root, "none", "--wildcard", "x*", status=2)
    options = "--points", "top", "--in-context", "--list", "most", "--pixels", 600, "--no-fitting"
    run("build", root, "--name", "m", "-o", model, *options)
    run("build", root, "-o", model, status=2)
    run("project", "rebuild", root, "m")
    run("modes", "info", root)
    assert "From ovals, oval, top, most." in capsys.readouterr().out
    run("modes", "picture", model, "--at", "shape1=-2", "--show", "area", "-o", tmp_path / "a.png")
    for suffix in "mp4", "gif":
        file = tmp_path / f"walk.{suffix}"
        run("modes", "movie", model, "-o", file, "--components", 1, "--step", 1, "--size", 101)
        with av.open(str(file)) as movie:
            frames = [frame.to_ndarray(format="gray") for frame in movie.decode(video=0)]
        assert len(frames) == 8
        assert np.abs(frames[2].astype(int) - frames[6])[24:].mean() > 1
    out = "-o", tmp_path / "out", "--figures", "none"
    run("modes", "compare", root, "--specimen", "s7.png", *out)
    run("modes", "quality", model, *out)
    with (tmp_path / "out/shape.csv").open() as file:
        assert float(list(csv.DictReader(file))[-1]["compactness"]) == pytest.approx(100)
