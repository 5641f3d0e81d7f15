"""Cross-validating on the outlines of a study's subjects."""

from dataclasses import replace
from typing import Any

from ...io.subjects import subject_in_name
from ..evaluation.result import Evaluation
from ..evaluation.run import evaluate
from ..study import Example, training_arguments, training_runs


def evaluate_examples(examples: list[Example], **options: Any) -> Evaluation:
    """A subject's slices are held out together, unless it is alone. `options` are `evaluate`'s."""
    subjects = [subject_in_name(stack.name) for run in training_runs(examples) for stack, _ in run]
    arguments = training_arguments(examples) | options
    found = evaluate(**arguments, subjects=subjects if len(set(subjects)) > 1 else None)
    units = {example.stack.unit for example in examples}
    return replace(found, unit=units.pop()) if len(units) == 1 else found
