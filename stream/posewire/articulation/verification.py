"""Whether to believe that a crop holds a person. Everything is in log-odds."""

import math
from typing import NamedTuple

from posewire.core.messages import Track
from posewire.networks.parts import Reading

_OPTIMISM = 3.0  # the network saw six people for every empty crop, and proposals are mostly false
_DETECTOR_WEIGHT = 2.5  # its focal loss draws its scores towards one half
_FAR, _NEARNESS = 0.35, 1.6  # in held-out stills, few large proposals are false
_WITHIN_ANOTHER = 3.0  # a proposal inside someone's box is often a piece of them
_DISMISSED, _NEUTRAL, _PROVEN = -0.7, 0.4, 2.5
_RETURN, _STAY, _GLIMPSE = -0.5, -1.0, -4.0
_MEMORY_S = 0.6
_DEFINITE = -2.0  # nine in ten large people in held-out stills have sharper heatmaps


class Belief(NamedTuple):
    recent: float  # the network's odds, averaged
    prior: float = 0.0  # what the proposal itself was worth
    proof: float = _PROVEN  # until this reaches _PROVEN, they are followed but not published

    @property
    def proven(self) -> bool:
        return self.proof >= _PROVEN


def _logit(probability: float) -> float:
    probability = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(probability / (1 - probability))


def log_odds(presence: float, share: float) -> float:
    """`share` is the box's longer side over the frame's shorter one."""
    return _logit(presence) - _OPTIMISM + _NEARNESS * math.log(min(max(share / _FAR, 1), 1 / _FAR))


def judge(track: Track, odds: float, belief: Belief | None, elapsed_s: float) -> Belief | None:
    """The belief in the track after this crop's `odds`, or None to reject the crop.

    A clear person is proven at once, and a doubtful one by a sequential test. One poor crop does
    not end a track, but a run of middling ones does: that is what furniture gives.
    """
    if not track.established:
        prior = _DETECTOR_WEIGHT * _logit(track.score) - _WITHIN_ANOTHER * track.covered**2
        return Belief(odds, prior, odds + prior) if odds + prior > _DISMISSED else None
    if belief is None:
        return Belief(odds, 0.0, _PROVEN if track.known else odds) if odds > _RETURN else None
    recent = belief.recent + (odds - belief.recent) * -math.expm1(-elapsed_s / _MEMORY_S)
    if belief.proven:
        return Belief(recent) if odds > _GLIMPSE and recent > _STAY else None
    proof = belief.proof + 0.6 * (odds + belief.prior - _NEUTRAL)  # frames are not independent
    return Belief(recent, belief.prior, proof) if proof > _DISMISSED else None


def unless_vague(belief: Belief, reading: Reading, share: float) -> Belief:
    """For a newcomer. A pet or a heap of clothes can pass for a person, but has no clear skeleton;
    so anyone large enough to show one is not proven until they do."""
    vague = belief.proven and share > _FAR and reading.sharpness < _DEFINITE
    return belief._replace(proof=_PROVEN - 0.1) if vague else belief
