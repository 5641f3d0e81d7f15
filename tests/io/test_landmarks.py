import csv
import json

import numpy as np
import pytest

from napari_elastic_am import InputError, Region, Template, read_landmarks
from napari_elastic_am.io.landmarks import COLUMNS, landmark_rows
from napari_elastic_am.io.tables import write_table
from napari_elastic_am.io.templates import read_template

CLEAN = "specimen,landmark,x,y\nJosé.png,1,1200.5,2\nJosé.png,2,,\nJosé.png,3,-1,0.25\n"
POINTS = [[2, 1200.5], [np.nan, np.nan], [0.25, -1]]
SEMICOLONS = CLEAN.replace(",", ";").replace("0.", "0,")


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "points.csv").write_bytes(text.encode(encoding))
    return read_landmarks(tmp_path / "points.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        SEMICOLONS,
        SEMICOLONS.replace("1200", "1.200"),
        CLEAN.replace("1200.5", '"1,200.5"'),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        CLEAN.replace(",,", ",NA,NaN").replace(",", ", "),
        "Wings, second batch\n\n" + CLEAN.replace("\n", "\r\n,,,\r\n"),
        CLEAN.replace("y\n", "y\n,,px,px\n") + "Total,,1199.5,2.25\n\nChecked twice\n",
        CLEAN.replace("José.png,2", "JOSÉ.PNG,2"),
        "y,x,landmark,specimen,\n2,1200.5,1,José.png,1\n,,2,José.png,2\n0.25,-1,3,José.png,blurred",
        "Y (px),X (px),Landmark,Image\n0.25,-1,3,José.png\n2,1200.5,1,José.png\n,,2,José.png",
    ],
)
def test_a_table_as_people_save_it(tmp_path, text, encoding):
    table = read(tmp_path, text, encoding)
    assert table.names == ("José.png",)
    np.testing.assert_array_equal(table.points, [POINTS])


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("", "no rows"),
        ("a,1,2,x", "line 2: y is 'x'"),
        ("a,1,2,inf", "line 2: y is 'inf'"),
        ("a,1,2,", "line 2: only one of x and y"),
        ("a,1,2,3\na,1,4,5", "line 3: a has landmark 1 twice"),
        ("a,1.5,2,3", "line 2: landmark is 1.5"),
        ("a,1,2,5,3,5", "line 2: there are more cells"),
        ('a,1,"1,234",3', "line 2: 1,234 could have decimals or thousands"),
    ],
)
def test_a_faulty_table_is_named_with_its_cause(tmp_path, rows, cause):
    with pytest.raises(InputError, match=f"points.csv.*{cause}"):
        read(tmp_path, f"specimen,landmark,x,y\n{rows}")


def test_landmarks_are_in_numeric_order_within_each_slice(tmp_path):
    rows = sorted(f"a,{number},{number},{z},{z}" for number in range(1, 12) for z in (0, 7))
    table = read(tmp_path, "\n".join(["specimen,landmark,x,y,slice", *rows]))
    np.testing.assert_array_equal(table.points[1], [[7, x] for x in range(1, 12)])
    assert table.positions == ((0, None), (7, None))


def test_names_read_back_and_never_become_formulas(tmp_path):
    names = ["=1+1.png", "-a.png", "@b", "'=c", "'d", 'e,"f".png', "葉.png", "#1.png"]
    points = np.random.default_rng(0).uniform(-50, 5000, (4, 2))
    write_table(tmp_path / "a.csv", COLUMNS, (r for n in names for r in landmark_rows(n, points)))
    with (tmp_path / "a.csv").open(encoding="utf-8") as file:
        assert not any(row[0][0] in "=+-@" for row in csv.reader(file))
    table = read_landmarks(tmp_path / "a.csv")
    assert list(table.names) == names
    np.testing.assert_allclose(table.points[1], points, atol=6e-4)


def test_an_interrupted_table_leaves_the_old_one(tmp_path):
    def rows():
        yield [2]
        raise KeyboardInterrupt

    write_table(tmp_path / "a.csv", ["n"], [[1]])
    with pytest.raises(KeyboardInterrupt):
        write_table(tmp_path / "a.csv", ["n"], rows())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["n\n1\n"]


def test_a_template_file_counts_from_one(tmp_path):
    path = tmp_path / "face.json"
    path.write_text(json.dumps({"paths": [[1, 2]], "regions": [{"loops": [[3, 4, 5, 3]]}]}))
    assert read_template(path, 6) == Template(6, ((0, 1),), (Region(1, ((2, 3, 4),)),))
    assert read_template("Outline", 6) == Template.outline(6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"paths": [[0, 1]]}', "landmark 0"), ('{"path": []}', "at path"), ("{", "cannot be read")],
)
def test_a_faulty_template_is_named_with_its_cause(tmp_path, text, cause):
    (tmp_path / "face.json").write_text(text)
    with pytest.raises(InputError, match=f"face.json.*{cause}"):
        read_template(tmp_path / "face.json", 6)
