"""Factored sampling (Isard and Blake 1998) on any state."""

from collections.abc import Callable

import numpy as np

from posewire.core.compiled import kernel


@kernel
def _normalised(log_weights: np.ndarray) -> np.ndarray:
    """Shifts each row of `log_weights` so that its weights sum to 1, and returns the weights."""
    weights = np.empty(log_weights.shape)
    for block in range(len(weights)):
        row, highest, total = log_weights[block], -np.inf, 0.0
        for i in range(len(row)):
            highest = max(highest, row[i])
        for i in range(len(row)):  # if no particle is possible, all are equally so
            row[i] = row[i] - highest if highest > -np.inf else 0.0
            weights[block, i] = np.exp(row[i])
            total += weights[block, i]
        log_total = np.log(total)
        for i in range(len(row)):
            row[i], weights[block, i] = row[i] - log_total, weights[block, i] / total
    return weights


@kernel
def _resampled(
    states: np.ndarray,
    log_weights: np.ndarray,
    weights: np.ndarray,
    count: int,
    least_share: float,
    offset: float,
) -> tuple:
    """Systematic resampling, of each block whose effective sample size is too small."""
    blocks, present, width = states.shape
    if count != present:
        new_states, log_weights = np.empty((blocks, count, width)), np.empty((blocks, count))
        new_weights = np.empty((blocks, count))
    else:
        new_states, new_weights = states, weights.copy()
    for block in range(blocks):
        if count == present and 1 / (weights[block] ** 2).sum() >= least_share * count:
            continue
        old, ancestor, reached = states[block].copy(), 0, weights[block, 0]
        for i in range(count):
            while reached < (i + offset) / count and ancestor < present - 1:
                ancestor += 1
                reached += weights[block, ancestor]
            for axis in range(width):
                new_states[block, i, axis] = old[ancestor, axis]
        log_weights[block], new_weights[block] = -np.log(count), 1 / count
    return new_states, log_weights, new_weights


class ParticleFilter:
    """Weighted samples of a posterior.

    `states` is (blocks, particles, dimensions). Blocks are independent parts of the state, each
    with its own weights: splitting a state so is what keeps a filter from starving. One step is
    `resample`, move `states` by the dynamics, optionally `refresh`, then `weigh`.
    """

    def __init__(self, states: np.ndarray, rng: np.random.Generator) -> None:
        self.states, self.rng = np.array(states, float, ndmin=3), rng
        self.log_weights = np.zeros(self.states.shape[:2])
        self.weights = _normalised(self.log_weights)

    def resample(self, count: int | None = None, least_share: float = 0.5) -> None:
        """Resample if the effective sample size is under `least_share` of the particles, or to
        change their number. Either way, every expectation is unchanged on average."""
        count = count or self.states.shape[1]
        self.states, self.log_weights, self.weights = _resampled(
            self.states, self.log_weights, self.weights, count, least_share, self.rng.random()
        )

    def refresh(
        self, rate: float | np.ndarray, draw: Callable[[int], tuple[np.ndarray, np.ndarray | float]]
    ) -> None:
        """Replace a share `rate` of the particles. `draw(n)` gives n states from an importance
        function, and the log of prior over proposal at each, lest the image count twice."""
        chosen = self.rng.random(self.log_weights.shape) < rate
        self.states[chosen], corrections = draw(int(chosen.sum()))
        self.log_weights[chosen] = corrections - np.log(chosen.shape[1])

    def weigh(self, log_likelihoods: np.ndarray | float) -> None:
        self.log_weights += log_likelihoods
        self.weights = _normalised(self.log_weights)

    def mean(self) -> np.ndarray:
        """(blocks, dimensions)."""
        return np.einsum("bn,bnd->bd", self.weights, self.states)

    def covariance(self) -> np.ndarray:
        deviations = self.states - self.mean()[:, None]
        return np.einsum("bn,bnd,bne->bde", self.weights, deviations, deviations)

    def most_probable(self) -> np.ndarray:
        """The MAP estimate: each block's heaviest particle."""
        return self.states[np.arange(len(self.states)), self.weights.argmax(1)]
