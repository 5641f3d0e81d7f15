"""The state that a viewer's widgets share."""

from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from psygnal import SignalGroupDescriptor

from ..backend.fitting.placement import Search
from .drawings import PointsAre
from .segmentation import Result, Segmentation
from .stack import Index, Stack
from .study import Study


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

    def show(self, stack: Stack | None, index: Index | None) -> None:
        """Turn to a slice, and to the study's results on its stack."""
        segmentation = None
        if stack and self.study:
            segmentation = self.study.segmentations.setdefault(stack.key, Segmentation(stack))
            segmentation.stack = stack
        self.stack, self.index, self.segmentation = stack, index, segmentation

    def begin(self, study: Study) -> None:
        self.study = study
        self.show(self.stack, self.index)
