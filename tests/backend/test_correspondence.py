from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage
from skimage.io import imread

from napari_elastic_am.backend.errors import InputError
from napari_elastic_am.backend.geometry.correspondence import outline_masks
from napari_elastic_am.backend.geometry.raster import rasterise, region_areas

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CALLOSUM = Path(__file__).parents[3] / "shared" / "data" / "callosum"
GRID = np.arange(128)[:, None] + 1j * np.arange(128)
CENTRE = 64 + 64j


def ellipse(height, width=None, centre=CENTRE, degrees=0):
    z = (GRID - centre) * np.exp(-1j * np.radians(degrees))
    return np.hypot(z.real / height, z.imag / (width or height)) < 1


def hook(degrees=0, scale=1):
    z = (GRID - CENTRE) * np.exp(-1j * np.radians(degrees)) / scale
    stem = (abs(z.real) < 40) & (abs(z.imag + 10) < 8)
    return stem | ((abs(z.real - 32) < 8) & (abs(z.imag - 5) < 23))


def heart(radius=20, side=True, degrees=0):
    mask = np.zeros(GRID.shape, np.uint8)
    if side:
        mask[ellipse(22, centre=CENTRE + (radius + 8) * np.exp(1j * np.radians(degrees)))] = 1
    mask[ellipse(radius + 8)] = 2
    mask[ellipse(radius)] = 3
    return mask


def outline(masks, spacings=None):
    spacings = np.ones((len(masks), 2)) if spacings is None else np.array(spacings)
    return outline_masks(masks, spacings, [f"mask{i}.png" for i in range(len(masks))])


def dice(template, points, mask):
    """The worst over the mask's labels."""
    found = rasterise(template, points, mask.shape)
    pairs = [(found == label, mask == label) for label in np.unique(mask[mask > 0])]
    return min(2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in pairs)


def assert_planar(template, landmarks):
    def side(a, b, c):
        return ((b - a).conj() * (c - a)).imag

    pairs = [(*e, *f) for e, f in combinations(template.edges.tolist(), 2) if not {*e} & {*f}]
    for points in landmarks @ [1, 1j]:
        a, b, c, d = points[np.transpose(pairs)]
        apart = (side(a, b, c) * side(a, b, d) < -1e-12) & (side(c, d, a) * side(c, d, b) < -1e-12)
        assert not apart.any()
        assert np.nanmin(abs(np.diff(points[template.edges]))) > 1e-3


@pytest.mark.parametrize("radius", [4, 10, 50])
def test_a_disc_has_its_radius_and_area(radius):
    mask = ellipse(radius, centre=63.3 + 64.6j)
    template, (points,) = outline([mask])
    assert np.linalg.norm(points - [63.3, 64.6], axis=1) == pytest.approx(radius, abs=0.5)
    assert region_areas(template, points)[1] == pytest.approx(mask.sum(), rel=0.002, abs=1.5)


def test_the_number_of_landmarks_follows_the_outline():
    z = GRID - CENTRE
    toothed = abs(z) < 50 + 6 * np.sin(14 * np.angle(z))
    counts = [outline([mask])[0].count for mask in (ellipse(3), ellipse(50), toothed)]
    assert 8 <= counts[0] < counts[1] < counts[2] / 2
    template, (points,) = outline([toothed])
    assert dice(template, points, toothed) > 0.99


@pytest.mark.parametrize(("value", "label"), [(True, 1), (np.uint8(255), 255), (7.0, 7)])
def test_labels_are_kept_and_masks_are_left_alone(value, label):
    mask = (hook() | np.eye(128, k=120, dtype=bool)) * value
    before = mask.copy()
    assert [region.label for region in outline([mask])[0].regions] == [label]
    assert np.array_equal(mask, before)


def test_binary_masks_may_mix_1_and_255():
    template, landmarks = outline([hook() * 255, hook(), hook() * 255])
    assert [region.label for region in template.regions] == [255]
    assert np.allclose(landmarks, landmarks[0])


@pytest.mark.parametrize("degrees", [20, 90, -90, 180])
def test_an_asymmetric_shape_is_matched_however_it_is_turned(degrees):
    one, other = outline([hook(), hook(degrees, 1.2)])[1] @ [1, 1j] - CENTRE
    assert abs(other - 1.2 * one * np.exp(1j * np.radians(degrees))).max() < 2.5


def test_discs_are_not_turned():
    rng = np.random.default_rng(0)
    masks = [ellipse(r, r * 1.04, degrees=rng.uniform(0, 180)) for r in rng.uniform(15, 40, 12)]
    points = outline(masks)[1] @ [1, 1j] - CENTRE
    assert abs(np.angle(points @ points[0].conj(), deg=True)).max() < 15


def test_ellipses_take_the_smaller_turn():
    turns = np.array([0, 35, -35, 15, -20])
    points = outline([ellipse(40, 18, degrees=turn) for turn in turns])[1] @ [1, 1j] - CENTRE
    assert np.angle(points @ points[0].conj(), deg=True) == pytest.approx(turns, abs=3)


def test_a_landmark_follows_a_bump_along_the_outline():
    columns = np.array([54, 59, 64, 69, 74])
    body = (abs(GRID.real - 70) < 15) & (abs(GRID.imag - 64) < 50)
    masks = [body | (abs(GRID.imag - c) < (GRID.real - 30) / 3) & (GRID.real < 60) for c in columns]
    landmarks = outline(masks)[1]
    tip = landmarks[2, :, 0].argmin()
    assert landmarks[:, tip, 1] == pytest.approx(columns, abs=1.5)
    assert landmarks[:, tip, 0].max() < 34


def test_geometry_is_physical():
    fine, coarse = outline([hook(30), hook(30)[::2]], [(1, 1), (2, 1)])[1]
    assert np.linalg.norm(coarse * [2, 1] - fine, axis=1).max() < 2


def test_a_mask_may_touch_the_border():
    mask = ellipse(40, centre=10 + 120j)
    template, (points,) = outline([mask])
    assert dice(template, points, mask) > 0.99


@pytest.mark.parametrize("count", [1, 6])
def test_specks_and_small_holes_change_nothing(count):
    clean = [ellipse(30 + i, 40) for i in range(count)]
    dirty = [mask.copy() for mask in clean]
    for mask in dirty:
        mask[3:7, 3:7] = mask[120, 100] = True
        mask[60:64, 60:64] = mask[50, 70] = False
    assert np.allclose(outline(dirty)[1], outline(clean)[1])


@pytest.mark.parametrize("row", [30, 64])
@pytest.mark.parametrize("whole", [1, 4])
def test_a_thin_gap_is_bridged(row, whole):
    split = hook()
    split[row : row + 2] = False
    template, landmarks = outline([split] + [hook()] * whole)
    assert len(template.loops) == 1
    assert dice(template, landmarks[0], hook()) > 0.99


def test_a_ring_keeps_its_hole_and_a_broken_one_is_closed():
    rings = [ellipse(r + 12) & ~ellipse(r) for r in (20, 25, 30)]
    broken = rings[0].copy()
    broken[63:65, :64] = False
    template, landmarks = outline([broken, *rings[1:]])
    assert min(dice(template, *pair) for pair in zip(landmarks, rings, strict=True)) > 0.98


def test_a_small_hole_is_real_when_most_masks_have_it():
    holed, whole = ellipse(45) & ~ellipse(6), ellipse(45)
    assert len(outline([holed, holed, whole])[0].loops) == 2
    assert len(outline([holed, whole, whole])[0].loops) == 1


def test_separate_parts_keep_their_identity():
    masks = [
        ellipse(a, 15, centre=64 + 30j) | ellipse(b, 15, centre=64 + 95j)
        for a, b in [(30, 25), (25, 30), (28, 28)]
    ]
    template, landmarks = outline(masks)
    assert min(dice(template, *pair) for pair in zip(landmarks, masks, strict=True)) > 0.98
    assert ((landmarks[..., 1] < 64) == (landmarks[0, :, 1] < 64)).all()


def pair(column):
    return ellipse(20, centre=64 + 35j) | ellipse(20, centre=64 + column * 1j)


def test_parts_that_have_grown_together_are_parted():
    template, landmarks = outline([pair(70), pair(90), pair(85)])
    assert_planar(template, landmarks)
    assert dice(template, landmarks[0], pair(70)) > 0.97


@pytest.mark.parametrize("column", [35, 88])
def test_a_lone_part_is_known_by_its_place(column):
    landmarks = outline([ellipse(20, centre=64 + column * 1j), pair(90), pair(85)])[1]
    assert np.array_equal(np.isfinite(landmarks[0, :, 1]), abs(landmarks[1, :, 1] - column) < 25)


@pytest.mark.parametrize("line", [np.eye(60, dtype=bool), GRID.real == 60])
def test_a_line_one_pixel_thick_has_an_outline(line):
    template, landmarks = outline([line])
    assert_planar(template, landmarks)
    assert (rasterise(template, landmarks[0], line.shape)[line] == 1).mean() > 0.9


def test_touching_regions_share_their_borders():
    masks = [heart(16), heart(20, degrees=25), heart(24, degrees=90)]
    template, landmarks = outline(masks)
    side, wall, cavity = (set().union(*region.loops) for region in template.regions)
    assert cavity < wall
    assert len(side & wall) > 2
    # Euler's formula, for three faces and two connected components.
    assert template.count - len(template.edges) + 3 == 2
    assert_planar(template, landmarks)
    for points, mask in zip(landmarks, masks, strict=True):
        assert dice(template, points, mask) > 0.97


def test_an_absent_region_has_no_landmarks_of_its_own():
    template, landmarks = outline([heart(side=False), heart(), heart(18, side=False)])
    side, wall, _ = (set().union(*region.loops) for region in template.regions)
    assert set(np.flatnonzero(np.isnan(landmarks[0]).all(axis=1))) == side - wall
    assert dice(template, landmarks[0], heart(side=False)) > 0.98


@pytest.mark.parametrize("change", ["open ring", "detached side"])
def test_a_mask_with_other_contacts_is_still_used(change):
    odd = heart()
    if change == "open ring":
        odd[ellipse(10, 6, centre=CENTRE - 21)] = 3
    else:
        odd[(odd == 1) & ellipse(29.5)] = 0
    template, landmarks = outline([odd, heart(18), heart(22)])
    assert_planar(template, landmarks)
    assert dice(template, landmarks[0], odd) > 0.93


def test_regions_that_seldom_touch_are_kept_apart():
    masks = [
        np.maximum(ellipse(25, centre=64 + 35j), 2 * ellipse(25, centre=64 + column * 1j))
        for column in (80, 90, 92)
    ]
    template, landmarks = outline(masks)
    assert_planar(template, landmarks)
    assert dice(template, landmarks[0], masks[0]) > 0.97


@pytest.mark.parametrize("seed", range(12))
def test_ragged_masks_give_planar_outlines(seed):
    rng = np.random.default_rng(seed)
    truth = heart() if seed % 2 else hook() | ellipse(1.2, 50)
    masks = []
    for _ in range(1 + seed % 5):
        noise = ndimage.gaussian_filter(rng.normal(0, 18, (2, 128, 128)), (0, 3, 3))
        masks.append(ndimage.map_coordinates(truth, np.indices(truth.shape) + noise, order=0))
    template, landmarks = outline(masks)
    assert_planar(template, landmarks)
    assert min(dice(template, *pair) for pair in zip(landmarks, masks, strict=True)) > 0.9


@pytest.mark.parametrize(
    ("mask", "cause"),
    [
        (np.zeros((9, 9)), "empty"),
        (np.ones((9, 9)), "whole image"),
        (np.ones((9, 9, 3)), "2D"),
        (hook() * 0.5, "fractional"),
        (np.where(hook(), 1, np.nan), "NaN"),
        (hook() * -1, "negative"),
        (abs(GRID - CENTRE).astype(np.uint8), "greyscale"),
        (ndimage.uniform_filter(hook(20) * np.uint8(255), 3), "smoothed"),
        (ellipse(0.9), "specks"),
        (ellipse(20, centre=30 + 30j) | ellipse(20, centre=95 + 95j), "more pieces"),
        (hook() * 2, "same label"),
    ],
)
def test_an_unusable_mask_is_named_with_the_cause(mask, cause):
    with pytest.raises(InputError, match=rf"mask2\.png.*{cause}"):
        outline([hook(), hook(5), mask])


@pytest.mark.skipif(not CALLOSUM.exists(), reason="needs the callosum data")
def test_real_masks_come_back_from_their_landmarks():
    rows = [line.split(",") for line in (CALLOSUM / "split.csv").read_text().splitlines()]
    names = [Path(row[0]).with_suffix(".png") for row in rows if row[2] == "train"]
    masks = [imread(CALLOSUM / "masks" / name) for name in names[:20]]
    template, landmarks = outline(masks)
    assert_planar(template, landmarks)
    assert np.mean([dice(template, *pair) for pair in zip(landmarks, masks, strict=True)]) > 0.99
