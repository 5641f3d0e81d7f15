import csv
import sys

import numpy as np
import pytest
import tifffile

from napari_elastic_am import METHODS, InputError
from napari_elastic_am.cli.app import main
from napari_elastic_am.cli.method import parse_settings
from napari_elastic_am.workflows.sample import make_sample

NAMES = [f"sub-{subject}/{scan}.tif" for subject in "123" for scan in ("T1", "T2")]


@pytest.fixture(scope="module")
def sample():
    return make_sample(6)


@pytest.fixture
def evaluate(tmp_path, monkeypatch, sample):
    """Runs the command on files with these names, and gives its status and its table."""
    monkeypatch.chdir(tmp_path)

    def run(names, *options):
        for folder, arrays in ("images", sample.images), ("masks", sample.masks):
            for name, part in zip(names, np.split(arrays, len(names))):
                (tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
                tifffile.imwrite(tmp_path / folder / name, part.squeeze(), photometric="minisblack")
        command = "elastic-am evaluate images --masks masks -o out --no-curve --set learned=no"
        monkeypatch.setattr(sys, "argv", [*command.split(), *options])
        with pytest.raises(SystemExit) as exit_:
            main()
        table = tmp_path / "out/scores.csv"
        lines = table.read_text().splitlines() if table.exists() else []
        return exit_.value.code, list(csv.DictReader(lines))

    return run


def together(table):
    folds = [row["fold"] for row in table]
    return [folds.index(fold) for fold in folds]


def test_bids_subjects_stay_together_and_results_are_kept(evaluate, capsys):
    status, table = evaluate(NAMES, "--spacing", "0.9")
    assert status == 0
    assert [row["specimen"] for row in table] == NAMES
    assert together(table) == [0, 0, 2, 2, 4, 4]
    assert all(float(row["dice"]) > 0.7 and row["unit"] == "mm" for row in table)
    assert "On 6 held-out images" in capsys.readouterr().out
    assert evaluate(NAMES, "--folds", "2") == (2, table)
    assert len(set(together(evaluate(NAMES, "--folds", "2", "--overwrite")[1]))) == 2


def test_a_subject_table_is_joined_by_name(evaluate, tmp_path, capsys):
    names = [f"{letter}.tif" for letter in "abcdef"]
    lines = ["My study", "Subject;Image", "x;F", "y;e.tif", "z;unused", "X;a", "y;b", "y;c", "x;d"]
    (tmp_path / "s.csv").write_text("\n".join(lines[:-1]))
    assert evaluate(names, "--subjects", "s.csv") == (2, [])
    assert "s.csv gives no subject for d.tif" in capsys.readouterr().err
    (tmp_path / "s.csv").write_text("\n".join(lines))
    assert together(evaluate(names, "--subjects", "s.csv")[1]) == [0, 1, 1, 0, 1, 0]


def test_the_slices_of_a_file_stay_together(evaluate):
    _, table = evaluate(["a.tif", "b.tif"], "--start", "disturbed")
    assert together(table) == [0, 0, 0, 3, 3, 3]
    assert [row["slice"] for row in table] == list("012012")


def test_a_single_stack_is_split_by_slice(evaluate, capsys):
    assert together(evaluate(["a.tif"], "--folds", "LOO")[1]) == list(range(6))
    assert "split by slice" in capsys.readouterr().out


def test_set_changes_only_its_fields():
    changes = ["scales=32, 64", "Strain-Order=0.5", "context=yes"]
    expected = {"scales": (32, 64), "strain_order": 0.5, "context": True}
    assert parse_settings("paper-eam", changes) == METHODS["paper-eam"].model_copy(update=expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("variance", "FIELD=VALUE"),
        ("varience=1", "no field varience"),
        ("variance=95", "variance=95: .* less than or equal to 1"),
        ("optimiser=cootes", "needs the linear prior"),
    ],
)
def test_a_bad_setting_is_named(change, message):
    with pytest.raises(InputError, match=message):
        parse_settings("eam", [change])
