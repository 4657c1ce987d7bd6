"""Whether to believe that a crop holds a person. The figures come from held-out stills."""

import math

from posewire.messages import Track

# The network was shown six people for every empty crop, and proposals are mostly false.
_OPTIMISM = 3.0
_ENTER, _RETURN, _STAY, _GLIMPSE = 0.5, -0.5, -1.0, -4.0  # log-odds
_WITHIN_ANOTHER = 3.0  # a proposal inside someone's box is often a piece of them
_DETECTOR_WEIGHT = 2.5  # its focal loss draws its scores towards one half
_MEMORY_S = 0.6


def _logit(probability: float) -> float:
    probability = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(probability / (1 - probability))


def log_odds(presence: float) -> float:
    return _logit(presence) - _OPTIMISM


def judge(track: Track, odds: float, belief: float | None, elapsed_s: float) -> float | None:
    """The running belief in the track after this crop's `odds`, or None to reject the crop.

    One poor crop does not end a track, but a run of middling ones does: that is what furniture
    gives, once a person has left it.
    """
    if not track.established:
        return (
            odds
            if odds + _DETECTOR_WEIGHT * _logit(track.score)
            > _ENTER + _WITHIN_ANOTHER * track.covered**2
            else None
        )
    if belief is None:
        return odds if odds > _RETURN else None
    belief += (odds - belief) * -math.expm1(-elapsed_s / _MEMORY_S)
    return belief if odds > _GLIMPSE and belief > _STAY else None
