"""Evaluating on the annotated slices of a stack in a viewer."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..annotation import Annotation, Placed
from ..stack import Index, Stack
from .result import Evaluation
from .run import evaluate


def evaluate_slices(stack: Stack, drawn: Mapping[Index, Annotation], **options: Any) -> Evaluation:
    """`options` are those of `evaluate`."""
    indices = sorted(drawn)
    placed = [own for index in indices if isinstance(own := drawn[index], Placed)]
    evaluation = evaluate(
        [stack.image(index) for index in indices],
        masks=None if placed else [drawn[index].mask for index in indices],
        landmarks=[own.landmarks for own in placed] or None,
        template=placed[0].template if placed else None,
        spacing=stack.spacing,
        stacks=[len(indices)] if indices else None,
        names=[stack.describe(index) for index in indices],
        **options,
    )
    return replace(evaluation, unit=stack.unit)
