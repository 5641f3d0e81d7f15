"""The Project widget's small questions and answers."""

from collections.abc import Sequence
from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtGui import QFontDatabase
from qtpy.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QInputDialog,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from ...workflows.workspace import Workspace
from ..controls import choice

JOINS = {"As the file says": None, "In a closed outline": "outline", "In an open path": "path"}
DRAWN_ON = {"Not processed": None, "The originals": "originals", "The processed ones": "processed"}


class ImportDialog(QDialog):
    """Where imported annotations go."""

    def __init__(self, workspace: Workspace, kind: str, parent: QWidget) -> None:
        super().__init__(parent)
        assert workspace.project
        self.setWindowTitle(f"Import {kind}")
        self.setMinimumWidth(360)
        self._kind = kind
        names = [each.name for each in workspace.project.templates.values() if each.kind == kind]
        self.template = choice("Choose a template, or type a name for a new one.", names or [kind])
        self.template.setEditable(True)
        if workspace.template_name in names:
            self.template.setCurrentText(workspace.template_name)
        self.joins = choice("How the points of a new template are joined.", [*JOINS])
        self.drawn_on = choice("Once images are processed, say which were drawn on.", [*DRAWN_ON])
        self.proposed = QCheckBox("Still to be checked")
        self.proposed.setToolTip("Mark them as proposed. Models learn only from accepted ones.")
        self.overwrite = QCheckBox("Replace accepted annotations")
        self.overwrite.setToolTip("Otherwise, what was accepted or rejected stays as it is.")
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow("Template", self.template)
        if kind == "landmarks":
            form.addRow("Points join", self.joins)
        form.addRow("Images", self.drawn_on)
        for control in self.proposed, self.overwrite, buttons:
            form.addRow(control)

    @classmethod
    def ask(cls, workspace: Workspace, kind: str, parent: QWidget) -> dict[str, Any] | None:
        """The keyword arguments of the import, unless the user thinks better of it."""
        dialog = cls(workspace, kind, parent)
        options = dialog._options() if dialog.exec() else None
        dialog.deleteLater()
        return options

    def _options(self) -> dict[str, Any]:
        joins = {"joins": JOINS[self.joins.currentText()]} if self._kind == "landmarks" else {}
        return joins | {
            "template": self.template.currentText().strip() or self._kind,
            "drawn_on": DRAWN_ON[self.drawn_on.currentText()],
            "status": "proposed" if self.proposed.isChecked() else "accepted",
            "overwrite": self.overwrite.isChecked(),
        }


def ask_item(parent: QWidget, title: str, label: str, items: Sequence[str]) -> str | None:
    item, is_chosen = QInputDialog.getItem(parent, title, label, items, editable=False)
    return item if is_chosen else None


def show_text(parent: QWidget, title: str, text: str) -> None:
    dialog, page = QDialog(parent), QPlainTextEdit(text)
    page.setReadOnly(True)
    page.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    QVBoxLayout(dialog).addWidget(page)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.resize(720, 300)
    dialog.show()
