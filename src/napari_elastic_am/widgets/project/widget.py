"""The Project widget: what a project holds, and the jobs that fill and change it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from napari.viewer import Viewer
from qtpy.QtGui import QAction, QDragEnterEvent, QDropEvent
from qtpy.QtWidgets import (
    QFormLayout,
    QLineEdit,
    QWidget,
)

from ..controls import MenuButton, button, choice, plain_label, row, show_row
from ..dock import Dock
from ..status import StatusLines
from .actions import Actions
from .guidance import next_step, specimen_summary
from .reading import Reading
from .table import SpecimenTable
from .tools import Tools


class ProjectWidget(Dock):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__(napari_viewer)
        self.do = Actions(self.workspace, self.runner, self)
        self.reading = Reading(self.scene, self)
        self._needs: dict[QWidget | QAction, Callable[[], object]] = {}

        self.setAcceptDrops(True)
        self.status = StatusLines(self.workspace, self.do.cancel)
        self.column.addWidget(self.status)
        self._add_menus()
        self._add_contents()
        self.tools = Tools(self.do, self.reading.layers, self.table, self.act)
        self.tools.toggled.connect(self._take_canvas)
        self.column.addWidget(self.tools)
        self.column.addStretch()
        self.reading.contents_read.connect(self._list)
        self.reading.changed.connect(self.refresh)
        self.refresh()

    def on_open(self) -> None:
        self.reading.set_active(True)

    def on_close(self) -> None:
        self.reading.set_active(False)
        self.do.cancel()

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and _dropped(event) and self.workspace.activity is None:
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event:
            self.act(partial(self.do.drop, _dropped(event)))

    def _add_menus(self) -> None:
        do, space = self.do, self.workspace
        new = MenuButton("New", "Make a project in an empty folder.")
        self.open = self.button("Open…", "Open a project's folder.", do.open)
        imports = MenuButton("Import", "Copy images, annotations or metadata into the project.")
        more = MenuButton("More", "Export, join, remove, and check the installation.")
        self._needs |= dict.fromkeys([new, self.open, more], lambda: True)
        self._needs[imports] = lambda: space.project

        def add(
            menu: MenuButton,
            text: str,
            tip: str,
            action: Callable[[], object],
            need: Callable[[], object] = lambda: True,
        ) -> None:
            self._needs[self.entry(menu, text, tip, action)] = need

        def has_project() -> object:
            return space.project

        def has_landmarks() -> bool:
            overview = self.reading.contents.overview
            return bool(overview and overview.template.kind == "landmarks")

        add(new, "2D project…", "For images, and stacks taken slice by slice.", partial(do.new, 2))
        add(new, "3D project…", "For volumes, with landmarks in 3D.", partial(do.new, 3))
        add(imports, "Images…", "PNG, JPEG, TIFF, NIfTI or DICOM files.", do.add_files)
        add(imports, "Folder of images…", "All the images below a folder.", do.add_folder)
        add(imports, "Volumes in a plane…", "A folder of NIfTI or DICOM volumes.", do.add_volumes)
        add(imports, "Landmarks…", "A landmark file of any format.", do.add_landmarks)
        landmark_files = partial(do.add_landmarks, is_folder=True)
        add(imports, "Folder of landmarks…", "A file for each specimen.", landmark_files)
        add(imports, "Masks…", "Label images that are named after their images.", do.add_masks)
        add(imports, "Metadata…", "A CSV or Excel sheet, joined by name.", do.add_metadata)
        add(imports, "Another project…", "Its names get its own as a prefix.", do.merge)
        add(
            more,
            "Export annotations…",
            "The accepted masks, or the landmarks in the format of the suffix that you type.",
            do.export_annotations,
            lambda: space.template_name,
        )
        add(more, "Export metadata…", "As Excel or CSV.", do.export_metadata, has_project)
        add(more, "Join templates…", "Such as leaf and petal, in one.", do.join, has_landmarks)
        add(more, "Add group means…", "Mean shapes and images.", do.add_means, has_landmarks)
        add(
            more,
            "Remove selected",
            "Leave the selected specimens out. Their files stay.",
            lambda: do.remove(self.table.selected),
            lambda: space.specimen,
        )
        add(
            more,
            "Restore…",
            "Bring back specimens that were removed or split.",
            do.restore,
            lambda: space.project and space.project.removed,
        )
        add(more, "Reload", "See what others have saved.", do.reload, has_project)
        add(more, "Check installation", "Say what works and what is missing.", do.check)
        self.column.addLayout(row(new, self.open, imports, more))

    def _add_contents(self) -> None:
        space = self.workspace
        self.title, self.overview, self.about = plain_label(), plain_label(), plain_label()
        self.template = choice("Each template has its own annotations, sets, lists and models.")
        self.template.textActivated.connect(lambda name: self.act(partial(self._choose, name)))
        self._form = QFormLayout()
        self._form.addRow("Template", self.template)
        self.table = SpecimenTable()
        self.table.chosen.connect(partial(setattr, space, "specimen"))
        self.search = QLineEdit()
        self.search.setPlaceholderText("Filter")
        self.search.setToolTip("List only the specimens that have this text in a cell.")
        self.search.textChanged.connect(self._list)
        self.previous = button("Previous", "The specimen above.", partial(self.table.step, -1))
        self.next = button("Next", "The specimen below.", partial(self.table.step, 1))
        self.column.addWidget(self.title)
        self.column.addLayout(self._form)
        self.column.addWidget(self.overview)
        self.column.addLayout(row(self.search, self.previous, self.next))
        self.column.addWidget(self.table, stretch=100)
        self.column.addWidget(self.about)

    def _take_canvas(self) -> None:
        if self.tools.isExpanded():
            self.workspace.editor = None

    def _choose(self, name: str) -> None:
        self.workspace.template_name = name
        self.do.project.current_template = name

    def _list(self) -> None:
        contents = self.reading.contents
        self.table.load(contents.specimens, contents.columns, self.search.text())
        self.template.clear()
        self.template.addItems(contents.templates)
        self.refresh()

    def refresh(self) -> None:
        space, contents, project = self.workspace, self.reading.contents, self.workspace.project
        self.status.refresh(next_step(space, contents))
        self.title.setText(contents.title)
        self.title.setToolTip(str(project.path) if project else "")
        show_row(self._form, self.template, bool(contents.templates))
        self.template.setCurrentText(space.template_name or "")
        self.overview.setText("\n".join(contents.lines))
        self.overview.setVisible(bool(contents.lines))
        self.about.setText(specimen_summary(self.reading.layers.record))
        for part in self.search, self.previous, self.next, self.table, self.about, self.tools:
            part.setVisible(bool(contents.specimens))
        if space.editor and self.tools.isExpanded():
            self.tools.collapse(animate=False)
        self.table.follow(space.specimen)
        for each, need in self._needs.items():
            each.setEnabled(space.activity is None and bool(need()))
        self.tools.refresh(space.activity is None and self.reading.is_current)


def _dropped(event: QDropEvent) -> list[Path]:
    data = event.mimeData()
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()] if data else []
