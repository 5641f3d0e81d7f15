import shutil

import numpy as np
import pytest
from PIL import Image

from napari_elastic_am import (
    Editor,
    InputError,
    Project,
    save_template,
    template_from_lines,
    template_from_mask,
    update_projects,
)
from napari_elastic_am.backend.geometry.raster import rasterise, region_areas
from napari_elastic_am.project import Conflict, ProjectTemplate
from napari_elastic_am.workflows.editing import design
from napari_elastic_am.workflows.editing.starting import project_for_folder
from napari_elastic_am.workflows.editing.templates import from_specimen

SQUARE = np.array([(0, 0), (0, 40), (40, 40), (40, 0)])


def with_point_on_first_edge(template):
    return design.added(template, design.positions(template)[:2].mean(axis=0), reach=1)


def test_a_polygon_keeps_its_corners_and_names_its_region():
    template = template_from_lines([(1, SQUARE), (0, [(60, 0), (60, 40)])], 21)
    points = design.positions(template)
    assert region_areas(template.joins, points) == {1: 1600}
    assert [area.name for area in template.regions] == ["Region 1"]
    assert len(design.primaries(template)) == 6
    np.testing.assert_allclose(
        np.linalg.norm(np.diff(points[design.edges(template)], axis=1), axis=2), 10
    )


def test_labels_that_touch_share_their_points():
    mask = np.zeros((80, 100), np.uint8)
    mask[20:60, 10:50], mask[20:60, 50:90] = 1, 3
    template = template_from_mask(mask, 40)
    one, other = (set(region.loops[0]) for region in template.joins.regions)
    assert len(one | other) == 40
    assert len(one & other) > 2
    assert design.loose(template) == []
    assert (rasterise(template.joins, design.positions(template), mask.shape) == mask).mean() > 0.97


def test_joining_closes_a_region_and_parting_opens_it():
    template = ProjectTemplate(name="t")
    for corner in SQUARE:
        template = design.added(template, corner)
    for pair in (0, 1), (3, 2), (0, 3), (2, 1):
        assert not template.regions
        template = design.joined(template, *pair)
    assert region_areas(template.joins, SQUARE) == {1: 1600}
    opened = design.parted(template, 0, 1)
    assert opened.joins.paths in [((1, 2, 3, 0),), ((0, 3, 2, 1),)]
    assert not opened.regions
    assert design.edges(design.removed(template, [1])).tolist() == [[0, 1], [0, 2], [1, 2]]


def test_random_edits_keep_the_edges_that_were_asked_for():
    rng, template, wanted = np.random.default_rng(0), ProjectTemplate(name="t"), set()
    for point in rng.uniform(0, 99, (7, 2)):
        template = design.added(template, point)
    for _ in range(300):
        pair = tuple(sorted(rng.choice(7, 2, replace=False).tolist()))
        template = (design.parted if pair in wanted else design.joined)(template, *pair)
        wanted ^= {pair}
        assert {tuple(sorted(edge)) for edge in template.joins.edges.tolist()} == wanted


def test_a_run_with_no_primary_at_its_end_is_shown_and_not_saved(project):
    path = template_from_lines([(0, [(0, 0), (0, 50)])], 6, "path")
    broken = design.changed(design.changed(path, [5], is_primary=False), [2], is_primary=True)
    assert design.loose(broken) == [3, 4, 5]
    with pytest.raises(InputError, match="4, 5, 6"):
        save_template(project, broken)


def test_even_spacing_follows_the_curve():
    angles = np.pi * np.linspace(0, 1, 12) ** 1.4
    arc = 100 * np.column_stack([np.cos(angles), np.sin(angles)])
    points = design.positions(design.spaced_evenly(template_from_lines([(0, arc)], 12)))
    np.testing.assert_allclose(np.angle(points @ [1, 1j]), np.linspace(0, np.pi, 12), atol=0.01)
    np.testing.assert_allclose(np.linalg.norm(points, axis=1), 100, atol=0.7)


def test_a_new_point_reaches_every_annotation_and_waits_to_be_checked(editor):
    project = editor.project
    editor.accept()
    old = project.annotation("b")[()].landmarks
    assert save_template(project, with_point_on_first_edge(project.template())).done == ["a", "b"]
    mark = project.annotation("b")[()]
    np.testing.assert_array_equal(mark.landmarks[:24], old)
    assert np.linalg.norm(mark.landmarks[24] - old[:2].mean(axis=0)) < 1
    assert (mark.status, mark.unchecked) == ("proposed", {24})
    assert Editor(project).open("b").free == {24}


def test_under_a_new_name_the_old_template_stays(editor):
    project = editor.project
    old = project.annotation("a")[()]
    save_template(project, with_point_on_first_edge(project.template()), "finer")
    assert project.annotation("a", "outline")[()].status == "accepted"
    np.testing.assert_array_equal(
        project.annotation("a", "finer")[()].landmarks[:24], old.landmarks
    )
    with pytest.raises(Conflict):
        save_template(project, project.template("finer"), "outline")


def test_only_projects_with_the_same_template_are_updated(editor, tmp_path):
    same = Project(shutil.copytree(editor.project.path, tmp_path / "lab" / "deep" / "same"))
    other = Project.create(tmp_path / "lab" / "other")
    save_template(other, template_from_lines([(1, SQUARE)], 24))
    report = update_projects(tmp_path / "lab", with_point_on_first_edge(editor.project.template()))
    assert report.done == [str(same.path)]
    assert "another template" in report.notes[0]
    assert same.annotation("a")[()].unchecked == {24}
    assert len(other.template().points) == 24


def test_an_annotated_specimen_becomes_the_guide(editor):
    template = from_specimen(editor.project, editor.template, "b")
    assert template.guide == "b"
    np.testing.assert_array_equal(design.positions(template), editor.draft.points)


def test_a_folder_of_images_leads_back_to_its_project(tmp_path, monkeypatch):
    monkeypatch.setattr("pathlib.Path.home", lambda: tmp_path / "home")
    for folder in tmp_path / "one" / "scans", tmp_path / "two" / "scans":
        folder.mkdir(parents=True)
        Image.new("L", (9, 9)).save(folder / "a.png")
    one, again, two = (
        project_for_folder(tmp_path / name / "scans", lambda *_: None)[0]
        for name in ("one", "one", "two")
    )
    assert one.path == again.path != two.path
    assert again.specimens == ("a.png",)
    assert [path.name for path in folder.iterdir()] == ["a.png"]
