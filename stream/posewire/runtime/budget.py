"""Keeps a live stream within its budget by choosing each frame's quality. It reads no clock."""

import math
from collections import deque
from typing import NamedTuple, get_args

from msgspec.structs import replace

from posewire.association.requests import CROWD
from posewire.core.quality import Effort, Quality

_TARGET = 0.88  # of the budget; the nodes' deadlines catch what no average foresees
_CALM_LOAD = 0.77  # of the budget, for a rung that is stepped up to
_EASED = 0.8  # a load this much below one that proved too much is a new situation
_WINDOW = 6  # frames
_CALM_S, _LONGEST_CALM_S = 0.5, 8.0
_HOPELESS_S = 2.0
_REFRESH_HZ = 4.0
_LOOK_COSTS = {"fast": 1.0, "balanced": 2.2, "best": 5.5}  # of a look at someone large
_MAKERS_COST = 8.0
_EFFORTS = get_args(Effort)


class _Rung(NamedTuple):
    fewer_particles: int = 1  # times
    coarseness: int = 0
    makers_model: bool = False
    effort: Effort = "fast"
    crops: float = 1.0  # the share of the setting's
    slower_detector: float = 1.0  # times
    flow: bool = True


# Particles and labels cost least accuracy, so they go first. A crowd falls apart on one crop a
# frame, so no rung goes that low: articulation leaves the second out only when it has no time.
_RUNGS = (
    _Rung(makers_model=True, effort="best"),
    _Rung(2, 1, makers_model=True, effort="best"),
    _Rung(2, 1, makers_model=True, effort="balanced"),
    _Rung(4, 2, effort="balanced"),
    _Rung(4, 2),
    _Rung(4, 2, crops=0.72),
    _Rung(4, 2, crops=0.5, slower_detector=1.5),
    _Rung(8, 2, crops=0.29, slower_detector=2),
    _Rung(8, 2, crops=0.29, slower_detector=2, flow=False),
    _Rung(8, 2, crops=0.29, slower_detector=4, flow=False),
)


def ladder(best: Quality) -> list[Quality]:
    """Qualities from best to worst."""
    rungs = [
        Quality(
            particles=max(min(4, best.particles), best.particles // rung.fewer_particles),
            coarseness=max(best.coarseness, rung.coarseness),
            crops=max(1, round(best.crops * rung.crops)),
            detector_period_s=best.detector_period_s * rung.slower_detector,
            flow=best.flow and rung.flow,
            effort=min(best.effort, rung.effort, key=_EFFORTS.index),
            makers_model=best.makers_model and rung.makers_model,
        )
        for rung in _RUNGS
    ]
    return list(dict.fromkeys(rungs))


def fair(quality: Quality, best: Quality, people: int, period_s: float) -> Quality:
    """With enough crops to get round everyone before their tracks go stale."""
    needed = min(best.crops, int(people * _REFRESH_HZ * period_s + 0.5))
    return quality if quality.crops >= needed else replace(quality, crops=needed)


def work(quality: Quality, people: int) -> float:
    """Articulation's, in looks by the light network. In a crowd, one person gets the full one."""
    looks = min(people, quality.crops)
    costly = min(looks, 1) if people > CROWD and quality.effort == "balanced" else looks
    makers = _MAKERS_COST * (1 + (quality.effort == "best")) * quality.makers_model
    return looks * (1 + makers) + costly * (_LOOK_COSTS[quality.effort] - 1)


class BudgetController:
    """Steps down as soon as frames run late, by as much as the learned costs call for. Steps up
    after a calm spell, which doubles each time that a step up at that load has to be taken back."""

    def __init__(self, best: Quality) -> None:
        self.ladder, self.rung = ladder(best), 0
        self._loads: deque[float] = deque(maxlen=_WINDOW)
        self._work_s = 0.001  # for one unit of `work`
        self._wary_s, self._raised_s = _CALM_S, -math.inf
        self._tried = self._too_much = (0, math.inf)  # a rung, and the load there before a step up
        self._calm_since_s: float | None = None
        self._late_since_s: float | None = None
        self.hopeless = False  # the lowest quality has been too slow for a while

    @property
    def quality(self) -> Quality:
        return self.ladder[self.rung]

    def observe(
        self,
        time_s: float,
        budget_s: float,
        needed_s: float,
        people: int,
        look_s: float | None = None,
    ) -> None:
        """`needed_s` is what the frame took, or would have taken had all its work been done;
        `look_s` is what articulation spent on each person."""
        now = work(self.quality, people)
        if look_s is not None and now:
            self._work_s += 0.2 * (look_s * min(people, self.quality.crops) / now - self._work_s)
        self._loads.append(needed_s / budget_s)
        # One slow frame is an accident. The second slowest of the last few is the trend.
        load = sorted(self._loads)[-2] if len(self._loads) > 2 else 0.0

        def load_at(rung: int) -> float:
            return load + (work(self.ladder[rung], people) - now) * self._work_s / budget_s

        lowest = len(self.ladder) - 1
        if load > _TARGET:
            self._calm_since_s = None
            if self.rung < lowest:
                if time_s - self._raised_s < 2 * self._wary_s:
                    self._wary_s = min(2 * self._wary_s, _LONGEST_CALM_S)
                    self._raised_s, self._too_much = -math.inf, self._tried
                reach = range(self.rung + 1, min(lowest, self.rung + 4) + 1)
                self._move(next((rung for rung in reach if load_at(rung) <= _TARGET), reach[-1]))
        elif self.rung and load_at(self.rung - 1) < _CALM_LOAD:
            self._calm_since_s = time_s if self._calm_since_s is None else self._calm_since_s
            if load_at(self._too_much[0]) < _EASED * self._too_much[1]:
                self._wary_s, self._too_much = _CALM_S, (0, -math.inf)
            if time_s - self._calm_since_s >= self._wary_s and len(self._loads) == _WINDOW:
                self._raised_s, self._tried = time_s, (self.rung, load)
                reach = range(max(0, self.rung - (3 if self._wary_s == _CALM_S else 1)), self.rung)
                self._move(next(rung for rung in reach if load_at(rung) < _CALM_LOAD))
        else:
            self._calm_since_s = None
        if self.rung < lowest or min(self._loads, default=0) <= 1:
            self._late_since_s = None
        elif self._late_since_s is None:
            self._late_since_s = time_s
        self.hopeless = self._late_since_s is not None and time_s - self._late_since_s > _HOPELESS_S

    def _move(self, rung: int) -> None:
        self.rung, self._calm_since_s = rung, None
        self._loads.clear()
