"""Bounded L-BFGS. SciPy's line search can't back away from the infinite energy of a fold."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

import numpy as np

from ..types import Floats

Objective = Callable[[Floats], tuple[float, Floats]]
MEMORY = 12
LONGEST_STEP = 5
"""In first steps. Where an objective hardly curves, a full step would leap to another valley."""


def lbfgs(
    objective: Objective,
    start: Floats,
    first_step: float,
    limits: Floats | float = np.inf,
    steps: int = 150,
    tolerance: float = 1e-5,
) -> list[Floats]:
    """The points passed through from `start`, each within ±`limits` and lower than the last.

    It stops after `steps`, or once a step gains less than a share `tolerance` of the value.
    """
    path = [start]
    value, gradient = objective(start)
    history: deque[tuple[Floats, Floats]] = deque(maxlen=MEMORY)
    for _ in range(steps):
        point = path[-1]
        free = (np.abs(point) < limits) | (gradient * point > 0)
        direction = -_inverse_hessian_times(gradient * free, history, first_step) * free
        direction /= max(1, np.abs(direction).max() / (LONGEST_STEP * first_step))
        for length in 0.5 ** np.arange(25):
            trial = np.clip(point + length * direction, -limits, limits)
            trial_value, trial_gradient = objective(trial)
            if trial_value < value + 1e-4 * min(gradient @ (trial - point), 0):
                break
        else:
            break
        move, change = trial - point, (trial_gradient - gradient) * free
        if move @ change > 1e-8 * np.linalg.norm(move) * np.linalg.norm(change):
            history.append((move, change))
        path.append(trial)
        if length == 1 and value - trial_value < tolerance * abs(value):
            break
        value, gradient = trial_value, trial_gradient
    return path


def _inverse_hessian_times(
    vector: Floats, history: deque[tuple[Floats, Floats]], first_step: float
) -> Floats:
    """Nocedal's two loops. With no history, the result's largest entry is `first_step`."""
    if not history:
        return vector * first_step / (np.abs(vector).max() + 1e-300)
    shares = []
    for move, change in reversed(history):
        shares.append(move @ vector / (move @ change))
        vector = vector - shares[-1] * change
    move, change = history[-1]
    vector = vector * (move @ change) / (change @ change)
    for (move, change), share in zip(history, reversed(shares)):
        vector = vector + (share - change @ vector / (move @ change)) * move
    return vector
