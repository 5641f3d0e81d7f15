"""A project that version 1 of the format wrote, from the generated sample. Never regenerate it."""

from pathlib import Path

import numpy as np

from napari_elastic_am import Project, Template

PATH = Path(__file__).parents[1] / "fixtures" / "project-v1"
POINTS = np.array([[12.0, 6], [6, 16], [11, 27]])


def test_a_stored_project_opens_whole():
    project = Project(PATH)
    assert not project.problems
    assert (project.specimens, project.removed) == (
        ("head 2.png", "stack", "tête 1-1"),
        ("tête 1.png",),
    )
    sums = {name: project.image(name).sum() for name in (*project.specimens, *project.removed)}
    assert list(sums.values()) == [44679, 108970, 53347, 57138]
    assert {project.scan(name).spacing for name in project.specimens} == {(3.6, 3.6)}
    assert project.scan("stack").depth == 5
    assert project.records["tête 1-1"].split_from == "tête 1.png"

    arch = project.template(project.current_template)
    assert arch.joins == Template.path(3)
    assert [point.name for point in arch.points if point.is_primary] == ["front", "back"]
    mirrored, piece = project.landmark_set("arch").points
    np.testing.assert_array_equal(mirrored, [[11, 4], [np.nan, np.nan], [12, 25]])
    np.testing.assert_array_equal(piece, POINTS)
    marks = project.annotation("stack", "outline").values()
    assert [(m.status, m.mask.sum()) for m in marks] == [("accepted", 83), ("proposed", 75)]

    assert project.metadata == {"site": {"head 2.png": "north", "stack": "south"}}
    assert project.groups["north"].specimens == project.image_lists("arch")["single"].specimens
    assert arch.indices(project.point_sets("arch")["ends"].points) == (0, 2)
    np.testing.assert_array_equal(np.load(project.model_path("mean", "arch")), POINTS)
    assert project.changed_since("mean", "arch") == []
