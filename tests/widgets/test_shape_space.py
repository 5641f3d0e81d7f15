"""The Shape Space widget in a real window, worked with the mouse."""

import av
import numpy as np
import pytest
from qtpy.QtCore import QPoint, Qt, QTimer
from qtpy.QtWidgets import QApplication, QFileDialog, QLineEdit

from napari_elastic_am import Project, Template
from napari_elastic_am.project import ProjectTemplate
from napari_elastic_am.widgets.dock import PLUGIN
from napari_elastic_am.widgets.shape_space.results import ResultWindow
from napari_elastic_am.workflows.shapes.exploration import Exploration

LEFT, RIGHT, KEYS = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.KeyboardModifier
TURNS = np.linspace(0, 2 * np.pi, 10, endpoint=False)


@pytest.fixture
def project(tmp_path):
    """Every second oval is thick, and bright on its left."""
    project, rng = Project.create(tmp_path / "ovals"), np.random.default_rng(0)
    project.templates.save(ProjectTemplate.of("oval", Template.outline(10)))
    for at in range(10):
        shape = np.column_stack([(7 + 5 * (at % 2)) * np.sin(TURNS), 20 * np.cos(TURNS)])
        image = (-1) ** at * np.indices((48, 48))[1] + rng.normal(size=(48, 48))
        name = project.add_array(f"s{at}.tif", image.astype(np.float32))
        project.annotate(name, landmarks=24 + shape + rng.normal(0, 0.4, (10, 2)))
        project.set_metadata({"kind": {name: ("thin", "thick")[at % 2]}})
    return project


def test_a_session(make_napari_viewer, qtbot, project, tmp_path):
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    viewer = make_napari_viewer(show=True)
    viewer.window.resize(1366, 768)
    widget = viewer.window.add_plugin_dock_widget(PLUGIN, "Shape Space")[1]
    canvas, workspace, layers = widget.canvas, widget.workspace, viewer.layers

    def settle():
        qtbot.waitUntil(lambda: workspace.activity is None, timeout=300_000)
        qtbot.wait(30)

    def press(entry, file=None, asks=False):
        def answer():
            dialog = QApplication.activeModalWidget()
            if isinstance(dialog, QFileDialog):
                dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / file))
            dialog.accept()

        if file or asks:
            QTimer.singleShot(0, answer)
        (widget.entries | widget.groups.entries)[entry].trigger()
        settle()

    def choose(box, text):
        box.setCurrentIndex(box.findText(text))
        box.activated.emit(box.currentIndex())
        settle()

    def at(point):
        return QPoint(*canvas.pixel_of(np.array([point], float))[0].round().astype(int).tolist())

    def result():
        window = widget.findChildren(ResultWindow)[-1]
        window.close()
        return window.found

    workspace.open_project(project)
    press("Current project")
    press("Appearance")
    assert widget.summary.text() == "10 specimens, 10 landmarks in 2D."
    assert widget.widget().minimumSizeHint().width() <= 400
    assert not widget.verticalScrollBar().isVisible()

    points = canvas.plot.points
    thick, thin, sides = 0.6 * points[1, 0], 0.6 * points[0, 0], []
    for x in thick, thin:
        before = layers["Pointer landmarks"].data.copy()
        qtbot.mouseMove(canvas, at([x, 0]))
        qtbot.waitUntil(
            lambda b=before: not np.allclose(layers["Pointer landmarks"].data, b), timeout=60_000
        )
        left, right = layers["Pointer image"].data[96, [56, 136]].astype(int)
        sides.append((np.ptp(layers["Pointer landmarks"].data[:, 0]), left - right))
    assert sides[0][0] > 1.15 * sides[1][0]
    assert sides[0][1] > 0 > sides[1][1]

    for row in 2, 3:
        qtbot.mouseClick(canvas, LEFT, pos=at(points[row]))
        settle()
    assert workspace.specimen == "s3.tif"
    assert np.array_equal(layers["Specimen image"].data, project.image("s3.tif"))
    qtbot.mouseClick(canvas, LEFT, KEYS.ShiftModifier, at(points[0]))
    settle()
    assert result()["difference"][0]["difference"] == pytest.approx(points[0, 0] - points[3, 0])

    corners = [at([x * thick, y]) for x, y in ((0, -0.1), (2.3, -0.1), (2.3, 0.1), (0, 0.1))]
    qtbot.mousePress(canvas, LEFT, pos=corners[0])
    for corner in corners[1:]:
        qtbot.mouseMove(canvas, corner)
    qtbot.mouseRelease(canvas, LEFT, pos=corners[-1])
    assert workspace.shapes.groups[0].specimens == project.specimens[1::2]
    press("Classify")
    assert "A comparison needs two" in widget.hint.text()

    choose(widget.group_by, "kind")
    press("Where: strain…", asks=True)
    assert min(row["p_family"] for row in result()["strain"]) < 0.05
    press("Save in project")
    assert list(project.groups) == ["thick", "thin"]

    for row in 0, 1:
        qtbot.mouseClick(canvas, LEFT, KEYS.ControlModifier, at(points[row]))
        settle()
    assert workspace.shapes.path == pytest.approx(workspace.shapes.space.scores[:2])
    press("Export…", "path.xlsx")
    press("Clear path")
    press("Import…", "path.xlsx")
    assert canvas.plot.path == pytest.approx(points[:2])

    middle, shift = canvas.rect().center(), QPoint(25, 0)
    before = at(points[0])
    qtbot.mousePress(canvas, RIGHT, pos=middle)
    qtbot.mouseMove(canvas, middle + shift)
    qtbot.mouseRelease(canvas, RIGHT, pos=middle + shift)
    moved = canvas.axes.get_xlim()
    assert (at(points[0]) - before - shift).manhattanLength() <= 2
    widget.toggles["density"].trigger()
    assert canvas.axes.get_xlim() == moved
    widget.toggles["area"].trigger()
    assert canvas.plot.arrow[0] * thick > 0
    choose(widget.axes[2], "App1")
    press("Save this plot…", "plot.svg")
    assert "App1" in (tmp_path / "plot.svg").read_text(encoding="utf-8")
    choose(widget.axes[0], "LD1")
    widget.groups.item(0).setCheckState(Qt.CheckState.Unchecked)
    assert [box.currentText() for box in widget.axes[:2]] == ["PC1", "PC2"]

    state = workspace.shapes
    state.space.movie(tmp_path / "walk.mp4", state.path, appearance=state.appearance, frames=3)
    with av.open(tmp_path / "walk.mp4") as movie:
        first, _, last = (frame.to_ndarray(format="gray") for frame in movie.decode())
    assert (last < 240).sum() > 1.3 * (first < 240).sum()

    widget.options.controls["scale"].value = False
    widget.options.apply.native.click()
    settle()
    assert not workspace.shapes.space.method.scale
    assert len(workspace.shapes.groups) == 2

    solids = np.random.default_rng(0).normal(size=(5, 4, 3))
    workspace.shapes = Exploration.open({"source": solids})  # as another widget would
    assert layers["Pointer landmarks"].data.shape == (4, 3)
    press("Current project")
    assert widget.summary.text() == "10 specimens, 10 landmarks in 2D."
