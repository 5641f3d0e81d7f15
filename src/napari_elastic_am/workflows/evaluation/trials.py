"""Training on some images and scoring the fits of others, many times over on all cores."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...backend.analysis.starts import Disturbance
from ...backend.errors import Cancelled, InputError
from ...backend.fitting.placement import Search
from ...backend.types import Floats, Progress
from ..annotation import Placed
from ..fit import Fit
from ..model import Model
from ..specimens import Arrays
from ..threads import in_parallel
from ..training import train
from .result import Case
from .truth import Truth

STEPS = 1000
TRAINING_SHARE = 0.8


class Trial(NamedTuple):
    """The images to train on and to hold out, as runs: whole stacks, or single images."""

    fold: int
    training: tuple[range, ...]
    held_out: tuple[range, ...]


class Outcome(NamedTuple):
    """`blanks` has, for each held-out slice with no annotation, whether something was found."""

    cases: list[Case]
    blanks: list[bool]


class Subset(Sequence[Any]):
    """Some items of a sequence, each read only when it is taken."""

    def __init__(self, items: Any, indices: Sequence[int]) -> None:
        self._items, self._indices = items, indices

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        return self._items[self._indices[index]]


@dataclass(frozen=True)
class Experiment:
    """`each` holds the arguments of `train` that have an item for each image, `shared` the rest."""

    images: Arrays
    truth: Truth
    each: dict[str, Any]
    shared: dict[str, Any]
    subjects: dict[int, Hashable]
    whole_stacks: bool
    calibrated: bool
    disturbance: Disturbance | None
    search: Search
    seed: int

    def run_all(
        self, needed: list[Trial], extra: list[Trial], progress: Progress | None
    ) -> dict[Trial, Outcome]:
        """A model that can't be trained is an error if `needed`, and otherwise a failure."""
        trials = list(dict.fromkeys([*needed, *extra]))
        shares, stop = dict.fromkeys(trials, 0.0), threading.Event()

        def advance(trial: Trial, share: float) -> None:
            if stop.is_set():
                raise Cancelled
            shares[trial] = share

        def run(trial: Trial) -> Outcome:
            return self._run(trial, trial in needed, partial(advance, trial))

        # This thread only waits, so that it hears Cancel and Ctrl-C in the middle of a training.
        with ThreadPoolExecutor(1) as background:
            future = background.submit(lambda: list(in_parallel(run, trials)))
            try:
                while wait([future], 0.1).not_done:
                    if progress:
                        progress(int(STEPS * sum(shares.values()) / len(trials)), STEPS)
            finally:
                stop.set()
        outcomes = dict(zip(trials, future.result()))
        if progress:
            progress(STEPS, STEPS)
        return outcomes

    def _run(self, trial: Trial, is_needed: bool, advance: Callable[[float], None]) -> Outcome:
        annotated = set(self.truth.annotated)
        held_out = [index for run in trial.held_out for index in run]
        try:
            model = self._train(trial, lambda done, total: advance(TRAINING_SHARE * done / total))
        except InputError as error:
            if is_needed:
                raise InputError(f"Training for fold {trial.fold} stopped. {error}") from None
            return Outcome([self._case(i, trial, error) for i in held_out if i in annotated], [])
        outcome = Outcome([], [])
        fits = (fit for run in trial.held_out for fit in self._fits(model, run, annotated))
        for done, (index, fit) in enumerate(fits, 1):
            if index in annotated:
                outcome.cases.append(self._case(index, trial, fit))
            else:
                outcome.blanks.append(_found(fit) is not None)
            advance(TRAINING_SHARE + (1 - TRAINING_SHARE) * done / len(held_out))
        return outcome

    def _train(self, trial: Trial, progress: Progress) -> Model:
        chosen = [index for run in trial.training for index in run]
        each: dict[str, Any] = {name: Subset(items, chosen) for name, items in self.each.items()}
        return train(
            Subset(self.images, chosen),
            volume=False,
            **each,
            **self.shared,
            stacks=[len(run) for run in trial.training] if self.whole_stacks else None,
            progress=progress,
        )

    def _fits(
        self, model: Model, run: range, annotated: set[int]
    ) -> Iterator[tuple[int, Fit | InputError]]:
        if len(run) > 1 and self.whole_stacks and not self.disturbance:
            stack, spacing = Subset(self.images, run), self.each["spacing"][run[0]]
            yield from zip(run, model.fit_stack(stack, spacing=spacing, search=self.search))
        else:
            yield from ((index, self._fit(model, index)) for index in run if index in annotated)

    def _fit(self, model: Model, index: int) -> Fit | InputError:
        spacing, start = self.each["spacing"][index], None
        if self.disturbance:
            pixel = np.ones(2) if spacing is None else spacing
            aligned = self.truth.start(index, model.mean_shape, pixel)
            random = np.random.default_rng([self.seed, index])
            start = self.disturbance.apply(aligned, random) / pixel
        try:
            return model.fit(self.images[index], start, spacing=spacing, search=self.search)
        except InputError as error:
            return error

    def _case(self, index: int, trial: Trial, fit: Fit | InputError) -> Case:
        found, name = _found(fit), self.each["names"][index]
        masks = self.each.get("masks")
        if found and masks is not None and (size := np.shape(masks[index])) != found.shape:
            raise InputError(f"{name} has size {found.shape}, but its mask has {size}.")
        spacing: Floats = self.each["spacing"][index] if self.calibrated else np.ones(2)
        scores = self.truth.score(index, found, spacing)
        cause = str(fit) if isinstance(fit, InputError) else "The structure was not found."
        return Case(
            index,
            name,
            self.subjects[index],
            trial.fold,
            fit.status if found and isinstance(fit, Fit) else "failed",
            fit.quality if isinstance(fit, Fit) else 0.0,
            scores,
            self.truth.loss(index, scores, spacing),
            found,
            "" if found else cause,
        )


def _found(fit: Fit | InputError) -> Placed | None:
    if isinstance(fit, InputError) or fit.status not in ("ok", "doubtful"):
        return None
    return Placed(fit.template, fit.landmarks, fit.shape)
