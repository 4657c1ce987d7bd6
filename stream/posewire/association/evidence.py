"""What a sighting or a detection says of there being a person, in log-odds."""

import math
from dataclasses import dataclass

import numpy as np

from posewire.association.numbers import Numbers
from posewire.core.boxes import longer_side
from posewire.core.messages import Sighting

_SMALL = 0.15  # of the frame's shorter side; below this, size says no more


@dataclass(kw_only=True)
class Observation:
    """Someone may be in this box."""

    box: np.ndarray
    odds: float
    look: np.ndarray
    backing: float = 0.0  # what the proposal that led to it adds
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


def features(sighting: Sighting, frame_size: tuple[int, int]) -> list[float]:
    """Someone large should show a sharp skeleton, which a pet or a heap of clothes does not."""
    size = math.log(min(max(longer_side(sighting.box) / min(frame_size), _SMALL), 1.0))
    shown = math.log1p(float(sighting.visibility.sum()))
    return [sighting.presence, sighting.sharpness, size, size * sighting.sharpness, shown, 1.0]


def odds_of(sighting: Sighting, frame_size: tuple[int, int], numbers: Numbers) -> float:
    return float(numbers.weights[sighting.network] @ features(sighting, frame_size))


def backing_of(score: float, numbers: Numbers) -> float:
    """What a proposal's score adds, against that of a real person's usual one."""
    return numbers.detector_weight * (logit(score) - numbers.usual_proposal)
