"""The list of groups, and its menu."""

from collections.abc import Callable
from functools import partial

from qtpy.QtCore import Qt
from qtpy.QtGui import QColor, QIcon, QPixmap
from qtpy.QtWidgets import QColorDialog, QListWidget, QListWidgetItem

from ...backend.errors import InputError
from ...project import Project
from ...workflows.shapes.exploration import Exploration
from ...workflows.shapes.groups import read_groups, rows_of, write_groups
from ..controls import MenuButton, ask_path, confirm
from .actions import Actions

Act = Callable[[Callable[[], object]], None]
NAME = Qt.ItemDataRole.UserRole


class GroupList(QListWidget):
    def __init__(self, do: Actions, act: Act) -> None:
        super().__init__()
        self._do, self._shown = do, object()
        self.setToolTip("Ticked groups are shown and compared. Double-click to rename.")
        self.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.setFixedHeight(76)
        self.setStyleSheet("QListWidget::item { padding: 0px; }")
        self.itemChanged.connect(lambda item: act(partial(self._edited, item)))
        self.menu = MenuButton("Groups", "Change, save and open groups.")
        entries = [
            ("Combine", "Make one group of the selected ones.", self._combine),
            ("Delete", "Remove the selected groups.", self._delete),
            ("Clear", "Remove all groups.", lambda: do.set(do.state.with_groups([]))),
            ("Colour…", "Choose the selected groups' colour.", self._colour),
            ("Shuffle colours", "Deal the colours anew.", lambda: do.set(do.state.recoloured())),
            ("Ellipse on or off", "For the selected groups.", self._toggle_ellipses),
            ("Move to top", "Order groups by hand. The first is the usual base.", self._raise),
            ("List members", "Show the selected groups' specimens.", self._list),
            ("Model on these", "Use only their mean and components.", self._base),
            ("Open…", "Add the groups of a table.", self._open),
            ("Save…", "Write the groups to a table.", self._save),
            ("Save in project", "Keep the groups in the project.", self._keep),
            ("Add means to project", "Add each mean shape and image as a specimen.", self._means),
        ]
        self.entries = {t: self.menu.add(t, tip, partial(act, call)) for t, tip, call in entries}

    @property
    def selected(self) -> list[str]:
        return [item.data(NAME) for item in self.selectedItems()]

    def show_groups(self, state: Exploration) -> None:
        if (shown := (state.groups, state.unused, state.space)) == self._shown:
            return
        self._shown, selected = shown, self.selected
        self.blockSignals(True)
        while self.count() > len(state.groups):
            self.takeItem(0)
        for at, group in enumerate(state.groups):
            item, patch = self.item(at) or QListWidgetItem(self), QPixmap(12, 12)
            patch.fill(QColor(group.colour))
            item.setIcon(QIcon(patch))
            item.setText(group.name)
            item.setData(NAME, group.name)
            item.setToolTip(f"{len(rows_of(state.space.specimens, group))} specimens")
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            is_used = group.name not in state.unused
            item.setCheckState(Qt.CheckState.Checked if is_used else Qt.CheckState.Unchecked)
            item.setSelected(group.name in selected)
        self.blockSignals(False)

    def _edited(self, item: QListWidgetItem) -> None:
        state, name = self._do.state, item.data(NAME)
        self._shown = object()
        if item.text() != name:
            self._do.set(state.changing([name], name=item.text().strip() or name))
        else:
            unused = {name} if item.checkState() == Qt.CheckState.Unchecked else set()
            self._do.set(state.with_groups(state.groups, unused=state.unused - {name} | unused))

    def _chosen(self) -> list[str]:
        if not self.selected:
            raise InputError("Select one or more groups in the list first.")
        return self.selected

    def _combine(self) -> None:
        self._do.set(self._do.state.combining(self._chosen()))

    def _delete(self) -> None:
        state, names = self._do.state, self._chosen()
        self._do.set(state.with_groups(each for each in state.groups if each.name not in names))

    def _colour(self) -> None:
        names = self._chosen()
        now = next(each.colour for each in self._do.state.groups if each.name in names)
        if (colour := QColorDialog.getColor(QColor(now), self)).isValid():
            self._do.set(self._do.state.changing(names, colour=colour.name()))

    def _toggle_ellipses(self) -> None:
        self._do.change(plain=self._do.state.plain ^ set(self._chosen()))

    def _raise(self) -> None:
        state, names = self._do.state, self._chosen()
        self._do.set(state.with_groups(sorted(state.groups, key=lambda g: g.name not in names)))
        self._do.restyle(by_mean=False)

    def _list(self) -> None:
        state, names = self._do.state, self._chosen()
        result = state.space.result("members", "The specimens of each group.")
        result.tables["members"] = [
            {"specimen": specimen, "group": group.name}
            for group in state.groups
            for specimen in group.specimens * (group.name in names)
        ]
        self._do.present(lambda _: result)

    def _base(self) -> None:
        self._do.base_on(self._chosen())

    def _open(self) -> None:
        if path := ask_path(self, "Open groups", "Tables", "csv", save=False):
            self._do.set(self._do.state.adding(read_groups(path, self._do.state.space.specimens)))

    def _save(self) -> None:
        if path := ask_path(self, "Save the groups", "Tables", "csv", save=True):
            groups = self._do.state.groups
            self._do.write(path, lambda _: write_groups(path, groups))

    def _project(self) -> Project:
        if (project := self._do.state.space.specimens.project) is None:
            raise InputError("These specimens are not a project's.")
        return project

    def _keep(self) -> None:
        project, groups = self._project(), self._do.state.groups
        kept = project.groups.read_all()
        taken = [g.name for g in groups if kept.get(g.name, g).specimens != g.specimens]
        if not taken or confirm(self, "Replace", f"Replace the project's {', '.join(taken)}?"):
            for group in groups:
                project.groups.save(group, overwrite=True)
            self._changed(f"Saved {len(groups)} groups in {project.name}.")

    def _means(self) -> None:
        self._project()
        state = self._do.state
        self._do.work(
            "Averaging",
            lambda progress: state.space.add_group_means(state.used, progress=progress),
            lambda names: self._changed(f"Added {', '.join(names)}."),
        )

    def _changed(self, text: str) -> None:
        self._do.workspace.project_changed()
        self._do.tell(text)
