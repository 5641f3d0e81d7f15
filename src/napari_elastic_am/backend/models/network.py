"""A small perceptron that serves many landmarks.

The two hidden layers are shared, so that what one landmark's patches teach helps all the others.
Each landmark adds a bias of its own to the first layer and weights of its own to the last.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..jit import kernel
from ..types import Floats
from .filters import f32


class Network(NamedTuple):
    """Shapes: (inputs, a), (p, 1, a), (a, b), (b,), (p, b, outputs) and (p, 1, outputs)."""

    first: Floats
    first_bias: Floats
    second: Floats
    second_bias: Floats
    last: Floats
    last_bias: Floats

    def __call__(self, inputs: Floats) -> Floats:
        """From (p, batch, inputs) to (p, batch, outputs)."""
        return self.activations(inputs)[-1]

    def activations(self, inputs: Floats) -> tuple[Floats, Floats, Floats]:
        first = _dense(inputs, self.first)
        first += self.first_bias
        second = _dense(np.maximum(first, 0, out=first), self.second)
        second += self.second_bias
        return first, second, np.maximum(second, 0, out=second) @ self.last + self.last_bias

    def gradient(self, inputs: Floats, first: Floats, second: Floats, slope: Floats) -> Network:
        """A loss's gradient in the weights, from the activations and its `slope` in the outputs."""
        second_slope = slope @ self.last.swapaxes(1, 2)
        second_slope *= second > 0
        first_slope = _dense(second_slope, self.second.T)
        first_slope *= first > 0
        return Network(
            _rows(inputs).T @ _rows(first_slope),
            first_slope.sum(axis=1, keepdims=True),
            _rows(first).T @ _rows(second_slope),
            _rows(second_slope).sum(axis=0),
            second.swapaxes(1, 2) @ slope,
            slope.sum(axis=1, keepdims=True),
        )


class Trainer:
    """AdamW, with a rate that rises briefly and then falls to nothing."""

    def __init__(self, landmarks: int, widths: tuple[int, ...], rng: np.random.Generator) -> None:
        inputs, first, second, outputs = widths
        network = Network(
            rng.normal(0, np.sqrt(1 / inputs), (inputs, first)),
            rng.normal(0, 0.1, (landmarks, 1, first)),
            rng.normal(0, np.sqrt(2 / first), (first, second)),
            np.zeros(second),
            np.tile(rng.normal(0, 0.02, (second, outputs)), (landmarks, 1, 1)),
            np.zeros((landmarks, 1, outputs)),
        )
        self.network = Network(*(weights.astype(f32) for weights in network))
        self._moments = [np.zeros((2, weights.size), f32) for weights in network]
        self._shared = {i: np.zeros((2, network[i][0].size), f32) for i in (1, 4)}

    def step(self, gradient: Network, elapsed: float) -> None:
        """Descend once, at a share `elapsed` of the training."""
        rate = 4e-3 * min(elapsed / 0.08, (1 - elapsed) / 0.92)
        for weights, slope, moments in zip(self.network, gradient, self._moments):
            _adam(weights.reshape(1, -1), slope.ravel(), moments, rate, 0.3)
        for index, moments in self._shared.items():
            weights = self.network[index]
            _adam(
                weights.reshape(len(weights), -1),
                gradient[index].sum(axis=0).ravel(),
                moments,
                rate,
                0.0,
            )


def _rows(array: Floats) -> Floats:
    return array.reshape(-1, array.shape[-1])


def _dense(inputs: Floats, weights: Floats) -> Floats:
    return (_rows(inputs) @ weights).reshape(*inputs.shape[:-1], -1)


@kernel
def _adam(rows: Floats, slope: Floats, moments: Floats, rate: float, decay: float) -> None:
    """Move every row of weights by the same step."""
    mean, square, step = moments[0], moments[1], np.empty(len(slope), f32)
    for i in range(len(slope)):
        # The small terms keep a dead unit's moments clear of denormal numbers, which are slow.
        mean[i] = f32(0.9) * mean[i] + f32(0.1) * slope[i] + f32(1e-20)
        square[i] = f32(0.99) * square[i] + f32(0.01) * slope[i] * slope[i] + f32(1e-16)
        step[i] = f32(rate) * mean[i] / np.sqrt(square[i])
    kept = f32(1 - rate * decay)
    for row in range(len(rows)):
        for i in range(len(step)):
            rows[row, i] = kept * rows[row, i] - step[i]
