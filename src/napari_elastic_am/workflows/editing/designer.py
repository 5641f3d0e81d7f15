"""A template while it is being edited."""

from __future__ import annotations

from collections.abc import Callable

from ...backend.errors import InputError
from ...backend.types import Floats
from ...project import Project, ProjectTemplate
from . import design
from .history import History
from .places import Place, places_of
from .templates import with_positions


class Designer:
    """Nothing is written until the template is saved.

    Attributes
    ----------
    saved
        The template as the project has it, if it has it.
    place
        The image on show, which becomes the guide when points are placed on it.
    """

    def __init__(self, project: Project, name: str | None, specimen: str | None) -> None:
        self.project, self.places = project, places_of(project)
        if not self.places:
            raise InputError(f"{project.name} has no images.")
        templates = project.templates.read_all([])
        self._taken = set(templates)
        self.names = [key for key, each in templates.items() if each.kind == "landmarks"]
        self.saved = with_positions(project, templates[name]) if name in self.names else None
        self.template = self.saved or ProjectTemplate(name=self._free("landmarks"))
        guide = Place(self.template.guide or "", self.template.guide_index)
        own = (place for place in self.places if place.specimen == specimen)
        self.place = guide if guide in self.places else next(own, self.places[0])
        self.selected: list[int] = []
        self.history = History[ProjectTemplate]()

    @property
    def is_changed(self) -> bool:
        return bool(self.template.points) and self.template != self.saved

    def catch_up(self, fresh: Designer) -> None:
        """Take in the images and templates that the project now has."""
        self.places, self.names, self._taken = fresh.places, fresh.names, fresh._taken
        if self.place not in self.places:
            self.place = fresh.place

    def on_image(self, template: ProjectTemplate) -> ProjectTemplate:
        return template.replace(guide=self.place.specimen, guide_index=self.place.slice)

    def begin(self, template: ProjectTemplate) -> None:
        """Turn to a new template, under a name that the project doesn't have."""
        self.selected = []
        self.change(template.replace(name=self._free(template.name)))

    def change(self, template: ProjectTemplate) -> None:
        if template != self.template:
            self.history.record(self.template, template)
            self.template = template

    def apply(self, edit: Callable[[ProjectTemplate], ProjectTemplate]) -> None:
        self.change(edit(self.template))

    def retrace(self, forward: bool) -> None:
        """Redo, or else undo."""
        if template := self.history.peek(forward):
            self.history.step(forward)
            self.template, self.selected = template, []

    def select(self, index: int | None, extend: bool = False) -> None:
        others = [own for own in self.selected if extend and own != index]
        is_dropped = index is None or (extend and index in self.selected)
        self.selected = others if is_dropped or index is None else [*others, index]

    def add(self, position: Floats, reach: float) -> None:
        self.change(self.on_image(design.added(self.template, position.tolist(), reach)))
        self.selected = [len(self.template.points) - 1]

    def delete(self) -> None:
        self.change(design.removed(self.template, self.selected))
        self.selected = []

    def join(self, index: int) -> None:
        """Join a point to the selected one, or part them if they are joined. Then select it."""
        if self.selected:
            one = self.selected[-1]
            is_joined = sorted((one, index)) in design.edges(self.template).tolist()
            self.change((design.parted if is_joined else design.joined)(self.template, one, index))
        self.selected = [index]

    def region(self) -> int:
        """The label of the only region, or of the one that the selected points bound."""
        ids = {self.template.ids[index] for index in self.selected}
        areas = [a for a in self.template.regions if ids <= {i for loop in a.loops for i in loop}]
        if len(areas) != 1:
            raise InputError("Select a point on the closed outline that you mean.")
        return areas[0].label

    def _free(self, name: str) -> str:
        names = [name, *(f"{name} {number}" for number in range(2, len(self._taken) + 2))]
        return next(each for each in names if each not in self._taken)
