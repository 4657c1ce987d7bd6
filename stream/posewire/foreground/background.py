"""An adaptive Gaussian for each pixel's background colour, which follows the camera."""

import math

import cv2
import numpy as np

from posewire.core.compiled import kernel
from posewire.core.messages import IDENTITY
from posewire.foreground.egomotion import Motion

_UNKNOWN = -1e6  # as a variance; so negative that a blend with any other stays unknown
_NEW_VARIANCE, _LEAST_VARIANCE = 150.0, 14.0
_MOVING_ADAPT_S = 0.4  # warping blurs the model, so a moving camera keeps only the recent past
_CHANGED_SCENE = 0.6  # a larger share of foreground is a cut or a light, not a crowd


@kernel
def _exposure_gain(model: np.ndarray, pixels: np.ndarray, people: np.ndarray) -> float:
    """The median ratio of the frame's green to the model's, over a sparse sample."""
    counts, total = np.zeros(256, np.int64), 0
    for i in range(0, len(people), 37):
        if model[3, i] > 0 and model[1, i] > 16 and not people[i]:
            counts[min(255, int(100 * pixels[3 * i + 1] / model[1, i] + 0.5))] += 1
            total += 1
    median = below = 0
    while 2 * (below + counts[median]) < total:
        median, below = median + 1, below + counts[median]
    return max(0.2, median / 100) if total > 20 else 1.0


@kernel
def _classify_and_learn(
    model: np.ndarray,
    pixels: np.ndarray,
    people: np.ndarray,
    rate: np.float32,
    gain: np.float32,
    trust: np.float32,
) -> tuple[np.ndarray, int]:
    """Returns each pixel's probability out of 255, and how many outside people are foreground."""
    one = np.float32(1)
    blues, greens, reds, variances = model[0], model[1], model[2], model[3]
    seen = np.empty((4, len(people)), np.float32)
    for i in range(len(people)):
        seen[0, i], seen[1, i], seen[2, i] = pixels[3 * i], pixels[3 * i + 1], pixels[3 * i + 2]
    blue, green, red, chance = seen[0], seen[1], seen[2], seen[3]
    for i in range(len(people)):
        b, g, r, variance = gain * blues[i], gain * greens[i], gain * reds[i], variances[i]
        squared = (
            (blue[i] - b) * (blue[i] - b)
            + (green[i] - g) * (green[i] - g)
            + (red[i] - r) * (red[i] - r)
        )
        # A shadow is the background's own colour, only darker.
        norm = b * b + g * g + r * r + one
        darkening = min(one, max(np.float32(0.6), (blue[i] * b + green[i] * g + red[i] * r) / norm))
        tint = (
            (blue[i] - darkening * b) * (blue[i] - darkening * b)
            + (green[i] - darkening * g) * (green[i] - darkening * g)
            + (red[i] - darkening * r) * (red[i] - darkening * r)
        )
        surprise = min(squared, np.float32(2.5) * tint + np.float32(8) * variance) / (
            np.float32(16) * abs(variance)
        )
        odds = surprise * surprise * surprise
        chance[i] = odds / (one + odds) if variance > 0 else np.float32(-1)
        free = people[i] == 0
        # A young pixel learns fast. Under a person it is forgotten, since it may be of them.
        young = variance > np.float32(_NEW_VARIANCE * 0.75)
        pace = max(rate, np.float32(0.15)) if young else rate
        learning = (pace if variance > 0 else one) if free else np.float32(0)
        learned = variance + learning * (
            min(squared / np.float32(3), np.float32(2) * variance) - variance
        )
        learned = (
            variance + np.float32(0.1) * (squared - variance)
            if free and squared < variance
            else learned
        )
        learned = min(
            variance if young else np.float32(_NEW_VARIANCE * 0.7),
            max(np.float32(_LEAST_VARIANCE), learned),
        )
        fresh = np.float32(_NEW_VARIANCE) if free else np.float32(_UNKNOWN)
        variances[i] = fresh if variance <= 0 or (young and not free) else learned
        blues[i] = b + learning * (blue[i] - b)
        greens[i] = g + learning * (green[i] - g)
        reds[i] = r + learning * (red[i] - r)
    probability, unexplained = np.empty(len(people), np.uint8), 0
    for i in range(len(people)):
        leaning = trust * (chance[i] - np.float32(0.5)) if chance[i] >= 0 else np.float32(0)
        probability[i] = np.uint8(np.int32(np.float32(127.5) + np.float32(255) * leaning))
        unexplained += (chance[i] > np.float32(0.5)) & (people[i] == 0)
    return probability, unexplained


class Background:
    """Tracked people are never learned, however long they stand still. Where the background has
    not been seen, the probability is one half."""

    def __init__(
        self, shape: tuple[int, int], adapt_s: float, empty_scene: np.ndarray | None = None
    ) -> None:
        self._adapt_s = adapt_s
        self._model = np.zeros((4, *shape), np.float32)  # blue, green, red, variance
        self._model[3] = _UNKNOWN
        if empty_scene is not None:
            self._model[:3], self._model[3] = empty_scene.transpose(2, 0, 1), 2 * _LEAST_VARIANCE

    def update(
        self, image: np.ndarray, people: np.ndarray, motion: Motion, elapsed_s: float
    ) -> tuple[np.ndarray, int, bool]:
        """Returns the probability map, the count of foreground pixels that no person explains,
        and whether the whole scene has changed."""
        moving = motion.matrix is not IDENTITY
        if moving:
            for plane in self._model:
                plane[:] = cv2.warpAffine(
                    plane, motion.matrix, plane.shape[::-1], borderValue=(_UNKNOWN,)
                )
        model, pixels, mask = self._model.reshape(4, -1), image.ravel(), people.ravel()
        rate = -math.expm1(-elapsed_s / (_MOVING_ADAPT_S if moving else self._adapt_s))
        probability, unexplained = _classify_and_learn(
            model,
            pixels,
            mask,
            np.float32(rate),
            np.float32(_exposure_gain(model, pixels, mask)),
            np.float32(motion.trust**2),
        )
        most = _CHANGED_SCENE if motion.trust else _CHANGED_SCENE / 4  # nothing lined up either
        if changed := unexplained > most * max(
            len(mask) - cv2.countNonZero(people), 0.2 * len(mask)
        ):
            self._model[3], probability[:], unexplained = _UNKNOWN, 127, 0
        return probability.reshape(people.shape), unexplained, changed
