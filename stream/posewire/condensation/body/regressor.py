"""The pose prior and the dynamics: a mixture density network from the 2D joints, and the body
of a moment before, to the bones.

It gives each pair of bones a few readings, such as a forearm towards the camera and one away.
"""

from typing import NamedTuple

import numpy as np

from posewire.condensation.body.bones import BONES, PAIRS
from posewire.condensation.body.sight import FEATURES
from posewire.core.compiled import kernel

READINGS = 4
UP_SCALE, LEVEL = 0.2, np.array([0, 0, 1])  # the network has the vertical as (up - LEVEL) / scale
# The inputs: this frame, which way is up, and the past. The last two end in 1 if they are given.
TOLD = slice(FEATURES, FEATURES + 4)
RECALLED = slice(TOLD.stop, TOLD.stop + FEATURES + 3 * BONES + 2)
INPUTS = RECALLED.stop
AGES_S = (0.2, 0.6)  # the youngest and the oldest past that it knows how to use
MIXTURE = PAIRS * READINGS * 13  # six means, six log sigmas and a logit
OUTPUTS = MIXTURE + 3  # and the vertical
LEAST_SIGMA = 0.02


class Past(NamedTuple):
    features: np.ndarray
    mean: np.ndarray  # (14, 3) of the directions, and so shorter where they were in doubt
    age_s: float


class Proposal(NamedTuple):
    """Gaussians over the six coordinates of each pair's two directions."""

    means: np.ndarray  # (PAIRS, READINGS, 6)
    variances: np.ndarray
    weights: np.ndarray  # (PAIRS, READINGS)
    mean: np.ndarray  # (14, 3) of the whole mixture
    up: np.ndarray  # the vertical, as guessed from the pose

    def scatter(self, directions: np.ndarray) -> np.ndarray:
        """(14,): each bone's expected squared distance from `directions`."""
        squares = self.variances + (self.means - directions.reshape(PAIRS, 1, 6)) ** 2
        return (self.weights[:, None] @ squares).reshape(BONES, 3).sum(1)


@kernel
def _layer(inputs: np.ndarray, weights: np.ndarray, scale: float, bias: np.ndarray) -> np.ndarray:
    """bias + scale * inputs @ weights. Reading the weights is all the cost, so they are 16-bit
    integers, and the rows of inputs that are 0, as most are, go unread."""
    outputs = bias.copy()
    for row in range(len(inputs)):
        if inputs[row] != 0:
            factor = np.float32(scale * inputs[row])
            for column in range(len(outputs)):
                outputs[column] += factor * np.float32(weights[row, column])
    return outputs


@kernel
def _mixture(outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The first four fields of a Proposal. `outputs` begins with (13, PAIRS, READINGS)."""
    means, variances = np.empty((PAIRS, READINGS, 6)), np.empty((PAIRS, READINGS, 6))
    weights, mean = np.empty((PAIRS, READINGS)), np.zeros((BONES, 3))
    stride = PAIRS * READINGS
    for pair in range(PAIRS):
        first, total = pair * READINGS, 0.0
        for reading in range(READINGS):
            logit = outputs[12 * stride + first + reading] - outputs[12 * stride + first]
            weights[pair, reading] = np.exp(min(logit, 50.0))
            total += weights[pair, reading]
        for reading in range(READINGS):
            weights[pair, reading] /= total
            for axis in range(6):
                at = axis * stride + first + reading
                sigma = LEAST_SIGMA + np.exp(min(outputs[at + 6 * stride], 1.0))
                means[pair, reading, axis], variances[pair, reading, axis] = outputs[at], sigma**2
                mean[2 * pair + axis // 3, axis % 3] += weights[pair, reading] * outputs[at]
    return means, variances, weights, mean


class Regressor:
    """A first layer, residual blocks of two, and a last."""

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self._layers = []
        for index in range(len(arrays) // 2):
            weights = arrays[f"{index}.weight"].T.astype(np.float32, order="C")
            scale = float(np.abs(weights).max()) / np.iinfo(np.int16).max
            bias = arrays[f"{index}.bias"].astype(np.float32)
            self._layers.append((np.rint(weights / scale).astype(np.int16), scale, bias))

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        first, *middle, last = self._layers
        hidden = _layer(inputs, *first)
        for inner, outer in zip(middle[::2], middle[1::2], strict=True):
            hidden += _layer(np.maximum(_layer(np.maximum(hidden, 0), *inner), 0), *outer)
        return _layer(hidden, *last)

    def propose(
        self, features: np.ndarray, up: np.ndarray | None = None, past: Past | None = None
    ) -> Proposal:
        inputs = np.zeros(INPUTS, np.float32)
        inputs[:FEATURES] = features
        if up is not None:
            inputs[TOLD] = np.concatenate([(up - LEVEL) / UP_SCALE, [1]])
        if past is not None:
            inputs[RECALLED] = np.concatenate([past.features, past.mean.ravel(), [past.age_s, 1]])
        outputs = self.outputs(inputs)
        return Proposal(*_mixture(outputs), LEVEL + UP_SCALE * outputs[MIXTURE:])
