"""The Template widget: which points every image gets, and how they are joined."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from napari.layers import Layer
from napari.viewer import Viewer
from qtpy.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QInputDialog,
    QLineEdit,
    QRadioButton,
    QSpinBox,
)

from ...backend.errors import InputError
from ...backend.types import Floats
from ...layers.drawing import add_drawing, drawings, template_maker
from ...layers.pinning import Handles, Looks, Move, Press
from ...layers.project import Shown
from ...project import Project, ProjectTemplate
from ...workflows.editing import design
from ...workflows.editing.designer import Designer
from ...workflows.editing.places import Place
from ...workflows.editing.templates import (
    from_specimen,
    import_template,
    save_template,
    traced,
    update_projects,
)
from ...workflows.inputs import MOST_LANDMARKS
from ...workflows.workspace import Notice
from ..annotate.dock import EditorDock
from ..controls import MenuButton, ask_folder, choice, confirm, list_layers, plain_label, row
from ..dock import Action
from ..jobs import Job
from ..project.dialogs import ask_item
from ..project.reading import Reader

LOOSE, SELECTED = (1, 0.25, 0.25, 1), (1, 0, 1, 1)
TOOLS = {
    "Move": "Drag a point to move it. Click to select it, and with Shift to select more.",
    "Add": "Click to add a primary point, or on an edge to add a secondary to it.",
    "Join": "Click points in turn to join them. Doing so again removes their edge.",
}


class TemplateWidget(EditorDock):
    def __init__(self, napari_viewer: Viewer) -> None:
        keys: dict[str, Action] = {
            **dict.fromkeys(["Delete", "Backspace"], self._delete),
            "Control-Z": partial(self._retrace, False),
            "Control-Shift-Z": partial(self._retrace, True),
        }
        super().__init__(napari_viewer, "Template", keys)
        self._opener, self._loader = (Reader(self.workspace, self, self.soon) for _ in range(2))
        self.opened: Designer | None = None
        self._image: Shown | None = None
        self._shown: Place | None = None
        self._drawing: Layer | None = None
        self._add_sources()
        self._add_tools()
        self._add_saving()

    @property
    def designer(self) -> Designer:
        if self.opened is None:
            raise InputError("There is no image to make a template on.")
        return self.opened

    @property
    def is_idle(self) -> bool:
        return super().is_idle and not (self._opener.is_busy or self._loader.is_busy)

    def _add_sources(self) -> None:
        self.template = choice("The template to edit.")
        self.template.setPlaceholderText("Not saved yet")
        self.template.textActivated.connect(lambda name: self.act(partial(self._choose, name)))
        self.new = MenuButton("New", "Begin another template.")
        self.jump = choice("The image to place the points on.")
        self.jump.activated.connect(lambda at: self.act(partial(self._go, at)))
        self.source = choice("A Shapes or Labels layer with an outline on this image.")
        self.draw = MenuButton("Draw", "Draw on the image. Double-click to finish a line.")
        self.count = QSpinBox()
        self.count.setToolTip("How many points to place along the drawing.")
        self.count.setRange(3, MOST_LANDMARKS)
        self.count.setValue(30)
        self.make = self.button("Make template", "Put the points along the drawing.", self._make)
        entries: list[tuple[MenuButton, str, str, Action]] = [
            (self.new, "Empty", "Add its points one by one.", self._begin_empty),
            (self.new, "From another project…", "Copy one of its templates.", self._import),
            (self.draw, "Polygon", "A closed line.", partial(self._begin_drawing, "add_polygon")),
            (self.draw, "Path", "An open line.", partial(self._begin_drawing, "add_polyline")),
            (self.draw, "Trace the object", "Its mask, or a plain background.", self._trace),
        ]  # fmt: skip
        for entry in entries:
            self.entry(*entry)
        form = QFormLayout()
        for title, controls in [
            ("Template", (self.template, self.new)),
            ("Image", (self.jump,)),
            ("Drawing", (self.source, self.draw)),
            ("Points", (self.count, self.make)),
        ]:
            form.addRow(title, line := row(*controls))
            line.setStretch(0, 1)
        self.body_column.addLayout(form)

    def _add_tools(self) -> None:
        self.tools = {name: QRadioButton(name) for name in TOOLS}
        for name, tool in self.tools.items():
            tool.setToolTip(TOOLS[name])
            tool.clicked.connect(self._on_tool)
        self.tools["Move"].setChecked(True)
        self.point_name = QLineEdit()
        self.point_name.setToolTip("The selected point's name.")
        self.point_name.setPlaceholderText("Point's name")
        self.point_name.editingFinished.connect(partial(self.act, self._rename))
        self.primary = QCheckBox("Primary")
        self.primary.setToolTip("A primary marks a feature. Secondaries lie on a line between two.")
        self.primary.clicked.connect(lambda on: self.act(partial(self._set, is_primary=on)))
        self.delete = self.button("Delete", "Remove the selected points (Delete).", self._delete)
        self.space = self.button(
            "Space evenly",
            "Space the secondaries along a cubic spline between their primaries.",
            lambda: self.designer.apply(design.spaced_evenly),
        )
        self.undo = self.button(
            "Undo", "Take back a change (Ctrl+Z).", partial(self._retrace, False)
        )
        self.redo = self.button(
            "Redo", "Make it again (Ctrl+Shift+Z).", partial(self._retrace, True)
        )
        self.more = MenuButton("More", "Regions, edit sets and mirror pairs.")
        entries: list[tuple[str, str, Action]] = [
            ("Take this image's landmarks", "An annotated image becomes the guide.", self._take),
            ("Name a region…", "The one that the selected point bounds.", self._name_region),
            ("Name an edit set…", "The selected points. With none, it is removed.", self._name_set),
            ("Pair as mirror images", "Two selected points, which mirroring swaps.", self._pair),
        ]
        for entry in entries:
            self.entry(self.more, *entry)
        self.summary = plain_label()
        self.body_column.addSpacing(8)
        self.body_column.addLayout(row(*self.tools.values()))
        self.body_column.addLayout(row(self.point_name, self.primary, self.delete))
        self.body_column.addLayout(row(self.space, self.undo, self.redo, self.more))
        self.body_column.addWidget(self.summary)

    def _add_saving(self) -> None:
        self.name = QLineEdit()
        self.name.setToolTip(
            "Under a new name, the old template stays and its annotations are copied."
        )
        self.name.textEdited.connect(self.soon)
        self.save = self.button("Save", "Keep the template in the project.", self._save)
        self.save_all = self.button(
            "Update projects…",
            "Save, and update this template in every project below a folder.",
            self._save_everywhere,
        )
        self.annotate = self.button(
            "Annotate", "Place the points on every image.", partial(self.hand_over, "Annotate")
        )
        form = QFormLayout()
        form.addRow("Name", self.name)
        self.body_column.addSpacing(8)
        self.body_column.addLayout(form)
        self.body_column.addLayout(row(self.save, self.save_all, self.annotate))

    def follow(self) -> None:
        space, project = self.workspace, self.workspace.project
        if project is None or self.mouse.is_dragging:
            return
        if self.opened and self.opened.project is not project:
            self.opened = self._image = None
        key = project, space.template_name, space.project_changes
        read = partial(Designer, project, space.template_name, space.specimen)
        self._opener.request(key, read, self._adopt)
        if (designer := self.opened) is None:
            self.layers.close()
            return
        if self.layers.image is not None and designer.place == self._shown:
            designer.place = designer.place._replace(slice=self.layers.index)
        specimen = designer.place.specimen
        self._loader.request(
            (project, specimen, space.project_changes),
            partial(Shown.read, project, specimen, None),
            partial(setattr, self, "_image"),
        )
        if self._image and self._image.image and self._image.record.name == specimen:
            self.layers.show(self._image.image, designer.place.slice)
            self._shown = designer.place
            self._draw(designer.template)
        self._describe(designer)

    def pause(self) -> None:
        self._shown = None

    def next_step(self) -> str:
        if (designer := self.opened) is None:
            return "Reading…" if self._opener.is_busy else "Add images to the project."
        if self._drawing in self.viewer.layers:
            return "Click along the outline, and double-click to finish. Then Make template."
        if tool := next((name for name in ("Add", "Join") if self.tools[name].isChecked()), None):
            return TOOLS[tool]
        if not designer.template.points and self.layers.ndim == 3:
            return "Choose Add, and click each point on the slice where it lies."
        if not designer.template.points:
            return "Draw an outline or choose a mask, then Make template. Or Add points one by one."
        if design.loose(designer.template):
            return "The red secondaries need a primary on both sides. Make them primary, or Join."
        if designer.is_changed:
            return "Move, name and join the points as you like. Then Save."
        return "Press Annotate to place these points on the images."

    def handles(self) -> Handles | None:
        if self.opened is None or self.workspace.activity or self._shown != self.opened.place:
            return None
        return self.layers.handles(design.positions(self.opened.template, self.layers.ndim))

    def takes(self, press: Press) -> bool:
        return press.index is not None or (press.control and bool(self.designer.template.points))

    def drag(self, press: Press) -> Move:
        """With Control, all the points move."""
        designer, start = self.designer, design.positions(self.designer.template, self.layers.ndim)

        def move(position: Floats, is_done: bool) -> None:
            places = start + (position - press.position) * press.control
            if not press.control:
                places[press.index] = position
            template = design.moved(designer.template, places)
            if is_done:
                designer.change(designer.on_image(template))
                self.soon()
            self._draw(template)

        return move

    def tap(self, press: Press) -> None:
        designer, index = self.designer, press.index
        self.workspace.notice = None
        self.soon()
        if press.is_right:
            designer.selected = []
        elif index is None and self.tools["Add"].isChecked():
            designer.add(press.position, press.reach)
        elif index is not None and self.tools["Join"].isChecked():
            designer.join(index)
        else:
            designer.select(index, extend=press.shift)

    def _adopt(self, fresh: Designer | None) -> None:
        """Edits that are not yet saved stay."""
        old = self.opened
        if fresh and fresh.project is not self.workspace.project:
            return
        if old and fresh and (old.is_changed or old.template == fresh.template):
            old.catch_up(fresh)
        else:
            self.opened = fresh
            self.name.setText(fresh.template.name if fresh else "")
        self.template.clear()
        self.jump.clear()
        if fresh:
            self.template.addItems(fresh.names)
            self.jump.addItems([*map(str, fresh.places)])

    def _draw(self, template: ProjectTemplate) -> None:
        selected, points = self.designer.selected, template.points
        looks = Looks.of(len(points), design.primaries(template), None)
        looks.colours[design.loose(template)] = LOOSE
        looks.colours[selected] = SELECTED
        labels = [
            f"  {point.name or index + 1}"
            if point.is_primary or point.name or index in selected
            else ""
            for index, point in enumerate(points)
        ]
        places = design.positions(template, self.layers.ndim)
        self.layers.draw(places, looks, design.edges(template), labels=labels)

    def _describe(self, designer: Designer) -> None:
        template = designer.template
        chosen = [template.points[index] for index in designer.selected]
        found = drawings(self.viewer)
        kept = [layer for layer in found if layer.name == self.source.currentText()]
        source = self._drawing if self._drawing in found else next(iter(kept or found[::-1]), None)
        list_layers(self.source, found, source)
        self.template.setCurrentIndex(
            self.template.findText(template.name if template.revision else "")
        )
        self.jump.setCurrentIndex(designer.places.index(designer.place))
        if not self.point_name.isModified():
            self.point_name.setText(chosen[0].name if len(chosen) == 1 else "")
        self.primary.setChecked(bool(chosen) and all(point.is_primary for point in chosen))
        self.summary.setText(_summary(template))
        is_renamed = self.name.text().strip() != template.name
        wanted = {
            self.make: found and self.layers.ndim == 2,
            **dict.fromkeys([self.draw, self.source, self.count], self.layers.ndim == 2),
            self.point_name: len(chosen) == 1,
            self.primary: chosen,
            self.delete: chosen,
            self.space: len(template.points) > 2,
            self.undo: designer.history.peek(forward=False),
            self.redo: designer.history.peek(forward=True),
            self.save: template.points and (designer.is_changed or is_renamed),
            self.save_all: template.revision and not is_renamed,
            self.annotate: template.revision and not designer.is_changed,
        }
        for control, is_enabled in wanted.items():
            control.setEnabled(bool(is_enabled))

    def _on_tool(self) -> None:
        if self.opened:
            self.opened.selected = []
        self.layers.select()
        self.soon()

    def _choose(self, name: str) -> None:
        question = "The changes to this template are not saved. Drop them?"
        if not self.designer.is_changed or confirm(self, "Another template", question):
            self.opened, self.workspace.template_name = None, name
            self._opener.reset()

    def _go(self, at: int) -> None:
        self.designer.place = self.designer.places[at]

    def _retrace(self, forward: bool) -> None:
        name = self.designer.template.name
        self.designer.retrace(forward)
        if self.designer.template.name != name:
            self.name.setText(self.designer.template.name)

    def _begin_with(self, template: ProjectTemplate, is_on_image: bool = True) -> None:
        designer = self.designer
        designer.begin(designer.on_image(template) if is_on_image else template)
        self.name.setText(designer.template.name)
        self.tools["Move" if template.points else "Add"].setChecked(True)
        self._end_drawing()

    def _begin_empty(self) -> None:
        self._begin_with(ProjectTemplate(name="landmarks"))

    def _begin_drawing(self, mode: str) -> None:
        if self._drawing in self.viewer.layers and self._drawing is not None:
            self.viewer.layers.selection.active, self._drawing.mode = self._drawing, mode
        elif self.layers.image is not None:
            self._drawing = add_drawing(self.viewer, self.layers.image, mode)

    def _end_drawing(self) -> None:
        if self._drawing in self.viewer.layers:
            self.viewer.layers.remove(self._drawing)
        self._drawing = None
        self.layers.select()

    def _make(self) -> None:
        if (image := self.layers.image) is None:
            return
        layer = self.viewer.layers[self.source.currentText()]
        layer.mode = "pan_zoom"  # Ends a line that is still being drawn.
        make = template_maker(self.viewer, layer, image, self.count.value())
        self.runner.start("Tracing", lambda job: job.then(self._begin_with, make()))

    def _trace(self) -> None:
        trace = partial(traced, self.project, self.designer.place, self.count.value())
        self.runner.start("Tracing", lambda job: job.then(self._begin_with, trace()))

    def _import(self) -> None:
        if folder := ask_folder(self, "Choose the project to copy from"):
            names = list(Project(folder).templates)
            if len(names) < 2:
                self._read_other(folder, None)
            elif name := ask_item(self, "Import a template", "Template", names):
                self._read_other(folder, name)

    def _read_other(self, folder: Path, name: str | None) -> None:
        self.runner.start(
            "Reading", lambda job: job.then(self._begin_with, import_template(folder, name), False)
        )

    def _take(self) -> None:
        designer = self.designer
        if not designer.template.revision:
            raise InputError("A new template has no annotations yet.")
        designer.change(from_specimen(self.project, designer.template, *designer.place))

    def _set(self, **fields: Any) -> None:
        self.designer.apply(partial(design.changed, indices=self.designer.selected, **fields))

    def _rename(self) -> None:
        if self.point_name.isModified():
            self.point_name.setModified(False)
            self._set(name=self.point_name.text().strip())

    def _delete(self) -> None:
        self.designer.delete()

    def _pair(self) -> None:
        if len(selected := self.designer.selected) != 2:
            raise InputError("Select two points, the second with Shift.")
        self.designer.apply(lambda template: design.paired(template, *selected))

    def _name_set(self) -> None:
        edit = partial(design.with_edit_set, indices=self.designer.selected)
        self._ask_name("Edit set", lambda template, name: edit(template, name))

    def _name_region(self) -> None:
        label = self.designer.region()
        self._ask_name("Region", lambda own, name: design.with_region_name(own, label, name))

    def _ask_name(self, what: str, edit: Callable[[ProjectTemplate, str], ProjectTemplate]) -> None:
        name, is_given = QInputDialog.getText(self, what, "Name")
        if is_given and name.strip():
            self.designer.change(edit(self.designer.template, name.strip()))

    def _save_everywhere(self) -> None:
        if folder := ask_folder(self, "Update the template in every project below"):
            self._save(folder)

    def _save(self, everywhere: Path | None = None) -> None:
        designer, space = self.designer, self.workspace
        project, template, earlier = designer.project, designer.template, designer.saved
        if not (name := self.name.text().strip()):
            raise InputError("Give the template a name.")
        lost = len(set(earlier.ids) - set(template.ids)) if earlier and template.revision else 0
        question = f"This removes {lost} of the points from every annotation. Go on?"
        if lost and name == template.name and not confirm(self, "Update the template", question):
            return

        def finish(text: str, is_error: bool) -> None:
            project.current_template = space.template_name = name
            self.opened = None
            space.project_changed()
            space.notice = Notice(text, is_error)

        def work(job: Job) -> None:
            report = save_template(project, template, name, progress=job.progress)
            texts = [f"Saved {name}."]
            if report.done:
                texts.append(f"The new points are to be checked on {len(report.done)} specimens.")
            if everywhere:
                report = update_projects(everywhere, template, earlier, progress=job.progress)
                texts += [f"Other projects updated: {len(report.done)}.", *report.notes[:3]]
            job.then(finish, " ".join(texts), bool(report.notes))

        self.runner.start("Saving", work)


def _summary(template: ProjectTemplate) -> str:
    count, primary = len(template.points), len(design.primaries(template))
    lines = [f"{count} points, {primary} of them primary, and {len(design.edges(template))} edges."]
    named = {
        "Regions": [area.name or f"label {area.label}" for area in template.regions],
        "Edit sets": list(template.edit_sets),
        "Mirror pairs": [
            "–".join(map(str, np.add(template.indices(p), 1))) for p in template.pairs
        ],
        "Lacking a primary on one side": [str(index + 1) for index in design.loose(template)],
    }
    lines += [f"{title}: {', '.join(names[:12])}." for title, names in named.items() if names]
    return "\n".join(lines)
