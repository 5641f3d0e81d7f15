"""One pair of specimens, as different programs and people save it."""

import numpy as np
import pytest
from napari_builtins.io import napari_write_points, napari_write_shapes
from openpyxl import Workbook

from napari_elastic_am import InputError, read_landmarks
from napari_elastic_am.io.metadata import read_metadata

POINTS = [[[2, 1.5], [4, 3]], [[6, 5], [np.nan, np.nan]]]
TPS = "LM=2\n1.5 2\n3 4\nID=é\nLM=2\n5 6\n-1 -1\nID=b\n"
ROWS = "é,1.5,2,3,4\nb,5,6,NA,NA\n"
DIALECTS = {
    "plain.tps": TPS,
    "commas.TPS": TPS.replace("1.5 2", "1,50000 2,00000").replace("-1", "-1,00000"),
    "mac.tps": TPS.lower().replace("\n", "\r"),
    "spreadsheet.txt": "Wings\n\n" + TPS.replace(" ", "\t").replace("\n", "\t\r\n\t\r\n"),
    "names_first.tps": "ID=é\nLM=2\n1.5 2\n3 4\nID=b\nLM=2\n5 6\nNA NA",
    "labels.nts": '"remark\n1 2L 4L 1 -999 DIM=2\né b\nx y x y\n1.5 2 3\n4 5 6 -999 -999',
    "late_code.nts": "1 2b 4 1 dim=2 -999\né 1.5 2 3 4\nb 5 6 -999 -999",
    "morphologika.txt": "[Individuals]\n2\n[landmarks]\n2\n[dimensions]\n2\n[names]\né\nb\n"
    "[rawpoints]\n'#1\n1.5 2\n3 4\n\"second\n5 6\n9999 9999",
    "morphoj.txt": ROWS.replace(",", "\t").replace("NA", "9999"),
    "export.txt": "Id,ProcCoord1,ProcCoord2,ProcCoord3,ProcCoord4\n" + ROWS,
    "r.csv": '"","X1.X","X1.Y","X2.X","X2.Y"\n' + ROWS,
    "r_table.txt": "x1 y1 x2 y2\n" + ROWS.replace(",", " "),
    "named.csv": "scorer,me,me,me,me\nbodyparts,nose,nose,tail,tail\ncoords,x,y,x,y\n" + ROWS,
    "by_axis.csv": "Title\n;;\nY2;y1;X2;x1;ID\n4;2;3;1,500;é\n;6;;5;b",
    "footer.csv": f"id,x1,y1,x2,y2\n,px,px,px,px\n{ROWS}Total,6.5,8,3,4\n\nMeasured twice",
    "gaps.csv": "id,point,x,y\né,1,3,4\n,0,1.5,2\nb,1,,\n,0,5,6",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", DIALECTS)
def test_a_dialect_gives_the_same_specimens(read, name, encoding):
    landmarks = read(name, DIALECTS[name], encoding=encoding)
    assert landmarks.names == ("é", "b")
    np.testing.assert_array_equal(landmarks.points, POINTS)


def test_a_workbook_is_read_from_the_sheet_that_has_landmarks(tmp_path):
    book = Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for row in (["Wings"], [], [None, "ID", "X1", "Y1", "X2", "Y2"], [None, 7, 1.5, 2, 3, "4"]):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    landmarks = read_landmarks(tmp_path / "a.xlsx")
    assert (landmarks.names, landmarks.points.tolist()) == (("7",), POINTS[:1])


def test_imagej_results_name_their_images_and_end_in_a_summary(read):
    rows = ["1\ta.tif\t1\t2", "2\ta.tif\t3\t4", "3\tb.tif\t5\t6", "4\tb.tif\t7\t8"]
    summary = [f"{n}\t{word}\t4\t5" for n, word in enumerate(["Mean", "SD", "Min", "Max"], 5)]
    results = read("Results.xls", "\n".join([" \tLabel\tX\tY", *rows, *summary]))
    assert (results.names, results.points[1].tolist()) == (("a.tif", "b.tif"), [[6, 5], [8, 7]])


def test_points_clicked_through_a_stack_in_imagej_are_one_3d_shape(read):
    results = read("a.csv", " ,X,Y,Slice\n1,1,2,3\n2,3,4,7\n3,5,6,7")
    assert results.points.tolist() == [[[2, 2, 1], [6, 4, 3], [6, 6, 5]]]


def test_each_rater_of_a_specimen_gives_a_shape(read):
    table = read("a.csv", "id,rater,lm,x,y\na,A,1,1,2\na,B,1,5,6\na,A,2,3,4\na,B,2,7,8")
    assert (table.names, table.metadata) == (("a", "a#2"), {"rater": ("A", "B")})


def test_napari_layers_as_napari_saves_them(tmp_path):
    corners = [[3, 0, 0], [3, 0, 4.5], [3, 2, 4]]
    napari_write_points(str(tmp_path / "points.csv"), np.array(corners), {})
    assert read_landmarks(tmp_path / "points.csv").points.tolist() == [corners]
    napari_write_shapes(
        str(tmp_path / "shapes.csv"), [np.array(corners)], {"shape_type": ["polygon"]}
    )
    outline = read_landmarks(tmp_path / "shapes.csv")
    assert (outline.positions, outline.curves) == (((3, None),), ((3, True),))
    assert outline.points.tolist() == [[corner[1:] for corner in corners]]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.tps", "LM=3\n1 2\n3 4\nID=a", "line 1: 3 points are announced, but 2"),
        ("a.tps", "LM=2\n1 2\n3 x", "line 3: 'x' is not a number"),
        ("a.tps", "LM=999999999\n1 2", "999999999 points are announced"),
        ("a.nts", "1 2 4 0\n1 2 3 4", "8 values are announced, but 4"),
        ("a.csv", "id,x1,y1,x2,y2,x3\na,1,2,3,4,5", "x3 has no column for its y"),
        ("a.txt", "#DIV/0!\t2.5\n3\t4\n5\t6", "line 1: this row is neither"),
        ("a.json", '{"markups": [{"controlPoints": [{"positionStatus": "x"}]}]}', "positionStatus"),
        ("a.xls", "\xd0\xcf\x11\xe0" + "\0\1\2" * 99, "Save it as .xlsx"),
    ],
)
def test_a_fault_is_named(read, name, text, cause):
    with pytest.raises(InputError, match=f"{name}.*({cause})"):
        read(name, text, encoding="latin-1")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "specimen,site,mass\nc,Köln,3\nx,Bonn,4\na,Bern,1.5\nb,,2",
        "Field notes\n;;\nmass;site;Name\n3;Köln;C.JPG\n4;Bonn;x\n;;\n1,5;Bern;A\n2;;b",
    ],
)
def test_metadata_is_joined_by_name(tmp_path, text, encoding):
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    sheet = read_metadata(tmp_path / "a.csv", ["a.jpg", "b.jpg", "c.jpg", "d.jpg"])
    assert sheet.columns["site"] == ["Bern", "", "Köln", ""]
    np.testing.assert_array_equal(sheet.numbers("mass"), [1.5, 2, 3, np.nan])
    assert (sheet.unused_rows, sheet.without_row) == (["x"], ["d.jpg"])


def test_metadata_with_a_name_twice_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("id,site\na,1\nb,2\nA,3")
    with pytest.raises(InputError, match="line 4: a already has a row, on line 2"):
        read_metadata(tmp_path / "a.csv", ["a", "b"])
