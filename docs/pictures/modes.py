"""Regenerate images/build.png and images/modes.png. Needs a display of at least 1366 × 768."""

import tempfile
from pathlib import Path

import napari
from PIL import Image
from qtpy.QtTest import QTest

from napari_elastic_am import Project, build_appearance_model, save_image_list, save_point_set
from napari_elastic_am.project import ProjectTemplate
from napari_elastic_am.widgets.demo import PLUGIN
from napari_elastic_am.workflows.sample import make_sample


def make_project(path: Path) -> Project:
    project, sample = Project.create(path), make_sample(16)
    traced = build_appearance_model(sample.images, masks=sample.masks, size=16)
    project.templates.save(ProjectTemplate.of("arch", traced.template))
    for number, (image, points) in enumerate(zip(sample.images, traced.landmarks), 1):
        project.annotate(project.add_array(f"head {number}", image), landmarks=points)
    columns = traced.landmarks[0, :, 1]
    save_point_set(project, "front", (columns < columns.mean() - 15).nonzero()[0])
    save_image_list(project, "first twelve", project.specimens[:12])
    return project


def settle(widget) -> None:
    QTest.qWait(200)
    while not widget.is_idle:
        QTest.qWait(100)


def shoot(viewer, widget, path: Path) -> None:
    settle(widget)
    picture = Image.fromarray(viewer.screenshot(canvas_only=False, flash=False))
    picture.convert("RGB").save(path, optimize=True)


def main(folder: Path, images: Path) -> napari.Viewer:
    viewer = napari.Viewer()
    viewer.theme = "dark"
    viewer.window.resize(1366, 768)
    build = viewer.window.add_plugin_dock_widget(PLUGIN, "Build")[1]
    build.workspace.open_project(make_project(folder / "heads"))
    settle(build)
    build.settings.fitting.value = False
    build.build.click()
    settle(build)
    build.sets.setCurrentIndex(1)
    build.sets.activated.emit(1)
    shoot(viewer, build, images / "build.png")

    build.modes.click()
    settle(build)
    modes = viewer.window.add_plugin_dock_widget(PLUGIN, "Modes")[1]
    settle(modes)
    modes.sliders.rows[0][1].setValue(40)
    modes.sliders.rows[2][1].setValue(-20)
    modes.change.textActivated.emit("Grid")
    shoot(viewer, modes, images / "modes.png")
    return viewer


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), Path(__file__).parents[1] / "images").close()
