"""One structure being segmented: its annotations, its model, and its results on each stack."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..backend.errors import InputError
from ..backend.fitting.placement import Search
from ..backend.types import Floats, Progress
from .annotation import Annotation, Placed
from .model import Model
from .segmentation import Result, Segmentation
from .stack import Index, Stack
from .threads import in_parallel
from .training import train


class Example(NamedTuple):
    stack: Stack
    at: Index
    annotation: Annotation


@dataclass(eq=False)
class Study:
    """`source` tells where the `examples` were read from. A loaded model has neither."""

    model: Model
    source: Hashable = None
    examples: list[Example] = field(default_factory=list)
    segmentations: dict[Hashable, Segmentation] = field(default_factory=dict)

    @property
    def additions(self) -> list[Example]:
        """The results that the user added to the training set, as they are now."""
        return [
            Example(segmentation.stack, index, result.annotation)
            for segmentation in self.segmentations.values()
            for index, result in segmentation.results.items()
            if result.in_training and result.annotation
        ]

    def forget(self, is_gone: Callable[[Stack], bool]) -> None:
        """Let go of closed images, unless the training set needs them."""
        needed = {example.stack.key for example in self.additions}
        for key, segmentation in list(self.segmentations.items()):
            if is_gone(segmentation.stack) and key not in needed:
                del self.segmentations[key]

    def check_addition(self, result: Result, name: str) -> None:
        """Refuse a result that the model could not be retrained with."""
        annotation = result.annotation
        if not self.examples:
            raise InputError("A loaded model has no training slices to add to. Press Train first.")
        if isinstance(self.examples[0].annotation, Placed):
            if not isinstance(annotation, Placed):
                raise InputError(f"The model needs landmarks: correct {name} in the Points result.")
        elif not (annotation and annotation.areas):
            raise InputError(f"{name} has no outline to learn from.")


def train_on(examples: list[Example], method: str, progress: Progress) -> Model:
    """Train on annotations of the first one's kind. Of two on one slice, the later counts."""
    first = examples[0].annotation
    examples = list({(example.stack.key, example.at): example for example in examples}.values())
    landmarks, masks = [], []
    for stack, index, annotation in examples:
        if not isinstance(first, Placed):
            masks.append(annotation.mask)
        elif isinstance(annotation, Placed):
            landmarks.append(annotation.landmarks)
        else:
            raise InputError(f"{stack.describe(index)} has no landmarks. Revert its correction.")
    return train(
        [stack.image(index) for stack, index, _ in examples],
        masks=masks or None,
        landmarks=landmarks or None,
        template=first.template if isinstance(first, Placed) else None,
        spacing=[example.stack.spacing for example in examples],
        names=[stack.describe(index) for stack, index, _ in examples],
        method=method,
        progress=progress,
    )


def fit_slice(
    model: Model,
    stack: Stack,
    index: Index,
    search: Search,
    near: tuple[float, float] | None = None,
    on_step: Callable[[Floats], object] | None = None,
) -> Result:
    """An unusable slice gives a failed result that says why."""
    try:
        image = stack.image(index)
        fit = model.fit(image, near=near, spacing=stack.spacing, search=search, on_step=on_step)
    except InputError as error:
        return Result(stack.slice_shape, near=near, problem=str(error))
    return Result(stack.slice_shape, fit, near)


def fit_slices(
    model: Model, stack: Stack, clicks: Mapping[Index, tuple[float, float] | None], search: Search
) -> Iterator[tuple[Index, Result]]:
    """Fit the slices in `clicks` on all cores, each near its click if it has one."""
    return in_parallel(lambda i: (i, fit_slice(model, stack, i, search, clicks[i])), clicks)
