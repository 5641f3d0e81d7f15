"""Keeping an editor on the workspace's specimen, with reading and training in the background."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from qtpy.QtCore import QObject

from ...backend.errors import Cancelled, InputError
from ...layers.project import Shown
from ...workflows.editing.draft import Draft
from ...workflows.editing.editor import Editor, Sheet
from ...workflows.editing.learning import Lesson
from ...workflows.editing.places import Place
from ...workflows.viewing import LayerData
from ...workflows.workspace import Workspace
from ..project.reading import Reader


class Page(NamedTuple):
    sheet: Sheet
    image: LayerData


class Session:
    """`changed` is called whenever `follow` has something new to do."""

    def __init__(self, space: Workspace, parent: QObject, changed: Callable[[], None]) -> None:
        self._space = space
        self._readers = [Reader(space, parent, changed) for _ in range(5)]
        self._opener, self._loader, self._ahead, self._teacher, self._fitter = self._readers
        self.editor: Editor | None = None
        self.page: Page | None = None
        self.place: Place | None = None
        self._next: Page | None = None
        self._visit = self._own_changes = 0
        self._has_announced: object = None

    @property
    def is_reading(self) -> bool:
        return self._opener.is_busy or self._loader.is_busy or self._fitter.is_busy

    @property
    def is_learning(self) -> bool:
        return self._teacher.is_busy

    @property
    def is_idle(self) -> bool:
        return not any(reader.is_busy for reader in self._readers)

    def follow(self) -> None:
        space = self._space
        project, name = space.project, space.template_name
        if self.editor and (self.editor.project, self.editor.template.name) != (project, name):
            self.editor = self.page = self.place = None
        if not (project and name):
            return
        key = project, name, space.project_changes - self._own_changes
        self._opener.request(key, partial(Editor, project, name), self._adopt)
        if (editor := self.editor) is None or not self._opener.is_at(key):
            return
        if (wanted := Place(space.specimen or "", space.specimen_slice)) in editor.statuses:
            if wanted != self.place:
                self.go(wanted)
        else:
            own = [place for place in editor.places if place.specimen == space.specimen]
            guide = Place(editor.template.guide or "", editor.template.guide_index)
            self.go(guide if guide in own else (own or editor.places)[0])
        self._turn(editor)
        self._learn(editor)
        self._announce(editor)

    def go(self, place: Place) -> None:
        self.place = self._space.specimen, self._space.specimen_slice = place
        self._visit += 1

    def fit(self) -> None:
        if not (editor := self.editor):
            return
        before = editor.draft

        def take(draft: Draft | None) -> None:
            if draft and editor.opened and editor.draft is before:
                editor.change(draft)

        self._fitter.request(object(), editor.fitted, take)

    def pause(self) -> None:
        for reader in self._readers:
            reader.reset()
        self._next = None

    def _adopt(self, fresh: Editor | None) -> None:
        """What was learned and done still holds, unless the template has changed."""
        old, space = self.editor, self._space
        if fresh and (fresh.project, fresh.template.name) != (space.project, space.template_name):
            return
        if old and fresh and old.template.means_the_same(fresh.template):
            fresh.lesson, fresh.history = old.lesson, old.history
        self.editor, self.page, self._next = fresh, None, None

    def _is_due(self, editor: Editor) -> bool:
        """Whether another image is wanted, or the first model can now fit this one."""
        if self.page is None or editor.opened is None or editor.opened.place != self.place:
            return True
        sheet = editor.opened
        return bool(editor.lesson and sheet.lesson is None and sheet.draft.is_replaceable)

    def _turn(self, editor: Editor) -> None:
        assert self.place
        if self._next and self._next.sheet.place == self.place:
            self._show(editor, self._next)
        if self._is_due(editor):
            key = editor, self._visit, editor.lesson is None
            read = partial(_read, editor, self.place, self.page)
            self._loader.request(key, read, partial(self._show, editor, visit=self._visit))
        elif editor.lesson and (ahead := editor.waiting(self.place)[:1]):
            read_ahead = partial(_read_ahead, editor, ahead[0], self.page)
            self._ahead.request(
                (editor, ahead[0], editor.lesson, self._visit), read_ahead, self._keep
            )

    def _keep(self, page: Page | None) -> None:
        self._next = page

    def _show(self, editor: Editor, page: Page | None, visit: int | None = None) -> None:
        self._next = None
        if editor is self.editor and visit in (None, self._visit) and self._is_due(editor):
            self.page = editor.opened = None
            if page and page.sheet.annotation.template is editor.template:
                editor.show(page.sheet)
                self.page = page

    def _learn(self, editor: Editor) -> None:
        def check(done: int, total: int) -> None:
            if not self._teacher.is_busy or editor is not self.editor:
                raise Cancelled

        def study() -> list[Lesson | None]:
            try:
                return [editor.study(check)]
            except Cancelled:
                return []

        def take(found: list[Lesson | None] | None) -> None:
            if found:
                editor.lesson = found[0]

        self._teacher.request((editor, editor.accepted_changes), study, take)

    def _announce(self, editor: Editor) -> None:
        """Other widgets list statuses, so they hear of a change in those, and not of each drag."""
        state = editor, editor.accepted_changes, tuple(editor.statuses.values())
        if state != self._has_announced:
            self._has_announced = state
            self._own_changes += 1
            self._space.project_changed()


def _read(editor: Editor, place: Place, shown: Page | None) -> Page:
    sheet = editor.read(place)
    if shown and shown.sheet.annotation.specimen == sheet.annotation.specimen:
        return Page(sheet, shown.image)
    image = Shown.read(editor.project, place.specimen, None).image
    assert image
    return Page(sheet, image)


def _read_ahead(editor: Editor, place: Place, shown: Page | None) -> Page | None:
    """What is wrong with an image is said when the user gets there."""
    try:
        return _read(editor, place, shown)
    except InputError:
        return None
