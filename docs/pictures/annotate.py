"""Do the tutorial of annotate.md in a real window, and take its pictures."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import napari
import numpy as np
from qtpy.QtTest import QTest

from napari_elastic_am.layers.sample import sample_layers
from napari_elastic_am.widgets.demo import PLUGIN
from napari_elastic_am.workflows.sample import make_sample

IMAGES = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "images"


def settle(widget):
    QTest.qWait(100)
    while not widget.is_idle:
        QTest.qWait(50)


def press(widget, *buttons):
    for button in buttons:
        settle(widget)
        button.click()
    settle(widget)


def shoot(viewer, name):
    QTest.qWait(400)
    viewer.screenshot(str(IMAGES / f"{name}.png"), canvas_only=False, flash=False)


def main(home):
    viewer = napari.Viewer()
    viewer.window.resize(1366, 768)
    os.environ |= {"HOME": home, "LOGNAME": "user"}  # Where the project goes, and who signs it.
    for data, options, kind in sample_layers():
        getattr(viewer, f"add_{kind}")(data, **options)
    _, template = viewer.window.add_plugin_dock_widget(PLUGIN, "Template")
    press(template, template.use_open, template.make)
    viewer.scene.camera.zoom *= 1.8
    viewer.scene.camera.center = (82, 100)
    settle(template)
    shoot(viewer, "template")
    press(template, template.save, template.annotate)

    _, annotate = viewer.window.add_plugin_dock_widget(PLUGIN, "Annotate")
    press(annotate, annotate.accept)
    viewer.scene.camera.zoom *= 1.8
    viewer.scene.camera.center = (82, 100)
    editor = annotate.editor
    outline = np.argwhere(make_sample().masks[editor.sheet.place.slice])
    editor.pin(0, outline[np.linalg.norm(outline - editor.draft.points[0], axis=1).argmin()])
    annotate.soon()
    settle(annotate)
    shoot(viewer, "annotate")
    viewer.close()


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        main(home)
