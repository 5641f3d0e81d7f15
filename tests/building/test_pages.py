"""The Python and shell blocks of build.md and modes.md, run in order."""

import re
import shlex
from pathlib import Path

from PIL import Image
from typer.testing import CliRunner

from napari_elastic_am import Project
from napari_elastic_am.cli.app import app

DOCS = Path(__file__).parents[2] / "docs"


def test_the_pages_run(ovals, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ovals.set_metadata({"genotype": dict.fromkeys(ovals.specimens[:5], "wild")})
    ovals.export_landmarks("leaves.tps")
    Path("photos").mkdir()
    for name in ovals.specimens:
        Image.fromarray(ovals.image(name)).save(Path("photos", name))
    ovals.path.rename("leaves")
    text, names = "".join((DOCS / p).read_text("utf-8") for p in ("build.md", "modes.md")), {}
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, names)
        for line in code.splitlines() if language == "sh" else ():
            quick = ["--figures", "none"] * line.endswith("results")
            quick += ["--no-fitting", "--pixels", "600"] * (" build " in line)
            done = CliRunner().invoke(app, shlex.split(line)[1:] + quick, catch_exceptions=False)
            assert done.exit_code == 0, done.output
    assert list(Project("leaves").models()) == ["bases", "tips"]
    assert list(names["model"].parts) == ["shape", "appearance", "combined"]
    assert names["model"].origin.unit == "mm"
