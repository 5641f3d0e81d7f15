"""`ShapeSpace` on generated specimens, whose truth is known."""

import csv
import sys
from dataclasses import replace

import numpy as np
import pytest
from openpyxl import Workbook, load_workbook
from scipy import ndimage, stats

from napari_elastic_am import InputError, Project, ShapeSpace, Template
from napari_elastic_am.backend.analysis.statistics.regions import area
from napari_elastic_am.backend.geometry.procrustes import rotation
from napari_elastic_am.cli.app import main
from napari_elastic_am.io.vectors import read_vectors, write_vectors
from napari_elastic_am.project import ProjectTemplate
from napari_elastic_am.workflows.results import Record, ResultFolder
from napari_elastic_am.workflows.shapes import walks
from napari_elastic_am.workflows.shapes.groups import groups_of, read_groups, write_groups
from napari_elastic_am.workflows.shapes.plots import chart

TURNS = np.linspace(0, 2 * np.pi, 12, endpoint=False)
OVAL = np.column_stack([6 * np.sin(TURNS), 20 * np.cos(TURNS)])
OUTLINE = Template.outline(12)
NAMES = [f"s{number}" for number in range(24)]
GROUPS = ["a", "b"] * 12


def ovals(count=24, seed=0, gap=0.0):
    """Every second one is thicker by the share `gap`."""
    shapes = OVAL + np.random.default_rng(seed).normal(0, 0.2, (count, 12, 2))
    shapes[1::2, :, 0] *= 1 + gap
    return shapes


def space_of(shapes=None, columns=None, **options):
    shapes = ovals(gap=0.3) if shapes is None else shapes
    options = {"names": NAMES, "template": OUTLINE, "permutations": 99} | options
    return ShapeSpace(shapes, {"g": GROUPS} | (columns or {}), **options)


def write_landmarks(path, shapes, names=NAMES):
    rows = (f"{n},{i + 1},{x},{y}" for n, s in zip(names, shapes) for i, (y, x) in enumerate(s))
    path.write_text("\n".join(["specimen,landmark,x,y", *rows]))
    return path


@pytest.fixture(scope="module")
def space():
    return space_of()


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_landmarks(tmp_path / "l.csv", ovals(gap=0.3))
    rows = (f"{name},{group}" for name, group in zip(NAMES, GROUPS))
    (tmp_path / "s.csv").write_text("\n".join(["specimen,kind", *rows]))

    def run(line):
        monkeypatch.setattr(sys, "argv", ["elastic-am", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return run


def table(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_stats_writes_the_fixed_tables_and_keeps_earlier_results(command, tmp_path):
    assert command("stats l.csv --specimens s.csv --group kind --figures none -o o")[0] == 0
    assert list(table(tmp_path / "o/variances.csv")[0]) == ["component", "variance", "percent"]
    assert list(table(tmp_path / "o/scores.csv")[0])[:3] == ["specimen", "centroid_size", "PC1"]
    row = table(tmp_path / "o/anova.csv")[0]
    assert list(row) == ["term", "df", "SS", "R2", "F", "p"]
    assert (row["term"], row["df"], row["p"]) == ("kind", "1", "0.001")
    status, said = command("stats l.csv --figures none -o o")
    assert (status, "--overwrite" in said) == (2, True)
    (tmp_path / "o/mine.csv").touch()
    assert command("stats l.csv --figures none -o o --overwrite")[0] == 0
    left = {path.stem for path in (tmp_path / "o").iterdir()}
    assert left == {"variances", "scores", "stats_method", "mine"}


@pytest.mark.parametrize(
    ("line", "sheet"),
    [
        ("anova --model log_size*kind", "anova"),
        ("t-tests --group kind --base b --components 1-2", "t_tests"),
        ("allometry --group kind", "allometry"),
        ("asymmetry --pairs 2-12,3-11,4-10,5-9,6-8", "asymmetry"),
        ("distributions --group kind --base a", "distributions"),
        ("plot --axes LD1,PC2 --group kind --show area,labels", "plot"),
        ("means --group kind --slide distance --template outline", "means"),
    ],
)
def test_sibling_commands_write_workbooks_that_state_their_method(command, line, sheet):
    assert command(f"shapes {line} l.csv --specimens s.csv --seed 3 -o o.xlsx")[0] == 0
    book = load_workbook("o.xlsx")
    assert book[sheet].max_row > 1
    assert dict(book["method"].values)["seed"] == 3


def test_sheets_are_joined_by_name_and_rows_keep_their_order(tmp_path):
    names, shapes = ["s2", "s10", "s1", "s3"], ovals(4) * np.arange(1, 5)[:, None, None]
    file, sheet = write_landmarks(tmp_path / "l.csv", shapes, names), tmp_path / "s.csv"
    sheet.write_text("specimen;g;age\ns3;b;4,5\nx;b;9\ns1;b;3,5\ns10;a;2,5\ns2;a;1,5\n")
    found = ShapeSpace(file, sheet)
    rows = found.pca()["scores"]
    assert [row["specimen"] for row in rows] == names
    sizes = np.linalg.norm(shapes - shapes.mean(axis=1, keepdims=True), axis=(1, 2))
    assert [row["centroid_size"] for row in rows] == pytest.approx(sizes)
    assert found.compare("age", "g")["comparisons"][0]["difference"] == pytest.approx(2)
    assert any("unused rows: x" in note for note in found.notes)
    by_name = ShapeSpace(shapes, {"specimen": names[::-1], "g": "bbaa"}, names=names)
    assert by_name.anova("g")["anova"] == found.anova("g")["anova"]
    sheet.write_text("specimen,g\ns1,a\ns2,b\ns1,b\n")
    with pytest.raises(InputError, match="s1 already has a row"):
        ShapeSpace(file, sheet)


def spoiled(value, points=slice(None)):
    shapes = ovals()
    shapes[5, points] = value
    return shapes


@pytest.mark.parametrize(
    ("message", "attempt"),
    [
        ("group c has only one", lambda: space_of(None, {"g": [*GROUPS[1:], "c"]}).stats("g")),
        ("s23: no group", lambda: space_of(None, {"g": [*GROUPS[1:], None]}).stats("g")),
        ("group c is empty", lambda: space_of().pairwise({"a": NAMES, "c": []})),
        ("group c is empty", lambda: space_of(only={"g": "c"})),
        ("s2 is in both", lambda: space_of().pairwise({"a": NAMES[:3], "b": NAMES[2:]})),
        ("singular", lambda: space_of().classify("g", components=23)),
        ("singular", lambda: space_of(ovals(2)[[0, 1] * 12]).classify("g")),
        ("another template", lambda: space_of().including(ovals()[:, :9])),
        ("another template", lambda: ShapeSpace([OVAL, OVAL[:9]])),
        ("missing from s5, first landmark 3", lambda: space_of(spoiled(np.nan, 2))),
        ("s5: all landmarks are in one place", lambda: space_of(spoiled(7))),
        ("same shape", lambda: space_of(np.array([OVAL @ rotation(d) for d in range(24)]))),
        ("s0: no value", lambda: space_of(None, {"age": ["NA", *range(23)]}).anova("age")),
        ("not a number", lambda: space_of(None, {"age": ["4O", *range(23)]}).anova("age")),
        ("all of one subject", lambda: space_of(subject="g").stats("g")),
    ],
)  # fmt: skip
def test_what_cannot_be_analysed_is_named(message, attempt):
    with pytest.raises(InputError, match=message):
        attempt()


def test_missing_landmarks_are_estimated_or_left_out_aloud():
    estimated = space_of(spoiled(np.nan, 2), missing="estimate")
    assert np.abs(estimated.specimens.shapes[5, 2] - OVAL[2]).max() < 1
    fewer = space_of(spoiled(np.nan, 2), missing="omit")
    assert len(fewer) == 23
    assert "s5" in estimated.notes[0] and "s5" in fewer.notes[0]


def test_groups_that_look_alike_are_one_or_pointed_out():
    result = space_of(None, {"g": ["\u00e9", "e\u0301", "AA", "Aa"] * 6}).disparity("g")
    assert [row["subjects"] for row in result["disparity"]] == [6, 6, 12]
    assert "AA and Aa are two groups" in result.notes[0]


def test_a_mirrored_specimen_is_pointed_out():
    assert "mirror images (1): s5" in space_of(spoiled(OVAL * [1, -1])).notes[0]


@pytest.mark.parametrize("analysis", ["pairwise", "disparity"])
def test_random_labels_on_slices_of_few_subjects_are_rejected_one_time_in_twenty(analysis):
    p, subjects = [], np.repeat(np.arange(14), 2)
    for seed in range(200):
        rng = np.random.default_rng([1, seed])
        shapes = ovals(14, seed)[subjects] + rng.normal(0, 0.02, (28, 12, 2))
        found = ShapeSpace(
            shapes, {"g": subjects < 5, "subject": subjects}, permutations=39, seed=seed
        )
        p.append([*getattr(found, analysis)("g").values()][-1][0]["p"])
    assert 0.015 <= np.mean(np.array(p) <= 0.05) <= 0.095  # 99% of binomial counts lie within.


def test_slices_of_a_subject_do_not_give_their_group_away():
    subjects = np.repeat(np.arange(20), 4)
    shapes = ovals(20)[subjects] + np.random.default_rng(0).normal(0, 0.01, (80, 12, 2))
    columns = {"g": subjects % 2, "subject": subjects}
    leaked = ShapeSpace(shapes, columns, subject="none").classify("g", components=16)
    honest = ShapeSpace(shapes, columns).classify("g")
    assert honest["accuracy"][0]["accuracy"] < 0.7 < 0.9 < leaked["accuracy"][0]["accuracy"]
    averaged = ShapeSpace(shapes, columns, average=True)
    assert averaged.anova(group="g")["anova"][0]["F"] == pytest.approx(
        ShapeSpace(shapes, columns).anova(group="g")["anova"][0]["F"], rel=1e-3
    )


def test_t_tests_are_students_and_draw_what_they_find(space):
    result = space.t_tests("g", "a", components=[1, 2])
    truth = stats.ttest_ind(space.scores[1::2, :2], space.scores[::2, :2]).statistic
    assert [row["t"] for row in result["t_tests"]] == pytest.approx(truth)
    (label,) = result.figures["found_effects"]().axes[0].get_yticklabels()
    assert label.get_text().startswith("PC1")


def test_maps_measure_a_known_thickening():
    found = space_of(scale=False)
    growth = np.median([row["area_percent"] for row in found.strain_map("g")["strain"]])
    assert growth == pytest.approx(30, abs=3)
    middle = found.thickness("g")["thickness"][50]
    assert middle["difference"] == pytest.approx(0.3 * 12, abs=0.4)
    assert middle["p_family"] <= 0.05


def test_allometry_is_found_and_removed():
    sizes = np.linspace(1, 3, 24)
    shapes = ovals() * np.column_stack([sizes**1.3, sizes])[:, None]
    assert space_of(shapes).allometry()["allometry"][0]["R2"] > 0.3
    assert space_of(shapes, remove_allometry=True).allometry()["allometry"][0]["R2"] < 1e-20


def test_pls_finds_only_the_measurement_that_goes_with_shape():
    found = space_of(None, {"linked": np.arange(24) % 2, "noise": np.arange(24) // 2})
    assert found.pls("linked")["pls"][0]["r_PLS"] > 0.95
    assert found.pls("noise")["pls"][0]["p"] > 0.05
    shuffled = ShapeSpace(ovals(gap=0.3)[::-1], names=NAMES[::-1])
    assert found.pls(shuffled)["pls"][0]["RV"] == pytest.approx(1)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_parts_have_the_freedom_that_goodalls_test_gives_them(dimensions):
    rng = np.random.default_rng(0)
    half = rng.normal(size=(3, dimensions))
    base = np.vstack([half, half * [*[1] * (dimensions - 1), -1], rng.normal(size=(2, dimensions))])
    base[6:, -1] = 0
    shapes, pairs = base + rng.normal(0, 0.02, (40, 8, dimensions)), [(0, 3), (1, 4), (2, 5)]
    for part in "symmetric", "asymmetric":
        found = ShapeSpace(shapes, pairs=pairs, part=part)
        assert found.method.freedom(8, dimensions) == found.scores.shape[1]
    assert found.asymmetry()["asymmetry"][1]["p"] > 0.05
    shapes[:, 6, -1] += 0.05
    assert ShapeSpace(shapes, pairs=pairs).asymmetry()["asymmetry"][1]["p"] == 0.001


def test_further_specimens_are_projected_without_changing_the_model(space):
    both = space.including(3 * ovals(gap=0.3)[:2] @ rotation(50) + 9)
    assert both.scores[:24] == pytest.approx(space.scores)
    assert both.scores[24:] == pytest.approx(space.scores[:2])
    assert both.shape_at(both.scores[24]) == pytest.approx(space.aligned[0], abs=1e-8)


def test_a_point_on_the_plot_stands_for_a_shape(space):
    drawn = chart(space, ["PC3", "PC1"], deviations=True)
    expected = np.zeros(space.scores.shape[1])
    expected[[2, 0]] = [1, -2] * space.components.deviations[[2, 0]]
    assert drawn.scores_at(np.array([1.0, -2])) == pytest.approx(expected)
    drawn = chart(space, ["LD1", "PC2"], "g")
    assert drawn.place(space.scores) == pytest.approx(drawn.points)


def test_effects_can_hold_the_area_constant(space):
    def areas(**options):
        lines = space.effects([1], **options).figures["effects"]().axes[0].lines
        outlines = [line.get_xydata()[1:-2] for line in lines if line.get_linewidth() > 1]
        return [area(each, OUTLINE) for each in outlines if len(each)]

    assert np.ptp(areas()) > 0.2 * np.mean(areas())
    assert np.ptp(areas(constant="outline")) < 1e-12


def test_users_text_stays_editable_text(tmp_path):
    result = space_of(None, {"g": ["=1+1", "$x^$ <b>"] * 12}).group_means("g")
    result.save(tmp_path, formats=["svg", "pdf"])
    result.save(tmp_path / "m.xlsx")
    assert ">$x^$ &lt;b&gt;</text>" in (tmp_path / "means.svg").read_text(encoding="utf-8")
    assert b"/FontFile2" in (tmp_path / "means.pdf").read_bytes()
    assert {cell.data_type for cell in load_workbook(tmp_path / "m.xlsx")["means"]["A"]} == {"s"}


def test_groups_and_paths_survive_their_files(space, tmp_path):
    write_groups(tmp_path / "g.csv", groups := groups_of(space.specimens, "g"))
    assert read_groups(tmp_path / "g.csv", space.specimens) == groups
    write_vectors(file := tmp_path / "v.xlsx", space.scores[:3])
    assert load_workbook(file)["ShapeVectors"]["C2"].value == pytest.approx(space.scores[2, 1])
    assert walks.path_of(space, file) == pytest.approx(space.scores[:3])
    book = Workbook()
    sheet = book.create_sheet("ShapeVectors")
    for row in [None, "start", "end"], ["PC1", 0, 0.5], ["PC2"], ["PC3", -1, None]:
        sheet.append(row)
    book.save(file)
    assert read_vectors(file).tolist() == [[0, 0, -1], [0.5, 0, 0]]
    assert walks.walk(np.array([[0.0], [3], [2]]), 5)[:, 0].tolist() == [0, 1, 2, 3, 2]


def test_a_batch_of_fits_from_differently_stored_volumes(tmp_path):
    shapes = ovals(6)
    records = [
        Record(f"sub-{at // 2}/v{at}.nii", (None, None), "ok", 1, spacing=(2, 2, 2),
               landmarks=np.insert(shape * [1, (-1) ** at] + 50, at % 3, 7, axis=1))
        for at, shape in enumerate(shapes)
    ]  # fmt: skip
    records[0] = replace(records[0], status="rejected")
    records[1] = replace(records[1], status="corrected")
    records.append(Record("broken.nii"))
    ResultFolder(tmp_path).write_tables(OUTLINE, lambda: records)
    found, truth = ShapeSpace(tmp_path), ShapeSpace(2 * shapes[1:])
    assert (found.summary, found.specimens.unit) == (
        "5 specimens, 4 of them unchecked, 12 landmarks in 2D",
        "mm",
    )
    assert found.sizes == pytest.approx(truth.sizes, rel=1e-4)
    assert found.percents == pytest.approx(truth.percents, rel=1e-2)
    said = " ".join(found.notes)
    assert all(text in said for text in ("failed (1): broken", "rejected (1): sub-0", "3 subjects"))


def test_a_project_gets_its_group_means_and_leaves_them_out(tmp_path):
    project, shapes = Project.create(tmp_path / "p"), ovals(7, gap=0.3) @ rotation(20) + 32
    project.templates.save(ProjectTemplate.of("oval", OUTLINE))
    for at, shape in enumerate(shapes):
        image = np.zeros((64, 64))
        image[tuple(shape[0].round().astype(int))] = 1
        image = 10 * (1 + at % 2) + 2000 * ndimage.gaussian_filter(image, 2)
        name = project.add_array(f"s{at}.tif", image.astype(np.float32), spacing=(0.5, 0.5))
        status = {0: "proposed", 6: "rejected"}.get(at, "accepted")
        project.annotate(name, landmarks=shape, status=status)
        project.set_metadata({"g": {name: GROUPS[at]}})
    found = ShapeSpace(project)
    assert (len(found), found.unchecked) == (6, 1)
    name = found.add_group_means("g")[1]
    image, landmarks = project.image(name), project.annotation(name)[()].landmarks
    assert np.median(image) == pytest.approx(20, abs=0.1)
    assert np.unravel_index(image.argmax(), image.shape) == pytest.approx(landmarks[0], abs=1.2)
    assert area(landmarks, OUTLINE) == pytest.approx(1.3 * area(OVAL, OUTLINE), rel=0.03)
    assert project.records[name].state.spacing == (0.5, 0.5)
    assert ShapeSpace(project.path).names == found.names
