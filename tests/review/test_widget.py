import numpy as np
import pytest
from PIL import Image
from qtpy.QtCore import QPoint, Qt
from qtpy.QtWidgets import QAbstractButton, QComboBox

from napari_elastic_am import Project
from napari_elastic_am.widgets.dock import PLUGIN
from napari_elastic_am.widgets.review import actions

LEFT = Qt.MouseButton.LeftButton


class Reviewer:
    def __init__(self, viewer, qtbot, monkeypatch):
        self.viewer, self.qtbot, self.monkeypatch = viewer, qtbot, monkeypatch
        viewer.window.resize(1366, 768)
        self.dock, self.widget = viewer.window.add_plugin_dock_widget(PLUGIN, "Review")
        self.canvas = viewer.window._qt_viewer.canvas.native

    def settle(self):
        self.qtbot.waitUntil(lambda: self.widget.is_idle, timeout=600_000)
        assert not self.widget.status.notice.isVisible(), self.widget.status.notice.text()

    def open(self, folder):
        self.monkeypatch.setattr(actions, "ask_folder", lambda *_: folder)
        self.qtbot.mouseClick(self.widget.open, LEFT)
        self.settle()

    def click_row(self, row, modifier=Qt.KeyboardModifier.NoModifier):
        table = self.widget.views.table
        middle = table.visualRect(table.model().index(row, 0)).center()
        self.qtbot.mouseClick(table.viewport(), LEFT, modifier, middle)
        self.settle()
        return self.widget.views.current

    def key(self, letter):
        self.qtbot.keyClick(self.canvas, letter)
        self.settle()

    def drag(self, start, end):
        camera = self.viewer.scene.camera
        offsets = (np.linspace(start, end, 4) - camera.center[-2:]) * camera.zoom
        path = [self.canvas.rect().center() + QPoint(round(x), round(y)) for y, x in offsets]
        self.qtbot.mousePress(self.canvas, LEFT, pos=path[0])
        for position in path[1:]:
            self.qtbot.mouseMove(self.canvas, position)
            self.qtbot.wait(20)
        self.qtbot.mouseRelease(self.canvas, LEFT, pos=path[-1])

    def column(self, index):
        cases = self.widget.views.cases
        return [cases.index(row, index).data() for row in range(cases.rowCount())]


@pytest.fixture
def reviewer(make_napari_viewer, qtbot, monkeypatch):
    return Reviewer(make_napari_viewer(show=True), qtbot, monkeypatch)


def test_reviewing_a_batch(reviewer, batch, rows):
    widget = reviewer.widget
    reviewer.open(batch)
    assert (reviewer.column(0)[0], reviewer.column(2)[0]) == ("blank.png", "failed fit")
    controls = [*widget.findChildren(QComboBox), *widget.findChildren(QAbstractButton)]
    assert all(control.toolTip() for control in controls if control.isVisible())
    assert widget.minimumSizeHint().width() <= 400

    case = reviewer.click_row(1)
    assert {case.name, "Heat map", "Suggestion"} <= {layer.name for layer in reviewer.viewer.layers}
    reviewer.key("r")
    assert not (batch / "masks" / case.name).exists()
    assert widget.views.current is not case
    reviewer.key("u")
    assert (batch / "masks" / case.name).exists()
    assert widget.views.current is case

    reviewer.key("e")
    reviewer.drag(case.landmarks[10], goal := case.landmarks[10] + (4, 0))
    reviewer.key("e")
    saved = [row for row in rows(batch / "landmarks.csv") if row["specimen"] == case.name][10]
    assert (float(saved["y"]), float(saved["x"])) == pytest.approx(goal, abs=0.5)

    reviewer.click_row(2)
    reviewer.click_row(4, Qt.KeyboardModifier.ShiftModifier)
    reviewer.qtbot.mouseClick(widget.accept, LEFT)
    reviewer.settle()
    assert reviewer.column(3)[:6] == ["", "corrected", *["accepted"] * 3, ""]
    widget.views.table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
    assert reviewer.column(0) == sorted(reviewer.column(0))

    widget.view.setCurrentText("Gallery")
    widget.heat.setCurrentText("Strain")
    widget.views.go(3)
    cell = widget.views.cases.index(3, 0)
    cell.data(Qt.ItemDataRole.DecorationRole)
    reviewer.settle()
    assert cell.data(Qt.ItemDataRole.DecorationRole).toImage().pixelColor(50, 50).value() > 0
    reviewer.viewer.window.remove_dock_widget(reviewer.dock)
    assert not reviewer.viewer.layers


def test_reviewing_a_project(
    reviewer, heads, images, model, outlines, write_shapes, tmp_path, one_model
):
    project, wrong = Project.create(tmp_path / "project"), outlines[:8].copy()
    project.add_images(images)
    wrong[4] = wrong[4, ::-1]
    project.import_landmarks(
        write_shapes(tmp_path / "a.csv", wrong), "points", joins=model.template
    )
    reviewer.open(project.path)
    assert "Order reversed" in reviewer.widget.about.text()
    reviewer.key("s")
    saved = project.annotation("head4.png", "points")[()].landmarks
    np.testing.assert_allclose(saved, outlines[4], atol=1e-3)

    case, space = reviewer.widget.views.current, reviewer.widget.workspace
    reviewer.key("e")
    reviewer.qtbot.waitUntil(lambda: "Annotate" in reviewer.viewer.layers, timeout=60_000)
    assert (space.specimen, space.editor) == (case.name, "Annotate")
    assert "Suggestion" not in reviewer.viewer.layers

    (tmp_path / "masks").mkdir()
    Image.fromarray(heads.masks[0]).save(tmp_path / "masks/head0.png")
    project.import_masks(tmp_path / "masks", "arch")
    space.template_name = "arch"
    reviewer.dock.raise_()
    reviewer.qtbot.mouseClick(reviewer.widget.check, LEFT)
    reviewer.settle()
    reviewer.key("e")
    reviewer.drag((60, 100), (60, 110))
    reviewer.key("e")
    assert project.annotation("head0.png", "arch")[()].mask[60, 105] == 1
