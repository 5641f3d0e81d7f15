"""Both editors in a real window, with real mouse and key events."""

import numpy as np
import pytest
from qtpy.QtCore import QPoint, QPointF, Qt
from qtpy.QtGui import QMouseEvent
from qtpy.QtWidgets import QAbstractButton, QApplication, QComboBox, QSpinBox

from napari_elastic_am import Project
from napari_elastic_am.layers.scene import scene_of
from napari_elastic_am.widgets.dock import PLUGIN
from napari_elastic_am.workflows.editing import design
from napari_elastic_am.workflows.editing.editor import Editor
from napari_elastic_am.workflows.study import Study

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
Key, Held = Qt.Key, Qt.KeyboardModifier
NONE, SHIFT, CONTROL = Held.NoModifier, Held.ShiftModifier, Held.ControlModifier


class Hand:
    def __init__(self, viewer, qtbot):
        self.viewer, self.qtbot = viewer, qtbot
        self.canvas = viewer.window._qt_viewer.canvas.native
        viewer.window.resize(1366, 768)

    def open(self, title):
        self.dock, self.widget = self.viewer.window.add_plugin_dock_widget(PLUGIN, title)
        self.settle()
        return self.widget

    def is_idle(self):
        return self.widget.is_idle

    def settle(self):
        QApplication.processEvents()
        self.qtbot.waitUntil(self.is_idle, timeout=600_000)

    def press(self, *controls):
        for control in controls:
            assert control.isEnabled()
            assert control.isVisible()
            self.qtbot.mouseClick(control, LEFT, pos=QPoint(8, control.height() // 2))
            self.settle()

    def key(self, key, held=NONE):
        self.qtbot.keyClick(self.canvas, key, held)
        self.settle()

    def at(self, point):
        camera = self.viewer.scene.camera
        y, x = (np.multiply(point, self.scale) - camera.center[-2:]) * camera.zoom
        return QPoint(round(self.canvas.width() / 2 + x), round(self.canvas.height() / 2 + y))

    scale = 1

    def click(self, point, button=LEFT, held=NONE):
        self.qtbot.mouseClick(self.canvas, button, held, self.at(point))
        self.settle()

    def drag(self, start, end, held=NONE, before_release=lambda: None):
        self.qtbot.mousePress(self.canvas, LEFT, held, self.at(start))
        for point in np.linspace(start, end, 3)[1:]:
            place = QPointF(self.at(point))
            kind, none = QMouseEvent.Type.MouseMove, Qt.MouseButton.NoButton
            QApplication.sendEvent(self.canvas, QMouseEvent(kind, place, place, none, LEFT, held))
            self.qtbot.wait(25)  # napari throttles mouse moves
        before_release()
        self.qtbot.mouseRelease(self.canvas, LEFT, held, self.at(end))
        self.settle()


@pytest.fixture
def hand(make_napari_viewer, qtbot, tmp_path, monkeypatch):
    viewer = make_napari_viewer(show=True)
    monkeypatch.setattr("pathlib.Path.home", lambda: tmp_path)
    return Hand(viewer, qtbot)


@pytest.fixture
def annotate(hand, editor, monkeypatch):
    """Annotate on the second image. Training has a test of its own."""
    monkeypatch.setattr(Editor, "study", lambda *_: editor.lesson)
    space = scene_of(hand.viewer).workspace
    space.open_project(editor.project)
    space.specimen = "b"
    return hand.open("Annotate")


def stored(widget, name="b"):
    return widget.project.annotation(name, widget.workspace.template_name)[()]


def check_dock(widget):
    assert widget.widget().minimumSizeHint().width() <= 400
    assert widget.widget().sizeHint().height() < 680
    for kind in QAbstractButton, QComboBox, QSpinBox:
        assert all(control.toolTip() for control in widget.findChildren(kind))


def test_from_an_open_stack_to_a_fitted_second_slice(hand, heads, overlap, tmp_path):
    place = {"scale": (1, 0.9, 0.9), "units": ("mm",) * 3}
    source = hand.viewer.add_image(heads.images, name="Heads", **place)
    hand.viewer.add_labels(heads.masks, **place)
    template = hand.open("Template")
    hand.press(template.use_open, template.make, template.save, template.annotate)
    annotate = hand.open("Annotate")
    assert annotate.project.path.parent == tmp_path / "elastic-am"
    hand.key(Key.Key_Return)
    assert hand.viewer.dims.current_step[0] == 1
    assert overlap(annotate.editor.template, annotate.layers.points.data, heads.masks[1]) > 0.88
    assert annotate.project.annotation("Heads").statuses == {(0,): "accepted", (1,): "proposed"}

    hand.viewer.dims.set_current_step(0, 3)
    hand.settle()
    points, hand.scale = annotate.draft.points, 0.9
    assert overlap(annotate.editor.template, points, heads.masks[3]) > 0.85
    hand.drag(points[2], points[2] + 3)
    saved = annotate.project.annotation("Heads")[3,].landmarks
    np.testing.assert_allclose(saved[2], points[2] + 3, atol=0.6)
    check_dock(annotate)
    check_dock(template)
    assert not source.visible
    for dock in annotate, template:
        hand.viewer.window.remove_dock_widget(dock)
    assert [layer.visible for layer in hand.viewer.layers] == [True, True]


def test_a_drag_pins_a_point_and_the_rest_follow_live(hand, annotate, heads):
    start, layer, live = annotate.draft, annotate.layers.points, []
    centre, goal = hand.viewer.scene.camera.center, start.points[5] + (-4, 4)
    hand.drag(start.points[5], goal, before_release=lambda: live.append(layer.data.copy()))
    after = stored(annotate).landmarks
    np.testing.assert_allclose(after[5], goal, atol=0.6)
    model = annotate.editor.lesson.model
    expected = model.fit(heads.images[1], start=start.fit, pinned={5: after[5]}).landmarks
    for found in after, live[0], layer.data:
        np.testing.assert_allclose(found, expected)
    assert np.linalg.norm(after[6] - start.points[6]) > 0.5
    assert [str(symbol) for symbol in layer.symbol[4:7]] == ["disc", "square", "disc"]
    assert hand.viewer.scene.camera.center == centre

    hand.drag(after[15], after[15] + 5, SHIFT)
    assert np.flatnonzero((stored(annotate).landmarks != after).any(axis=1)).tolist() == [15]
    hand.click(after[5], RIGHT)
    assert annotate.draft.pins == {15}
    for _ in range(3):
        hand.key(Key.Key_Z, CONTROL)
    np.testing.assert_array_equal(stored(annotate).landmarks, start.points)
    hand.key(Key.Key_Z, CONTROL | SHIFT)
    np.testing.assert_array_equal(layer.data, after)


def test_keys_and_whole_shape_drags(hand, annotate):
    start = annotate.draft.points
    middle = start.mean(axis=0)
    hand.drag((150, 60), (160, 55), CONTROL)
    np.testing.assert_allclose(annotate.draft.points, start + np.array([10, -5]), atol=0.7)
    hand.key(Key.Key_Z, CONTROL)
    hand.drag(middle + np.array([0, 60]), middle + np.array([-30, 0]), CONTROL | SHIFT)
    turned = middle + (start - middle) @ np.array([[0, 0.5], [-0.5, 0]])
    np.testing.assert_allclose(annotate.draft.points, turned, atol=1)
    for key, held in (Key.Key_BracketLeft, NONE), (Key.Key_Equal, NONE), (Key.Key_Up, SHIFT):
        before = annotate.draft
        hand.key(key, held)
        assert (annotate.draft.points != before.points).any()
    hand.key(Key.Key_F)
    np.testing.assert_allclose(annotate.draft.points, start)
    hand.click(start[3])
    hand.key(Key.Key_M)
    assert np.isnan(stored(annotate).landmarks[3]).all()
    for key, specimen in (Key.Key_N, "c"), (Key.Key_B, "b"), (Key.Key_Return, "c"):
        hand.key(key)
        assert annotate.editor.sheet.place.specimen == annotate.workspace.specimen == specimen
    hand.key(Key.Key_Z, CONTROL)
    assert (annotate.layers.image.name, stored(annotate).status) == ("b", "proposed")

    whole = np.ptp(annotate.guide.box, axis=0)
    hand.viewer.scene.camera.zoom *= 10
    hand.viewer.scene.camera.center = tuple(start[0])
    assert (np.ptp(annotate.guide.box, axis=0) < whole).all()
    assert np.linalg.norm(annotate.guide.box.mean(axis=0) - annotate.editor.shape[0]) < 8


def test_naparis_own_tools_change_nothing(hand, annotate):
    start, layer, layers = annotate.draft.points, annotate.layers.points, hand.viewer.layers
    layer.mode = "add"
    hand.click((20, 20))
    layer.selected_data = {1, 2}
    layer.remove_selected()
    layer.name, layer.affine = "mine", np.diag([2.0, 2, 1])
    hand.settle()
    np.testing.assert_array_equal(layer.data, start)
    assert layer.data_to_world((1, 1)) == (1, 1)
    for remove in lambda: layers.remove(layer), layers.clear:
        remove()
        hand.settle()
        assert len(layers) == 0
        hand.press(annotate.resume)
        np.testing.assert_array_equal(annotate.layers.points.data, start)
    np.testing.assert_array_equal(stored(annotate).landmarks, start)
    assert annotate.workspace.notice is None


def test_clicks_place_the_primaries_on_a_masks_outline(hand, annotate, heads, overlap):
    tips = annotate.draft.points[design.primaries(annotate.editor.template)]
    annotate.project.templates.save(design.ProjectTemplate(name="drawn", kind="masks"))
    annotate.project.annotate("b", "drawn", mask=heads.masks[1])
    annotate.editor.transform((30, 30))
    annotate.follows.setCurrentIndex(1)
    annotate.follows.activated.emit(1)
    hand.settle()
    for tip in tips:
        assert annotate.status.hint.text().startswith("Click where")
        hand.click(tip)
    assert overlap(annotate.editor.template, stored(annotate).landmarks, heads.masks[1]) > 0.92


def test_edit_sets_the_least_sure_image_and_a_damaged_one(hand, annotate):
    project, space = annotate.project, annotate.workspace
    project.templates.save(design.with_edit_set(project.template(), "front", range(4)))
    project.add_array("blank", np.zeros((60, 50, 3), np.uint8), is_colour=True)
    project.refresh()
    project.source("c").write_bytes(b"not an image")
    space.project_changed()
    hand.viewer.window.add_plugin_dock_widget(PLUGIN, "Project")
    hand.settle()
    annotate.edit_set.setCurrentText("front")
    annotate.edit_set.activated.emit(1)
    hand.settle()
    for colours in annotate.layers.points.face_color, annotate.layers.points.border_color:
        assert np.flatnonzero(colours[:, 3]).tolist() == [0, 1, 2, 3]
    hand.key(Key.Key_U)
    assert (space.specimen, annotate.layers.image.rgb) == ("blank", True)
    assert list(hand.viewer.layers) == annotate.layers.own
    hand.key(Key.Key_N)
    assert "cannot be read" in space.notice.text
    assert annotate.draft is None
    annotate.next.click()
    hand.settle()
    assert annotate.layers.image.name == "d"


def test_a_template_is_drawn_and_edited_with_the_mouse(hand, project):
    scene_of(hand.viewer).workspace.open_project(project)
    widget = hand.open("Template")
    widget.entries["Polygon"].trigger()
    for corner in (40, 40), (40, 160), (140, 160), (140, 40):
        hand.qtbot.mouseMove(hand.canvas, hand.at(corner))
        hand.qtbot.wait(25)
        hand.click(corner)
    hand.key(Key.Key_Return)
    widget.count.setValue(22)
    hand.press(widget.make)
    designer = widget.designer
    corners = design.positions(designer.template)[design.primaries(designer.template)]
    np.testing.assert_allclose(corners, [(40, 40), (40, 160), (140, 160), (140, 40)], atol=1)

    hand.press(widget.tools["Add"])
    hand.click((90, 100))
    hand.qtbot.keyClicks(widget.point_name, "centre\r")
    hand.click((40, 50))
    hand.press(widget.tools["Join"])
    hand.click((90, 100))
    hand.click((40, 40))
    hand.drag((90, 100), (100, 110))
    centre, added = designer.template.points[22:]
    assert (centre.name, centre.is_primary, added.is_primary) == ("centre", True, False)
    np.testing.assert_allclose(centre.at, (100, 110), atol=1)
    assert [0, 22] in design.edges(designer.template).tolist()
    hand.press(widget.primary)
    assert "Lacking a primary on one side: 1." in widget.summary.text()
    hand.press(widget.undo, widget.tools["Move"])
    hand.click(added.at)
    hand.key(Key.Key_Delete)
    hand.press(widget.save)
    assert len(project.template("outline 2").points) == 23
    assert len(project.template("outline").points) == 24
    hand.viewer.layers.clear()
    hand.settle()
    assert hand.viewer.screenshot(flash=False).size


def test_segment_has_the_same_correction(hand, lesson, heads):
    hand.viewer.add_image(heads.images, name="Image")
    _, widget = hand.viewer.window.add_plugin_dock_widget(PLUGIN, "Segment")
    space = widget.workspace
    hand.is_idle = lambda: space.activity is None and widget.painter.is_idle
    space.begin(Study(lesson.model))
    hand.settle()
    hand.press(widget.fit_slice, widget.drag)
    start, image = space.result.fit, heads.images[space.index]
    hand.drag(start.landmarks[5], start.landmarks[5] + (-4, 4))
    after = space.result.annotation.landmarks
    np.testing.assert_allclose(after[5], start.landmarks[5] + (-4, 4), atol=0.6)
    expected = lesson.model.fit(image, start=start, pinned={5: after[5]})
    np.testing.assert_allclose(after, expected.landmarks)
    assert space.result.status == "corrected"
    np.testing.assert_array_equal(
        hand.viewer.layers["Image labels"].data[space.index], expected.labels
    )
    mesh = hand.viewer.layers["Mesh"].vertices[:, 1:]
    assert np.linalg.norm(mesh - after[5], axis=1).min() < 1e-3
    hand.key(Key.Key_Z, CONTROL)
    assert (space.result.fit, space.result.correction) == (start, None)
    hand.press(widget.drag)
    assert "Pins" not in hand.viewer.layers


def test_landmarks_are_designed_and_placed_in_volumes(hand, tmp_path):
    project = Project.create(tmp_path / "volumes", 3)
    for name in "ab":
        project.add_array(name, np.random.default_rng(0).random((12, 40, 50)))
    scene_of(hand.viewer).workspace.open_project(project)
    points, dims = np.array([[2, 8, 9], [4, 30, 12], [9, 10, 40], [6, 28, 38]]), hand.viewer.dims

    def click(point):
        dims.set_current_step(0, point[0])
        hand.settle()
        hand.click(point[1:])

    template = hand.open("Template")
    hand.press(template.tools["Add"])
    for point in points:
        click(point)
    hand.press(template.save, template.annotate)
    np.testing.assert_allclose(design.positions(project.template(), 3), points, atol=0.2)

    annotate = hand.open("Annotate")
    hand.press(annotate.accept)
    moved = points + np.array([1, 3, -2])
    for point in moved[:3]:
        click(point)
    np.testing.assert_allclose(stored(annotate).landmarks, moved, atol=0.3)

    # Across the columns, a drag moves a point through the planes.
    dims.order = 2, 0, 1
    annotate.point.activated.emit(3)
    hand.viewer.reset_view()
    hand.settle()
    assert dims.current_step[2] == moved[3, 2]
    hand.drag(moved[3, :2], moved[3, :2] + np.array([2, 0]))
    hand.press(annotate.accept)
    moved[3, 0] += 2
    np.testing.assert_allclose(stored(annotate).landmarks, moved, atol=0.4)
    assert stored(annotate).status == "accepted"
