import numpy as np

from napari_elastic_am import Template
from napari_elastic_am.figures.overlay import OUTLINE, draw_overlay


def test_the_outline_lies_on_the_object_when_pixels_are_not_square():
    image = np.zeros((32, 128))
    image[8:24, 20:60] = 4000
    image[0, 0] = np.nan
    corners = np.array([[8, 20], [8, 60], [24, 60], [24, 20]]) - 0.5
    triangles = np.array([[0, 1, 2], [0, 2, 3]])
    picture = draw_overlay(image, Template.outline(4), corners, corners, triangles, spacing=(2, 1))
    assert picture.shape == (256, 512, 3)
    outline = np.argwhere((picture == OUTLINE[:3]).all(axis=-1))
    np.testing.assert_allclose([outline.min(0), outline.max(0)], [[64, 80], [192, 240]], atol=1)
