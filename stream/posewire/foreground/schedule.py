"""Which of the detector's views to scan in this frame."""

import numpy as np

from posewire.core.boxes import overlaps
from posewire.networks.detector import View

_SOONER = 0.4  # of the period, where something unexplained moves
_LATER = 4  # periods, where nothing does


class Schedule:
    """Spreads the views over frames, so that no frame need pay for a whole scan."""

    def __init__(self, views: tuple[View, ...]) -> None:
        self._views, self._regions = views, np.array([view.region for view in views], float)
        self._scanned_s, self._time_s = np.full(len(views), -np.inf), -np.inf

    def due(
        self, time_s: float, period_s: float, stirring: np.ndarray, most: int, *, blind: bool
    ) -> list[View]:
        """At `most` this many. `stirring` boxes what moves unexplained; `blind` says that movement
        cannot be seen."""
        elapsed_s, self._time_s = time_s - self._time_s, time_s
        periods = np.full(len(self._views), period_s * (1 if blind else _LATER))
        if len(stirring):
            periods[overlaps(stirring, self._regions)[1].max(0) > 0.5] = period_s * _SOONER
        overdue = (time_s - self._scanned_s) / periods
        if overdue.max() < 1:
            return []
        # Enough to get round them all in a period, however low the frame rate.
        allowed = int(min(most, 1 + elapsed_s * len(self._views) / period_s))
        order = np.argsort(-overdue, kind="stable")[:allowed]
        chosen = order[overdue[order] >= 1]
        self._scanned_s[chosen] = time_s
        return [self._views[index] for index in chosen]
