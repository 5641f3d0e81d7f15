"""Checking the landmarks of a 3D project."""

import numpy as np
from scipy.spatial.transform import Rotation

from napari_elastic_am import Project, Template, check_annotations, open_review
from napari_elastic_am.project import Mark, ProjectTemplate
from napari_elastic_am.workflows.review.showing import Shown

VOXEL = np.array([2.0, 1, 1])


def skulls(count):
    """Landmarks in voxels that aren't cubes, each set in its own pose."""
    rng = np.random.default_rng(0)
    shapes = rng.uniform(-12, 12, (12, 3)) + rng.normal(0, 0.4, (count, 12, 3))
    turns = Rotation.from_rotvec(rng.normal(0, 0.4, (count, 3))).as_matrix()
    return (shapes @ turns * rng.uniform(0.95, 1.05, (count, 1, 1)) + 24) / VOXEL


def test_each_fault_is_named_and_nothing_else_flagged():
    shapes = skulls(30)
    shapes[0, [2, 7]] = shapes[0, [7, 2]]
    shapes[1, 4, 0] += 4
    shapes[2, :, 0] = 24 - shapes[2, :, 0]
    shapes[3] *= 2
    shapes[4, 5] = np.nan
    ranking = check_annotations(landmarks=shapes, spacing=VOXEL)
    assert {case.index: (case.reason, case.finding.landmarks) for case in ranking.flagged} == {
        0: ("landmarks swapped", (2, 7)),
        1: ("landmark misplaced", (4,)),
        2: ("mirrored", ()),
        3: ("wrong scale", ()),
    }


def test_a_project_is_shown_mended_and_reported(tmp_path):
    project, truth = Project.create(tmp_path / "skulls", 3), skulls(10)
    project.templates.save(ProjectTemplate.of("points", Template(12)))
    volume = np.broadcast_to(np.arange(24, dtype=np.uint8)[:, None, None], (24, 48, 48))
    for number, points in enumerate(truth.copy()):
        name = project.add_array(str(number), volume + number, spacing=(1, 1), depth=2)
        points[6, 0] += 4 * (number == 0)
        project.save(project.annotation(name, "points").with_mark(Mark(points)))
    review = open_review(project)
    (case,) = review.open_cases
    assert (Shown.read(review, case).image == round(truth[0, 6, 0] + 4)).all()
    review.ranking.save(tmp_path / "report")
    assert "landmark misplaced" in (tmp_path / "report/report.html").read_text()
    review.take_suggestions(case)
    np.testing.assert_allclose(project.annotation("0", "points")[()].landmarks, truth[0], atol=1.3)
