"""Which way a person faces, gathered over time. It decides their left from their right."""

import math

import numpy as np

from posewire.core.candidates import heaviest
from posewire.core.posture import SQUARE_ON, frontness
from posewire.core.skeleton import EYES, MIRRORED, NOSE

_MEMORY_S, _TURNING_LOOKS = 1.2, 4.0
_POSE_ODDS = 2.0  # what a pose's own sides are worth
_FRONTS = 0.6  # a network that tells facing was shown twice the usual share of backs
_WALKING = 6.0  # log-odds for each size a second of approach: people walk forwards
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
        front = frontness(heaviest(modes), 1.0 * (visibility > 0.3))
        if math.isnan(front):
            return
        square_on = abs(front) > SQUARE_ON
        odds = _POSE_ODDS * math.tanh(2 * front)
        odds = odds if told is None else (odds + told) / 2 + _FRONTS
        odds += min(1.0, max(-1.0, _WALKING * approach))
        self._weight = 1 + self._weight * math.exp(-elapsed_s / _MEMORY_S)
        if not square_on:  # every turn passes through profile
            self._weight = min(self._weight, _TURNING_LOOKS)
        self.odds += (odds - self.odds) / self._weight
        if not square_on:
            return
        if front * self.odds < 0 and abs(self.odds) > 0.3:
            modes[:], visibility[:] = modes[MIRRORED], visibility[MIRRORED]
        if self.odds < 0:
            visibility[_FACE] *= 1 / (1 + math.exp(-self.odds))
