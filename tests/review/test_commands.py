import numpy as np
import pytest
from PIL import Image

from napari_elastic_am import InputError, Template, rater_agreement
from napari_elastic_am.backend.analysis.checks import repeatability


def test_qc_ranks_worst_first(
    command, rows, images, outlines, write_shapes, tmp_path, one_model, capsys
):
    wrong = outlines[:8].copy()
    wrong[5] += 4
    table, out = write_shapes(tmp_path / "points.csv", wrong), tmp_path / "out"
    assert command("qc", images, "--landmarks", table, "-o", out) == 0
    ranking = rows(out / "ranking.csv")
    assert list(ranking[0])[:3] == ["specimen", "score", "reason"]
    assert (ranking[0]["specimen"], ranking[0]["reason"]) == ("head5.png", "shifted")
    scores = [float(row["score"]) for row in ranking]
    assert scores == sorted(scores, reverse=True)
    assert len(scores) == 8
    assert command("qc", "--landmarks", table, "-o", out) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert command("qc", "--landmarks", table, "-o", out, "--overwrite") == 0
    assert "only the shapes" in capsys.readouterr().err


def test_fit_writes_the_report(command, rows, model, images, tmp_path, one_model):
    model.save(path := tmp_path / "model.eam")
    assert command("fit", path, images, "-o", tmp_path / "out", "--report") == 1
    first, *others = rows(tmp_path / "out/ranking.csv")
    assert (first["specimen"], first["reason"]) == ("blank.png", "failed fit")
    assert all(float(row["quality"]) > 0.5 for row in others)
    assert "Review of 9 fits" in (tmp_path / "out/report.html").read_text()


def test_the_correlation_is_shrout_and_fleisss():
    table = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    assert repeatability.intraclass_correlation(np.array(table)) == pytest.approx(0.29, abs=0.005)


def test_shape_repeatability_is_the_share_of_variance_between_specimens():
    rng = np.random.default_rng(0)
    shapes = rng.normal(0, 1, (10, 2)) + rng.normal(0, 0.02, (200, 1, 10, 2))
    repeats = shapes + rng.normal(0, 0.01, (200, 3, 10, 2))
    assert repeatability.shape_repeatability(repeats) == pytest.approx(0.8, abs=0.02)


def test_agreement_of_masks(command, rows, tmp_path):
    for rater, name, extra, label in ("one", "{}.png", 0, 1), ("two", "{}_mask.tif", 2, 255):
        (tmp_path / rater).mkdir()
        for side in (10, 20, 30, 40)[: 3 + bool(extra)]:
            mask = np.zeros((50, 50), np.uint8)
            mask[2 : 2 + side, 2 : 2 + side + extra] = label
            Image.fromarray(mask).save(tmp_path / rater / name.format(f"s{side}"))
    out = tmp_path / "out"
    assert (
        command("agreement", tmp_path / "one", tmp_path / "two", "-o", out, "--spacing", 0.5) == 0
    )
    dices = [float(row["dice"]) for row in rows(out / "images.csv")]
    assert dices == pytest.approx([10 / 11, 20 / 21, 30 / 31], abs=1e-5)
    summary = {row["measure"]: float(row["value"]) for row in rows(out / "summary.csv")}
    assert summary["area_1 bias, two less one"] == 10
    assert summary["area_1 upper limit, two less one"] == pytest.approx(10 + 1.96 * 5)
    assert (out / "bland_altman.png").exists()


def test_agreement_of_landmarks(command, rows, outlines, write_shapes, tmp_path):
    other = outlines.copy()
    other[:, 6] += (3, 4)
    other[0, 2] = np.nan
    tables = write_shapes(tmp_path / "a.csv", outlines), write_shapes(tmp_path / "b.csv", other)
    assert command("agreement", *tables, "-o", tmp_path / "out") == 0
    errors = [float(row["mean_error"]) for row in rows(tmp_path / "out/landmarks.csv")]
    np.testing.assert_allclose(errors, 5 * (np.arange(len(errors)) == 6), atol=2e-3)
    assert command("agreement", tables[0], "-o", tmp_path / "alone") == 2


def test_outlines_get_dice():
    square = np.array([[[0, 0], [0, 10], [10, 10], [10, 0]]], float)
    raters = {"a": square, "b": square + np.array([0, 1])}
    (row,) = rater_agreement(landmarks=raters, template=Template.outline(4)).images
    assert (row["dice"], row["point_error"]) == pytest.approx((0.9, 1), abs=0.005)
    with pytest.raises(InputError, match="each image"):
        rater_agreement(landmarks={"a": square, "b": []})
