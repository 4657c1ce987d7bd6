"""Which of the detector's views to scan in this frame."""

import numpy as np

from posewire.boxes import overlaps
from posewire.networks.detector import View

_SOONER = 0.4  # of the period, where something unexplained moves
_LATER = 4  # periods, where nothing does
_CATCH_UP = 3  # views a frame at most, at low frame rates


class Schedule:
    """Spreads the views over frames, so that no frame pays for a whole scan but the first."""

    def __init__(self, views: tuple[View, ...]) -> None:
        self._views, self._regions = views, np.array([view.region for view in views], float)
        self._scanned_s = np.full(len(views), -np.inf)

    def due(
        self, time_s: float, elapsed_s: float, period_s: float, stirring: np.ndarray, *, blind: bool
    ) -> list[View]:
        """`stirring` boxes what moves unexplained; `blind` says that movement cannot be seen."""
        periods = np.full(len(self._views), period_s * (1 if blind else _LATER))
        if len(stirring):
            periods[overlaps(stirring, self._regions)[1].max(0) > 0.5] = period_s * (
                _SOONER if not blind else 1
            )
        overdue = (time_s - self._scanned_s) / periods
        if overdue.max() < 1:
            return []
        # A fine tile costs more than the whole view, and all together get one period's time.
        allowed = (
            min(_CATCH_UP, 1 + int(elapsed_s * len(self._views) / period_s))
            if elapsed_s
            else len(self._views)
        )
        chosen = [
            index for index in np.argsort(-overdue, kind="stable")[:allowed] if overdue[index] >= 1
        ]
        self._scanned_s[chosen] = time_s
        return [self._views[index] for index in chosen]
