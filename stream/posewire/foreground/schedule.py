"""Which of the detector's views to scan in this frame."""

import math

import numpy as np

from posewire.core.boxes import overlaps
from posewire.networks.detector import View

_SOONER = 0.4  # of the period, where something unexplained moves
_LATER = 4  # periods, where nothing does


class Schedule:
    """Spreads the views over frames, so that no frame need pay for a whole scan."""

    def __init__(self, views: tuple[View, ...]) -> None:
        self._views, self._regions = views, np.array([view.region for view in views], float)
        self._scanned_s, self._time_s = [-math.inf] * len(views), -math.inf

    def due(
        self, time_s: float, period_s: float, stirring: np.ndarray, most: int, *, blind: bool
    ) -> list[View]:
        """At `most` this many. `stirring` boxes what moves unexplained; `blind` says that movement
        cannot be seen."""
        elapsed_s, self._time_s = time_s - self._time_s, time_s
        periods = [period_s * (1 if blind else _LATER)] * len(self._views)
        if len(stirring):
            for index in (overlaps(stirring, self._regions)[1] > 0.5).nonzero()[1].tolist():
                periods[index] = period_s * _SOONER
        overdue = [(time_s - at) / each for at, each in zip(self._scanned_s, periods, strict=True)]
        due = [index for index, each in enumerate(overdue) if each >= 1]
        # Enough to get round them all in a period, however low the frame rate.
        allowed = int(min(most, 1 + elapsed_s * len(self._views) / period_s))
        chosen = sorted(due, key=lambda index: -overdue[index])[:allowed]
        for index in chosen:
            self._scanned_s[index] = time_s
        return [self._views[index] for index in chosen]
