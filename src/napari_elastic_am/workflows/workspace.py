"""The state that a viewer's widgets share."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from psygnal import SignalGroupDescriptor

from ..backend.fitting.placement import Search
from ..backend.geometry.template import Template
from ..project import Project
from .blanks import Blanks
from .cohort.subjects import Cohort, Subject, subject_of
from .drawings import PointsAre
from .segmentation import Result, Segmentation
from .stack import Index, Stack
from .study import Study

if TYPE_CHECKING:
    from .building.built import BuiltModel
    from .building.comparing import Comparison
    from .building.modes import Modes
    from .building.priors import Draws
    from .review.session import Review
    from .shapes.exploration import Exploration
    from .volumes.study import SolidStudy


class Activity(NamedTuple):
    """A job in the background. `total` is 0 while its length is unknown."""

    title: str
    done: int = 0
    total: int = 0


class Notice(NamedTuple):
    text: str
    is_error: bool = False


@dataclass(eq=False)
class Workspace:
    """Each field announces its changes on `events`. `index` is None when off the stack."""

    events: ClassVar[SignalGroupDescriptor] = SignalGroupDescriptor()

    stack: Stack | None = None
    index: Index | None = None
    study: Study | None = None
    segmentation: Segmentation | None = None
    cohort: Cohort | None = None
    solids: "SolidStudy | None" = None
    tracked: dict[Hashable, Segmentation] = field(default_factory=dict)
    """The results from before there is a model."""

    project: Project | None = None
    template_name: str | None = None
    """Which of the project's templates is being worked on."""
    specimen: str | None = None
    specimen_slice: Index = ()
    """The slice to edit, if the specimen is a stack that has it."""
    project_changes: int = 0
    """Goes up with `project_changed`, so its event says that the folder should be read again."""
    editor: str | None = None
    """The widget, such as Template or Annotate, that has the canvas."""

    review: "Review | None" = None
    shapes: "Exploration | None" = None
    """The shape space that is being looked at."""
    built: "BuiltModel | None" = None
    modes: "Modes | None" = None
    aside: "Comparison | Draws | None" = None
    """What Modes can show in place of its sliders' drawing."""

    plane: str | None = None
    blanks: Blanks = "auto"
    method: str = "eam"
    search: Search = field(default_factory=Search)
    points_are: PointsAre = PointsAre.LANDMARKS
    show_strain: bool = False
    picking: bool = False

    activity: Activity | None = None
    notice: Notice | None = None

    @property
    def result(self) -> Result | None:
        """The current slice's."""
        if self.segmentation is None or self.index is None:
            return None
        return self.segmentation.results.get(self.index)

    @property
    def selection(self) -> list[Index]:
        return [] if self.index is None else [self.index]

    @property
    def subject(self) -> Subject | None:
        """The cohort's subject whose stack is on show."""
        return subject_of(self.stack)

    @property
    def segmentations(self) -> dict[Hashable, Segmentation]:
        """The results on each stack, by its key."""
        return self.study.segmentations if self.study else self.tracked

    @property
    def template(self) -> Template | None:
        """The model's, or else that of the tracked outlines."""
        if self.study:
            return self.study.model.template
        results = self.segmentation.results.values() if self.segmentation else ()
        return next((result.fit.template for result in results if result.fit), None)

    def open_project(self, project: Project | None) -> None:
        """Turn to a project, with its current template and its first specimen."""
        self.specimen = self.template_name = None
        self.project = project
        self.project_changed()

    def project_changed(self) -> None:
        """Announce that something in the project was saved, added or removed."""
        if project := self.project:
            if self.template_name not in project.templates:
                self.template_name = project.current_template
            if self.specimen not in project.specimens:
                self.specimen = next(iter(project.specimens), None)
        self.project_changes += 1

    def segmentation_of(self, stack: Stack) -> Segmentation:
        segmentation = self.segmentations.setdefault(stack.key, Segmentation(stack))
        segmentation.stack = stack
        return segmentation

    def show(self, stack: Stack | None, index: Index | None) -> None:
        """Turn to a slice, and to the study's results on its stack."""
        segmentation = None
        if stack and (self.study or stack.key in self.tracked):
            segmentation = self.segmentation_of(stack)
        self.stack, self.index, self.segmentation = stack, index, segmentation

    def begin(self, study: Study) -> None:
        """Results that no layer could keep go on with the new model, as do tracked ones."""
        for key, segmentation in self.segmentations.items():
            if self.study is None or subject_of(segmentation.stack):
                study.segmentations[key] = segmentation
        self.tracked.clear()
        self.study = study
        self.show(self.stack, self.index)
