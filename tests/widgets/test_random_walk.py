"""A seeded walk over every widget, with every dialog dismissed.

Each job ends before the next step, so that the walk is the same on any machine.
"""

import logging
import random
import threading
from functools import partial

import numpy as np
import pytest
from qtpy.QtCore import QTimer
from qtpy.QtGui import QAction, QDesktopServices
from qtpy.QtWidgets import QAbstractButton, QApplication, QComboBox

from napari_elastic_am import Project, save_template, template_from_mask
from napari_elastic_am.layers.scene import scene_of
from napari_elastic_am.widgets.controls import MenuButton
from napari_elastic_am.widgets.dock import PLUGIN
from napari_elastic_am.workflows.editing import design

TITLES = "Segment", "Project", "Template", "Annotate", "Build", "Modes", "Shape Space", "Review"
VISITS, STEPS, PAINTED_STEPS = 14, 15, 3


@pytest.fixture
def project(sample, tmp_path):
    project = Project.create(tmp_path / "heads")
    for name, image in zip("abcde", sample.images):
        project.add_array(name, image)
    save_template(project, template_from_mask(sample.masks[0], 24).replace(guide="a"))
    points = design.positions(project.template(), 2)
    for name, noise in zip("abcd", np.random.default_rng(0).normal(0, 0.2, (4, *points.shape))):
        project.annotate(name, landmarks=points + noise)
    return project


@pytest.fixture
def no_dialogs(qapp, monkeypatch):
    def dismiss():
        if dialog := QApplication.activeModalWidget():
            dialog.close()

    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: True)
    timer = QTimer(interval=10, timeout=dismiss)
    timer.start()
    yield
    timer.stop()


def usable(widget):
    controls = []
    for control in widget.findChildren((QAbstractButton, QComboBox)):
        if control.isEnabled() and control.isVisible() and control.window() is widget.window():
            is_menu = isinstance(control, MenuButton)
            controls += control.entries.actions() if is_menu else [control]
    return [control for control in controls if control.isEnabled()]


def is_idle(widget):
    return widget.workspace.activity is None and getattr(widget, "is_idle", True)


def use(control, chance):
    if isinstance(control, QAction):
        control.trigger()
    elif isinstance(control, QAbstractButton):
        control.click()
    elif control.count():
        control.setCurrentIndex(chance.randrange(control.count()))
        control.activated.emit(control.currentIndex())
        control.textActivated.emit(control.currentText())


def test_no_order_of_actions_breaks_a_widget(heads, project, no_dialogs, qtbot, caplog):
    viewer, chance, used = heads.viewer, random.Random(0), 0
    viewer.window.resize(900, 700)
    scene_of(viewer).workspace.open_project(project)
    for visit in range(VISITS):
        title = TITLES[visit] if visit < len(TITLES) else chance.choice(TITLES)
        dock, widget = viewer.window.add_plugin_dock_widget(PLUGIN, title, tabify=True)
        dock.show()
        dock.raise_()
        for step in range(STEPS):
            dock.window().setUpdatesEnabled(step < PAINTED_STEPS)  # Painting is most of the time.
            qtbot.wait(5)
            qtbot.waitUntil(partial(is_idle, widget), timeout=600_000)
            if chance.random() < 0.05 and viewer.layers:
                viewer.layers.remove(chance.choice(viewer.layers))
            elif controls := usable(widget):
                use(chance.choice(controls), chance)
                used += 1
        if chance.random() < 0.4:
            dock.destroyOnClose()

    viewer.close()
    qtbot.waitUntil(
        lambda: all(thread.name != "elastic-am" for thread in threading.enumerate()),
        timeout=600_000,
    )
    assert used > VISITS * STEPS / 2
    faults = [record for record in caplog.records if record.levelno >= logging.ERROR]
    assert not faults
