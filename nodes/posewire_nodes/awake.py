"""A clock for judging whether something has hung."""

import time

_LONGEST_STEP_S = 0.5


class AwakeClock:
    """Stands still while this process is suspended, as by a laptop's lid or by Ctrl-Z. Its owner
    ticks it several times a second, so a long wait between ticks was spent asleep."""

    def __init__(self) -> None:
        self.now_s, self._ticked_s = 0.0, time.perf_counter()

    def tick(self) -> float:
        before_s, self._ticked_s = self._ticked_s, time.perf_counter()
        self.now_s += min(self._ticked_s - before_s, _LONGEST_STEP_S)
        return self.now_s
