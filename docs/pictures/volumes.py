"""Regenerate the pictures of volumes.md. Needs a display of at least 1366 × 768."""

from pathlib import Path

import napari
from PIL import Image
from qtpy.QtTest import QTest

from napari_elastic_am.widgets.demo import PLUGIN


def main() -> None:
    viewer = napari.Viewer()
    viewer.theme = "dark"
    viewer.window.resize(1366, 768)
    viewer.open_sample(PLUGIN, "volumes")
    _, widget = viewer.window.add_plugin_dock_widget(PLUGIN, "Segment")
    panel = widget.kinds.solids

    def settle() -> None:
        QTest.qWait(300)
        while widget.workspace.activity or not widget.painter.is_idle:
            QTest.qWait(100)

    def save(name: str) -> None:
        settle()
        picture = Image.fromarray(viewer.screenshot(canvas_only=False, flash=False))
        picture.convert("RGB").save(Path(__file__).parents[1] / "images" / name, optimize=True)

    for button in panel.train, panel.fit_all:
        settle()
        button.click()
    settle()
    panel.do.go_to(panel.do.study.ordered[8].volume)
    save("solid-outline.png")
    panel.view.click()
    settle()
    viewer.scene.camera.angles, viewer.scene.camera.zoom = (0, 30, 20), 11
    save("solid.png")
    viewer.close()


if __name__ == "__main__":
    main()
