"""Build and Modes in a real window, worked with the mouse."""

import av
import numpy as np
from qtpy.QtCore import QPoint, Qt, QTimer
from qtpy.QtWidgets import QApplication, QFileDialog, QLineEdit

from napari_elastic_am.widgets.dock import PLUGIN
from napari_elastic_am.widgets.shape_space.results import ResultWindow

LEFT = Qt.MouseButton.LeftButton


def test_from_a_lasso_to_sliders_and_shape_space(make_napari_viewer, qtbot, ovals, tmp_path):
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    viewer = make_napari_viewer(show=True)
    viewer.window.resize(1050, 600)
    build = viewer.window.add_plugin_dock_widget(PLUGIN, "Build")[1]
    space, layers, widgets = build.workspace, viewer.layers, [build]

    def settle():
        qtbot.wait(30)
        qtbot.waitUntil(lambda: all(each.is_idle for each in widgets), timeout=300_000)
        assert not (space.notice and space.notice.is_error), space.notice

    def press(control, answer=None):
        assert control.isEnabled()
        if answer:
            QTimer.singleShot(0, lambda: answer(QApplication.activeModalWidget()))
        control.trigger() if hasattr(control, "trigger") else qtbot.mouseClick(control, LEFT)
        settle()

    def typing(text):
        def answer(dialog):
            name = "fileNameEdit" if isinstance(dialog, QFileDialog) else ""
            dialog.findChild(QLineEdit, name).setText(str(text))
            dialog.accept()

        return answer

    def drag(*corners):
        canvas, camera = viewer.window._qt_viewer.canvas.native, viewer.scene.camera
        offsets = (layers["Point set"].translate + corners - camera.center[-2:]) * camera.zoom
        path = [canvas.rect().center() + QPoint(round(x), round(y)) for y, x in offsets]
        qtbot.mousePress(canvas, LEFT, pos=path[0])
        for position in path[1:]:
            qtbot.mouseMove(canvas, position)
            qtbot.wait(40)
        qtbot.mouseRelease(canvas, LEFT, pos=path[-1])
        settle()

    def choose_list(dialog):
        dialog.pattern.setText("x*")
        seen.append(dialog.count.text())
        dialog.pattern.setText("s[0-5]*")
        dialog.name.setText("most")
        dialog.save.click()

    space.open_project(ovals)
    settle()
    drag((8, 2), (15, 2), (15, 30), (8, 30))
    assert build.lasso.picked == {7, 8, 9, 10, 11}
    drag(layers["Point set"].data[7])
    viewer.window._qt_viewer.canvas.native.setUpdatesEnabled(False)  # Software OpenGL is slow.
    press(build.entries["Save set…"], typing("top"))
    assert ovals.point_sets()["top"].points == ("9", "10", "11", "12")
    seen = []
    press(build.edit_list, choose_list)
    assert seen[0].startswith("No specimen matches x*")
    build.in_context.setChecked(True)
    build.settings.pixels.value = 600
    press(build.build)
    record = ovals.models()["model"]
    assert (record.point_set, record.image_list, len(record.sources)) == ("top", "most", 6)

    press(build.modes)
    widgets.append(modes := viewer.window.add_plugin_dock_widget(PLUGIN, "Modes")[1])
    settle()
    assert "Point set" not in layers
    assert viewer.scene.camera.mouse_pan
    title, slider, value = modes.sliders.rows[0]
    shape = layers["Model shape"].data[:, 0].copy()
    picture = layers["Model appearance"].data.copy()
    qtbot.keyClick(slider, Qt.Key.Key_PageUp)
    settle()
    assert (value.text(), title.text()[-1]) == ("+1.00 σ", "%")
    moved = (layers["Model shape"].data[:, 0] != shape).any(axis=1)
    assert np.flatnonzero(moved).tolist() == [8, 9, 10, 11]
    assert not np.array_equal(layers["Model appearance"].data, picture)
    for text, layer in ("Arrows", "Model change"), ("Strain map", "Model strain"):
        modes.change.textActivated.emit(text)
        settle()
        assert layer in layers
    modes.walking.step.value, modes.walking.modes.value = 1, 1
    press(modes.walk)
    qtbot.waitUntil(lambda: not modes.walker.isActive(), timeout=60_000)
    assert space.modes.sliders == {("shape", 1): 1}
    press(modes.entries["GIF movie…"], typing(tmp_path / "walk.gif"))
    with av.open(str(tmp_path / "walk.gif")) as movie:
        assert len(list(movie.decode(video=0))) == 8

    modes.tabs.setCurrentIndex(1)
    modes.specimen.textActivated.emit("s7.png")
    settle()
    assert layers["Model appearance"].data.shape[1] > 3 * picture.shape[1]
    assert modes.errors.text().startswith("s7.png: points are")
    modes.tabs.setCurrentIndex(2)
    modes.drawing["count"].value = 4
    press(modes.draw)
    assert "elastic prior 0 of 4" in modes.folds.text()
    modes.tabs.setCurrentIndex(3)
    press(modes.quality)
    (window,) = modes.findChildren(ResultWindow)
    assert list(window.found) == ["shape", "appearance"]
    window.close()

    ovals.annotate("s1.png", landmarks=ovals.annotation("s1.png")[()].landmarks + 1, overwrite=True)
    space.project_changed()
    settle()
    assert "s1.png" in modes.stale.text()
    assert build.models.item(0).text() == "model (out of date)"
    press(build.entries["Build again"])
    assert not modes.stale.text()

    build.space.click()
    settle()
    plot = viewer.window.add_plugin_dock_widget(PLUGIN, "Shape Space")[1]
    assert space.shapes.appearance.model is space.built.appearance
    space.shapes = None
    press(plot.entries["Built model"])
    assert (len(space.shapes.space), "Pointer image" in layers) == (6, True)
    build.segment.click()
    settle()
    assert space.study.model.training_count == 6
    for widget in build, modes:
        viewer.window.remove_dock_widget(widget)
    assert not [layer for layer in layers if layer.name.startswith(("Model", "Point set"))]
