"""An active appearance model of one person (after Cootes, Edwards and Taylor 1998).

It is the mean of their looks, and the few directions in which those have varied most. So a front
and a back, or sun and shade, are both them. Histograms are compared too, since they mind less
where on the body a colour lies.
"""

import numpy as np

from posewire.core import fitted
from posewire.core.compiled import inlined, kernel
from posewire.core.looks import CELLS, LOOK_SIZE, PARTS, cells_of, histograms_of

MODES_OF_VARIATION = 3
MOST_NATS = 8.0  # no look proves more, either way: people dress alike, and change
_SEEN, _WELL_SEEN = 0.12, 0.7  # weights of a cell
_PART_SHARES = np.array([0.15, 0.5, 0.35])  # what the head, the torso and the legs tell
_MEMORY = 80.0  # looks


@inlined
def _log_normal(covariance: np.ndarray, error: np.ndarray) -> float:
    """Up to a constant, by Cholesky's method. It spoils both arguments."""
    total = 0.0
    for i in range(len(error)):
        for j in range(i + 1):
            rest = covariance[i, j]
            for k in range(j):
                rest -= covariance[i, k] * covariance[j, k]
            covariance[i, j] = np.sqrt(rest) if i == j else rest / covariance[j, j]
        for k in range(i):
            error[i] -= covariance[i, k] * error[k]
        error[i] /= covariance[i, i]
        total -= 0.5 * error[i] ** 2 + np.log(covariance[i, i])
    return total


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
    shared, count = np.empty(3 * CELLS, np.int64), 0
    for i in range(3 * CELLS):
        if min(own[i // 3, 3], look[i // 3, 3]) > _SEEN:
            shared[count] = i
            count += 1
    same, other = np.empty((count, count)), np.empty((count, count))
    from_own, from_anyone = np.empty(count), np.empty(count)
    for row in range(count):
        i = shared[row]
        for column in range(row + 1):
            j = shared[column]
            same[row, column], other[row, column] = within[i, j], between[i, j]
            for mode in range(len(modes)):
                same[row, column] += modes[mode, i] * modes[mode, j]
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


class Appearance:
    def __init__(self) -> None:
        self.mean = np.zeros(LOOK_SIZE, np.float32)  # a look
        self.modes = np.zeros((MODES_OF_VARIATION, 3 * CELLS))  # each one deviation long
        self._cells, self._histograms = cells_of(self.mean), histograms_of(self.mean)
        self._weights, self._part_weights = np.zeros(CELLS), np.zeros((PARTS, 1))

    def learn(self, look: np.ndarray) -> None:
        cells, histograms = cells_of(look), histograms_of(look)
        self._weights = np.minimum(self._weights + cells[:, 3], _MEMORY)
        rates = cells[:, 3] / (self._weights + 1e-6)
        surprise = cells[:, :3] - self._cells[:, :3]
        self._cells[:, :3] += rates[:, None] * surprise
        self._cells[:, 3] = np.maximum(self._cells[:, 3], cells[:, 3])
        # A running covariance, cut back to its leading directions.
        spread = (np.sqrt(rates * (1 - rates))[:, None] * surprise).ravel()
        stack = np.vstack([self.modes * np.sqrt(1 - 1 / max(self._weights.max(), 1)), spread])
        self.modes = np.linalg.eigh(stack @ stack.T)[1].T[:0:-1] @ stack
        seen = histograms.sum(1, keepdims=True)
        self._part_weights = np.minimum(self._part_weights + seen, _MEMORY)
        self._histograms += seen / (self._part_weights + 1e-6) * (histograms - self._histograms)

    def cues(self, look: np.ndarray, model: dict[str, np.ndarray]) -> tuple[float, float, float]:
        population = model["anyone"], model["between"], model["within"]
        ratio = log_ratio(self._cells, self.modes, cells_of(look), *population)
        return ratio, *colour_distance(self._histograms, histograms_of(look))

    def likeness(self, look: np.ndarray) -> float:
        """The log-likelihood ratio that the look is of this person, and not of a stranger."""
        model = fitted.load("looks")
        return min(MOST_NATS, max(-MOST_NATS, float(model["weights"] @ self.cues(look, model))))
