import re
from pathlib import Path

import numpy as np
import pytest
from skimage.draw import ellipse
from typer.testing import CliRunner

from napari_elastic_am import (
    Editor,
    InputError,
    Project,
    Template,
    save_template,
    segment_project,
    template_from_mask,
)
from napari_elastic_am.backend.geometry.following import Outlines, ShapeOdds, by_spline
from napari_elastic_am.cli.app import app
from napari_elastic_am.project import Conflict
from napari_elastic_am.workflows.editing import design


def stored(editor, name):
    return editor.project.annotation(name, editor.template.name).get(())


def test_the_image_after_the_first_opens_fitted_and_proposed(editor, heads, overlap):
    assert overlap(editor.template, editor.draft.points, heads.masks[1]) > 0.88
    assert [*editor.statuses.values()] == ["accepted", "proposed", *["untouched"] * 3]
    mark = stored(editor, "b")
    assert (mark.status, len(mark.unchecked)) == ("proposed", 24)
    assert mark.when >= stored(editor, "a").when


def test_a_pin_is_the_python_call_and_is_there_when_reopened(editor, heads):
    start, model = editor.draft.fit, editor.lesson.model
    place = start.landmarks[4] + (3, -2)
    draft = editor.pin(4, place)
    expected = model.fit(heads.images[1], start=start, pinned={4: place})
    np.testing.assert_array_equal(draft.points, expected.landmarks)
    later = Editor(editor.project)
    later.lesson = editor.lesson
    assert later.open("b").pins == {4}
    np.testing.assert_array_equal(later.draft.points, draft.points)


def test_nothing_but_the_user_moves_an_accepted_annotation(editor):
    before = editor.open("a").points
    with pytest.raises(InputError, match="pinned"):
        editor.fit()
    editor.propose(editor.places)
    editor.pin(2, before[2] + 3)
    mark = stored(editor, "a")
    assert mark.status == "accepted"
    np.testing.assert_array_equal(np.delete(mark.landmarks, 2, 0), np.delete(before, 2, 0))
    editor.release([5])
    assert stored(editor, "a").status == "proposed"
    assert editor.study() is None


def test_every_edit_is_undone_and_redone_across_images(editor):
    def state():
        marks = [stored(editor, name) for name in "bc"]
        return [m and (m.status, m.unchecked, m.landmarks.tobytes()) for m in marks]

    editor.open("c")
    states = [state()]
    edits = [
        ("b", lambda: editor.pin(1, (80, 70))),
        ("b", lambda: editor.transform((0, 120), 10, 1.1)),
        ("b", editor.pull_in),
        ("b", editor.separate),
        ("b", editor.space_evenly),
        ("b", lambda: editor.toggle_missing(7)),
        ("b", editor.release),
        ("b", editor.fit),
        ("b", editor.accept),
        ("c", editor.reject),
    ]
    for name, edit in edits:
        editor.open(name)
        edit()
        states.append(state())
        assert states[-1] != states[-2]
    for step, expected in [(editor.undo, states[-2::-1]), (editor.redo, states[1:])]:
        for each in expected:
            step()
            assert state() == each


def test_a_landmark_missing_from_every_image_still_trains_and_fits(project, heads, overlap):
    editor = Editor(project)
    editor.open("a")
    editor.toggle_missing(6)
    editor.accept()
    editor.learn()
    assert np.isnan(stored(editor, "a").landmarks[6]).all()
    assert overlap(editor.template, editor.open("b").points, heads.masks[1]) > 0.88


def test_someone_elses_change_is_not_overwritten(editor):
    theirs = editor.draft.points + 1
    editor.project.annotate("b", landmarks=theirs)
    with pytest.raises(Conflict):
        editor.pin(0, (5, 5))
    np.testing.assert_array_equal(stored(editor, "b").landmarks, theirs)
    np.testing.assert_array_equal(editor.draft.points, theirs)


def test_a_blank_image_is_the_least_sure_and_gets_no_proposal(editor):
    editor.project.add_array("blank", np.zeros((192, 224), np.uint8))
    later = Editor(editor.project)
    later.lesson = editor.lesson
    ranked, report = later.propose()
    assert ranked[0].specimen == "blank"
    assert report.done == [*"bcde"]
    assert stored(later, "blank") is None


def test_a_spline_is_exact_for_an_affine_motion():
    shape = np.random.default_rng(0).normal(0, 20, (10, 2))
    truth = shape @ [[1.2, 0.3], [-0.1, 0.9]] + 40
    pins = np.where(np.arange(10)[:, None] < 3, truth, np.nan)
    np.testing.assert_allclose(by_spline(shape, pins), truth, atol=1e-5)


@pytest.mark.parametrize("ndim", [2, 3])
def test_the_likeliest_shape_knows_what_varies_together(ndim):
    rng = np.random.default_rng(1)
    mean, mode = rng.normal(0, 30, (20, ndim)), rng.normal(0, 4, (20, ndim))
    odds = ShapeOdds(mean + rng.normal(0, 1, (60, 1, 1)) * mode)
    truth = 1.3 * (mean + 1.5 * mode) + 100
    pins = np.where(np.arange(20)[:, None] < 5, truth, np.nan)
    likeliest, spline = odds.likeliest(mean, pins), by_spline(mean, pins)
    assert np.abs(likeliest - truth).mean() < 0.2 * np.abs(spline - truth).mean()


@pytest.mark.parametrize("way", [1, -1])
def test_secondaries_fall_evenly_on_a_circle_whichever_way_it_runs(way):
    mask = np.zeros((140, 140), bool)
    mask[ellipse(70, 70, 50, 50)] = True
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    shape = np.column_stack([np.cos(angles), np.sin(angles)])
    truth = 70 + 50 * shape * (1, way)
    pins = np.where(np.arange(12)[:, None] % 4 == 1, truth, np.nan)
    assert np.abs(Outlines(Template.outline(12), shape, mask).through(pins) - truth).max() < 1.2


@pytest.fixture
def ovals(tmp_path):
    project, masks = Project.create(tmp_path / "ovals"), {}
    for name, (height, width) in {"a": (40, 20), "b": (30, 25), "c": (35, 22)}.items():
        masks[name] = np.zeros((100, 80), bool)
        masks[name][ellipse(50, 40, height, width)] = True
        image = np.where(masks[name][..., None], (40, 90, 20), 240).astype(np.uint8)
        project.add_array(name, image, is_colour=True)
    return project, masks


def test_clicked_primaries_on_a_segmentation_give_the_outline(ovals, overlap):
    project, masks = ovals
    save_template(project, template_from_mask(masks["a"], 30))
    assert segment_project(project).done == [*"abc"]
    editor = Editor(project)
    editor.follow = "outline"
    editor.open("b")
    for index in design.primaries(editor.template):
        editor.pin(index, (20 if editor.shape[index, 0] < 50 else 80, 40))
    assert overlap(editor.template, editor.draft.points, masks["b"]) > 0.98


def test_a_segmenter_comes_from_an_entry_point_and_its_faults_are_named(
    ovals, tmp_path, monkeypatch
):
    project, masks = ovals
    (tmp_path / "green_things.py").write_text("def find(image): return image[..., 1] == 90")
    (about := tmp_path / "green_things-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: green-things\nVersion: 1")
    (about / "entry_points.txt").write_text(
        "[napari_elastic_am.segmenters]\ngreen = green_things:find"
    )
    monkeypatch.syspath_prepend(tmp_path)
    segment_project(project, "green")
    assert "b: The segmenter gave" in segment_project(project, lambda image: image).notes[1]
    assert "ZeroDivisionError" in segment_project(project, lambda image: 1 / 0).notes[0]
    np.testing.assert_array_equal(project.annotation("b")[()].mask, masks["b"])
    with pytest.raises(InputError, match=r"Choose from .*green"):
        segment_project(project, "blue")


def test_the_commands_go_from_images_to_proposals(ovals, overlap, tmp_path):
    project, masks = ovals
    other = Project.create(tmp_path / "other")

    def run(*words):
        done = CliRunner().invoke(app, [*map(str, words)], catch_exceptions=False)
        assert done.exit_code == 0
        return done.stdout

    run("project", "segment", project.path)
    run("template", "new", project.path, "oval", "a", "--points", 16)
    editor = Editor(project)
    editor.open("a")
    editor.accept()
    assert "on 2 images" in run("project", "propose", project.path)
    assert overlap(editor.template, stored(editor, "c").landmarks, masks["c"]) > 0.93
    run("template", "copy", project.path, "oval", other.path)
    save_template(project, design.added(project.template("oval"), (50, 40)))
    assert "Updated 1 project." in run("template", "update", project.path, "oval", tmp_path)
    assert len(other.template().points) == 17


@pytest.mark.parametrize("page", ["annotate.md", "templates.md"])
def test_the_manuals_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8"), {}
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, names)
    assert len(names["project"].template().points) == (30 if "editor" in names else 31)
