import numpy as np
import openpyxl
import pytest
from qtpy.QtCore import Qt
from scipy import ndimage

from napari_elastic_am.widgets.measurements import STALE, MeasurementsWindow
from napari_elastic_am.workflows.phantom import Phantom


def test_a_tracked_heart_is_measured_coloured_and_saved(user, tmp_path):
    slices = [Phantom(frames=8, inner=r, outer=r + 10, spacing=(1.4, 1.1)) for r in (24, 19)]
    images = np.stack([each.images for each in slices], axis=1)
    masks = np.stack([each.masks for each in slices], axis=1)
    masks[1:] = 0
    viewer, widget = user.viewer, user.widget
    placement = {"scale": (1, 8, 1.4, 1.1), "units": ("s", "mm", "mm", "mm")}
    viewer.add_image(images, name="Cine", **placement)
    viewer.add_labels(masks, **placement)
    viewer.dims.current_step = (0, 0, 0, 0)
    user.press(widget.track.cyclic, widget.track.cine, widget.measure)
    window = widget.findChild(MeasurementsWindow)
    left = window.measurements["function"][0]
    assert left["edv_ml"] == pytest.approx(np.pi * (24**2 + 19**2) * 0.008, rel=0.01)
    assert f"ejection fraction {left['ejection_fraction_percent']:.1f}%" in window.summary.text()
    assert "not for diagnosis" in window.summary.text()
    assert [window.plots.tabText(at) for at in range(3)] == ["Volume", "Strain", "Wall"]

    user.choose(window.colours, "Radial")
    peak = slices[0].strains(4)["radial_strain"]
    assert viewer.layers["Radial strain"].data[2].max() == pytest.approx(peak, abs=0.02)
    assert "Thickness" not in viewer.layers

    window.tables.setCurrentIndex(1)
    table = window.tables.currentWidget()
    cell = table.visualRect(table.model().index(2, 1)).center()
    user.qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=cell)
    assert viewer.dims.current_step[0] == 2

    user.choose_file(window.excel, tmp_path / "heart.xlsx")
    assert "sectors" in openpyxl.load_workbook(tmp_path / "heart.xlsx").sheetnames

    user.go_to(4)
    labels = viewer.layers["Cine labels"]
    labels.data[4, 0][ndimage.binary_dilation(labels.data[4, 0] == 3)] = 3
    labels.refresh()
    user.settle()
    assert window.outcome.text() == STALE
    assert not window.excel.isEnabled()
    user.press(window.again)
    assert window.measurements["function"][0]["esv_ml"] > 1.03 * left["esv_ml"]
    assert "radial_strain" in window.measurements["sectors"][0]
