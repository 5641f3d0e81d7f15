"""The rows of the Segment widget that choose a study, its subject and the plane."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import astuple
from functools import partial

from qtpy.QtWidgets import QDoubleSpinBox, QFormLayout, QPushButton, QWidget

from ...backend.geometry.midplane import Midplane
from ...io.orientation import ANATOMICAL, MID_SAGITTAL
from ...workflows.cohort.saving import check_destination
from ...workflows.cohort.subjects import Subject, subject_of
from ...workflows.viewing import origin_of
from ..controls import ask_folder, button, choice, confirm, row, show_row
from .actions import OPENING, StudyActions
from .pairs import PairsWindow

PLANES = (None, *ANATOMICAL, MID_SAGITTAL)
ADJUSTMENTS = (
    (" mm", 100, "Move the plane to the patient's right."),
    ("° yaw", 45, "Turn the plane's front to the patient's right."),
    ("° roll", 45, "Turn the plane's top to the patient's right."),
)
Act = Callable[[Callable[[], object]], None]


class StudyBar:
    """`act` runs an action as a button's. Rows that have nothing to do stay hidden."""

    def __init__(self, actions: StudyActions, act: Act, parent: QWidget) -> None:
        self._do, self._act, self._parent = actions, act, parent
        self._scene, self._space = actions.scene, actions.scene.workspace
        self._listed: object = None
        self.pairs: PairsWindow | None = None
        self.open = self._button("Open study…", "Step through a folder of subjects.", self._open)
        self.subjects = choice("The study's images. Outlines and results stay with each.")
        self.subjects.activated.connect(lambda number: act(partial(self._go_to, number)))
        self.previous = self._button("◀", "The previous subject.", partial(self._step, -1))
        self.next = self._button("▶", "The next subject.", partial(self._step, 1))
        self.masks = self._button("Masks…", "See which mask goes with each image.", self.check)
        self.fit = self._button("Fit study", "Fit all the slices of every subject.", actions.fit)
        self.plane = choice(
            "How volumes are cut. A model remembers it.",
            [(plane or "as acquired").capitalize() for plane in PLANES],
        )
        self.plane.activated.connect(lambda at: act(partial(actions.set_plane, PLANES[at])))
        self.adjustments = [self._adjustment(*each) for each in ADJUSTMENTS]

    def add_to(self, form: QFormLayout) -> None:
        self._form = form
        self._stepper = _group(self.subjects, self.previous, self.next)
        self._cutter = _group(self.plane, self.masks, self.fit)
        self._adjuster = _group(*self.adjustments, stretched=False)
        form.addRow("Subject", self._stepper)
        form.addRow("Plane", self._cutter)
        form.addRow("Adjust", self._adjuster)

    def refresh(self) -> None:
        space, image = self._space, self._scene.image
        cohort, subject, idle = space.cohort, space.subject, space.activity is None
        is_file = image is not None and origin_of(image.metadata) is not None
        show_row(self._form, self._stepper, cohort is not None)
        show_row(self._form, self._cutter, bool(cohort or is_file or space.plane))
        is_section = bool(subject and space.stack and space.stack.view == MID_SAGITTAL)
        show_row(self._form, self._adjuster, is_section)
        self.plane.setCurrentIndex(PLANES.index(space.plane) if space.plane in PLANES else 0)
        for control in self.masks, self.fit:
            control.setVisible(cohort is not None)
        for widget in self.open, self._cutter:
            widget.setEnabled(idle)
        self.fit.setEnabled(space.study is not None)
        for widget in self._stepper, self._adjuster:
            widget.setEnabled(space.activity is None or space.activity.title == OPENING)
        if cohort and idle:
            self._list(cohort.subjects)
        if subject and idle:
            for box, value in zip(self.adjustments, astuple(subject.adjust)):
                if not box.hasFocus():
                    box.blockSignals(True)
                    box.setValue(value)
                    box.blockSignals(False)

    def check(self, then: Callable[[], object] | None = None) -> None:
        """Show the pairs. `then` is what the window's Train button does."""
        assert self._space.cohort
        self._scene.subject.keep()
        train = then and partial(self._act, then)
        other = partial(self._act, partial(self._pair, then))
        self.pairs = PairsWindow(self._space.cohort, other, train, self._parent)
        self.pairs.open()

    def after_check(self, train: Callable[[], object]) -> None:
        """Masks from files are shown beside their images before they are first trained on."""
        cohort = self._space.cohort if self._space.subject else None
        if cohort and not cohort.is_checked and any(each.mask for each in cohort.subjects):
            self.check(train)
        else:
            train()

    def save(self) -> None:
        assert self._space.cohort
        if out := ask_folder(self._parent, "Choose a folder for the results"):
            is_used = check_destination(self._space.cohort, out)
            if not is_used or confirm(self._parent, "Save", f"Replace the results in {out}?"):
                self._do.save(out)

    def _open(self) -> None:
        question = "The open study has outlines or corrections that are not saved. Discard them?"
        if self._do.has_unsaved_work() and not confirm(self._parent, "Open a study", question):
            return
        if root := ask_folder(self._parent, "Choose the study's folder"):
            self._do.open(root)

    def _pair(self, then: Callable[[], object] | None) -> None:
        if folder := ask_folder(self._parent, "Choose the folder of masks"):
            self._do.pair_with(folder, partial(self.check, then))

    def _step(self, by: int) -> None:
        self._go_to((self.subjects.currentIndex() + by) % self.subjects.count())

    def _go_to(self, number: int) -> None:
        assert self._space.cohort
        self.subjects.setCurrentIndex(number)
        self._do.show(self._space.cohort.subjects[number])

    def _list(self, subjects: list[Subject]) -> None:
        current = self._scene.subject.current
        state = self._space.cohort, len(subjects), current, self._do.revision, self._space.notice
        if state != self._listed:
            self._listed = state
            counts: dict[Subject | None, Counter[str]] = defaultdict(Counter)
            for each in self._do.segmentations.values():
                counts[subject_of(each.stack)].update(r.status for r in each.results.values())
            self.subjects.clear()
            self.subjects.addItems([_title(subject, counts[subject]) for subject in subjects])
        self.subjects.setCurrentIndex(subjects.index(current) if current in subjects else -1)

    def _button(self, text: str, tip: str, action: Callable[[], object]) -> QPushButton:
        return button(text, tip, partial(self._act, action))

    def _adjustment(self, suffix: str, limit: int, tip: str) -> QDoubleSpinBox:
        box = QDoubleSpinBox()
        box.setRange(-limit, limit)
        box.setDecimals(1)
        box.setSingleStep(0.5)
        box.setSuffix(suffix)
        box.setToolTip(tip)
        box.setKeyboardTracking(False)
        box.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        box.setStyleSheet("padding: 1px; min-width: 0;")
        box.valueChanged.connect(lambda: self._act(self._adjust))
        return box

    def _adjust(self) -> None:
        self._do.adjust(Midplane(*(box.value() for box in self.adjustments)))


def _group(*widgets: QWidget, stretched: bool = True) -> QWidget:
    group, layout = QWidget(), row(*widgets)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setStretch(0, stretched)
    group.setLayout(layout)
    return group


def _title(subject: Subject, counts: Counter[str]) -> str:
    """The name, and what there is to look at."""
    marks = [f"{counts[status]} {status}" for status in ("failed", "doubtful") if counts[status]]
    marks = marks or ["fitted"] * bool(counts)
    marks += ["outlined"] * subject.is_annotated + ["unreadable"] * bool(subject.problem)
    return f"{subject.name}  ({', '.join(marks)})" if marks else subject.name
