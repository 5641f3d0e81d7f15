"""The lines at the top of a widget: the next step, the last notice, and a job's progress."""

from collections.abc import Callable

from qtpy.QtWidgets import QHBoxLayout, QLabel, QProgressBar, QVBoxLayout, QWidget

from ..workflows.workspace import Activity, Notice, Workspace
from .controls import button, plain_label

BLUE, GREEN, RED = "60, 140, 255", "60, 200, 120", "255, 60, 60"


def show_banner(label: QLabel, message: Notice | str) -> None:
    """Plain text is a hint."""
    if isinstance(message, str):
        text, tint = message, BLUE
    else:
        text, tint = message.text, RED if message.is_error else GREEN
    label.setText(text)
    style = f"padding: 6px; border-radius: 3px; background: rgba({tint}, 60);"
    if style != label.styleSheet():
        label.setStyleSheet(style)


class JobProgress(QWidget):
    def __init__(self, cancel: Callable[[], object]) -> None:
        super().__init__()
        self.bar = QProgressBar()
        self.bar.setToolTip("How far the job has come.")
        self.cancel = button("Cancel", "Stop, keeping what is finished.", cancel)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.bar)
        layout.addWidget(self.cancel)

    def refresh(self, activity: Activity | None) -> None:
        self.setVisible(activity is not None)
        if activity:
            self.bar.setRange(0, activity.total)
            self.bar.setValue(activity.done)


class StatusLines(QWidget):
    def __init__(self, workspace: Workspace, cancel: Callable[[], object]) -> None:
        super().__init__()
        self._space = workspace
        self.hint, self.notice, self.progress = plain_label(), plain_label(), JobProgress(cancel)
        self.hint.setMinimumHeight(48)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for line in self.hint, self.notice, self.progress:
            layout.addWidget(line)

    def refresh(self, next_step: str, about_job: str = "") -> None:
        notice, activity = self._space.notice, self._space.activity
        show_banner(self.hint, f"{activity.title}… {about_job}".strip() if activity else next_step)
        self.notice.setVisible(notice is not None)
        if notice:
            show_banner(self.notice, notice)
        self.progress.refresh(activity)
