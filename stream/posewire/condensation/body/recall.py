"""Runs the regressor through time: each answer is its past a moment later."""

from collections import deque

import numpy as np

from posewire.condensation.body.regressor import AGES_S, Past, Proposal, Regressor
from posewire.condensation.body.sight import Sight


class Recall:
    def __init__(self, regressor: Regressor) -> None:
        self._regressor = regressor
        # Times, features, and mean directions along the real camera's axes.
        self._history: deque[tuple[float, np.ndarray, np.ndarray]] = deque(maxlen=256)

    def propose(self, time_s: float, sight: Sight, up: np.ndarray | None = None) -> Proposal:
        """`up` is the vertical along the real camera's axes, if it is known."""
        proposal = self._regressor.propose(
            sight.features, None if up is None else sight.axes @ up, self._past(time_s, sight.axes)
        )
        self._history.append((time_s, sight.features, proposal.mean @ sight.axes))
        return proposal

    def _past(self, time_s: float, axes: np.ndarray) -> Past | None:
        """The latest frame that is old enough for the regressor, or else the earliest."""
        youngest_s, oldest_s = AGES_S
        while len(self._history) > 1 and time_s - self._history[1][0] > 0.95 * youngest_s:
            self._history.popleft()
        if not self._history or time_s - self._history[0][0] > 1.1 * oldest_s:
            return None
        then_s, features, mean = self._history[0]
        return Past(features, mean @ axes.T, max(time_s - then_s, youngest_s))
