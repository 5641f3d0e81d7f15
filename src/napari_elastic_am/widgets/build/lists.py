"""The window in which an image list is chosen."""

from collections.abc import Collection

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QDialog, QLineEdit, QListWidget, QListWidgetItem, QVBoxLayout, QWidget

from ...backend.errors import InputError
from ...project import Project
from ...workflows.building.choosing import choose_specimens, save_image_list
from ..controls import button, choice, confirm, plain_label, row

TESTS = {"Wildcard": "leaf*.png", "Regular expression": "^leaf[0-9]+"}
TICKED, UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class ListDialog(QDialog):
    """Accepted once the list is saved."""

    def __init__(
        self, project: Project, template: str, name: str, ticked: Collection[str], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._project, self._template, self._columns = project, template, list(project.metadata)
        self.setWindowTitle("Image list")
        self.test = choice(
            "Match the names, or the values in a metadata column.",
            [*TESTS, *(f"Column {title}" for title in self._columns)],
        )
        self.pattern, self.name = QLineEdit(), QLineEdit(name)
        self.pattern.setToolTip("What matches is ticked. Separate a column's values by commas.")
        self.name.setToolTip("What the list is called in the project.")
        self.name.setPlaceholderText("The list's name")
        self.specimens, self.count = QListWidget(), plain_label()
        self.specimens.setToolTip("Tick specimens by hand.")
        self.specimens.setUniformItemSizes(True)
        self._items = {each: QListWidgetItem(each, self.specimens) for each in project.specimens}
        self.save = button("Save", "Keep the ticked specimens as a list.", self._save)
        self.save.setDefault(True)
        layout = QVBoxLayout(self)
        layout.addLayout(row(self.test, self.pattern))
        layout.addWidget(self.specimens)
        every = button("All", "Tick every specimen.", lambda: self._tick(project.specimens))
        layout.addLayout(row(every, button("None", "Tick none.", lambda: self._tick(()))))
        layout.addWidget(self.count)
        layout.addLayout(row(self.name, self.save, button("Cancel", "Save nothing.", self.reject)))
        self.test.setMinimumWidth(160)
        self.test.activated.connect(self._match)
        self.pattern.textChanged.connect(self._match)
        self.specimens.itemChanged.connect(self._count)
        self._match()
        self._tick(ticked)
        self.resize(440, 480)

    @property
    def ticked(self) -> list[str]:
        return [name for name, item in self._items.items() if item.checkState() == TICKED]

    def _tick(self, names: Collection[str]) -> None:
        chosen = set(names)
        self.specimens.blockSignals(True)
        for name, item in self._items.items():
            item.setCheckState(TICKED if name in chosen else UNTICKED)
        self.specimens.blockSignals(False)
        self._count()

    def _count(self) -> None:
        self.count.setText(f"{len(self.ticked)} of {len(self._items)} specimens")

    def _match(self) -> None:
        at, text, project = self.test.currentIndex(), self.pattern.text(), self._project
        self.pattern.setPlaceholderText(TESTS.get(self.test.currentText(), "north, s*"))
        if not text:
            return
        try:
            if at == 0:
                self._tick(choose_specimens(project, wildcard=text))
            elif at == 1:
                self._tick(choose_specimens(project, regex=text))
            else:
                where = {self._columns[at - 2]: [value.strip() for value in text.split(",")]}
                self._tick(choose_specimens(project, where=where))
        except InputError as error:
            self._tick(())
            self.count.setText(str(error))

    def _save(self) -> None:
        name, project = self.name.text().strip(), self._project
        is_taken = name in project.image_lists(self._template)
        if is_taken and not confirm(self, "Replace", f"Replace the list {name}?"):
            return
        try:
            save_image_list(project, name, self.ticked, template=self._template, overwrite=is_taken)
        except InputError as error:
            self.count.setText(str(error))
        else:
            self.accept()
