"""An active appearance model of one person (after Cootes, Edwards and Taylor 1998).

It is the mean of their looks, and the few directions in which those have varied most. So a front
and a back, or sun and shade, are both them. Histograms are compared too, since they mind less
where on the body a colour lies.
"""

from operator import mul

import cv2
import numpy as np

from posewire.core import fitted
from posewire.core.compiled import kernel
from posewire.core.looks import BINS, CELLS, LOOK_SIZE, PARTS, cells_of, histograms_of

MODES_OF_VARIATION = 3
MOST_NATS = 8.0  # no look proves more, either way: people dress alike, and change
_SEEN, _WELL_SEEN = 0.12, 0.7  # weights of a cell
_PART_SHARES = np.array([0.15, 0.5, 0.35])  # what the head, the torso and the legs tell
_WIDTH = 3 * CELLS
_MEMORY = 80.0  # looks


@kernel
def _log_normal(covariance: np.ndarray, error: np.ndarray) -> float:
    """Up to a constant, by Gaussian elimination. It spoils both arguments.

    Rows are `_WIDTH` long whatever the size, so that the inner loop has a fixed length."""
    squares, volume = 0.0, 1.0
    pivots = np.empty(_WIDTH, np.float32)
    for i in range(len(error)):
        for k in range(_WIDTH):
            pivots[k] = covariance[i, k]
        inverse = np.float32(1) / pivots[i]
        squares, volume = squares + error[i] * error[i] * inverse, volume * pivots[i]
        for j in range(i + 1, len(error)):
            share = pivots[j] * inverse
            error[j] -= share * error[i]
            for k in range(_WIDTH):
                covariance[j, k] -= share * pivots[k]
    return -0.5 * (squares + np.log(volume))


@kernel
def log_ratio(
    own: np.ndarray,
    modes: np.ndarray,
    look: np.ndarray,
    anyone: np.ndarray,
    between: np.ndarray,
    within: np.ndarray,
) -> float:
    """log N(look; own, within + modes' modes) - log N(look; anyone, between), over the cells that
    both `own` and `look` saw. A cell that was seen poorly has more noise."""
    shared, count = np.empty(_WIDTH, np.int64), 0
    for i in range(_WIDTH):
        if min(own[i // 3, 3], look[i // 3, 3]) > _SEEN:
            shared[count] = i
            count += 1
    same, other = np.zeros((count, _WIDTH), np.float32), np.zeros((count, _WIDTH), np.float32)
    from_own, from_anyone = np.empty(count), np.empty(count)
    for row in range(count):
        i = shared[row]
        for column in range(row, count):  # elimination reads only above the diagonal
            j = np.uint64(shared[column])
            variation = within[i, j]
            for mode in range(MODES_OF_VARIATION):
                variation += modes[mode, i] * modes[mode, j]
            same[row, column], other[row, column] = variation, between[i, j]
        doubt = within[i, i] * max(0.0, _WELL_SEEN / look[i // 3, 3] - 1) / 2
        same[row, row] += doubt + within[i, i] * max(0.0, _WELL_SEEN / own[i // 3, 3] - 1) / 2
        other[row, row] += doubt
        from_own[row] = look[i // 3, i % 3] - own[i // 3, i % 3]
        from_anyone[row] = look[i // 3, i % 3] - anyone[i]
    return _log_normal(same, from_own) - _log_normal(other, from_anyone)


@kernel
def colour_distance(own: np.ndarray, seen: np.ndarray) -> tuple[float, float]:
    """How much of the body both histograms saw, and that times their Hellinger distance there."""
    shared = matched = 0.0
    for part in range(PARTS):
        first = second = product = 1e-9
        for i in range(own.shape[1]):
            first, second = first + own[part, i], second + seen[part, i]
            product += np.sqrt(own[part, i] * seen[part, i])
        weight = _PART_SHARES[part] * min(1.0, 1.5 * min(first, second) / _WELL_SEEN)
        shared, matched = shared + weight, matched + weight * product / np.sqrt(first * second)
    return shared, shared * np.sqrt(max(0.0, 1 - matched / shared))


@kernel
def _learn(
    mean: np.ndarray, weights: np.ndarray, modes: np.ndarray, look: np.ndarray
) -> np.ndarray:
    """Moves the running `mean`, whose cells and then parts have these `weights`. Returns the faded
    modes, and under them the look's own direction of variation."""
    stack, most = np.empty((MODES_OF_VARIATION + 1, _WIDTH)), 1.0
    for cell in range(CELLS):
        seen = look[4 * cell + 3]
        weights[cell] = min(weights[cell] + seen, _MEMORY)
        rate, most = seen / (weights[cell] + 1e-6), max(most, weights[cell])
        for channel in range(3):
            surprise = look[4 * cell + channel] - mean[4 * cell + channel]
            mean[4 * cell + channel] += rate * surprise
            stack[-1, 3 * cell + channel] = np.sqrt(rate * (1 - rate)) * surprise
        mean[4 * cell + 3] = max(mean[4 * cell + 3], seen)
    for mode in range(MODES_OF_VARIATION):
        for i in range(_WIDTH):
            stack[mode, i] = modes[mode, i] * np.sqrt(1 - 1 / most)
    for part in range(PARTS):
        first, total = 4 * CELLS + part * BINS**3, 0.0
        for i in range(first, first + BINS**3):
            total += look[i]
        weights[CELLS + part] = min(weights[CELLS + part] + total, _MEMORY)
        for i in range(first, first + BINS**3):
            mean[i] += total / (weights[CELLS + part] + 1e-6) * (look[i] - mean[i])
    return stack


class Appearance:
    def __init__(self) -> None:
        self.mean = np.zeros(LOOK_SIZE, np.float32)  # a look
        self.modes = np.zeros((MODES_OF_VARIATION, _WIDTH))  # each one deviation long
        self._cells, self._histograms = cells_of(self.mean), histograms_of(self.mean)
        self._weights = np.zeros(CELLS + PARTS)

    def learn(self, look: np.ndarray) -> None:
        # A running covariance, cut back to its leading directions.
        stack = _learn(self.mean, self._weights, self.modes, look)
        self.modes = cv2.eigen(stack.dot(stack.T))[2][:-1].dot(stack)

    def cues(self, look: np.ndarray, model: dict[str, np.ndarray]) -> tuple[float, float, float]:
        population = model["anyone"], model["between"], model["within"]
        ratio = log_ratio(self._cells, self.modes, cells_of(look), *population)
        return ratio, *colour_distance(self._histograms, histograms_of(look))

    def likeness(self, look: np.ndarray) -> float:
        """The log-likelihood ratio that the look is of this person, and not of a stranger."""
        model = fitted.load("looks")
        ratio = sum(map(mul, model["weights"].tolist(), self.cues(look, model)))
        return min(MOST_NATS, max(-MOST_NATS, ratio))
