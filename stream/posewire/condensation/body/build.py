"""One person's bone lengths, which settle as each bone is seen from the side."""

import numpy as np

from posewire.condensation.body.bones import (
    BUILD_OF_BONE,
    BUILD_SIGMA,
    STANDARD_M,
    equally_tall,
    lengths_of,
)

_LOOK_S = 1.0  # errors last, so this long counts as one look
_PERIOD_S = 0.19  # and so there is no use in looking more often than this
_MOST_SURPRISE = 0.3  # beyond this share of a bone's length, a joint is simply misplaced


class Build:
    """A Kalman filter for each of the nine lengths, which starts from the standard body."""

    def __init__(self) -> None:
        self._build, self._precision = np.zeros(len(BUILD_SIGMA)), BUILD_SIGMA**-2.0
        self.lengths, self._waited_s = STANDARD_M, 0.0

    def learn(
        self, expected: np.ndarray, seen: np.ndarray, variance: np.ndarray, elapsed_s: float
    ) -> None:
        """`expected` and `seen` are (14, 2): each bone across the picture, in its own lengths.
        A bone that points at the camera says nothing, and nor does one of a great `variance`."""
        self._waited_s += elapsed_s
        if self._waited_s < _PERIOD_S:
            return
        weights, self._waited_s = _PERIOD_S / _LOOK_S / variance, 0.0
        surprise = (expected * (seen - expected)).sum(1).clip(-_MOST_SURPRISE, _MOST_SURPRISE)
        information = weights * (expected * expected).sum(1)
        self._precision = self._precision + np.bincount(BUILD_OF_BONE, information)
        step = np.bincount(BUILD_OF_BONE, weights * surprise) / self._precision
        self._build = equally_tall((self._build + step).clip(-4 * BUILD_SIGMA, 4 * BUILD_SIGMA))
        self.lengths = lengths_of(self._build)
