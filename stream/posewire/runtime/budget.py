"""Keeps a live stream within its budget by choosing each frame's quality. It reads no clock."""

from collections import deque

from msgspec.structs import replace

from posewire.core.quality import Quality

_TARGET = 0.88  # of the budget; the nodes' deadlines catch what no average foresees
_CALM_LOAD, _IDLE_LOAD = 0.77, 0.45  # of the budget, for the next rung up
_WINDOW = 6  # frames
_CALM_S, _LONGEST_CALM_S = 0.5, 8.0
_HOPELESS_S = 2.0
_REFRESH_HZ = 4.0
# How many times fewer particles; coarseness; the share of the crops; how much slower the detector;
# and whether there is optical flow. A crowd falls apart on one crop a frame, so no rung goes that
# low: articulation leaves the second out only in the frames that have no time for it.
_RUNGS = (
    (1, 0, 1, 1, True),
    (2, 1, 1, 1, True),
    (2, 1, 0.72, 1, True),
    (4, 1, 0.58, 1.5, True),
    (4, 1, 0.43, 1.5, True),
    (8, 2, 0.29, 2, True),
    (8, 2, 0.29, 2, False),
    (8, 2, 0.29, 4, False),
)


def ladder(best: Quality) -> list[Quality]:
    """Qualities from best to worst. Particles and labels cost least accuracy, so they go first."""
    rungs = [
        Quality(
            particles=max(min(4, best.particles), best.particles // fewer),
            coarseness=max(best.coarseness, coarseness),
            crops=max(1, round(best.crops * crops)),
            detector_period_s=best.detector_period_s * slower,
            flow=flow,
            effort=best.effort,
        )
        for fewer, coarseness, crops, slower, flow in _RUNGS
    ]
    return list(dict.fromkeys(rungs))


def fair(quality: Quality, best: Quality, people: int, period_s: float) -> Quality:
    """With enough crops to get round everyone before their tracks go stale."""
    needed = min(best.crops, int(people * _REFRESH_HZ * period_s + 0.5))
    return quality if quality.crops >= needed else replace(quality, crops=needed)


class BudgetController:
    """Steps down as soon as frames run late, by as much as the learned costs call for. Steps up
    only after a calm spell, which doubles each time that a step up has to be taken back."""

    def __init__(self, best: Quality) -> None:
        self._ladder, self._rung = ladder(best), 0
        self._loads: deque[float] = deque(maxlen=_WINDOW)
        self._crop_s = 0.001
        self._calm_s, self._raised_s = _CALM_S, -float("inf")
        self._calm_since_s: float | None = None
        self._late_since_s: float | None = None
        self.hopeless = False  # set once the lowest quality has been too slow for a while

    @property
    def quality(self) -> Quality:
        return self._ladder[self._rung]

    def observe(
        self,
        time_s: float,
        budget_s: float,
        needed_s: float,
        people: int,
        crop_s: float | None = None,
    ) -> Quality:
        """`needed_s` is what the frame took, or would have taken had all its work been done;
        `crop_s` is what articulation spent on each person."""
        if crop_s is not None:
            self._crop_s += 0.1 * (crop_s - self._crop_s)
        self._loads.append(needed_s / budget_s)
        # One slow frame is an accident. The second slowest of the last few is the trend.
        load = sorted(self._loads)[-2] if len(self._loads) > 2 else 0.0

        def load_at(rung: int) -> float:
            more_crops = min(people, self._ladder[rung].crops) - min(people, self.quality.crops)
            return load + more_crops * self._crop_s / budget_s

        lowest = len(self._ladder) - 1
        if load > _TARGET:
            self._calm_since_s = None
            if self._rung < lowest:
                if time_s - self._raised_s < 2 * self._calm_s:
                    self._calm_s = min(2 * self._calm_s, _LONGEST_CALM_S)
                    self._raised_s = -float("inf")
                reach = range(self._rung + 1, min(lowest, self._rung + 3) + 1)
                self._move(next((rung for rung in reach if load_at(rung) <= _TARGET), reach[-1]))
        elif self._rung and load_at(self._rung - 1) < _CALM_LOAD:
            self._calm_since_s = time_s if self._calm_since_s is None else self._calm_since_s
            if load_at(self._rung - 1) < _IDLE_LOAD:  # the load has gone: no need to be wary
                self._calm_s = max(_CALM_S, 0.98 * self._calm_s)
            if time_s - self._calm_since_s >= self._calm_s and len(self._loads) == _WINDOW:
                self._raised_s = time_s
                self._move(self._rung - 1)
        else:
            self._calm_since_s = None
        if self._rung < lowest or min(self._loads, default=0) <= 1:
            self._late_since_s = None
        elif self._late_since_s is None:
            self._late_since_s = time_s
        elif time_s - self._late_since_s > _HOPELESS_S:
            self.hopeless = True
        return self.quality

    def _move(self, rung: int) -> None:
        self._rung, self._calm_since_s = rung, None
        self._loads.clear()
