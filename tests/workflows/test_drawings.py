import numpy as np
import pytest

from napari_elastic_am.backend.errors import InputError
from napari_elastic_am.workflows.annotation import Painted
from napari_elastic_am.workflows.drawings import PointsAre, read_labels, read_points, read_shapes
from napari_elastic_am.workflows.stack import Stack

STACK = Stack("key", "Scan", None, (4, 100, 120), (1, 2))
SAME = np.eye(4)


def box(index, top, left, height, width):
    corners = np.array([(0, 0), (0, width), (height, width), (height, 0)]) + np.array([top, left])
    return STACK.embed((index,), corners - 0.5)


def test_coarse_shifted_labels_cover_the_pixels_under_them():
    labels = np.zeros((2, 10, 10), np.uint8)
    labels[1, :3, 4:6] = 7
    matrix = np.array([[1, 0, 0, 2], [0, 2, 0, 10.5], [0, 0, 2, 20.5], [0, 0, 0, 1]])
    found = read_labels(STACK, labels, matrix, "Marks", lambda *_: None)
    expected = np.zeros((100, 120))
    expected[10:16, 28:32] = 7
    assert list(found) == [(3,)]
    assert np.array_equal(found[3,].mask, expected)


def test_shapes_have_their_closed_form_areas():
    shapes = [
        ("ellipse", 1, box(0, 10, 10, 60, 90)),
        ("rectangle", 1, box(1, 20, 20, 10, 10)),
        ("polygon", 1, box(1, 10, 10, 40, 40)),
        ("rectangle", 2, box(2, 10, 10, 10, 20)),
        ("rectangle", 2, box(2, 15, 10, 10, 20)),
        ("path", 1, box(3, 10, 10, 30, 30)[[0, 1, 2, 3, 0]]),
    ]
    areas = [found.areas for found in read_shapes(STACK, shapes, SAME, "Marks").values()]
    assert areas == [{1: pytest.approx(np.pi * 30 * 45, rel=0.01)}, {1: 1500}, {2: 300}, {1: 900}]


def test_open_paths_correspond_whichever_way_they_were_drawn():
    path = np.array([(10.0, 10), (30, 50), (10, 90)])
    shapes = [("path", 1, STACK.embed((i,), path[::way])) for i, way in enumerate([1, -1])]
    first, second = read_shapes(STACK, shapes, SAME, "Marks").values()
    assert first.landmarks == pytest.approx(second.landmarks)
    with pytest.raises(InputError, match="open path on Scan, slice 0"):
        read_shapes(STACK, [*shapes, ("polygon", 1, box(2, 5, 5, 9, 9))], SAME, "Marks")


def test_landmark_counts_must_agree():
    points = np.vstack([box(0, 10, 10, 20, 20), box(2, 10, 10, 20, 20)[:3]])
    with pytest.raises(InputError, match="3 points on Scan, slice 2, but 4 on Scan, slice 0"):
        read_points(STACK, points, PointsAre.LANDMARKS, SAME, "Marks")


def test_a_mask_is_recovered_from_its_lines():
    radius = np.hypot(*(np.indices((60, 60)) - 30))
    mask = np.select([radius < 6, radius < 12, radius < 33], [2, 0, 1])
    assert np.mean(Painted.inside(Painted(mask).lines, mask.shape).mask != mask) < 0.005
