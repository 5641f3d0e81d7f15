import pytest
from PIL import Image
from typer.testing import CliRunner

from napari_elastic_am import InputError
from napari_elastic_am.cli.app import app

TPS = "LM=2\n290 108\n-1 -1\nIMAGE=a.jpg\nID=7\nSCALE=0.5\n"


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "images").mkdir()
    Image.new("L", (640, 480)).save("images/a.jpg")
    (tmp_path / "a.tps").write_text(TPS)


def convert(arguments):
    result = CliRunner().invoke(app, ["convert", *arguments.split()], catch_exceptions=False)
    assert result.exit_code == 0


@pytest.mark.parametrize(
    ("option", "point"), [("", "290,108"), ("--images images", "290,372"), ("--physical", "145,54")]
)
def test_coordinates_are_the_files_own_unless_asked(tmp_path, option, point):
    convert(f"a.tps a.csv {option}")
    header, first, second = (tmp_path / "a.csv").read_text().splitlines()
    assert header.startswith("specimen,landmark,x,y,")
    assert first.startswith(f"a.jpg,1,{point},") and second.startswith("a.jpg,2,,,")


@pytest.mark.parametrize("option", ["", "--images images"])
@pytest.mark.parametrize("table", ["a.csv", "a.xlsx"])
def test_tps_comes_back_from_a_table_unchanged(tmp_path, table, option):
    convert(f"a.tps {table} {option}")
    convert(f"{table} b.tps {option}")
    assert (tmp_path / "b.tps").read_text() == TPS


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.tps a.tps --overwrite", "would replace"),
        ("a.tps a.doc", "names no format"),
        ("images/a.jpg a.tps", "exists"),
        ("images/a.jpg b.csv", "no landmarks"),
    ],
)
def test_a_refusal_changes_nothing(tmp_path, arguments, cause):
    with pytest.raises(InputError, match=cause):
        convert(arguments)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.tps", "images"]
    assert (tmp_path / "a.tps").read_text() == TPS
