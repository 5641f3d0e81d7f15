"""Regenerate the pictures of segment.md. Needs a display of at least 1366 × 768."""

from pathlib import Path

import napari
from PIL import Image
from qtpy.QtTest import QTest

from napari_elastic_am.widgets.demo import start_demo


def main() -> None:
    viewer = napari.Viewer()
    viewer.theme = "dark"
    viewer.window.resize(1366, 768)
    widget = start_demo(viewer)

    def save(name: str) -> None:
        while widget.workspace.activity or not widget.painter.is_idle:
            QTest.qWait(100)
        QTest.qWait(300)
        picture = Image.fromarray(viewer.screenshot(canvas_only=False, flash=False))
        picture.convert("RGB").save(Path(__file__).parents[1] / "images" / name, optimize=True)

    viewer.dims.set_current_step(0, 3)
    viewer.scene.camera.center, viewer.scene.camera.zoom = (84, 100), 4.6
    save("segment.png")
    widget.strain.setChecked(True)
    viewer.layers["Heads labels"].visible = False
    save("strain.png")
    viewer.close()


if __name__ == "__main__":
    main()
