"""Who gets a crop in this frame, when there are more people than time."""

import math

from posewire.core.boxes import longer_side
from posewire.core.messages import Track

_VERDICT_S = 0.06  # a rejection takes a frame or two to come back round
_REST_S = 0.12  # between looks at someone who is still, and in the background


def _need(track: Track, waited_s: float, largest: float) -> float:
    if not track.established:
        return 0.1 + track.score if waited_s > _VERDICT_S else 0.0
    if track.missed:
        return 0.7 * waited_s if waited_s > _VERDICT_S else 0.0
    size = longer_side(track.box)
    speed = math.hypot(*track.velocity.tolist()) / size
    if size < 0.6 * largest and speed < 0.15 and waited_s < _REST_S:
        return 0.0
    return min(waited_s, 1.0) * (1 + speed + size / largest) + 1e-6


def take_turns(people: list[Track], waited_s: list[float], quota: int) -> list[Track]:
    """The most needy first. Need grows with the wait, so nobody starves."""
    largest = max((longer_side(track.box) for track in people if track.established), default=0.0)
    needs = [_need(track, wait, largest) for track, wait in zip(people, waited_s, strict=True)]
    order = sorted(range(len(people)), key=lambda index: -needs[index])
    return [people[index] for index in order[:quota] if needs[index] > 0]
