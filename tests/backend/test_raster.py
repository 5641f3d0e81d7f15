import numpy as np
import pytest
from skimage.draw import polygon2mask

from napari_elastic_am.backend.geometry.raster import rasterise, region_areas
from napari_elastic_am.backend.geometry.template import Region, Template


def square(low, high):
    return np.array([[low, low], [low, high], [high, high], [high, low]], dtype=float)


@pytest.mark.parametrize("seed", range(20))
def test_agrees_with_scikit_image_on_tangled_polygons_that_leave_the_image(seed):
    points = np.random.default_rng(seed).uniform(-20, 70, (9, 2))
    image = rasterise(Template.outline(9), points, (40, 55))
    assert np.array_equal(image, polygon2mask((40, 55), points))


@pytest.mark.parametrize("seed", range(20))
def test_neighbours_tile_even_where_their_border_meets_pixel_centres(seed):
    border = np.column_stack([[0, 7, 13, 21, 30], np.random.default_rng(seed).integers(3, 27, 5)])
    points = np.vstack([border, square(0, 30)])
    left, right = Region(1, ((0, 1, 2, 3, 4, 8, 5),)), Region(2, ((4, 3, 2, 1, 0, 6, 7),))
    one, two = (rasterise(Template(9, regions=(r,)), points, (30, 30)) > 0 for r in (left, right))
    assert (one ^ two).all()


def test_holes_and_islands_alternate_whichever_way_their_loops_run():
    points = np.vstack([square(0.5, 20.5), square(4.5, 14.5), square(7.5, 9.5)[::-1]])
    template = Template(12, regions=(Region(3, ((4, 5, 6, 7), (0, 1, 2, 3), (8, 9, 10, 11))),))
    assert region_areas(template, points) == {3: pytest.approx(400 - 100 + 4)}
    assert (rasterise(template, points, (25, 25)) == 3).sum() == 304


@pytest.mark.parametrize(("low", "high", "pixels"), [(-1e30, 1e30, 100), (20, 30, 0), (-9, -2, 0)])
def test_outlines_beyond_the_image(low, high, pixels):
    assert rasterise(Template.outline(4), square(low, high), (10, 10)).sum() == pixels


def test_a_region_with_a_missing_landmark_is_absent():
    points = np.vstack([square(0.5, 3.5), square(5.5, 8.5)])
    points[5] = np.nan
    template = Template(8, regions=(Region(1, ((0, 1, 2, 3),)), Region(2, ((4, 5, 6, 7),))))
    assert set(np.unique(rasterise(template, points, (10, 10)))) == {0, 1}
    assert region_areas(template, points) == {1: 9, 2: 0}


@pytest.mark.parametrize(("label", "dtype"), [(255, "uint8"), (256, "uint16"), (70000, "uint32")])
def test_the_type_is_the_smallest_that_holds_the_labels(label, dtype):
    image = rasterise(Template.outline(4, label), square(1, 5), (8, 8))
    assert (image.dtype, image.max()) == (dtype, label)
