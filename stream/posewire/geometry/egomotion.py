"""Follows the camera's poses from frame to frame, and tells its motion from a reset."""

import math
from typing import NamedTuple

import numpy as np

from posewire.core.camera import CameraPose
from posewire.geometry import rigid

_SMOOTHING_S = 0.15  # of the camera's velocity


class Step(NamedTuple):
    elapsed_s: float
    pose: np.ndarray | None  # 4 x 4, if it is known
    before: np.ndarray | None  # the last frame's, if it is known and in the same world
    reset: np.ndarray | None  # if the world was changed: from the old one to the new


class Egomotion:
    def __init__(self) -> None:
        self.velocity = np.zeros(2)
        self._pose: np.ndarray | None = None
        self._world = ""
        self._rates: np.ndarray | None = None

    def step(self, given: CameraPose | None, elapsed_s: float) -> Step:
        before, world = self._pose, self._world
        self._pose, self._world = (given.array, given.frame) if given else (None, "")
        if self._pose is None or before is None:
            self._rates, self.velocity = None, np.zeros(2)
            return Step(elapsed_s, self._pose, None, None)
        span_s, usual = max(elapsed_s, 1e-6), self._rates
        rates = rigid.rates(before, self._pose, span_s)
        if world != self._world or rigid.is_jump(rates, usual, span_s):
            due = before if usual is None else rigid.advanced(before, usual, span_s)
            reset = rigid.footprint(self._pose) @ np.linalg.inv(rigid.footprint(due))
            self._rates, self.velocity = None, reset[:2, :2] @ self.velocity
            return Step(elapsed_s, self._pose, None, reset)
        if elapsed_s:
            share = 1 if usual is None else -math.expm1(-elapsed_s / _SMOOTHING_S)
            self._rates, self.velocity = rates, self.velocity + share * (rates[:2] - self.velocity)
        return Step(elapsed_s, self._pose, before, None)
