"""One viewer's workspace, kept in step with its layers and sliders."""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Layer
from psygnal import Signal

from ..backend.types import Floats
from ..workflows.editing.pinned import Pinned
from ..workflows.stack import Index
from ..workflows.workspace import Workspace
from .annotations import ANNOTATION_TYPES
from .frames import PLACEMENT, follow, is_stack_of, stack_of, to_data, to_viewer
from .mesh import Mesh
from .results import RESULT_LAYERS, ResultLayer
from .solids import SolidLayers
from .subject import SubjectLayers

_scenes: weakref.WeakKeyDictionary[ViewerModel, Scene] = weakref.WeakKeyDictionary()


def scene_of(viewer: ViewerModel) -> Scene:
    viewer = getattr(viewer, "__wrapped__", viewer)
    if viewer not in _scenes:
        _scenes[viewer] = Scene(weakref.proxy(viewer))
    return _scenes[viewer]


class Scene:
    """The chosen image and annotation layers, and the layers that show the results.

    `changed` fires when there is something to redraw or re-read. It fires from within napari's own
    events, so listeners should `read` and draw a moment later.
    """

    changed = Signal()

    def __init__(self, viewer: ViewerModel) -> None:
        self.viewer = viewer
        self.workspace = Workspace()
        self.image: Image | None = None
        self.annotations: Layer | None = None
        self.mesh = Mesh(viewer)
        self.solids = SolidLayers(viewer)
        self.views: list[ResultLayer] = []
        self.subject = SubjectLayers(self)
        self._mesh_state: object = None
        viewer.layers.events.inserted.connect(self._choose_defaults)
        viewer.layers.events.removed.connect(self._on_removed)
        viewer.layers.events.renamed.connect(self._announce)
        viewer.dims.events.point.connect(self._announce)
        viewer.dims.events.order.connect(self._announce)
        viewer.dims.events.ndisplay.connect(self._announce)
        self.workspace.events.study.connect(self._on_study)
        self._choose_defaults()

    @property
    def images(self) -> list[Image]:
        return [layer for layer in self.viewer.layers if isinstance(layer, Image)]

    @property
    def annotation_layers(self) -> list[Layer]:
        results = [view.layer for view in self.views]
        layers = [layer for layer in self.viewer.layers if isinstance(layer, ANNOTATION_TYPES)]
        return [layer for layer in layers if layer not in results]

    @property
    def current_views(self) -> dict[str, ResultLayer]:
        return {v.kind: v for v in self.views if v.segmentation is self.workspace.segmentation}

    def choose_image(self, image: Image | None) -> None:
        if image is not None and image is not self.image:
            image.events.data.connect(self._announce)
            for name in PLACEMENT:
                getattr(image.events, name).connect(self._on_moved)
        self.image = image
        self._announce()

    def choose_annotations(self, layer: Layer | None) -> None:
        self.annotations = layer
        self._announce()

    def locate(self) -> None:
        """Tell the workspace which slice of which stack is on show."""
        stack, index = None, None
        if self.image is not None:
            stack = self.subject.stack_on(self.image) or stack_of(self.viewer, self.image)
            index = stack.index_at(to_data(self.viewer, self.image, self.viewer.dims.point))
            index = index if stack.holds(index) else None
        self.workspace.show(stack, index)

    def go_to(self, index: Index) -> None:
        if self.image is None or not (stack := self.workspace.stack):
            return
        centre = stack.embed(index, np.array([stack.slice_shape]) / 2)[0]
        position = to_viewer(self.viewer, self.image, centre)
        hidden = self.viewer.dims.ndim - self.image.ndim
        self.viewer.dims.set_point([hidden + axis for axis in stack.axes], position[stack.axes])

    def collect(self, indices: Iterable[Index] | None = None) -> None:
        """Take the user's edits from the result layers: on these slices, or on all."""
        for view in self.views:
            if indices is None:
                view.collect(view.stack.indices)
            elif view.segmentation is self.workspace.segmentation:
                view.collect(indices)

    def read(self) -> None:
        """Take the edits on the slice that was on show, and on the one that now is."""
        self.collect(self.workspace.selection)
        self.locate()
        self.collect(self.workspace.selection)

    def draw_some(self) -> bool:
        """Redraw a frame's worth of stale results. True if more remain."""
        idle = self.workspace.activity is None
        views = [view for view in self.views if idle or view.draws_during_jobs]
        for view in views:
            view.draw(view.slices_per_frame)
        return any(view.stale for view in views)

    def flush(self) -> None:
        """Bring the workspace and every result layer up to date."""
        self.read()
        for view in self.views:
            view.draw()

    @property
    def possible_views(self) -> list[str]:
        """The kinds of result layer that the model has something to show in."""
        if (template := self.workspace.template) is None:
            return []
        contents = {"Labels": template.regions, "Shapes": template.chains, "Points": True}
        return [kind for kind, content in contents.items() if content]

    def want_results(self) -> None:
        """Bring back the mesh and the result layers, if there are none."""
        self.mesh.wanted = True
        if not self.current_views:
            self.add_usual_views()

    def add_usual_views(self) -> None:
        """The first kind that is possible, and the kind that the user annotates in."""
        for number, kind in enumerate(self.possible_views):
            if number == 0 or kind == type(self.annotations).__name__:
                self.add_view(kind)

    def add_view(self, kind: str) -> None:
        template, segmentation = self.workspace.template, self.workspace.segmentation
        if template and segmentation and self.image is not None:
            label = min((region.label for region in template.regions), default=1)
            view = RESULT_LAYERS[kind](segmentation, self.image, label)
            self.views.append(view)
            # Painting announces itself, but undoing it only redraws.
            for name in ("data", "set_data", "paint"):
                if name in view.layer.events:
                    view.layer.events[name].connect(self._announce)
            self.viewer.layers.append(view.layer)

    def draw_mesh(self, vertices: Floats | None = None) -> None:
        """Draw the current slice's mesh, at these vertices if it is still on its way."""
        space = self.workspace
        result = space.result
        state = result, space.show_strain, vertices is None, self.mesh.wanted
        if state == self._mesh_state and vertices is None:
            return
        self._mesh_state = state
        if not (result and result.fit and space.stack) or result.fit.status in ("failed", "absent"):
            self.mesh.clear()
            return
        assert space.index is not None
        fit = result.correction.fit if isinstance(result.correction, Pinned) else result.fit
        positions = space.stack.embed(space.index, fit.vertices if vertices is None else vertices)
        absent = np.flatnonzero(np.isnan(fit.landmarks[:, 0]))
        shown = ~np.isin(fit.simplices, absent).any(axis=1)
        strain = fit.strain[shown] if space.show_strain else None
        self.mesh.draw(self.image, positions, fit.simplices[shown], result.status, strain)

    def _announce(self) -> None:
        self.changed.emit()

    def _on_moved(self, event: Any) -> None:
        for view in self.views:
            if view.image is event.source:
                follow(view.layer, view.image)
        if event.source is self.image:
            self.mesh.follow(self.image)
        self._announce()

    def _on_study(self) -> None:
        """The results of another structure stay in the viewer, as ordinary layers."""
        kept = self.workspace.segmentations.values()
        self.views[:] = [view for view in self.views if view.segmentation in kept]

    def _on_removed(self, event: Any) -> None:
        layer = event.value
        self.subject.on_removed(layer)
        if layer is self.mesh.layer:
            self.mesh.layer, self.mesh.wanted = None, False
        for view in [view for view in self.views if layer is view.layer or layer is view.image]:
            view.collect(view.stack.indices)
            self.views.remove(view)
        if self.workspace.study:
            self.workspace.study.forget(lambda stack: is_stack_of(stack, layer))
        for key, segmentation in list(self.workspace.tracked.items()):
            if is_stack_of(segmentation.stack, layer):
                del self.workspace.tracked[key]
        if layer is self.image:
            self.image = None
            self.workspace.show(None, None)
        if layer is self.annotations:
            self.annotations = None
        self._choose_defaults()

    def _choose_defaults(self) -> None:
        if self.annotations is None:
            self.annotations = next(reversed(self.annotation_layers), None)
        self.choose_image(self.image or next(reversed(self.images), None))
