"""Which way a person faces, gathered over time. It decides their left from their right."""

import math

import numpy as np

from posewire.articulation.peaks import heaviest
from posewire.core.skeleton import EYES, MIRRORED, NOSE, frontness

_MEMORY_S, _TURNING_S = 1.2, 0.12  # square on, and in profile, through which every turn passes
_SQUARE_ON = 0.35  # of frontness
_POSE_ODDS = 2.0  # what a pose's own sides are worth, from a network that does not tell facing
_WALKING = 12.0  # log-odds for each size a second of approach: people walk forwards
_FACE = [NOSE, *EYES]


class Facing:
    def __init__(self) -> None:
        self.odds = 0.0  # that they face the camera
        self._weight = 0.0  # how many looks that rests on

    def settle(
        self,
        modes: np.ndarray,
        visibility: np.ndarray,
        told: float | None,
        approach: float,
        elapsed_s: float,
    ) -> None:
        """Take one more look into account, and put its joints on the sides that all agree on."""
        front = frontness(heaviest(modes), visibility > 0.3)
        if math.isnan(front):
            return
        square_on = abs(front) > _SQUARE_ON
        odds = _POSE_ODDS * math.tanh(2 * front) if told is None else told
        odds += min(1.0, max(-1.0, _WALKING * approach))
        self._weight = 1 + self._weight * math.exp(
            -elapsed_s / (_MEMORY_S if square_on else _TURNING_S)
        )
        self.odds += (odds - self.odds) / self._weight
        if not square_on:
            return
        if front * self.odds < 0 and abs(self.odds) > 0.5:
            modes[:], visibility[:] = modes[MIRRORED], visibility[MIRRORED]
        if self.odds < 0:
            visibility[_FACE] *= 1 / (1 + math.exp(-self.odds))
