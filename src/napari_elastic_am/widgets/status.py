"""The lines at the top of a widget: the next step, the last notice, and a job's progress."""

from collections.abc import Callable

from qtpy.QtWidgets import QProgressBar, QVBoxLayout, QWidget

from ..workflows.workspace import Workspace
from .controls import button, plain_label, row

BANNER = "padding: 6px; border-radius: 3px; background: rgba({}, 60);"


class StatusLines(QWidget):
    def __init__(self, workspace: Workspace, cancel: Callable[[], object]) -> None:
        super().__init__()
        self._space = workspace
        self.hint, self.notice, self.progress = plain_label(), plain_label(), QProgressBar()
        self.hint.setStyleSheet(BANNER.format("60, 140, 255"))
        self.hint.setMinimumHeight(48)
        self.progress.setToolTip("How far the job has come.")
        self.cancel = button("Cancel", "Stop, keeping what is finished.", cancel)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.hint)
        layout.addWidget(self.notice)
        layout.addLayout(row(self.progress, self.cancel))

    def refresh(self, next_step: str) -> None:
        notice, activity = self._space.notice, self._space.activity
        self.hint.setText(f"{activity.title}…" if activity else next_step)
        self.notice.setVisible(notice is not None)
        if notice and self.notice.text() != notice.text:
            tint = "255, 60, 60" if notice.is_error else "60, 200, 120"
            self.notice.setText(notice.text)
            self.notice.setStyleSheet(BANNER.format(tint))
        for control in self.progress, self.cancel:
            control.setVisible(activity is not None)
        if activity:
            self.progress.setRange(0, activity.total)
            self.progress.setValue(activity.done)
