import csv
import unicodedata

import numpy as np
import openpyxl
import pytest
from PIL import Image

from napari_elastic_am import InputError, Project, Template, read_landmarks
from napari_elastic_am.project import Group, ProjectTemplate

NAMES = ["a.png", "a.jpg", "two words.png", "Blätter/été.png", "葉 1.png", "ورقة.png", "=1+1.png"]


@pytest.fixture
def named(tmp_path, spots):
    for number, name in enumerate(NAMES):
        (path := tmp_path / "images" / name).parent.mkdir(exist_ok=True)
        Image.new("L", (60, 40), 20 * number).save(path)
    project = Project.create(tmp_path / "my prójèct")
    project.add_images(tmp_path / "images")
    project.templates.save(ProjectTemplate.of("点", Template(3)))
    for number, name in enumerate(NAMES):
        project.annotate(name, landmarks=spots + number)
    return Project(project.path)


def test_each_name_keeps_its_own_image_and_landmarks(named, tmp_path, spots):
    assert sorted(named.specimens) == sorted(NAMES)
    named.export_landmarks(tmp_path / "out.csv")
    found = read_landmarks(tmp_path / "out.csv")
    for number, name in enumerate(NAMES):
        assert named.image(name).mean() == 20 * number
        np.testing.assert_allclose(found.points[list(found.names).index(name)], spots + number)
    assert all(str(path.relative_to(named.path)).isascii() for path in named.path.rglob("*"))


def test_accents_match_in_either_spelling_and_case_tells_names_apart(named):
    assert named.annotation(unicodedata.normalize("NFD", "Blätter/été.png")).status == "accepted"
    named.add_array("A.png", np.eye(3))
    files = [path.name.lower() for path in named.path.rglob("*.json") if "specimens" in path.parts]
    assert len(set(files)) == len(NAMES) + 1


def test_another_image_with_a_taken_name_replaces_nothing(named, tmp_path):
    assert named.add_images(tmp_path / "images").done == []
    Image.new("L", (5, 5), 255).save(tmp_path / "a.png")
    assert named.add_images(tmp_path / "a.png").done == ["a~2.png"]
    assert named.image("a.png").max() == 0


@pytest.mark.parametrize("name", ["../out", "../../out", "a/../../out", "..\\out", "{}/out"])
def test_no_name_leads_out_of_the_project(tmp_path, name):
    name, project = name.format(tmp_path), Project.create(tmp_path / "deep" / "p")
    with pytest.raises(InputError, match="lead out of a folder"):
        project.add_array(name, np.eye(3))
    project.templates.save(ProjectTemplate(name=name, kind="masks"))
    project.groups.save(Group(name=name, specimens=()))
    project.annotate(project.add_array("a", np.eye(3)), name, mask=np.eye(3, dtype=int))
    assert all(project.path in each.parents for each in tmp_path.rglob("*") if each.is_file())


def test_a_record_cannot_point_at_a_file_elsewhere(project):
    path = project.records.path("a")
    path.write_text(path.read_text().replace('"original":"', '"original":"../../'))
    with pytest.raises(InputError, match="is damaged"):
        project.image("a")


def test_no_name_or_cell_becomes_a_formula(named, tmp_path):
    named.set_metadata({"@note": {"a.png": "=SUM(A1:A9)"}})
    for export in named.export_metadata, named.export_landmarks:
        export(tmp_path / "out.csv")
        export(tmp_path / "out.xlsx")
        with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
            texts = {cell for row in csv.reader(file) for cell in row}
        assert "'=1+1.png" in texts
        assert not any(text.startswith(("=", "@")) for text in texts)
        cells = [
            c for page in openpyxl.load_workbook(tmp_path / "out.xlsx") for r in page for c in r
        ]
        assert any("=1+1.png" in str(cell.value) for cell in cells)
        assert all(cell.data_type != "f" for cell in cells)


def test_metadata_is_joined_by_name(make_project, tmp_path):
    project = make_project(tmp_path / "p", ["a.png", "b.png", "c.png", "d.png"])
    (sheet := tmp_path / "sheet.csv").write_text("sex;specimen\nf;c\nm;x\nm;a\nf;b\n")
    report = project.import_metadata(sheet)
    assert project.metadata == {"sex": {"a.png": "m", "b.png": "f", "c.png": "f"}}
    assert report.unmatched == ["x"]
    assert "no row for d.png" in report.notes[0]
