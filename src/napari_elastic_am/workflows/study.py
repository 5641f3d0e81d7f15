"""One structure being segmented: its annotations, its model, and its results on each stack."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import chain, starmap
from typing import Any, NamedTuple

import numpy as np

from ..backend.errors import InputError
from ..backend.types import Array, Progress
from ..io.scan import Slices
from .annotation import Annotation, Placed
from .blanks import Blanks
from .model import Model
from .segmentation import Result, Segmentation
from .stack import Index, Stack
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

    def corresponds(self, result: Result) -> bool:
        """Whether a result's landmarks are the model's. Each tracing of masks places its own."""
        if self.examples and isinstance(self.examples[0].annotation, Placed):
            own = result.annotation
            return isinstance(own, Placed) and own.template == self.model.template
        return result.fit is not None and result.fit.mesh is self.model.engine.mesh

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


def train_on(
    examples: list[Example],
    method: str,
    progress: Progress,
    *,
    additions: Sequence[Example] = (),
    blanks: Blanks = "auto",
    plane: str | None = None,
) -> Model:
    """Train on annotations of the first one's kind. `plane` serves where the slices name none."""
    arguments = training_arguments(examples, additions)
    plane = _common_view([*examples, *additions], plane)
    return train(**arguments, method=method, blanks=blanks, plane=plane, progress=progress)


def training_runs(
    examples: Sequence[Example], additions: Sequence[Example] = ()
) -> list[list[tuple[Stack, Index]]]:
    """The slices of each volume that holds an example.

    An addition from any other volume comes alone: it says nothing about the slices beside it.
    """
    outlined = {(stack.key, at[:-1]) for stack, at, _ in examples}
    runs = [
        [(stack, at) for at in volume]
        for stack in {each.stack.key: each.stack for each in examples}.values()
        for volume in stack.volumes
        if (stack.key, volume[0][:-1]) in outlined
    ]
    return runs + [[(s, at)] for s, at, _ in additions if (s.key, at[:-1]) not in outlined]


def training_arguments(
    examples: Sequence[Example], additions: Sequence[Example] = ()
) -> dict[str, Any]:
    """What gives `train` the examples' runs, upright. Of two on one slice, the later counts."""
    first, runs = examples[0].annotation, training_runs(examples, additions)
    known = {(each.stack.key, each.at): each for each in (*examples, *additions)}
    slices = list(chain(*runs))

    def annotation(stack: Stack, at: Index) -> Array:
        own = known[stack.key, at].annotation if (stack.key, at) in known else None
        if not isinstance(first, Placed):
            blank = np.broadcast_to(np.uint8(0), stack.slice_shape)
            return stack.facing.image(own.mask if own else blank)
        if own is None:
            return np.full_like(first.landmarks, np.nan)
        if not isinstance(own, Placed):
            raise InputError(f"{stack.describe(at)} is painted, where the others have landmarks.")
        return stack.facing.points(own.landmarks)

    # Training asks for annotated slices in any order, which would reopen their files each time.
    held = {key: each.stack.upright([each.at])[0].copy() for key, each in known.items()}

    def image(number: int) -> Array:
        stack, at = slices[number]
        return held[stack.key, at] if (stack.key, at) in held else stack.upright([at])[0]

    return {
        "images": Slices(image, range(len(slices))),
        "landmarks" if isinstance(first, Placed) else "masks": list(starmap(annotation, slices)),
        "template": first.template if isinstance(first, Placed) else None,
        "spacing": [stack.facing.spacing(stack.spacing) for stack, _ in slices],
        "names": [stack.describe(at) for stack, at in slices],
        "stacks": list(map(len, runs)) if len(slices) > len(runs) else None,
    }


def _common_view(examples: list[Example], chosen: str | None) -> str | None:
    views = {each.stack.view: each.stack.name for each in examples if each.stack.view}
    if len(views) > 1:
        cases = " and ".join(f"{name} is {view}" for view, name in views.items())
        raise InputError(f"The slices lie in different planes: {cases}. Choose one Plane.")
    return next(iter(views), chosen)
