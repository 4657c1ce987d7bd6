"""Places a source's own timestamps on this host's clock."""

from collections import deque

_WINDOW_NS = 5 * 10**9


class SourceClock:
    """A network delays frames by varying amounts, and delivers them in bursts. The quickest of
    the recent deliveries gives the offset between the clocks, so that frames keep their true
    spacing, a drifting clock is followed, and no frame is placed in the future."""

    def __init__(self) -> None:
        self._recent: deque[tuple[int, int]] = deque()  # each frame's stamp, and its arrival

    def place(self, stamp_ns: int | None, arrival_ns: int) -> int:
        """When the frame was taken, on the clock of `arrival_ns`."""
        if stamp_ns is None:
            return arrival_ns
        if self._recent and stamp_ns <= self._recent[-1][0]:  # its clock has started again
            self._recent.clear()
        self._recent.append((stamp_ns, arrival_ns))
        while self._recent[0][1] < arrival_ns - _WINDOW_NS:
            self._recent.popleft()
        return stamp_ns + min(arrival - stamp for stamp, arrival in self._recent)
