"""Regenerate the pictures of the pages on shapes, from the MR tutorial's data. Needs a display."""

import re
import subprocess
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import napari
from PIL import Image
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest

from napari_elastic_am import ShapeSpace

DOCS = Path(__file__).absolute().parents[1]


def main() -> None:
    blocks = re.findall(r"```\w+\n(.*?)```", (DOCS / "tutorial-mr.md").read_text(), re.DOTALL)
    exec(blocks[0], {})
    for line in blocks[1].splitlines():
        subprocess.run(line.split(), check=True)
    space = ShapeSpace("fits", "subjects.csv")
    for analysis in space.strain_map, space.thickness:
        for name, draw in analysis("diagnosis", covariates="age").figures.items():
            draw().savefig(DOCS / "images" / f"tutorial-{name}.png", dpi=100)

    viewer = napari.Viewer()
    viewer.window.resize(1366, 768)
    widget = viewer.window.add_plugin_dock_widget("napari-elastic-am", "Shape Space")[1]
    do, canvas = widget.do, widget.canvas

    def settle() -> None:
        while widget.workspace.activity:
            QTest.qWait(100)
        QTest.qWait(500)

    def particle(row: int) -> QPoint:
        return QPoint(*map(round, canvas.pixel_of(canvas.plot.points[[row]])[0]))

    settle()
    do.open(Path("fits"), specimens=["subjects.csv"], images="images")
    settle()
    do.set(do.state.grouped_by("diagnosis"))
    do.add_appearance()
    settle()
    QTest.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=particle(9))
    QTest.mouseMove(canvas, particle(9))
    settle()
    picture = Image.fromarray(viewer.screenshot(canvas_only=False, flash=False))
    picture.convert("RGB").save(DOCS / "images" / "shape-space.png", optimize=True)
    viewer.close()


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        main()
