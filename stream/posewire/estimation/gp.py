"""Gaussian-process regression with a squared-exponential kernel (Rasmussen and Williams 2006)."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize


class Kernel(NamedTuple):
    """k(a, b) = signal exp(-|(a - b) / lengths|^2 / 2); targets have variance `noise` besides."""

    lengths: np.ndarray
    signal: float
    noise: float

    def __call__(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        first, second = first / self.lengths, second / self.lengths
        squared = (first * first).sum(1)[:, None] + (second * second).sum(1) - 2 * first @ second.T
        return self.signal * np.exp(-0.5 * np.clip(squared, 0, 100))

    @classmethod
    def from_logs(cls, logs: np.ndarray) -> "Kernel":
        return cls(np.exp(logs[:-2]), *np.exp(logs[-2:]).tolist())


def evidence(
    kernel: Kernel, inputs: np.ndarray, targets: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The log marginal likelihood of independent target columns, with its gradients in the logs
    of the kernel's parameters and in the inputs."""
    count, columns = targets.shape
    gram = kernel(inputs, inputs)
    factor = cho_factor(gram + kernel.noise * np.eye(count), lower=True)
    weights = cho_solve(factor, targets)
    value = -0.5 * (targets * weights).sum() - columns * (
        np.log(factor[0].diagonal()).sum() + count / 2 * np.log(2 * np.pi)
    )
    by_gram = 0.5 * (weights @ weights.T - columns * cho_solve(factor, np.eye(count)))
    pull = by_gram * gram
    by_inputs = 2 * (pull @ inputs - pull.sum(1)[:, None] * inputs) / kernel.lengths**2
    return (
        float(value),
        np.array([*-(by_inputs * inputs).sum(0), pull.sum(), kernel.noise * by_gram.trace()]),
        by_inputs,
    )


def fit_kernel(inputs: np.ndarray, targets: np.ndarray) -> Kernel:
    """The hyperparameters of greatest marginal likelihood, for targets of mean zero."""

    def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient, _ = evidence(Kernel.from_logs(logs), inputs, targets)
        return -value, -gradient

    start = np.log([*inputs.std(0), targets.var(), 0.1 * targets.var()])
    return Kernel.from_logs(
        minimize(
            loss,
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=np.add.outer(start, [-7, 4]),
            options={"maxiter": 60},
        ).x
    )


class Regressor(NamedTuple):
    """mean(x) = offset + k(x, points) weights; variance(x) = k(x, x) - k(x, points) shrink
    k(points, x)."""

    lengths: np.ndarray
    signal: float
    noise: float
    points: np.ndarray
    weights: np.ndarray
    shrink: np.ndarray
    offset: np.ndarray

    @classmethod
    def fit(
        cls,
        inputs: np.ndarray,
        targets: np.ndarray,
        kernel: Kernel,
        inducing: np.ndarray | None = None,
    ) -> "Regressor":
        """Exact; or, through a few `inducing` points, the projected-process approximation."""
        offset = targets.mean(0)
        if inducing is None:
            factor = cho_factor(kernel(inputs, inputs) + kernel.noise * np.eye(len(inputs)))
            return cls(
                *kernel,
                inputs,
                cho_solve(factor, targets - offset),
                cho_solve(factor, np.eye(len(inputs))),
                offset,
            )
        identity, cross = np.eye(len(inducing)), kernel(inducing, inputs)
        prior = kernel(inducing, inducing) + 1e-6 * kernel.signal * identity
        factor = cho_factor(kernel.noise * prior + cross @ cross.T)
        shrink = cho_solve(cho_factor(prior), identity) - kernel.noise * cho_solve(factor, identity)
        return cls(*kernel, inducing, cho_solve(factor, cross @ (targets - offset)), shrink, offset)

    def _similarity(self, inputs: np.ndarray) -> np.ndarray:
        return Kernel(self.lengths, self.signal, self.noise)(inputs, self.points)

    def mean(self, inputs: np.ndarray) -> np.ndarray:
        return self.offset + self._similarity(inputs) @ self.weights

    def predict(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean, and the variance of the function without the targets' noise."""
        similarity = self._similarity(inputs)
        return self.offset + similarity @ self.weights, np.maximum(
            0, self.signal - ((similarity @ self.shrink) * similarity).sum(1)
        )
