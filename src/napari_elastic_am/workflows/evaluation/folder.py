"""Evaluating on annotated files."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from ...io.subjects import read_subjects, subject_in_name
from ..folders import TrainingSet
from .result import Evaluation
from .run import evaluate


def evaluate_files(found: TrainingSet, subjects: Path | None = None, **options: Any) -> Evaluation:
    """Evaluate with subjects from a table, or else from the files' names.

    `options` are those of `evaluate`.
    """
    slices = list(chain(*found.stacks))
    files = list(dict.fromkeys(example.specimen for example in slices))
    owners, notes = {name: subject_in_name(name) for name in files}, []
    if subjects:
        owners = read_subjects(subjects, files, found.unannotated)
    elif len(set(owners.values())) == 1 < len(found.stacks):
        owners = {}
        notes = ["All the images show one subject, so expect worse results on others."]
    elif len(files) == 1:
        owners = {}
    elif any(name == owner for name, owner in owners.items()):
        notes = ["Each file counts as a subject. If some share one, give a table of --subjects."]

    evaluation = evaluate(
        **found.arguments(whole_stacks=True),
        subjects=[owners[example.specimen] for example in slices] if owners else None,
        **options,
    )
    cases = [
        replace(case, specimen=slices[case.index].specimen, position=slices[case.index].position)
        for case in evaluation.cases
    ]
    return replace(evaluation, cases=cases, notes=(*evaluation.notes, *notes))
