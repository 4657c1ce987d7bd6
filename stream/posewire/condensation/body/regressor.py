"""The pose prior and the dynamics: a mixture density network from the 2D joints, and the body
of a moment before, to the bones.

It gives each pair of bones a few readings, such as a forearm towards the camera and one away.
"""

from typing import NamedTuple

import numpy as np

from posewire.condensation.body.bones import BONES, PAIRS
from posewire.condensation.body.sight import FEATURES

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


class Regressor:
    """A first layer, residual blocks of two, and a last."""

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self._layers = [
            (arrays[f"{index}.weight"].astype(np.float32), arrays[f"{index}.bias"].astype("f4"))
            for index in range(len(arrays) // 2)
        ]

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        first, *middle, last = self._layers
        hidden = first[0] @ inputs + first[1]
        for inner, outer in zip(middle[::2], middle[1::2], strict=True):
            branch = inner[0] @ np.maximum(hidden, 0) + inner[1]
            hidden += outer[0] @ np.maximum(branch, 0) + outer[1]
        return last[0] @ hidden + last[1]

    def propose(
        self, features: np.ndarray, up: np.ndarray | None = None, past: Past | None = None
    ) -> Proposal:
        inputs = np.zeros(INPUTS, np.float32)
        inputs[:FEATURES] = features
        if up is not None:
            inputs[TOLD] = np.concatenate([(up - LEVEL) / UP_SCALE, [1]])
        if past is not None:
            inputs[RECALLED] = np.concatenate([past.features, past.mean.ravel(), [past.age_s, 1]])
        outputs = self.outputs(inputs).astype(float)
        mixture = outputs[:MIXTURE].reshape(13, PAIRS, READINGS)
        sigma = LEAST_SIGMA + np.exp(np.minimum(mixture[6:12], 1))
        weights = np.exp(mixture[12] - mixture[12].max(1, keepdims=True))
        weights /= weights.sum(1, keepdims=True)
        means = mixture[:6].transpose(1, 2, 0).copy()
        return Proposal(
            means,
            (sigma * sigma).transpose(1, 2, 0).copy(),
            weights,
            (weights[:, None] @ means).reshape(BONES, 3),
            LEVEL + UP_SCALE * outputs[MIXTURE:],
        )
