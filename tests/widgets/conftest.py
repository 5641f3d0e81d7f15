import numpy as np
import pytest
from qtpy.QtCore import QMetaObject, QPoint, Qt, QTimer
from qtpy.QtGui import QAction
from qtpy.QtWidgets import QApplication, QFileDialog, QLineEdit

from napari_elastic_am.widgets.dock import PLUGIN
from napari_elastic_am.workflows.sample import make_sample

LEFT = Qt.MouseButton.LeftButton
PATIENCE_MS = 600_000  # the first job may have to compile


class User:
    """Works a real window with the mouse."""

    def __init__(self, viewer, qtbot):
        self.viewer, self.qtbot = viewer, qtbot
        viewer.window.resize(1366, 768)
        self.dock, self.widget = viewer.window.add_plugin_dock_widget(PLUGIN, "Segment")

    def settle(self):
        widget = self.widget
        self.qtbot.waitUntil(
            lambda: (
                widget.workspace.activity is None
                and widget.painter.is_idle
                and not widget.track.is_waiting
            ),
            timeout=PATIENCE_MS,
        )

    def click(self, control):
        assert control.isEnabled()
        assert control.isVisible()
        if isinstance(control, QAction):
            menu = control.parent()
            self.click(menu.parent())
            self.qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(control).center())
            return
        self.qtbot.mouseClick(control, LEFT, pos=QPoint(8, control.height() // 2))

    def press(self, *controls):
        for control in controls:
            self.settle()
            self.click(control)
        self.settle()

    def segment(self):
        window = self.widget.window()
        window.setUpdatesEnabled(False)  # Without a graphics card, painting outlasts the work.
        self.press(self.widget.train, self.widget.fit_all)
        window.setUpdatesEnabled(True)
        assert not self.notice

    def go_to(self, index, axis=0):
        self.viewer.dims.set_current_step(axis, index)
        self.settle()

    def choose_file(self, control, path):
        def answer():
            dialog = QApplication.activeModalWidget()
            assert isinstance(dialog, QFileDialog)
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
            QMetaObject.invokeMethod(dialog, "accept")  # which is protected
            if dialog.isVisible():
                dialog.reject()
                pytest.fail(f"The dialog did not take {path}.")

        self.settle()
        QTimer.singleShot(0, answer)
        self.press(control)

    def choose(self, box, start):
        """Pick the entry of a list that starts with some text."""
        self.settle()
        assert box.isEnabled()
        assert box.isVisible()
        box.setCurrentIndex(position := box.findText(start, Qt.MatchFlag.MatchStartsWith))
        assert position >= 0
        box.activated.emit(position)
        self.settle()

    def click_canvas(self, position):
        canvas, camera = self.viewer.window._qt_viewer.canvas.native, self.viewer.scene.camera
        y, x = (np.array(position) - camera.center[-2:]) * camera.zoom
        self.qtbot.mouseClick(canvas, LEFT, pos=canvas.rect().center() + QPoint(round(x), round(y)))
        self.settle()

    def click_row(self, row):
        table = self.widget.table
        cell = table.model().index(row, 0)
        table.scrollTo(cell)
        self.qtbot.mouseClick(table.viewport(), LEFT, pos=table.visualRect(cell).center())
        self.settle()

    def column(self, title):
        model = self.widget.table.model()
        titles = [
            model.headerData(i, Qt.Orientation.Horizontal) for i in range(model.columnCount())
        ]
        return [model.index(row, titles.index(title)).data() for row in range(model.rowCount())]

    @property
    def notice(self):
        return self.widget.status.notice.text() if self.widget.status.notice.isVisible() else ""


@pytest.fixture(scope="session")
def sample():
    return make_sample(8)


@pytest.fixture
def user(make_napari_viewer, qtbot):
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    viewer = make_napari_viewer(show=True)
    return User(viewer, qtbot)


@pytest.fixture
def heads(user, sample):
    """A user with a small sample open."""
    placement = {"scale": (1, *sample.spacing), "units": ("mm",) * 3}
    user.viewer.add_image(sample.images.copy(), name="Heads", **placement)
    user.viewer.add_labels(sample.outlines, name="Outlines", **placement)
    return user


@pytest.fixture
def dice():
    return lambda a, b: 2 * np.sum((a > 0) & (b > 0)) / (np.sum(a > 0) + np.sum(b > 0))
