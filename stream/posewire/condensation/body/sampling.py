"""The body filter's inner loops: drawing the particles, and weighing them by projection."""

import numpy as np

from posewire.condensation.body.bones import PAIRS
from posewire.core.compiled import inlined, kernel

_NEGLIGIBLE = 10.0  # a reading this many nats behind the best is never chosen
# Fresh random numbers would take longer than all the rest. Each row is here with its negative.
NORMALS = np.kron([[1], [-1]], np.random.default_rng(0).normal(size=(512, 12))).astype(np.float32)


@inlined
def _pick(cumulative: np.ndarray, share: float) -> int:
    chosen = 0
    for index in range(len(cumulative) - 1):
        chosen += cumulative[index] < share * cumulative[-1]
    return chosen


@kernel
def advance(
    states: np.ndarray,
    drift: np.ndarray,
    diffusion: np.ndarray,
    paces: np.ndarray,
    means: np.ndarray,
    variances: np.ndarray,
    weights: np.ndarray,
    uniforms: np.ndarray,
    normals: np.ndarray,
) -> None:
    """Move `states` (pairs, n, 6) by a Gibbs step that leaves the regressor's mixture as it is.

    Each particle draws a pace, by the cumulative shares `paces`, and takes a Gaussian step of
    mean `drift` (pairs, 6) and variance `diffusion` (bones, paces). It is then drawn from the
    mixture, given that it lies such a step from there. So a slow particle stays in its own
    reading for as long as that has weight, and no reweighting is needed. Its three `uniforms`
    choose the pace, the reading and a row of `normals`.
    """
    readings, point = means.shape[1], np.empty(6)
    chances, heights = np.empty(readings), np.empty((len(paces), readings))
    gains, steps = np.empty((len(paces), readings, 6)), np.empty((len(paces), 6))
    precisions, spreads = np.empty_like(gains), np.empty_like(gains)
    for pair in range(PAIRS):
        for pace in range(len(paces)):
            for reading in range(readings):
                product = 1.0
                for axis in range(6):
                    own = variances[pair, reading, axis]
                    step = diffusion[2 * pair + axis // 3, pace]
                    steps[pace, axis] = np.sqrt(step)
                    precisions[pace, reading, axis] = 1 / (own + step)
                    gains[pace, reading, axis] = step / (own + step)
                    spreads[pace, reading, axis] = np.sqrt(own * step / (own + step))
                    product /= own + step
                heights[pace, reading] = np.log(weights[pair, reading] * np.sqrt(product) + 1e-300)
        for particle in range(states.shape[1]):
            pace, best, total = _pick(paces, uniforms[pair, particle, 0]), -np.inf, 0.0
            row = int(uniforms[pair, particle, 2] * len(normals))
            for axis in range(6):
                wander = steps[pace, axis] * normals[row, axis]
                point[axis] = states[pair, particle, axis] + drift[pair, axis] + wander
            for reading in range(readings):
                fit = heights[pace, reading]
                for axis in range(6):
                    apart = means[pair, reading, axis] - point[axis]
                    fit -= 0.5 * apart * apart * precisions[pace, reading, axis]
                chances[reading], best = fit, max(best, fit)
            for reading in range(readings):
                if chances[reading] > best - _NEGLIGIBLE:
                    total += np.exp(chances[reading] - best)
                chances[reading] = total
            chosen = _pick(chances, uniforms[pair, particle, 1])
            for axis in range(6):
                pull = gains[pace, chosen, axis] * (means[pair, chosen, axis] - point[axis])
                wander = spreads[pace, chosen, axis] * normals[row, 6 + axis]
                states[pair, particle, axis] = point[axis] + pull + wander


@kernel
def closeness(states: np.ndarray, targets: np.ndarray, precisions: np.ndarray) -> np.ndarray:
    """(pairs, n): the log of a Cauchy-like density of each bone round its target, for the two
    bones together. `targets` and `precisions` are (14, 3)."""
    fits = np.empty((PAIRS, states.shape[1]))
    for pair in range(PAIRS):
        for particle in range(states.shape[1]):
            product = 1.0
            for bone in range(2 * pair, 2 * pair + 2):
                squared = 0.0
                for axis in range(3):
                    apart = (
                        states[pair, particle, 3 * (bone - 2 * pair) + axis] - targets[bone, axis]
                    )
                    squared += apart * apart * precisions[bone, axis]
                product *= 1 + squared / 4
            fits[pair, particle] = -3 * np.log(product)
    return fits
