"""The main job on the sample, in a window."""

import napari

from .dock import PLUGIN
from .segment import SegmentWidget


def start_demo(viewer: napari.Viewer) -> SegmentWidget:
    """Open the sample and the Segment widget, and set training and fitting going."""
    viewer.open_sample(PLUGIN, "heads")
    widget: SegmentWidget = viewer.window.add_plugin_dock_widget(PLUGIN, "Segment")[1]
    widget.do.train(then=widget.do.fit_all)
    return widget


def open_demo() -> None:
    """Returns when the window is closed."""
    viewer = napari.Viewer()
    start_demo(viewer)
    napari.run()
