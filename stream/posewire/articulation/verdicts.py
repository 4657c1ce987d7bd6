"""Spends a frame's spare time on the judge, where a look leaves it open whether there is anyone."""

from posewire.core.messages import Frame, Sighting
from posewire.networks.judge import Judge

# Presence and sharpness together. Beyond these a verdict seldom changes what is decided.
_UNCLEAR = (-3.5, 3.5)
_FIRST_GUESS_S = 0.01


def unclear(sighting: Sighting) -> bool:
    """The light network's looks are at people too small, or too many, to be judged."""
    clarity = sighting.presence + sighting.sharpness
    return sighting.network == "full" and _UNCLEAR[0] < clarity < _UNCLEAR[1]


class Verdicts:
    def __init__(self, provider: str) -> None:
        self._judge, self._takes_s = Judge(provider), _FIRST_GUESS_S

    def give(self, frame: Frame, sighting: Sighting, quarters: int, reserve_s: float) -> None:
        """If the sighting is new and unclear, and `reserve_s` of the budget would be left."""
        if not (sighting.novelty and unclear(sighting)):
            return
        if not frame.pace.allows(self._takes_s, reserve_s):
            self._takes_s += 0.01 * (_FIRST_GUESS_S - self._takes_s)  # or one stall would end them
            return
        left_s = frame.pace.left_s()
        verdict = self._judge(frame.image, sighting.box, quarters)
        if frame.pace.intact():
            sighting.verdict = verdict
        if frame.pace.budget_s:
            self._takes_s += 0.3 * (left_s - frame.pace.left_s() - self._takes_s)
