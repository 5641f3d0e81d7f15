import numpy as np
import pytest
from scipy.spatial.distance import pdist

from napari_elastic_am import InputError, Project, Template
from napari_elastic_am.project import ImageList, Pairing, ProjectTemplate, edits


def test_merging_prefixes_names_and_can_be_repeated(project, make_project, tmp_path, spots):
    other = make_project(tmp_path / "other")
    other.process(edits.resize(2), "a")
    other.image_lists().save(ImageList(name="best", specimens=["b"]))
    assert project.merge(other).done == ["other/a", "other/b"]
    assert project.merge(other).done == []
    assert list(project.templates) == ["spots"]
    assert project.image_lists()["other/best"].specimens == ("other/b",)
    np.testing.assert_array_equal(project.image("other/a"), other.image("a"))
    np.testing.assert_allclose(project.annotation("other/a")[()].landmarks, 2 * spots + 0.5)


def test_two_different_templates_of_one_name_both_keep_their_annotations(project, tmp_path, spots):
    other = Project.create(tmp_path / "other")
    other.templates.save(ProjectTemplate.of("spots", Template(4)))
    other.annotate(other.add_array("a", np.eye(9)), landmarks=np.eye(4, 2))
    assert "Two different templates are called spots" in project.merge(other).notes[0]
    assert (project.annotation("a", "spots")[()].landmarks == spots).all()
    assert (project.annotation("other/a", "other/spots")[()].landmarks == np.eye(4, 2)).all()


@pytest.fixture
def pairing(make_project, tmp_path):
    leaf, petal = make_project(tmp_path / "leaf"), make_project(tmp_path / "petal", "abc")
    petal.process(edits.pixel_size(0.25))
    petal.process(edits.rotate(70), "b")
    return Pairing.suggest([(leaf, None), (petal, None)])


@pytest.mark.parametrize(("equalise", "ratio"), [(False, 2), (True, 1)])
def test_joined_parts_are_aligned_on_their_own(pairing, tmp_path, equalise, ratio):
    joined, report = Project.augment(tmp_path / "joined", pairing, equalise=equalise)
    assert (report.done, report.unmatched) == (["a", "b"], ["c"])
    first, second = joined.landmark_set().points
    np.testing.assert_allclose(first, second, atol=1e-9)
    np.testing.assert_allclose(pdist(first[:3]) / pdist(first[3:]), ratio)
    assert len(joined.template().regions) == 2


def test_the_pairs_can_be_edited_in_excel(pairing, tmp_path):
    import openpyxl

    pairing.write(path := tmp_path / "pairs.xlsx")
    book = openpyxl.load_workbook(path)
    book.active["C2"] = "c"
    book.save(path)
    pairing.read(path)
    joined, _ = Project.augment(tmp_path / "joined", pairing)
    assert joined.metadata["petal specimen"] == {"a": "c", "b": "b"}


def test_landmarks_for_processed_images_need_to_say_where_they_were_drawn(project, tmp_path, spots):
    project.export_landmarks(path := tmp_path / "points.tps")
    project.process(edits.resize(2))
    with pytest.raises(InputError, match="Say whether"):
        project.import_landmarks(path, "again")
    project.import_landmarks(path, "again", drawn_on="originals")
    found = project.annotation("a", "again")[()].landmarks
    np.testing.assert_allclose(found, 2 * spots + 0.5, atol=1e-4)


def test_importing_keeps_what_was_accepted(project, tmp_path, spots):
    project.export_landmarks(path := tmp_path / "points.csv")
    project.annotate("a", landmarks=spots + 1, overwrite=True)
    assert "Kept the annotations" in project.import_landmarks(path).notes[-1]
    assert (project.annotation("a")[()].landmarks == spots + 1).all()
    project.import_landmarks(path, overwrite=True)
    assert (project.annotation("a")[()].landmarks == spots).all()


def test_a_3d_project_keeps_volumes_and_their_landmarks(tmp_path):
    project, volume = Project.create(tmp_path / "p", 3), np.zeros((5, 8, 10))
    points = np.array([[1.0, 2, 3], [4, 6, 1], [0, 7, 9]])
    volume[tuple(points.astype(int).T)] = 1, 2, 3
    project.templates.save(ProjectTemplate.of("marks", Template(3)))
    project.annotate(project.add_array("a", volume), landmarks=points)
    project.process(edits.rotate(90))
    moved = project.annotation("a")[()].landmarks.round().astype(int)
    assert project.image("a")[tuple(moved.T)].tolist() == [1, 2, 3]
    with pytest.raises(InputError, match="project of volumes"):
        project.add_array("flat", np.eye(4))
