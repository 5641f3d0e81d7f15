"""Regenerate images/project.png. Needs a display of at least 1366 × 768."""

import tempfile
from pathlib import Path

import napari
from PIL import Image
from qtpy.QtTest import QTest

from napari_elastic_am import Project
from napari_elastic_am.project import ProjectTemplate, edits
from napari_elastic_am.widgets.demo import PLUGIN
from napari_elastic_am.workflows.sample import make_sample


def make_project(path: Path) -> Project:
    project, sample = Project.create(path), make_sample(12)
    project.templates.save(ProjectTemplate(name="arch", kind="masks"))
    for number, image in enumerate(sample.images):
        name = project.add_array(f"head {number + 1}", image, spacing=sample.spacing)
        project.set_metadata({"site": {name: ("north", "south")[number % 2]}})
        if number in sample.outlined:
            project.annotate(name, mask=sample.masks[number])
    project.process(edits.rotate(12), "head 1")
    return project


def main(folder: Path) -> None:
    viewer = napari.Viewer()
    viewer.theme = "dark"
    viewer.window.resize(1366, 768)
    widget = viewer.window.add_plugin_dock_widget(PLUGIN, "Project")[1]
    widget.workspace.open_project(make_project(folder / "heads"))
    while not widget.reading.is_idle:
        QTest.qWait(100)
    widget.tools.expand()
    widget.tools.tool.setCurrentText("Crop or pad")
    viewer.layers["Clicks"].add((105, 125))
    QTest.qWait(500)
    picture = Image.fromarray(viewer.screenshot(canvas_only=False, flash=False))
    picture.convert("RGB").save(Path(__file__).parents[1] / "images/project.png", optimize=True)
    viewer.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
