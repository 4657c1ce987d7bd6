"""What a sighting or a detection says of there being a person, in log-odds."""

import math
from dataclasses import dataclass
from operator import mul

import numpy as np

from posewire.association.numbers import Numbers
from posewire.core.boxes import cut_at_one_side, longer_side
from posewire.core.messages import Sighting

_SMALL, _LARGE = 0.15, 0.6  # of the frame's shorter side
_NOBODY = -20.0


@dataclass(kw_only=True)
class Observation:
    """Someone may be in this box."""

    box: np.ndarray
    odds: float
    look: np.ndarray
    proposal: float | None = None  # the detector's last score there, for someone not yet known
    verdict: float | None = None  # the judge's, if it looked this time
    backing: float = 0.0  # what the detector and the judge add
    novelty: float = 1.0
    asker: int = -1  # the track whose crop gave it
    clear: float = 1.0  # the share of it that nobody hides
    sighting: Sighting | None = None
    frame: int = -1


def logit(probability: float, most: float = 0.98) -> float:
    probability = min(max(probability, 1 - most), most)
    return math.log(probability / (1 - probability))


def sigmoid(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)


def _log_size(sighting: Sighting, frame_size: tuple[int, int]) -> float:
    return math.log(min(max(longer_side(sighting.box) / min(frame_size), _SMALL), 1.0))


def features(sighting: Sighting, frame_size: tuple[int, int]) -> list[float]:
    """Someone large should show a sharp skeleton, which a pet or a heap of clothes does not."""
    size = _log_size(sighting, frame_size)
    return [sighting.presence, sighting.sharpness, size, size * sighting.sharpness, 1.0]


def odds_of(
    sighting: Sighting,
    frame_size: tuple[int, int],
    numbers: Numbers,
    proposal: float | None = None,
    verdict: float | None = None,
) -> float:
    """A look may be weighed with the detector's score, the `proposal`, and the judge's word."""
    # Someone blurred shows no joints either; but they move, and are not at the frame's side.
    if sighting.visibility.sum() < numbers.fewest_joints and (
        sighting.novelty < 1 or cut_at_one_side(sighting.box, frame_size[0])
    ):
        return _NOBODY
    cues, weights = features(sighting, frame_size), numbers.weights
    if proposal is not None:
        cues, weights = [*cues, logit(proposal)], numbers.first_weights
    odds = sum(map(mul, weights[sighting.network].tolist(), cues))
    if verdict is not None:
        odds = float(numbers.verdict_weights @ (odds, verdict, 1))
    # The weights are fitted on photographs. A camera tries each small thing in view without end.
    retries = min(0.0, _log_size(sighting, frame_size) - math.log(_LARGE))
    return odds + numbers.retries * retries
