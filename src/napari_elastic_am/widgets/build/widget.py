"""The Build widget: point sets, image lists, and the models that are built from them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from napari.viewer import Viewer
from qtpy.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QInputDialog,
    QLineEdit,
    QListWidget,
    QVBoxLayout,
    QWidget,
)
from superqt import QCollapsible

from ...backend.errors import InputError
from ...backend.types import Progress
from ...layers.lasso import POINTS, Lasso
from ...project import Project
from ...workflows.building import choosing
from ...workflows.building.build import build_model, rebuild_model
from ...workflows.building.built import BuiltModel, load_built_model
from ...workflows.building.contents import BuildContents
from ...workflows.building.exploring import explore
from ...workflows.model import load_slice_model
from ...workflows.study import Study
from ..controls import MenuButton, ask_folder, ask_path, choice, confirm, plain_label, row
from ..dock import open_dock
from ..model_dock import ModelDock, form
from ..project.dialogs import ask_item
from ..project.reading import Reader
from .lists import ListDialog
from .options import SETTINGS


class BuildWidget(ModelDock):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer, "Build")
        self.contents, self.lasso = BuildContents(), Lasso(self.scene)
        self._reader = Reader(self.workspace, self, self.soon)
        self._on_canvas: object = None
        self._set = self._list = self._model = ""
        self.lasso.changed.connect(self.soon)
        self.open = self.button("Open a project…", "A project's folder.", self._open)
        self.body = QWidget()
        self._rows = QVBoxLayout(self.body)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self._add_sources()
        self._add_building()
        self._add_models()
        self.column.addWidget(self.open)
        self.column.addWidget(self.body)
        self.column.addStretch()

    @property
    def is_idle(self) -> bool:
        return super().is_idle and self._reader.is_at(self._key)

    @property
    def _key(self) -> object:
        return self.workspace.project, self.workspace.template_name, self.workspace.project_changes

    @property
    def _place(self) -> tuple[Project, str]:
        assert self.workspace.project and self.workspace.template_name
        return self.workspace.project, self.workspace.template_name

    def _add_sources(self) -> None:
        self.template = choice("Each template has its own sets, lists and models.")
        self.sets = choice("The points to model. Lasso them on the canvas, or choose a set.")
        self.lists = choice("The specimens to model.")
        for box, take in [
            (self.template, self._choose_template),
            (self.sets, self._choose_set),
            (self.lists, self._choose_list),
        ]:
            box.activated.connect(lambda _, b=box, t=take: self.act(partial(t, b.currentData())))
        self.set_menu = menu = MenuButton("Set", "Name, combine and import point sets.")
        self.entry(menu, "Save set…", "Name the picked points.", self._save_set)
        self.entry(
            menu, "Clear", "Pick no points, which models all.", partial(self._choose_set, "")
        )
        self.entry(menu, "Add a set…", "Pick another set's points too.", self._add_set)
        self.entry(menu, "Import sets…", "From a project with this template.", self._import_sets)
        self.edit_list = self.button(
            "Choose…", "By hand, wildcard, regular expression or metadata.", self._edit_list
        )
        self.in_context = QCheckBox("In context")
        self.in_context.setToolTip("Keep the other points in the model, held at their mean.")
        rows = QFormLayout()
        rows.addRow("Template", self.template)
        rows.addRow("Points", points := row(self.sets, self.in_context, menu))
        rows.addRow("Specimens", specimens := row(self.lists, self.edit_list))
        points.setStretch(0, 1)
        specimens.setStretch(0, 1)
        self._rows.addLayout(rows)

    def _add_building(self) -> None:
        self.name = QLineEdit("model")
        self.name.setToolTip("What the model is called in the project.")
        self.build = self.button(
            "Build", "Build shape, appearance and combined models.", self._build
        )
        self.settings, self.options = form(SETTINGS), QCollapsible("Options")
        self.settings.appearance.changed.connect(self.soon, max_args=0)
        self.options.setToolTip("The kind of appearance model, its resolution, and the alignment.")
        self.options.addWidget(self.settings.native)
        self._rows.addWidget(self.options)
        self._rows.addLayout(row(self.name, self.build))

    def _add_models(self) -> None:
        self.models, self.about = QListWidget(), plain_label()
        self.models.setToolTip("The template's models.")
        self.models.setFixedHeight(84)
        self.models.currentRowChanged.connect(self._choose_model)
        self.modes = self.button("Modes", "Explore the model with sliders.", self._show_modes)
        self.space = self.button("Shape Space", "Plot its specimens.", self._show_space)
        self.segment = self.button("Segment", "Fit images with it.", self._segment)
        self.more = more = MenuButton("More", "Build again, or export.")
        self.entry(more, "Build again", "From the annotations as they now are.", self._rebuild)
        self.entry(more, "Export…", "As an .eam file.", self._export)
        self._rows.addWidget(self.models)
        self._rows.addWidget(self.about)
        self._rows.addLayout(row(self.modes, self.space, self.segment, more))

    def refresh(self) -> None:
        space, contents, picked = self.workspace, self.contents, self.lasso.picked
        read = partial(BuildContents.of, space.project, space.template_name)
        if self.parent() is not None:
            self._reader.request(self._key, read, self._take)
        self.runner.attempt(self._show_example)
        self.status.refresh(self._next_step())
        self.open.setVisible(space.project is None)
        self.body.setVisible(contents.template is not None and space.template_name is not None)
        self.body.setEnabled(space.activity is None)
        if not picked or set(contents.sets.get(self._set, ())) != picked:
            self._set = ""
        _fill(self.template, {name: name for name in contents.templates}, space.template_name)
        unsaved = {None: f"{len(picked)} picked"} if picked and not self._set else {}
        sets = {name: f"{name} ({len(own)})" for name, own in contents.sets.items()}
        _fill(self.sets, {"": "All points"} | sets | unsaved, None if unsaved else self._set)
        lists = {name: f"{name} ({len(own)})" for name, own in contents.lists.items()}
        _fill(self.lists, {"": f"All {len(contents.annotated)} annotated"} | lists, self._list)
        for control in self.sets, self.set_menu:
            control.setEnabled(contents.example is not None)
        self.in_context.setEnabled(bool(picked))
        self.settings.coefficients.enabled = self.settings.appearance.value == "wavelets"
        self.build.setEnabled(len(contents.annotated) > 0)
        is_chosen = self._model in contents.models
        self.about.setText(contents.about(self._model) if is_chosen else "")
        for part in self.models, self.about, self.modes, self.space, self.segment, self.more:
            part.setVisible(is_chosen)

    def _next_step(self) -> str:
        contents = self.contents
        if self.workspace.project is None:
            return "Open a project here, or make one in Project."
        if not contents.annotated:
            return "Accept a few annotations in Annotate, or import some in Project."
        if contents.example is not None and not self.is_active:
            return "Choose from Points to see the landmarks on the canvas again."
        if contents.changes.get(self._model):
            return f"{self._model} is out of date. Choose More > Build again."
        if contents.models:
            return "Open a model in Modes, Shape Space or Segment, or build another."
        if contents.example is None:
            return "Press Build. The masks are traced into landmarks."
        return "Press Build. To model a part, first drag round its points. Alt-drag takes some out."

    def _take(self, contents: BuildContents | None) -> None:
        old, self.contents = self.contents.template, contents or BuildContents()
        contents, new = self.contents, self.contents.template
        if (old and (old.name, old.ids)) != (new and (new.name, new.ids)):
            self.lasso.pick(())
        self._list = self._list if self._list in contents.lists else ""
        names = list(contents.models)
        at = names.index(self._model) if self._model in names else 0
        self.models.clear()
        self.models.addItems(n + " (out of date)" * bool(contents.changes[n]) for n in names)
        self.models.setCurrentRow(at)

    def _show_example(self) -> None:
        contents = self.contents
        if (key := contents.example_key if self.is_active else None) == self._on_canvas:
            return
        self._on_canvas = key
        if key and contents.template and contents.example is not None:
            self.lasso.show(contents.example, contents.template.joins.edges, contents.photo)
        else:
            self.lasso.clear()

    def _open(self) -> None:
        if folder := ask_folder(self, "Open a project"):
            self.work("Opening", lambda _: Project(folder), self.workspace.open_project)

    def _choose_template(self, name: str) -> None:
        self.workspace.template_name = name

    def _choose_set(self, name: str | None) -> None:
        if name is not None:
            self._set = name
            self.lasso.pick(self.contents.sets.get(name, ()))
        if self.lasso.get(POINTS) is None:
            self._on_canvas = None

    def _choose_list(self, name: str) -> None:
        self._list = name

    def _choose_model(self, at: int) -> None:
        if at >= 0:
            self._model = list(self.contents.models)[at]
            self.soon()

    def _save_set(self) -> None:
        (project, template), picked = self._place, sorted(self.lasso.picked)
        if not picked:
            raise InputError("Drag round some points on the canvas first.")
        name, is_given = QInputDialog.getText(self, "Save the set", "Name")
        is_taken = name.strip() in self.contents.sets
        if is_given and (not is_taken or confirm(self, "Replace", f"Replace the set {name}?")):
            saved = choosing.save_point_set(
                project, name, picked, template=template, overwrite=is_taken
            )
            self._set, self.contents.sets[saved.name] = saved.name, tuple(picked)
            self.workspace.project_changed()

    def _add_set(self) -> None:
        if not (sets := self.contents.sets):
            raise InputError("There is no saved set yet.")
        if name := ask_item(self, "Add a set", "Also pick the points of", list(sets)):
            self.lasso.pick(self.lasso.picked | set(sets[name]))

    def _import_sets(self) -> None:
        project, template = self._place

        def done(names: list[str]) -> None:
            self.workspace.project_changed()
            self.tell(f"Imported {', '.join(names)}.")

        if folder := ask_folder(self, "A project with the same template"):
            job = choosing.import_point_sets
            self.work("Importing", lambda _: job(project, Project(folder), template), done)

    def _edit_list(self) -> None:
        ticked = self.contents.lists.get(self._list, self.contents.annotated)
        dialog = ListDialog(*self._place, self._list, ticked, self)
        if dialog.exec():
            self._list = dialog.name.text().strip()
            self.workspace.project_changed()
        dialog.deleteLater()

    def _build(self) -> None:
        (project, template), name = self._place, self.name.text().strip()
        is_taken = name in self.contents.models
        if is_taken and not confirm(self, "Replace", f"Replace the model {name}?"):
            return
        options: dict[str, Any] = self.settings.asdict() | {
            "template": template,
            "point_set": self._set or sorted(self.lasso.picked) or None,
            "in_context": self.in_context.isChecked() and bool(self.lasso.picked),
            "image_list": self._list or None,
            "overwrite": is_taken,
        }
        self.work(
            "Building", lambda p: build_model(project, name, progress=p, **options), self._built
        )

    def _rebuild(self) -> None:
        project, template = self._place
        self.work("Building", partial(rebuild_model, project, self._model, template), self._built)

    def _built(self, model: BuiltModel) -> None:
        self._model, self.workspace.built = model.name, model
        self.workspace.project_changed()
        self.tell(" ".join([f"Built {model.name}: {model.summary}", *model.notes]))

    def _with_model(self, use: Callable[[BuiltModel], Any], then: Callable[[Any], Any]) -> None:
        (project, template), name = self._place, self._model

        def load(_: Progress) -> tuple[BuiltModel, Any]:
            return (model := load_built_model(project, name, template)), use(model)

        def take(found: tuple[BuiltModel, Any]) -> None:
            self.workspace.built = found[0]
            then(found[1])

        self.work("Opening", load, take)

    def _show_modes(self) -> None:
        self._with_model(lambda _: "Modes", partial(open_dock, self.viewer))

    def _show_space(self) -> None:
        def show(state: Any) -> None:
            self.workspace.shapes = state
            open_dock(self.viewer, "Shape Space")

        self._with_model(explore, show)

    def _segment(self) -> None:
        project, template = self._place
        path = project.model_path(self._model, template)

        def begin(study: Study) -> None:
            self.scene.flush()
            self.workspace.begin(study)
            self.workspace.plane = study.model.plane or self.workspace.plane
            open_dock(self.viewer, "Segment")

        self.work("Opening", lambda _: Study(load_slice_model(path)), begin)

    def _export(self) -> None:
        if path := ask_path(self, "Export the model", "Models", "eam", save=True):
            self._with_model(lambda model: model.save(path), lambda _: self.tell(f"Saved {path}."))


def _fill(box: QComboBox, items: dict[Any, str], current: str | None) -> None:
    if [*items.items()] != [(box.itemData(at), box.itemText(at)) for at in range(box.count())]:
        box.clear()
        for key, text in items.items():
            box.addItem(text, key)
    box.setCurrentIndex(list(items).index(current) if current in items else 0)
