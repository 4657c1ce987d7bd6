"""The time that a stage reckons motion by."""

_USUAL_PERIOD_NS = 10**9 // 30


class Clock:
    """Follows the frames' times, but never stands still: a frame with the same time as the last,
    as after a recorder's clock has jumped back, is one more period on."""

    def __init__(self) -> None:
        self.now_ns, self._period_ns = 0, _USUAL_PERIOD_NS
        self._time_ns: int | None = None

    @property
    def now_s(self) -> float:
        return self.now_ns / 1e9

    def advance(self, time_ns: int) -> float:
        """Returns the seconds since the last frame; 0 for the first."""
        last_ns, self._time_ns = self._time_ns, time_ns
        if last_ns is None:
            self.now_ns = time_ns
            return 0.0
        if time_ns > last_ns:
            self._period_ns = time_ns - last_ns
        self.now_ns += self._period_ns
        return self._period_ns / 1e9
