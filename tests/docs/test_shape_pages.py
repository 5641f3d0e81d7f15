"""The pages on shape statistics, whose Python and shell blocks are run in order."""

import re
import shlex
from pathlib import Path

import pytest
from openpyxl import load_workbook
from typer.testing import CliRunner

from napari_elastic_am.cli.app import app

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def follow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}

    def run(page):
        text = (DOCS / page).read_text(encoding="utf-8")
        for language, code in re.findall(r"```(python|sh)\n(.*?)```", text, re.DOTALL):
            if language == "python":
                exec(code, names)
            for line in code.splitlines() if language == "sh" else ():
                done = CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)
                assert done.exit_code == 0, done.output
        return names

    return run


def test_from_mr_slices_to_a_group_difference(follow):
    names = follow("tutorial-mr.md")
    space, found = names["space"], names["found"]
    assert (len(space), space.unchecked, space.specimens.unit) == (24, 24, "mm")
    assert "patient against control" in Path("figures/strain.svg").read_text(encoding="utf-8")
    strongest = max(found, key=lambda row: row["F"])
    assert strongest["area_percent"] < -10
    corners = space.mean[[int(number) - 1 for number in strongest["landmarks"].split()]]
    assert abs(corners[:, 1].mean()) < 0.3 * space.mean[:, 1].max()


def test_from_a_tps_file_to_a_classified_spreadsheet(follow):
    species = ("alba", "nigra", "rubra")
    truth = {f"wing{number}.jpg": species[number % 3] for number in range(60, 66)}
    assert follow("tutorial-tps.md")["unknown"] == truth
    rows = list(load_workbook("classified.xlsx")["classified"].values)
    assert {row[0]: row[2] for row in rows[-6:]} == truth

    names = follow("statistics.md")
    assert names["scores"].shape == (60, 12)
