import numpy as np
import pytest

from napari_elastic_am import InputError, Template, measure, track
from napari_elastic_am.backend.analysis.thickness import thickness_profiles
from napari_elastic_am.workflows.phantom import CAVITY, WALL, Phantom

PIXELS = pytest.mark.parametrize("pixel", [(0.4, 0.4), (0.25, 0.6)])


def near(value):
    return pytest.approx(value, rel=0.01)


def grid(pixel, turn=0.3):
    """Each pixel's place in millimetres, as row + i column, turned off the grid's axes."""
    down, across = (np.arange(-50.07, 50, size) for size in pixel)
    return (down[:, None] + 1j * across) * np.exp(1j * turn)


def column(table, name):
    return np.array([row[name] for row in table])


def outlined(points, pixel):
    """A fit with exactly these complex, physical points for its outline."""
    landmarks = (np.column_stack([points.real, points.imag]) + 50) / pixel
    image = np.random.default_rng(0).random(grid(pixel).shape)
    return track([image], None, {0: landmarks}, Template.outline(len(points)), spacing=pixel)[0]


@PIXELS
def test_an_ellipse(pixel):
    points = grid(pixel)
    mask = np.hypot(points.real / 30, points.imag / 20) < 1
    (row,) = measure(mask, images=np.where(mask, 7.0, 99), spacing=pixel)["regions"]
    assert row["area"] == near(np.pi * 600)
    assert row["perimeter"] == near(np.pi * (150 - np.sqrt(110 * 90)))  # Ramanujan's formula
    assert (row["mean_intensity"], row["unit"]) == (7, "mm")


@PIXELS
def test_a_ring(pixel):
    radius = abs(grid(pixel))
    found = measure((radius > 22) & (radius < 34), spacing=pixel)
    assert found["regions"][0]["area"] == near(np.pi * (34**2 - 22**2))
    assert found["regions"][0]["perimeter"] == near(2 * np.pi * 56)
    assert column(found["sectors"], "thickness") == near([12] * 7)


def test_sectors_run_anticlockwise_from_the_insertion():
    points = grid((0.4, 0.4), turn=0)
    wall = (abs(points) < 30) & (abs(points + 4) > 18)  # thick below
    mask = np.select([wall, abs(points) < 30], [2, 3])

    def thickest(mask, **options):
        sectors = measure(mask, sectors=4, **options)["sectors"][1:]
        return max(sectors, key=lambda row: row["thickness"])["sector"], sectors[0]["origin"]

    assert thickest(mask, insertion=45) == (3, "given")
    assert thickest(mask, insertion=315) == (2, "given")
    on_the_left = (abs(points) < 40) & (mask == 0) & (points.imag < -abs(points.real))
    assert thickest(mask + on_the_left) == (2, "insertion")
    assert thickest(np.rot90(mask + on_the_left)) == (2, "insertion")


@PIXELS
def test_an_arch_from_a_mask(pixel):
    points = grid(pixel)
    found = measure((abs(abs(points) - 31) < 6) & (points.real < 0), spacing=pixel)
    assert found["shapes"][0]["length"] == near(np.pi * 31)
    assert found["shapes"][0]["mean_thickness"] == near(12)
    thickness = column(found["profiles"], "thickness")
    assert len(thickness) == 100
    assert thickness[2:-2] == pytest.approx(12, abs=max(pixel))


@PIXELS
def test_a_tapering_outline(pixel):
    fit = outlined(np.array([-4 - 40j, 4 - 40j, 8 + 40j, -8 + 40j]), pixel)
    taper = 8 + 8 * (np.arange(100) + 0.5) / 100
    found = measure(fit, distances={"end": (0, "b")}, angles={"corner": (0, 1, 2)}, names="abcd")
    assert column(found["profiles"], "thickness") == near(taper)
    assert column(measure(fit, front="right")["profiles"], "thickness") == near(taper[::-1])
    assert found["regions"][0]["area"] == pytest.approx(960)
    assert found["distances"][0]["distance"] == pytest.approx(8)
    assert found["angles"][0]["degrees"] == pytest.approx(90 + np.degrees(np.arctan(4 / 80)))


def test_a_hook_is_measured_across_and_never_along():
    turns = np.exp(1j * np.linspace(0, np.pi, 40))
    outer, inner = 11 * turns, turns[::-1]
    hook = np.r_[11 - 45j, outer, -11 - 12j, -1 - 12j, inner, 1 - 45j]
    found = measure(outlined(hook, (0.5, 0.5)))
    thickness = column(found["profiles"], "thickness")
    assert np.median(thickness) == near(10)
    assert thickness.max() < 10.5
    assert found["shapes"][0]["length"] == pytest.approx(45 + 6 * np.pi + 12, rel=0.02)


def test_witelsons_and_hofers_parts_of_a_rhombus():
    (row,) = measure(outlined(np.array([-40j, 6, 40j, -6]), (0.5, 0.8)))["shapes"]
    schemes = {"witelson": [1 / 3, 1 / 2, 2 / 3, 4 / 5], "hofer": [1 / 6, 1 / 2, 2 / 3, 3 / 4]}
    for name, cuts in schemes.items():
        cuts = np.array([0, *cuts, 1])
        before = 480 * np.where(cuts < 0.5, 2 * cuts**2, 1 - 2 * (1 - cuts) ** 2)
        assert [row[f"{name}_{part}"] for part in "12345"] == pytest.approx(np.diff(before))


def test_profiles_correspond_however_a_shape_is_turned():
    shape = np.array([[-4, -40], [4, -40], [8, 40], [-8, 40.0]])
    one, other = thickness_profiles(Template.outline(4), np.array([shape, -shape]))
    assert other == near(one)
    assert one[0] < one[-1]


def test_a_volume_follows_uneven_positions():
    positions = np.array([0, 2, 4, 8, 12, 13.0])
    masks = np.zeros((6, 30, 30), np.uint8)
    for mask, rows in zip(masks, (1, 2, 3, 4, 5, 6)):
        mask[10 : 10 + rows, 10:15] = 1
    volume = 5 * 0.5 * 3 * np.dot([1, 2, 3, 4, 5, 6], [2, 2, 3, 4, 2.5, 1])
    for order in [0, 1, 2, 3, 4, 5], [3, 5, 0, 2, 1, 4]:
        found = measure(masks[order], spacing=(0.5, 3), positions=positions[order])
        assert found["volumes"][0]["volume"] == pytest.approx(volume)
    gap = measure([masks[0], None, *masks[2:]], spacing=(0.5, 3), positions=positions)
    assert (gap["volumes"][0]["volume"], gap["volumes"][0]["interpolated"]) == (volume, 1)
    assert "volumes" not in measure(masks, spacing=1)


def test_a_hearts_function():
    slices = [Phantom(frames=4, inner=r, outer=r + 10, spacing=(0.9, 0.7)) for r in (25, 22, 18)]
    masks = np.roll(np.stack([each.masks for each in slices], axis=1), 1, axis=0)
    found = measure(masks, spacing=(8, 0.9, 0.7))
    left, right = found["function"]
    full = np.pi * (25**2 + 22**2 + 18**2) * 8 / 1000
    assert (left["label"], left["diastole_frame"], left["systole_frame"]) == (CAVITY, 1, 3)
    assert (left["edv_ml"], left["esv_ml"]) == near((full, 0.49 * full))
    assert left["ejection_fraction_percent"] == near(51)
    assert left["mass_g"] == near(1.05 * (np.pi * (35**2 + 32**2 + 28**2) * 8 / 1000 - full))
    assert right["chamber"] == "right ventricle"
    assert "radial_strain" not in found["sectors"][0]
    assert "Strain is left out" in found.notes[0]


def test_strain_from_masks_follows_the_images():
    beat = Phantom(frames=10, spacing=(0.8, 0.8))
    found = measure(beat.masks == WALL, images=beat.images, spacing=0.8, over="frames")
    for row in (row for row in found["sectors"] if row["sector"] == "all"):
        truth = beat.strains(row["frame"])
        assert row["rotation"] == pytest.approx(truth.pop("rotation"), abs=1)
        assert {name: row[name] for name in truth} == pytest.approx(truth, abs=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sectors": 0}, "1 to 100 sectors"),
        ({"distances": {"width": (0, 1)}}, "no landmarks"),
        ({"positions": [0, 1]}, "each of its 3 slices"),
        ({"positions": [0, 1, 2]}, "give the pixel size"),
        ({"images": np.zeros((2, 9, 9))}, "3 results, but 2 images"),
        ({"over": "frames", "systole": 3}, "no whole result in frame 3"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        measure(np.pad(np.ones((3, 5, 5), np.uint8), [(0,), (2,), (2,)]), **options)
