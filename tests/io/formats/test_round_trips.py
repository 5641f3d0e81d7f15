"""What a writer wrote reads back the same, and once damaged gives a message."""

from dataclasses import replace

import numpy as np
import pytest

from napari_elastic_am import InputError, LandmarkSet, read_landmarks, write_landmarks
from napari_elastic_am.io.formats import Curve, Space
from napari_elastic_am.io.formats.registry import FORMATS, Holds

NAMES = ["a.png", "a.jpg", "sub-01/T1.nii.gz", "José 2.tif", "葉", "=1+1", "-b", "007", "NA", "12"]
NAMES += ['c,"d";e', "#5", "x", "LM=3", "a.png#2"]
WRITERS = [(each, each.suffixes.split()[0]) for each in FORMATS]
WRITERS += [(each, ".xlsx") for each in FORMATS if ".xlsx" in each.suffixes]
writers = pytest.mark.parametrize(
    ("kind", "suffix"), WRITERS, ids=[kind.name + suffix for kind, suffix in WRITERS]
)


def random_set(random, kind):
    """Landmarks with a random choice of everything that the format holds."""

    def has(part):
        return part in kind.holds and random.random() < 0.6

    count = int(random.integers(1, 6)) if Holds.MANY in kind.holds else 1
    size, axes = (
        int(random.integers(1 + (kind.name in ("nts", "napari")), 14)),
        2 + has(Holds.DEPTH),
    )
    points = random.normal(0, 10.0 ** random.integers(-2, 4), (count, size, axes))
    points = points.round(random.choice([0, 3, 12])) + (np.arange(size)[:, None] == 0) * 7000
    space = kind.space if axes == 2 or kind.space == Space.LPS else None
    if space == Space.FRACTION:
        points = random.random(points.shape)
    if space == Space.LPS and not has(Holds.SPACE):
        points, axes = random.normal(0, 50, (count, size, 3)), 3
    if has(Holds.SPACE):
        space = Space(random.choice(["image", "y up", *["RAS", "LPS"] * (axes == 3)]))
    gaps = random.random((count, size)) < random.choice([0, 0.3])
    gaps[0] &= kind.name != "napari"  # which has no rows for them
    gaps[:, 0] = False
    points[gaps] = np.nan
    fields = {"space": space or Space.IMAGE}
    if has(Holds.PIXEL_SIZES) and not fields["space"].is_patient:
        fields["spacing"] = random.uniform(0.01, 2, (count, random.choice([1, axes])))
        fields["units"] = random.choice(["mm", "um", ""], count).tolist()
    if has(Holds.SLICES) and not fields["space"].is_patient:
        fields["positions"] = [(int(random.integers(9)), [None, 2][size % 2]) for _ in range(count)]
    if has(Holds.CURVES) and size > 6:
        lengths = [[3], [3, 4], [size]][random.integers(3)]
        fields["curves"] = tuple(Curve(length, bool(random.integers(2))) for length in lengths)
    if has(Holds.LINKS) and size > 4:
        fields["links"] = ((0, 1), (2, 3, 4, 2))
    if has(Holds.LANDMARK_NAMES):
        fields["landmark_names"] = tuple(random.permutation(NAMES)[:size].tolist())
    if has(Holds.METADATA):
        choices = {"species": ["Apis", "=é"], "age": ["-1.5", "007"], "name": ["p", "q"]}
        fields["metadata"] = {
            t: tuple(random.choice(c, count).tolist()) for t, c in choices.items()
        }
    return LandmarkSet(random.permutation(NAMES)[:count].tolist(), points, **fields)


@writers
def test_what_is_written_reads_back_the_same(tmp_path, kind, suffix):
    for seed in range(12 if suffix == ".xlsx" else 60):
        landmarks = random_set(np.random.default_rng(seed), kind)
        write_landmarks(path := tmp_path / f"{seed}{suffix}", landmarks, format=kind.name)
        again = read_landmarks(path)
        tolerance = 1e-3 if "roi" in kind.name else 1e-10  # ImageJ stores single precision
        np.testing.assert_allclose(again.points, landmarks.points, atol=tolerance, err_msg=path)
        np.testing.assert_allclose(again.spacing, landmarks.spacing, err_msg=path)
        for field in ("space", "units", "positions", "curves", "links", "metadata"):
            assert getattr(again, field) == getattr(landmarks, field), path
        if landmarks.landmark_names:
            assert again.landmark_names == landmarks.landmark_names, path
        if Holds.MANY in kind.holds and kind.name != "nts":  # whose names hold no spaces
            assert again.names == landmarks.names, path


@pytest.mark.parametrize("suffix", [".pts", ".mrk.json", ".roi"])
def test_specimens_of_a_one_specimen_format_fill_a_folder_and_stay_in_it(tmp_path, suffix):
    names = ["../../up.png", "/root.png", "a.png", "a.jpg", "A.png", "b/c.png", "con", "葉"]
    points = np.arange(len(names) * 6.0).reshape(-1, 3, 2)
    write_landmarks(folder := tmp_path / "deep" / f"out{suffix}", LandmarkSet(names, points))
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(files) == len(names) and all(folder in path.parents for path in files)
    assert sorted(read_landmarks(folder).points.tolist()) == points.tolist()


def test_a_failed_write_leaves_the_old_file(tmp_path):
    good = LandmarkSet(["a", "b"], np.full((2, 3, 2), 0.5), Space.FRACTION)
    write_landmarks(tmp_path / "out.asf", good)
    with pytest.raises(InputError, match="b has landmarks far outside"):
        write_landmarks(tmp_path / "out.asf", replace(good, points=good.points * [[[1]], [[9]]]))
    np.testing.assert_array_equal(read_landmarks(tmp_path / "out.asf").points, good.points)
    assert [path.name for path in tmp_path.iterdir()] == ["out.asf"]


def mutated(random, content):
    start, other = random.integers(len(content), size=2)
    end = start + random.choice([0, 1, 5, 40, len(content)])
    inserts = [b"", b"999999999", b"-", b"\n", b'"', b",", b"nan", b"1e999", b"\0", b"=", b"[]"]
    inserts += [random.bytes(3), content[other : other + 30]]
    return content[:start] + inserts[random.integers(len(inserts))] + content[end:]


@writers
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, kind, suffix):
    random, path, refusals = np.random.default_rng(1), tmp_path / f"damaged{suffix}", 0
    for _ in range(6):
        write_landmarks(path, random_set(random, kind), format=kind.name)
        content = path.read_bytes()
        for _ in range(15):
            path.write_bytes(mutated(random, content))
            try:
                assert not np.isinf(read_landmarks(path).points).any()
            except InputError as error:
                refusals += 1
                assert path.name in str(error)
                is_slip = isinstance(error.__cause__, LookupError | TypeError | AttributeError)
                assert not is_slip or suffix in (".xlsx", ".zip", ".roi"), error
    assert refusals
