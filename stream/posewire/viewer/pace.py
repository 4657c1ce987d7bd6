"""Plays a file at its own pace. It reads no clock."""

_LONGEST_PAUSE_S = 5.0  # a recording may have gaps of minutes


class Pace:
    def __init__(self) -> None:
        self._due_s = -float("inf")
        self._time_ns = 0

    def due_s(self, time_ns: int, now_s: float) -> float:
        """When to show the frame stamped `time_ns`. After a slow spell, it does not rush."""
        pause_s = min((time_ns - self._time_ns) / 1e9, _LONGEST_PAUSE_S)
        self._due_s, self._time_ns = max(now_s, self._due_s + pause_s), time_ns
        return self._due_s
