"""How often the mesh can be redrawn in a real window, on the generated sample. Needs a display."""

from itertools import cycle, islice
from time import perf_counter, process_time

import napari
from data import print_table
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication

from napari_elastic_am.widgets.demo import start_demo

FRAMES = 20


def main() -> None:
    viewer = napari.Viewer()
    viewer.window.resize(1366, 768)
    widget = start_demo(viewer)
    scene, space = widget.scene, widget.workspace
    canvas = viewer.window._qt_viewer.canvas.native

    def settle() -> None:
        while space.activity or not widget.painter.is_idle:
            QTest.qWait(100)

    def move_mesh(frame: int) -> None:
        scene.draw_mesh(space.result.fit.vertices + frame % 2)

    def move_slider(frame: int) -> None:
        viewer.dims.set_current_step(0, slices[frame])
        widget.painter.paint()

    def rates(change) -> list[str]:
        """Every change is followed by the canvas's own drawing."""
        settle()
        wall, busy = perf_counter(), process_time()
        for frame in range(FRAMES):
            change(frame)
            canvas.update()
            QApplication.processEvents()
        wall, busy = perf_counter() - wall, process_time() - busy
        return [f"{FRAMES / wall:.0f}", f"{1000 * busy / FRAMES:.0f}"]

    settle()
    fitted = [at for (at,), result in space.segmentation.results.items() if result.status == "ok"]
    slices = list(islice(cycle(fitted), FRAMES))
    viewer.dims.set_current_step(0, slices[-1])
    rows = [["the mesh moves", *rates(move_mesh)], ["the slider moves", *rates(move_slider)]]
    space.show_strain = True
    rows.append(["the mesh moves, coloured by strain", *rates(move_mesh)])
    print_table(["change", "redraws a second", "ms of all cores for each"], rows)
    viewer.close()


if __name__ == "__main__":
    main()
